import pytest

from scrimmage import Agent, CodeAgent, Reply, RunError, ScriptedModel, Task, compare, get_model
from tests.support.claude import message
from tests.support.scripts import assert_every_call_answered_once, results, shop
from tests.support.server import completion, failure

pytestmark = pytest.mark.usefixtures("quick_retries")
THINKING = {"type": "thinking", "thinking": "", "signature": "s"}
USE = {"type": "tool_use", "id": "toolu_1", "name": "refund", "input": {}}
REFUND = ("refund", {})


def model_for(server, name, **settings):
    return get_model(name, base_url=server.url, api_key="k", price=(1, 1), **settings)


def play(tmp_path, model, agent=None, **settings):
    tasks = [Task("t", "What is it?", expected="42")]
    agents = [agent or Agent("a")]
    return compare(
        tasks, agents=agents, teams=["single"], model=model, out=tmp_path, floor=False, progress=False, **settings
    )


@pytest.mark.parametrize(
    ("reply", "flag", "score", "requests"),
    [
        (message(THINKING, stop="max_tokens"), "reply_cut", 0, 1),
        (message("42, as", stop="model_context_window_exceeded"), "reply_cut", 1, 1),
        (message(USE, USE | {"id": "toolu_2"}, stop="max_tokens"), "reply_cut", 0, 3),
        (message("42", USE, stop="refusal"), "reply_refused", None, 1),
        (message(USE, stop="schema_enforcement_failed"), "reply_discarded", None, 2),
        (completion(None, reasoning="hm", finish="length"), "reply_cut", 0, 1),
        (completion(None, REFUND, finish="length"), "reply_cut", 0, 3),
        (completion("42", REFUND, finish="content_filter"), "reply_filtered", None, 1),
        ({"choices": [{"finish_reason": "content_filter: SAFETY"}]}, "reply_filtered", None, 1),
        (completion(None, REFUND, refusal="I will not."), "reply_refused", 0, 1),
    ],
)
def test_a_reply_that_stopped_early_is_reported_and_runs_nothing(serve, tmp_path, reply, flag, score, requests):
    def refund():
        """Refund."""
        refunds.append(1)

    refunds, server = [], serve(lambda _: reply)
    model = model_for(server, "vllm:x" if "choices" in reply else "anthropic:x")
    result = play(tmp_path, model, Agent("a", tools=[refund]))
    (episode,) = result.episodes
    assert (episode.flags[0], episode.score, len(server.bodies), refunds) == (flag, score, requests, [])
    assert any(note.startswith("Episodes in which") and "single 1 of 1" in note for note in result.notes)


async def test_after_a_cut_the_model_is_told_and_tries_again(serve):
    whole, half = ("order_status", {"order_id": "1"}, "a"), ("order_status", '{"order_', "b")
    server = serve([completion(None, whole, half, finish="length"), completion(None, whole), "Shipped."])
    result = await shop.replace(model=model_for(server, "vllm:x")).run("go")
    assert [r.failed for r in results(result.events)] == [True, True, False]
    assert "cut off" in server.bodies[1]["messages"][-1]["content"]
    assert_every_call_answered_once(result.events)


async def test_cut_code_is_not_run():
    model = ScriptedModel(lambda _: Reply(text="```python\nfinal_answer(4)", finish="length"))
    with pytest.raises(RunError) as caught:
        await CodeAgent("a", model=model).run("go")
    assert caught.value.result.reason == "reply_cut"


def test_a_discarded_reply_is_asked_for_again_also_with_the_response_cache(serve, tmp_path):
    server = serve([message("41", stop="schema_enforcement_failed"), message("42")])
    (episode,) = play(tmp_path, model_for(server, "anthropic:x"), cache=True).episodes
    assert (episode.score, episode.usage.model_calls) == (1, 2)


@pytest.mark.parametrize(
    ("name", "cap"), [("claude-opus-5-5", 128_000), ("claude-haiku-4-5", 64_000), ("claude-sonnet-4-20250514", 8192)]
)
async def test_the_default_cap_is_the_models_own(serve, name, cap):
    server = serve([message("Hi.")])
    await Agent("a", model=model_for(server, f"anthropic:{name}")).run("go")
    assert server.bodies[0]["max_tokens"] == cap


@pytest.mark.parametrize(("allowed", "sent"), [(64_000, 64_000), (16_384, 8192), (4096, 4096)])
async def test_a_lower_cap_is_learned(serve, allowed, sent):
    refusal = f"max_tokens: 128000 > {allowed}, which is the maximum allowed number of output tokens for claude-x-2027"
    server = serve([failure(400, refusal), message("Hi.")])
    await Agent("a", model=model_for(server, "anthropic:claude-x")).run("go")
    assert server.bodies[1]["max_tokens"] == sent
