"""Where a value came from: ids and amounts that an agent states or uses, and that were in nothing it received."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from string import ascii_lowercase
from typing import NamedTuple

from scrimmage.analysis.failures.trace import Trace
from scrimmage.core import notes
from scrimmage.core.events import Message
from scrimmage.harness.wording import ids_and_amounts, missing, plain_forms

LARGEST_COUNT = 12
"""An amount times a count up to this is taken for arithmetic."""
_AMOUNT = re.compile(r"\d{1,6}(?:\.\d{1,4})?")
_AS_EXAMPLE = re.compile(r"(?:\be\.g\.|\bsuch as|\bfor example|\blike)\W{1,4}\S+", re.I)


class UnsupportedValue(NamedTuple):
    step: int
    agent: str
    value: str
    """As it was written."""
    is_id: bool
    """Otherwise it is an amount, which may be the right result of a longer calculation."""


@dataclass
class _Knowledge:
    """What one agent has received, up to the step `read`."""

    values: set[str]
    read: int = 0
    amounts: set[Decimal] = field(default_factory=set)

    def learn(self, values: set[str]) -> None:
        self.values |= values
        self.amounts.update(Decimal(value) for value in values if _AMOUNT.fullmatch(value))

    def has(self, plain: str) -> bool:
        """A long number may be given the prefix that its user left out."""
        digits = plain.lstrip(ascii_lowercase)
        return plain in self.values or (len(digits) > 5 and digits in self.values)

    def can_work_out(self, amount: Decimal) -> bool:
        """It is the sum or difference of two known amounts, or a multiple of one."""
        known = self.amounts
        is_multiple = any(amount / count in known for count in range(2, LARGEST_COUNT + 1))
        return is_multiple or any(amount - each in known or amount + each in known for each in known)


def unsupported_values(trace: Trace) -> Iterator[UnsupportedValue]:
    """Each id or amount, the first time that an agent writes it without having received it.

    An agent that merely repeats another's invention did receive it, so only its source is named.
    """
    if any(notes.FOREIGN.matches(e) or (type(e) is Message and e.images) for e in trace.events):
        return  # Some of what the agents received is not in the log as text.
    known: dict[str, _Knowledge] = {}
    for step, message in trace.messages:
        written = ids_and_amounts(_AS_EXAMPLE.sub(" ", written_in(message)))
        if not written:
            continue
        if (agent := known.get(message.sender)) is None:
            agent = known[message.sender] = _Knowledge(set())
        for _, text in trace.received(message.sender, step, agent.read):
            agent.learn(plain_forms(text))
        agent.read = step
        for plain, value in written.items():
            is_amount = bool(_AMOUNT.fullmatch(plain))
            if agent.has(plain) or (is_amount and agent.can_work_out(Decimal(plain))):
                continue
            if missing({plain: value}, trace.instructions(message.sender)):
                yield UnsupportedValue(step, message.agent, value, not is_amount)
        agent.learn(set(written))


def written_in(message: Message) -> str:
    """Its words, and the values of its calls' arguments."""
    return "\n".join([message.text, *(value for call in message.calls for value in leaves(call.parsed()))])


def leaves(value: object) -> list[str]:
    """The texts and numbers inside a JSON value."""
    if isinstance(value, dict | list | tuple):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]
    return [] if value is None or isinstance(value, bool) else [str(value)]


def mentions(text: str, value: str) -> bool:
    """An id or amount however it is written, and any other value word for word."""
    if list((wanted := ids_and_amounts(value)).values()) == [value]:
        return not missing(wanted, text)
    return re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.I) is not None


def has_received(trace: Trace, address: str, value: str, before: int) -> bool:
    return any(mentions(text, value) for _, text in trace.received(address, before))


def lost_in_relay(trace: Trace, value: str, address: str, before: int) -> tuple[int, Message] | None:
    """The message that should have carried the value on to the address, which never received it.

    It is the last that left the value out, by an agent who had it. One that reached the address comes first.
    """
    if has_received(trace, address, value, before):
        return None
    heard = {step for step, _ in trace.received(address, before)}
    others = [(step, m) for step, m in trace.statements if step < before and m.sender != address]
    for step, message in sorted(others, key=lambda pair: (pair[0] in heard, pair[0]), reverse=True):
        if has_received(trace, message.sender, value, step) and not mentions(message.text, value):
            return step, message
    return None
