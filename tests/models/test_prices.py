from datetime import UTC, datetime

import genai_prices
import msgspec
import pytest

from scrimmage import Agent, get_model
from scrimmage.core.usage import Usage
from scrimmage.models import prices
from scrimmage.models.price_list import day_of_prices
from scrimmage.models.prices import Price
from tests.support.server import completion

DAY = 20_800


@pytest.mark.parametrize("tokens", [1000, 300_000])
@pytest.mark.parametrize("slot", [0, 20])
@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("openai", "gpt-4o"),
        ("anthropic", "claude-sonnet-4-5"),
        ("deepseek", "deepseek-chat"),
        ("google", "gemini-2.5-pro"),
    ],
)
def test_costs_equal_the_librarys_at_any_size_and_hour(provider, model, tokens, slot):
    price = msgspec.convert(day_of_prices(provider, model, DAY)[slot], Price)
    ours = price.cost_of(Usage(input_tokens=tokens, cached_tokens=400, cache_write_tokens=100, output_tokens=50))
    theirs = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=tokens, cache_read_tokens=400, cache_write_tokens=100, output_tokens=50),
        model,
        provider_id=provider,
        genai_request_timestamp=datetime.fromtimestamp(DAY * 86400 + slot * 1800 + 60, UTC),
    )
    assert ours == pytest.approx(float(theirs.total_price))


@pytest.mark.parametrize(
    ("name", "price", "cost"),
    [
        ("openai:gpt-4o", None, 2.5 + 10),
        ("openai:gpt-4o", {"input": 1, "output": 2}, 3),
        ("openai:no-such-model", None, None),
        ("vllm:gpt-4o", None, None),
        ("vllm:mine", (0, 0), 0),
    ],
)
async def test_a_price_is_listed_given_or_unknown(serve, name, price, cost):
    model = get_model(name, base_url=serve([completion("A", usage=(10**6, 10**6))]).url, price=price)
    assert (await Agent("a", model=model).run("go")).usage.cost == cost


@pytest.mark.parametrize("price", [(1,), (1, -1), "12", 3, (1, 2, 3, 4, 5), {"in": 1, "out": 2}, (float("nan"), 1)])
def test_a_malformed_price_is_refused(price):
    with pytest.raises(ValueError, match="not a price"):
        get_model("openai:x", price=price)


@pytest.mark.parametrize(("model", "rate"), [("gpt-4o", 2.5), ("no-such-model", None)])
def test_the_next_process_reads_the_saved_answer_until_the_day_ends(tmp_path, monkeypatch, model, rate):
    asked = []
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path))
    monkeypatch.setattr(
        "scrimmage.models.price_list.day_of_prices", lambda *key: asked.append(key[2]) or day_of_prices(*key)
    )
    for day in (DAY, DAY, DAY + 1):
        monkeypatch.setattr(prices, "_TODAY", {})
        monkeypatch.setattr(prices.time, "time", lambda day=day: day * 86400)
        assert getattr(prices.price_now("openai", model), "input", None) == rate
    assert asked == [DAY, DAY + 1]


@pytest.mark.parametrize("name", ["anthropic:claude-sonnet-5-6", "anthropic:claude-opus-5-6"])
async def test_models_newer_than_the_list_have_a_price(name, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path))
    assert await get_model(name).is_priced()
