"""A run in the terminal, as it happens."""

from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import IO, Any

from rich.console import Console
from rich.text import Text

from scrimmage.agents.actions import INTERRUPTED
from scrimmage.agents.chat.chat import Chat, Result
from scrimmage.agents.member import Member
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM, USER, name_of
from scrimmage.core.events import Event, Handoff, Message, ModelCall, Note, Retry, Round, RunEnded, ToolResult
from scrimmage.core.tools.tool import as_text
from scrimmage.core.usage import Usage
from scrimmage.util.errors import InputError
from scrimmage.util.text import printable

BRIEF = 400

_Line = tuple[int, str, str, str]
"""The least verbosity that shows it, its label, its text and its label's style."""


async def watch(
    team: Member | Chat, text: str, *, verbosity: int = 1, file: IO[str] | None = None, **options: Any
) -> Result:
    """Send `text` to a team or a chat, and print the run as it goes. It takes the options of `run` or `send`.

    Args:
        verbosity: 0 shows answers and the total. 1 adds plans, code, calls, results, checks and handoffs, cut short.
            2 shows them whole, with every other message and each model call's usage.
        file: By default, standard error.
    """
    if verbosity not in (0, 1, 2):
        raise InputError(f"verbosity must be 0, 1 or 2, not {verbosity!r}.")
    if isinstance(team, Member):
        async with team.chat(context=options.pop("context", None)) as chat:
            result = await watch(chat, text, verbosity=verbosity, file=file, **options)
            return replace(result, chat=chat.fork()) if result.chat else result
    if not isinstance(team, Chat):
        raise InputError(f"watch takes an agent, a team or a chat, not {team!r}.")
    printer = Printer(verbosity, file)
    async with aclosing(team.stream(text, **options)) as events:
        async for event in events:
            for line in printer.lines(event):
                printer.console.print(line)
    assert team.result, "a stream that ends without raising has a result"
    return team.result


class Printer:
    def __init__(self, verbosity: int, file: IO[str] | None = None) -> None:
        self.console = Console(file=file, stderr=True, soft_wrap=True)
        self.used = Usage()
        self._verbosity = verbosity

    def lines(self, event: Event) -> Iterator[Text]:
        if isinstance(event, ModelCall) and event.by_team:
            self.used += event.usage
        for least, label, body, style in _lines(event, self.used):
            if least <= self._verbosity:
                brief = least == self._verbosity == 1 and len(body) > BRIEF
                line = _styled(event, label, f"{body[:BRIEF]}…" if brief else body, style)
                if self.used.cost and label.startswith(("→", "runs")):
                    line.append(f"  ${self.used.cost:.4f} so far", "dim")
                yield line


def usage_in_words(usage: Usage) -> str:
    return f"{usage.model_calls} model call{'s' * (usage.model_calls != 1)}, {_usage(usage)}"


def _styled(event: Event, label: str, body: str, style: str) -> Text:
    """Indented by how many delegations deep it happened."""
    address = event.audience[0] if isinstance(event, Message) and event.sender == SYSTEM else event.sender
    margin = "│ " * address.count("#")
    body = printable(body, "").strip().replace("\n", f"\n{margin}    ")
    return Text.assemble((margin, "dim"), (printable(f"{event.agent} {label}".strip(), ""), style), ": ", body)


def _lines(event: Event, used: Usage) -> Iterator[_Line]:
    match event:
        case Message():
            yield from _message(event)
        case Note():
            yield from _note(event)
        case ToolResult() if not (event.routing and event.text == INTERRUPTED):  # The ending says why it stopped.
            is_noise = event.routing and not event.failed and event.text.startswith("Transferred")
            yield 1 + is_noise, f"← {event.tool}", event.text, "red" if event.failed else "green"
        case Handoff():
            yield 1, "hands off", name_of(event.to), "magenta"
        case Round():
            yield 1, "round", str(event.number), "magenta"
        case Retry():
            yield 1, "retries", f"{event.reason}, in {event.delay:g} s", "yellow"
        case ModelCall():
            yield 2, f"asked {event.model}", f"{_usage(event.usage)}, {event.seconds:.1f} s", "dim"
        case RunEnded():
            summary = f"{event.detail} Model calls: {used.model_calls}, {_usage(used)}"
            yield 0, f"ended {event.status}", summary, "bold" if event.status in ("ok", "paused") else "bold red"


def _message(message: Message) -> Iterator[_Line]:
    if message.text.strip():
        spoken = message.sender == USER or (message.sender != SYSTEM and len(message.audience) > 1)
        yield 0 if message.to_user else 1 if spoken else 2, "", message.text, "bold cyan"
    for call in message.calls:
        yield 1, f"→ {call.name}", call.arguments, "blue"


def _note(note: Note) -> Iterator[_Line]:
    match note.kind:
        case notes.OWN_PLAN.name | notes.DECISION.name | "plan":
            yield 1, "decides" if notes.DECISION.matches(note) else "plans", as_text(note.data), "magenta"
        case notes.SNIPPET.name:
            yield 1, "runs", note.data, "blue"
        case notes.SNIPPET_OUTPUT.name:
            for label, key, style in (("printed", "output", "green"), ("failed", "error", "red"), ("", "lost", "red")):
                if note.data[key]:
                    yield 1, label, note.data[key], style
        case notes.ANSWER_CHECK.name:
            passed = note.data["passed"]
            yield 1, f"check {note.data['check']}", note.data["reason"] or "passed", "green" if passed else "red"
        case notes.APPROVAL_REQUEST.name:
            yield 1, "needs approval", note.data["tool"], "yellow"
        case notes.APPROVAL.name:
            yield 1, "may call" if note.data["approved"] else "may not call", note.data["tool"], "yellow"
        case notes.LOST.name:
            yield 0, "was not fully restored", note.data, "yellow"
        case notes.MAX_STEPS.name:
            yield 1, "is out of steps", str(note.data), "yellow"


def _usage(usage: Usage) -> str:
    tokens = "tokens unknown" if usage.tokens is None else f"{usage.input_tokens:,} in and {usage.output_tokens:,} out"
    return tokens if usage.cost is None else f"{tokens}, ${usage.cost:.4f}"
