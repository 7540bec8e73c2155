"""A model of one's own is priced, retried and blamed like ours."""

import pytest

from scrimmage import (
    Agent,
    InputError,
    Limits,
    Model,
    ProviderError,
    Reply,
    RunError,
    ScriptedModel,
    Task,
    ToolCall,
    Usage,
    compare,
    get_model,
)
from scrimmage.events import Retry
from scrimmage.models import remote

FINE = Reply(text="Fine.", usage=Usage(input_tokens=1000, output_tokens=100))
DOWN = ProviderError("overloaded", "Try later.")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(remote, "LONGEST_DELAY", 0.001)


class Mine(Model):
    name = "mine"

    def __init__(self, *steps):
        self.steps, self.asked = steps, 0

    async def complete(self, request):
        step = self.steps[min(self.asked, len(self.steps) - 1)]
        self.asked += 1
        if isinstance(step, Exception):
            raise step
        return step


class StatusError(Exception):
    def __init__(self, status_code, message=""):
        super().__init__(message)
        self.status_code = status_code


def episode(model, folder, **settings):
    tasks, teams = [Task(0, "Hi", expected="Fine.")], [Agent("a")]
    return compare(tasks, teams=teams, model=model, out=folder, progress=False, **settings).episodes[0]


async def failure(model):
    with pytest.raises(RunError) as caught:
        await Agent("a", model=model).run("Hi")
    return caught.value.result.status, caught.value.result.reason


async def test_its_call_is_counted_and_has_no_cost_until_it_has_a_price():
    model = Mine(FINE)
    usage = (await Agent("a", model=model).run("Hi")).usage
    assert (usage.model_calls, usage.tokens, usage.cost) == (1, 1100, None)
    model.price = (2, 10)
    assert (await Agent("a", model=model).run("Hi", limits=Limits(cost=1))).usage.cost == pytest.approx(0.003)


def test_a_sweep_prices_it_by_name(tmp_path):
    assert episode(Mine(FINE), tmp_path, prices={"mine": (2, 10)}, max_cost=1).usage.cost == pytest.approx(0.003)


@pytest.mark.parametrize("outage", [DOWN, ConnectionResetError(), TimeoutError(), StatusError(503), StatusError(429)])
@pytest.mark.parametrize("kind", [Mine, lambda *steps: ScriptedModel(steps)])
async def test_an_outage_is_retried(kind, outage):
    result = await Agent("a", model=kind(outage, outage, FINE)).run("Hi")
    assert (result.output, sum(isinstance(event, Retry) for event in result.events)) == ("Fine.", 2)


@pytest.mark.parametrize("model", [Mine(DOWN), ScriptedModel([DOWN]), ScriptedModel(lambda _: DOWN)])
def test_an_outage_that_lasts_leaves_the_episode_unscored(model, tmp_path):
    played = episode(model, tmp_path)
    assert (played.score, played.status, played.reason) == (None, "provider_error", "overloaded")


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        (ProviderError("refused", "No.", retry=False), ("provider_error", "refused")),
        (ProviderError("no_credit", "No."), ("provider_error", "no_credit")),
        (StatusError(401), ("provider_error", "key_refused")),
        (StatusError(400, "bad field"), ("provider_error", "request_refused")),
        (StatusError(400, "maximum context length"), ("agent_error", "context_overflow")),
    ],
)
async def test_what_a_retry_cannot_cure_is_not_retried(error, ending):
    model = Mine(error, FINE)
    assert (await failure(model), model.asked) == (ending, 1)


async def test_retries_do_not_multiply_when_it_wraps_one_of_ours(serve):
    inner = get_model("openai:m", base_url=serve([]).url, api_key="key", retries=1)
    attempts = []

    async def attempt(request, quirks):
        attempts.append(request)
        raise remote.Fault(503, "Down.")

    inner.attempt = attempt
    assert await failure(ScriptedModel(inner.complete)) == ("provider_error", "server_error")
    assert len(attempts) == 2


@pytest.mark.parametrize("reply", ["Fine.", None, Reply(text=None), Reply(calls=(ToolCall("1", "f", {}),))])
async def test_a_malformed_reply_is_a_mistake_in_the_set_up(reply):
    with pytest.raises(InputError, match=r"mine returned .* Return Reply"):
        await Agent("a", model=Mine(reply)).run("Hi")


def test_it_needs_a_name():
    class Nameless(Model):
        complete = Mine.complete

    with pytest.raises(InputError, match="Nameless needs a name"):
        Agent("a", model=Nameless())
