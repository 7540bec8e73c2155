"""What tokens cost."""

import asyncio
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from scrimmage.core.episode_cache import EpisodeCache
from scrimmage.core.model import Watcher
from scrimmage.core.prompt import digest
from scrimmage.core.usage import Usage
from scrimmage.util.errors import InputError
from scrimmage.util.paths import cache_folder

PriceLike = Mapping[str, float] | Sequence[float]
SECONDS_PER_DAY, SECONDS_PER_SLOT = 86400, 1800


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars per million tokens. Cache reads and writes cost the same as other input unless given."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None
    tiers: "tuple[tuple[int, Price], ...]" = ()
    """The prices of a whole call whose input is over a number of tokens, in ascending order."""

    @classmethod
    def of(cls, price: PriceLike) -> "Price":
        fields = price if isinstance(price, Mapping) else dict(enumerate(price) if isinstance(price, Sequence) else ())
        names = cls.__struct_fields__[:4]
        with suppress(msgspec.ValidationError, IndexError, TypeError):
            named = {names[key] if isinstance(key, int) else key: value for key, value in fields.items()}
            if all(0 <= value < float("inf") for value in named.values()):
                return msgspec.convert(named, cls)
        raise InputError(f"{price!r} is not a price. Give dollars per million tokens for: {', '.join(names)}.")

    def cost_of(self, usage: Usage) -> float | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        price = self
        for start, tier in self.tiers:
            if usage.input_tokens > start:
                price = tier
        fresh = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
        return (
            fresh * price.input
            + usage.cached_tokens * (price.input if price.cached is None else price.cached)
            + usage.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
            + usage.output_tokens * price.output
        ) / 1e6


def comparable(usage: Usage, outside_reads: int, price: Price | None, cache: EpisodeCache) -> Usage:
    """The usage, costed as if so many of its cached tokens had been new to the provider."""
    if not outside_reads or usage.cost is None:
        return usage
    moved = replace(
        usage,
        cached_tokens=usage.cached_tokens - outside_reads,
        cache_write_tokens=usage.cache_write_tokens + outside_reads,
    )
    warm, cold = (price.cost_of(usage), price.cost_of(moved)) if price else (None, None)
    if warm is None or cold is None:
        cache.has_unpriced_reads = True
        return usage
    return replace(usage, cost=usage.cost + cold - warm)  # The cost may be the provider's own figure.


_TODAY: dict[tuple[str | None, str, int], list[Price]] = {}
_LOOKING_UP = threading.Lock()


async def listed_price(provider: str | None, model: str, watcher: Watcher) -> Price | None:
    """`price_now`, with the day's first look-up kept off the event loop."""
    if (provider, model, int(time.time()) // SECONDS_PER_DAY) not in _TODAY:
        with watcher.waiting():
            return await asyncio.to_thread(price_now, provider, model)
    return price_now(provider, model)


def price_now(provider: str | None, model: str) -> Price | None:
    """The price that genai-prices lists for this moment: some providers charge less at night."""
    day, second = divmod(int(time.time()), SECONDS_PER_DAY)
    key = provider, model, day
    if key not in _TODAY:
        with _LOOKING_UP:
            if key not in _TODAY:
                _TODAY[key] = _look_up(*key)
    slots = _TODAY[key]
    return slots[second // SECONDS_PER_SLOT] if slots else None


def _look_up(provider: str | None, model: str, day: int) -> list[Price]:
    """Importing genai-prices slows a start, so its answer is saved until tomorrow or until it is upgraded."""
    library = find_spec("genai_prices")
    assert library and library.origin
    saved = cache_folder() / "prices" / f"{digest(f'{library.origin} {provider} {model}')}.json"
    stamp = f"{day} {Path(library.origin).stat().st_mtime_ns}"
    with suppress(OSError, msgspec.MsgspecError):
        saved_stamp, slots = msgspec.json.decode(saved.read_bytes(), type=tuple[str, list[Price]])
        if saved_stamp == stamp:
            return slots

    from scrimmage.models.price_list import day_of_prices

    slots = msgspec.convert(day_of_prices(provider, model, day), list[Price])
    with suppress(OSError):
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(msgspec.json.encode([stamp, slots]))
    return slots
