import json

import pydantic
import pytest
from anthropic.types import Message

from scrimmage import Agent, get_model, teams
from scrimmage.core.events import TextDelta
from tests.support.scripts import results, shop
from tests.support.server import completion, event_stream, failure

pytestmark = pytest.mark.usefixtures("quick_retries")
THINKING = {"type": "thinking", "thinking": "secret", "signature": "sig"}
USAGE = {"input_tokens": 10, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100, "output_tokens": 5}


def reply(*blocks, stop="end_turn"):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    body = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content, "usage": USAGE}
    return Message.model_validate(body | {"stop_reason": stop}).to_dict()


def use(name, **arguments):
    return {"type": "tool_use", "id": "toolu_1", "name": name, "input": arguments}


def claude(server, **options):
    return get_model("anthropic:claude-sonnet-4-5", base_url=server.origin, api_key="sk-ant", **options)


async def test_a_conversation_on_the_wire(serve):
    server = serve([reply(THINKING, " ", use("order_status", order_id="1"), stop="tool_use"), reply("Shipped.")])
    images = [b"\xff\xd8\xff0", "https://example.com/a.png"]
    result = await shop.replace(model=claude(server)).run("Where is 1?", images=images)
    request, body = server.requests[1], server.bodies[1]
    assert (result.output, request.path, request.headers["x-api-key"]) == ("Shipped.", "/v1/messages", "sk-ant")
    assert [block["type"] for block in body["messages"][0]["content"]] == ["image", "image", "text"]
    assert body["messages"][1]["content"] == [THINKING, use("order_status", order_id="1")]
    assert "cache_control" in body["system"][0]
    assert "cache_control" in body["messages"][-1]["content"][-1]


async def test_cache_reads_and_writes_are_counted_in_the_input_and_priced_once(serve):
    usage = (await Agent("a", model=claude(serve([reply("Hi.")]))).run("go")).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens) == (1110, 1000, 100)
    assert usage.cost == pytest.approx((10 * 3 + 1000 * 0.3 + 100 * 3.75 + 5 * 15) / 1e6)


async def test_streaming(serve):
    def block(index, start, *deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}

    start = {"type": "message_start", "message": {"usage": USAGE | {"output_tokens": 1}}}
    events = [
        start,
        {"type": "ping"},
        *block(0, THINKING | {"thinking": "", "signature": ""}, {"thinking": "secret"}, {"signature": "sig"}),
        *block(1, {"type": "text", "text": ""}, {"text": "One "}, {"text": "moment."}),
        *block(2, use("order_status"), {"partial_json": '{"order_'}, {"partial_json": 'id": "1"}'}),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}},
    ]
    overloaded = event_stream(start, {"type": "error", "error": {"type": "overloaded_error"}}, done=False)
    server = serve(
        [failure(529), overloaded, event_stream(start, done=False), event_stream(*events, done=False), reply("Done.")]
    )
    chat = shop.replace(model=claude(server)).chat()
    assert [e.text async for e in chat.stream("go") if isinstance(e, TextDelta)] == ["One ", "moment.", "Done."]
    assert server.bodies[-1]["messages"][1]["content"][::2] == [THINKING, use("order_status", order_id="1")]
    assert chat.usage.output_tokens == 14


async def test_a_call_cut_by_max_tokens_does_not_run(serve):
    server = serve([reply(use("order_status", order_id="1"), stop="max_tokens"), reply("Done.")])
    assert results((await shop.replace(model=claude(server)).run("go")).events)[0].failed


class Rating(pydantic.BaseModel):
    stars: int = pydantic.Field(ge=1, le=5)


class Counts(pydantic.BaseModel):
    stars: dict[str, int]


async def test_structured_output_in_the_subset_that_is_enforced(serve):
    server = serve([reply('{"stars": 4}'), reply('{"stars": {"a": 1}}')])
    assert (await Agent("a", model=claude(server), output_type=Rating).run("go")).output.stars == 4
    schema = server.bodies[0]["output_config"]["format"]["schema"]
    assert schema["additionalProperties"] is False
    assert schema["properties"]["stars"].keys() == {"type", "description"}
    await Agent("a", model=claude(server), output_type=Counts).run("go")
    assert "output_config" not in server.bodies[1]
    assert "stars" in server.bodies[1]["system"][0]["text"]


async def test_another_providers_history_is_made_acceptable(serve):
    entry = {"id": "functions.x:0", "function": {"name": "transfer_to_b", "arguments": "{}"}, "extra_content": "opaque"}
    other, server = serve([completion("", entry, reasoning_content="secret")]), serve([reply("Hi.")])
    team = teams.swarm([Agent("b", model=claude(server))], model=get_model("openai:x", base_url=other.url))
    await team.run("go")
    assert server.bodies[0]["tool_choice"] == {"type": "none"}
    assert not any(word in json.dumps(server.bodies[0]) for word in ("opaque", "secret", "functions.x"))


async def test_a_gateway_that_reuses_an_index_loses_no_call(serve):
    calls = [use("order_status", order_id="1"), use("order_status") | {"id": "toolu_2", "input": '{"order_id": "2"}'}]
    events = [{"type": "content_block_start", "index": 0, "content_block": call} for call in calls]
    events += [{"type": "message_delta", "delta": delta} for delta in ({"stop_reason": "tool_use"}, {})]
    server = serve([event_stream(*events, done=False), reply("Both.")])
    await shop.replace(model=claude(server)).run("Where are 1 and 2?")
    assert [block["input"]["order_id"] for block in server.bodies[1]["messages"][1]["content"]] == ["1", "2"]
