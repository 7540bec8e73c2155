"""A log as a judge reads it: in rounds, and as numbered lines of text."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise

from scrimmage.core import notes
from scrimmage.core.addresses import JUDGE, USER, name_of
from scrimmage.core.events import Event, Handoff, Message, Note, Round, ToolResult

PLANS = tuple(kind.name for kind in (notes.ASSIGNMENTS, notes.OWN_PLAN, notes.NO_PLAN, notes.FAILURE))
"""The kinds of note that show how a team organised itself."""


def rounds(events: Sequence[Event]) -> list[range]:
    """The positions of each round, numbered through the episode. A team without rounds has one for each user's turn."""
    marks = [(index, event.sender.count("/")) for index, event in enumerate(events) if isinstance(event, Round)]
    turns = [index for index, e in enumerate(events) if isinstance(e, Message) and e.sender == USER and e.audience]
    top = min((depth for _, depth in marks), default=0)
    starts = [index - (index - 1 in turns) for index, depth in marks if depth == top] or turns
    return [range(start, end) for start, end in pairwise([0, *starts[1:], len(events)])]


def transcript(events: Sequence[Event], positions: range) -> str:
    """Each text is quoted, so that none can pass for an event of its own."""
    return "\n".join(f"[{index}] {line}" for index in positions for line in _lines(events[index]))


def is_exchange(event: Event) -> bool:
    """One agent told another something, or passed it the work."""
    if isinstance(event, Message):
        among_agents = not (event.sender.startswith("@") or event.calls or event.to_user)
        return among_agents and any(listener != event.sender for listener in event.audience)
    return isinstance(event, Handoff) or (isinstance(event, ToolResult) and event.routing and not event.failed)


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _lines(event: Event) -> Iterator[str]:
    if event.sender == JUDGE:
        return
    if isinstance(event, Message):
        listeners = dict.fromkeys(name_of(each) for each in event.audience if each != event.sender)
        if event.text:
            yield f"{event.agent} to {', '.join(listeners) or 'itself'}: {quoted(event.text)}"
        for call in event.calls:
            yield f"{event.agent} calls {quoted(call.name)}: {quoted(call.parsed() or call.arguments)}"
    elif isinstance(event, ToolResult):
        yield f"{event.agent} gets from {quoted(event.tool)}: {quoted(event.text)}"
    elif isinstance(event, Handoff):
        yield f"{event.agent} hands over to {name_of(event.to)}"
    elif isinstance(event, Note) and event.kind in PLANS:
        yield f"{event.agent} notes {event.kind}: {quoted(event.data)}"
