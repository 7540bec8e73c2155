"""A log read once into calls, statements and what each agent had received by each step."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrimmage.core import notes
from scrimmage.core.addresses import USER_TOOLS, heard_by, name_of
from scrimmage.core.events import Event, Handoff, Message, ModelCall, Note, ToolResult
from scrimmage.core.prompt import Prompt
from scrimmage.harness.scoring.checks import WRITING_TOOLS
from scrimmage.harness.wording import is_lookup

PromptOf = Callable[[str], Prompt | None]
"""Finds a prompt by the key that a `ModelCall` holds."""

_ERROR_AS_TEXT = re.compile(r"Error: |Unknown action ")  # tau-bench's tools return their errors.
_SHARED_NOTES = (notes.SHARED_MEMORY.name, notes.VARIABLES.name)
_OWN_NOTES = (notes.SNIPPET_OUTPUT.name, notes.VARIABLES.name, notes.FRAME.name)
"""The kinds of note that an agent is shown: those of others, and its own."""


@dataclass(frozen=True, eq=False)
class ToolUse:
    """A call to the environment, by an agent or by a simulated user."""

    step: int
    address: str
    name: str
    arguments: dict[str, Any]
    result: ToolResult

    @property
    def agent(self) -> str:
        return name_of(self.address)

    @property
    def by_user(self) -> bool:
        return self.address == USER_TOOLS

    @property
    def failed(self) -> bool:
        return self.result.failed or bool(_ERROR_AS_TEXT.match(self.result.text))


class Trace:
    """A step is a position in `events`. Without `prompt_of`, nobody's instructions or tools are known."""

    def __init__(self, events: Sequence[Event], prompt_of: PromptOf | None = None) -> None:
        self.events, self.prompt_of = events, prompt_of or (lambda _: None)

    @cached_property
    def expected(self) -> notes.Expected | None:
        return next(reversed(notes.EXPECTED.read(self.events)), None)

    @cached_property
    def messages(self) -> list[tuple[int, Message]]:
        """Those that the team's agents wrote themselves, with their steps."""
        written = ((step, e) for step, e in enumerate(self.events) if type(e) is Message and not e.forwarded_from)
        return [(step, message) for step, message in written if not message.sender.startswith("@")]

    @cached_property
    def statements(self) -> list[tuple[int, Message]]:
        """Those of `messages` that are words to the user or to another agent."""
        return [(step, m) for step, m in self.messages if m.text.strip() and (m.to_user or not m.calls)]

    @cached_property
    def uses(self) -> list[ToolUse]:
        made = {c.id: (step, c) for step, e in enumerate(self.events) if type(e) is Message for c in e.calls}
        results = (e for e in self.events if type(e) is ToolResult and not e.routing and e.call_id in made)
        return [ToolUse(made[r.call_id][0], r.sender, r.tool, made[r.call_id][1].parsed() or {}, r) for r in results]

    @cached_property
    def passes(self) -> list[tuple[int, str, str]]:
        """Each handoff and delegation: the step of the reply that asked for it, and the two agents."""
        found = []
        replied: dict[str, int] = {}
        for step, event in enumerate(self.events):
            if type(event) is Handoff:
                found.append((replied.get(event.sender, step), event.agent, name_of(event.to)))
            elif type(event) is Message and event.is_task and event.audience and event.sender[:1] != "@":
                found.append((replied.get(event.sender, step), event.agent, name_of(event.audience[0])))
            elif (type(event) is Message and event.calls) or notes.DECISION.matches(event):
                replied.setdefault(event.sender, step)
            elif type(event) is ModelCall:
                replied.pop(event.sender, None)
        return found

    def writes(self, tool: str) -> bool:
        """By the marks on the tools where there are any, and otherwise by its name."""
        return tool in self._writing_tools if self._writing_tools else not is_lookup(tool)

    def holders(self, tool: str) -> set[str] | None:
        """The addresses that were offered the tool. None where the prompts are not known."""
        if not any(self._prompts.values()):
            return None
        offered = ((address, each.name) for address, some in self._prompts.items() for p in some for each in p.tools)
        return {address for address, name in offered if name == tool or name.endswith(f"_{tool}")}

    def instructions(self, address: str) -> str:
        """With the descriptions of its tools, which may give examples of ids."""
        return "\n".join(f"{prompt.instructions}\n{prompt.tools}" for prompt in self._prompts.get(address, ()))

    def received(self, address: str, before: int, since: int = 0) -> Iterator[tuple[int, str]]:
        """What the agent at the address was told, or learned from a tool, between two steps."""
        reaching = heard_by(address)
        for step in range(since, before):
            event = self.events[step]
            if type(event) is ToolResult and (event.sender == address or not reaching.isdisjoint(event.audience)):
                yield step, event.text
            elif type(event) is Message and event.sender != address and not reaching.isdisjoint(event.audience):
                yield step, "\n".join([event.text, *(call.arguments for call in event.calls)])
            elif type(event) is Note and event.kind in (_OWN_NOTES if event.sender == address else _SHARED_NOTES):
                yield step, str(event.data)

    @cached_property
    def _writing_tools(self) -> frozenset[str]:
        return frozenset(name for names in WRITING_TOOLS.read(self.events)[-1:] for name in names)

    @cached_property
    def _prompts(self) -> dict[str, list[Prompt]]:
        used = dict.fromkeys((e.sender, e.prompt) for e in self.events if type(e) is ModelCall and e.by_team)
        found: dict[str, list[Prompt]] = {}
        for address, key in used:
            found.setdefault(address, []).extend(filter(None, [self.prompt_of(key)]))
        return found
