import pytest

from scrimmage import RunError, get_model
from tests.support.responses import called, reasoning, response, response_events, said
from tests.support.scripts import results, shop
from tests.support.server import chunk, completion, event_stream, failure

pytestmark = pytest.mark.usefixtures("quick_retries")


def agent_on(server, **options):
    return shop.replace(model=get_model("litellm:openai/gpt-4o", base_url=server.url, api_key="sk-secret", **options))


async def test_a_conversation_with_a_retry_and_a_price(serve):
    server = serve([failure(500), completion(None, ("order_status", {"order_id": "1"})), "Shipped."])
    result = await agent_on(server).run("go")
    assert (result.output, len(results(result.events)), len(server.bodies)) == ("Shipped.", 1, 3)
    assert result.usage.cost == pytest.approx((200 * 2.5 + 20 * 10) / 1e6)


async def test_streaming(serve):
    server = serve([event_stream(chunk(content="Hel"), chunk(content="lo"), chunk("stop"))])
    assert (await agent_on(server, stream=True).run("go")).output == "Hello"


async def test_a_refused_key_is_named_and_hidden(serve):
    with pytest.raises(RunError) as caught:
        await agent_on(serve([failure(401, "Bad key sk-secret")])).run("go")
    assert caught.value.result.reason == "key_refused"
    assert "sk-secret" not in str(caught.value)


def test_without_litellm_the_install_command_is_named(monkeypatch):
    monkeypatch.setattr("scrimmage.util.extras.find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r"scrimmage\[litellm\]"):
        get_model("litellm:x/y")


@pytest.mark.parametrize("stream", [False, True])
async def test_the_bridge_to_responses_returns_reasoning_and_has_a_price(serve, stream):
    script = [response(reasoning(), called("order_status", {"order_id": "1"})), response(said("Shipped."))]
    server = serve(
        [event_stream(*response_events(each), done=False) if stream else each for each in script], validate=False
    )
    model = get_model("litellm:openai/responses/gpt-6.2-sol", base_url=server.url, api_key="k", stream=stream)
    result = await shop.replace(model=model).run("go")
    assert [item["encrypted_content"] for item in server.bodies[1]["input"] if "summary" in item] == ["sealed"]
    assert result.usage.cost == pytest.approx(2 * (10 * 2 + 60 * 0.1 + 30 * 2.5 + 10 * 10) / 1e6)


@pytest.mark.parametrize("name", ["gemini:models/gemini-2.5-pro", "litellm:gemini/models/gemini-2.5-pro"])
async def test_a_name_as_gemini_lists_it_has_a_price(name):
    assert await get_model(name).is_priced()
