"""Best-of-n: several attempts at one answer, each on its own copy of the state."""

import copy
import dataclasses
import inspect
import math
from collections.abc import Awaitable, Callable, MutableMapping, MutableSequence
from typing import Any, SupportsFloat

from msgspec.structs import replace

from scrimmage.agents import workspace
from scrimmage.agents.approvals.journal import once
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer
from scrimmage.core.addresses import address_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import Finished
from scrimmage.core.notes import ATTEMPTS
from scrimmage.core.tools.tool import Tool, awaited
from scrimmage.teams.base.members import check_count
from scrimmage.teams.base.parallel import together
from scrimmage.teams.base.turns import passed_on, try_turn
from scrimmage.util.errors import InputError

Scorer = Callable[[Any, Any], float | Awaitable[float]]


async def best_of(member: Member, turn: TurnContext, n: int, score: Scorer) -> Answer:
    """The best of several attempts at a turn. Only that attempt's answer and changes to `Context.state` are kept.

    Each attempt hears what the member has heard and nothing of the others. It has a deep copy of `Context.state`, and
    an empty sandbox if it writes code. One that fails by its own fault is left out, unless all do.

    Args:
        member: Who makes the attempts. In a chat, its tools cannot ask for approval.
        turn: The member's turn, from `turn_for`. Its handoffs are not offered.
        n: How many attempts to make.
        score: A function, sync or async, of an attempt's output and its state. The first with the highest wins.
    """
    check_count("n", n)
    tools = (part for inner in member.walk() for part in inner.outline()[1] if isinstance(part, Tool))
    if turn.conversation.attended and (waits := next((tool for tool in tools if tool.approval), None)):
        raise InputError(f"An attempt cannot wait for the approval of {waits.name!r}. Call that tool after best_of.")
    state = turn.conversation.state
    try:
        copies = [copy.deepcopy(state) for _ in range(n)]
    except (TypeError, copy.Error) as error:
        raise InputError(f"best_of copies the state for each attempt: {error}. Give it a __deepcopy__.") from None
    earlier = sum(ATTEMPTS.read(turn.log.events, turn.address))
    turn.log.append(ATTEMPTS.note(turn.address, n))

    async def attempt(index: int, branch: TurnContext) -> object:
        conversation = dataclasses.replace(branch.conversation, state=copies[index], scratch={})
        # An address below the member's hears what the member does, and nobody hears it.
        address = address_of(member.name, f"{turn.address}/attempt {earlier + index + 1}")
        own = replace(branch, conversation=conversation, address=address, reply_to=(), overheard_by=(), handoffs=())
        try:
            return await try_turn(member, own)
        except Finished:  # This attempt ended the episode, so its state is the one to score.
            _overwrite(state, copies[index])
            raise
        finally:
            await workspace.close(conversation)

    outcomes = await together(turn, range(n), attempt)
    answers = {index: outcome for index, outcome in enumerate(outcomes) if isinstance(outcome, Answer)}
    if not answers:
        raise next(outcome for outcome in outcomes if isinstance(outcome, Exception))

    async def choose() -> int:
        scores = {index: await awaited(score(answer.output, copies[index])) for index, answer in answers.items()}
        if unfit := [value for value in scores.values() if not isinstance(value, SupportsFloat) or math.isnan(value)]:
            raise InputError(f"The score of an attempt must be a number, not {unfit[0]!r}.")
        best = max(scores, key=scores.__getitem__)
        _overwrite(state, copies[best])
        return best

    best = await once(turn, "the choice of an attempt", choose, int, alone=False)
    return passed_on(answers[best], turn.address, (turn.address, *turn.reply_to), turn)


def _overwrite(state: Any, winner: Any) -> None:
    """In place, since the caller and the suite hold the object itself."""
    if state is winner:
        return
    if isinstance(state, MutableMapping | set):
        state.clear()
        state.update(winner)
    elif isinstance(state, MutableSequence):
        state.clear()
        state.extend(winner)
    elif isinstance(state, tuple):
        for part, new in zip(state, winner, strict=True):
            _overwrite(part, new)
    else:
        if hasattr(state, "__dict__"):
            _overwrite(vars(state), vars(winner))
        for name, slot in inspect.getmembers(type(state), inspect.ismemberdescriptor):
            if hasattr(winner, name):
                slot.__set__(state, getattr(winner, name))
