"""A person at the terminal, usable wherever an agent is."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from scrimmage.agents.approvals.journal import once
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.agents.view import heard_in
from scrimmage.core.addresses import known_as
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError
from scrimmage.core.tools.tool import Tool
from scrimmage.teams.base.turns import say
from scrimmage.util.errors import InputError
from scrimmage.util.text import printable

_TERMINAL = threading.Lock()


def person(name: str, description: str = "", *, ask: Callable[[str], str] | None = None) -> Member:
    """Make a member whose replies are typed by a person.

    On each turn the person is shown what is new to them, and types one line. An empty line passes.

    Args:
        name: What the others call the person.
        description: What the person is there for. Routers choose by this.
        ask: Shows a text and returns the reply, in place of `input`.
    """
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"A person needs a name, not {name!r}.")
    return Person(name, description, ask or _at_the_terminal)


class Person(Member):
    def __init__(self, name: str, description: str, ask: Callable[[str], str]) -> None:
        self.name, self.description, self.model, self._ask = name, description, None, ask

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return "person", []

    async def take_turn(self, turn: TurnContext) -> Outcome:
        news = ""
        for message in heard_in(turn.log, turn.address)[0].values():
            if message.sender == turn.address:
                news = ""
            elif not message.calls:
                news += f"[{known_as(message.sender, turn.address)}]: {message.text}\n"
        try:
            with turn.conversation.meter.waiting():
                text = await once(turn, "a line to type", lambda: _in_a_thread(self._ask, f"{news}{self.name}> "), str)
        except EOFError:
            raise AgentError("no_input", f"The input ended before {self.name} answered.") from None
        message = say(turn, turn.address, (turn.address, *turn.reply_to), text.strip() or "PASS")
        return Answer(message, message.text)


def _at_the_terminal(text: str) -> str:
    with _TERMINAL:  # Agents' words must not be able to drive the terminal.
        return input(printable(text, ""))


async def _in_a_thread(ask: Callable[[str], str], text: str) -> str:
    """A daemon thread, since a pool's would keep the program from ending while it waits for a line."""
    answer: Future[str] = Future()
    answer.set_running_or_notify_cancel()

    def wait_for_it() -> None:
        try:
            answer.set_result(ask(text))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=wait_for_it, daemon=True).start()
    return await asyncio.wrap_future(answer)
