"""What model calls used. An unknown figure is None, and makes any total it joins unknown too."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

Number = TypeVar("Number", int, float)


class Usage(Struct, frozen=True, kw_only=True):
    """The calls, tokens and cost of one model call or of several. An unknown figure is None, never zero."""

    model_calls: int = 0
    """How many calls to models."""
    input_tokens: int | None = 0
    """All input, cache reads and cache writes included."""
    cached_tokens: int = 0
    """The part of the input that was read from the provider's cache."""
    cache_write_tokens: int = 0
    """The part of the input that was written to the provider's cache."""
    output_tokens: int | None = 0
    """All output, reasoning included."""
    cost: float | None = None
    """US dollars."""

    @property
    def tokens(self) -> int | None:
        """Input and output together."""
        return _add(self.input_tokens, self.output_tokens)

    def __add__(self, other: "Usage") -> "Usage":
        if not (self.model_calls and other.model_calls):
            return self if self.model_calls else other
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=_add(self.input_tokens, other.input_tokens),
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            output_tokens=_add(self.output_tokens, other.output_tokens),
            cost=_add(self.cost, other.cost),
        )


UNREPORTED = Usage(model_calls=1, input_tokens=None, output_tokens=None)


def total(usages: Iterable[Usage]) -> Usage:
    return sum(usages, Usage())


def known_sum(amounts: Sequence[float | None]) -> float | None:
    """None if any of them is unknown."""
    return None if None in amounts else sum(amount or 0 for amount in amounts)


def known_mean(values: Sequence[float | None]) -> float | None:
    """None if any of them is unknown, since a mean of the rest would be of something else."""
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known and len(known) == len(values) else None


def _add(a: Number | None, b: Number | None) -> Number | None:
    return None if a is None or b is None else a + b
