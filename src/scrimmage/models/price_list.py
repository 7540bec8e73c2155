"""Reads one model's prices from genai-prices."""

from datetime import UTC, datetime, timedelta
from typing import Any

from genai_prices import Usage, calc_price

FIELDS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
}

# Models that are newer than genai-prices, whose own price wins once it has one. Input and output are from Anthropic's
# model pages and Sim's catalogue of 21 December 2026, and the cache's rates are those of the same models' 5.5.
NOT_YET_LISTED: dict[str, dict[str, Any]] = {
    "claude-opus-5-6": {"input": 4, "output": 20, "cached": 0.2, "cache_write": 5},
    "claude-sonnet-5-6": {"input": 2, "output": 10, "cached": 0.1, "cache_write": 2.5},
}


def day_of_prices(provider: str | None, model: str, day: int) -> list[dict[str, Any]]:
    """A price for each half hour of the day, counted from 1970. Empty when the price is unknown."""
    if provider == "huggingface":  # The router's price is that of the host named after the colon.
        model, _, host = model.partition(":")
        provider = f"huggingface_{host}"
    midnight = datetime.fromtimestamp(0, UTC) + timedelta(days=day)
    slots = []
    for slot in range(48):
        moment = midnight + timedelta(minutes=30 * slot + 15)
        try:
            listed = calc_price(Usage(), model, provider_id=provider or None, genai_request_timestamp=moment)
        except LookupError:
            return [NOT_YET_LISTED[model]] * 48 if provider in (None, "anthropic") and model in NOT_YET_LISTED else []
        rates = {name: getattr(listed.model_price, field, None) for name, field in FIELDS.items()}
        if rates["input"] is None or rates["output"] is None:
            return []
        starts = sorted({tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())})
        slots.append(_above(rates, -1) | {"tiers": [(start, _above(rates, start)) for start in starts]})
    return slots


def _above(rates: dict[str, Any], tokens: int) -> dict[str, Any]:
    def rate_of(rate: Any) -> float:
        reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= tokens]
        return float(reached[-1] if reached else getattr(rate, "base", rate))

    return {name: rate_of(rate) for name, rate in rates.items() if rate is not None}
