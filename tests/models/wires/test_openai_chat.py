import json

import pydantic
import pytest
from aiohttp import web

from scrimmage import Agent, RunError, get_model
from scrimmage.core.events import Retry, TextDelta
from tests.support.scripts import results, shop
from tests.support.server import chunk, completion, event_stream

pytestmark = pytest.mark.usefixtures("quick_retries")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)
ONE, TWO = '{"order_id": "1"}', '{"order_id": "2"}'


def model_on(server, **options):
    return get_model("openai:test", base_url=server.url, **options)


async def orders_looked_up(server, **options):
    result = await shop.replace(model=model_on(server, **options)).run("go")
    return [json.loads(r.text)["order"] for r in results(result.events) if not r.failed]


def fragment(arguments=None, name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


async def test_a_conversation_on_the_wire(serve, monkeypatch):
    server = serve([completion(None, ("order_status", ONE, "abc")), "Shipped."])
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test\n")
    result = await shop.replace(model=get_model("openai:test", temperature=0.5)).run("Where is 1?", images=[PNG])
    assert (result.output, result.usage.input_tokens, result.usage.output_tokens) == ("Shipped.", 200, 20)
    assert (server.requests[0].path, server.requests[0].headers["Authorization"]) == (
        "/v1/chat/completions",
        "Bearer sk-test",
    )
    body = server.bodies[1]
    assert (body["model"], body["temperature"], "stream" in body) == ("test", 0.5, False)
    assert [message["role"] for message in body["messages"]] == ["system", "user", "assistant", "tool"]
    assert body["messages"][1]["content"][1]["image_url"]["url"].startswith("data:image/png;base64,")
    assert body["messages"][3]["tool_call_id"] == "abc"


async def test_the_server_checks_requests_against_the_sdk(serve):
    server = serve(["Hi."])
    with pytest.raises(RunError):
        await Agent("a", model=model_on(server, no_such_setting=1)).run("go")
    assert "no_such_setting" in server.violations.pop()


class Total(pydantic.BaseModel):
    dollars: int


@pytest.mark.parametrize(("provider", "enforced"), [("openai", True), ("vllm", False)])
async def test_a_schema_is_enforced_unless_that_would_block_the_tools(serve, provider, enforced):
    server = serve(['{"dollars": 3}'])
    model = get_model(f"{provider}:gpt-4o", base_url=server.url)
    assert (await shop.replace(model=model, output_type=Total).run("go")).output == Total(dollars=3)
    assert ("response_format" in server.bodies[0]) == enforced
    assert ("dollars" in server.bodies[0]["messages"][0]["content"]) != enforced


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (completion(None, {"function": {"name": "order_status", "arguments": ONE}}), ["1"]),
        (completion(None, {"id": 7, "function": {"name": "order_status", "arguments": {"order_id": "1"}}}), ["1"]),
        (completion(None, {"name": "order_status", "arguments": ONE}), ["1"]),
        (completion(None, ("order_status", json.dumps(ONE))), ["1"]),
        (completion(None, ("functions.order_status", ONE)), ["1"]),
        (completion(None, ("order_status<|channel|>commentary", ONE)), ["1"]),
        (completion("", ("order_status", ONE), finish="stop"), ["1"]),
        (completion(None, ("order_status", ONE), ("order_status", TWO)), ["1", "2"]),
        (completion(None, ("order_status", ONE), ("order_status", ONE)), ["1"]),
        (completion(None, ("order_status", ONE, ""), ("order_status", TWO, "")), ["1", "2"]),
        (completion(None, function_call={"name": "order_status", "arguments": ONE}), ["1"]),
        (completion(f'<tool_call>{{"name": "order_status", "arguments": {ONE}}}</tool_call>'), ["1"]),
        (completion('<tool_call>{"name": "order_status", "arguments": {"order_id": "1'), []),
        (completion(None, ("order_status", '{"order_id": "1'), finish="length"), []),
        (completion(None, ("order_status", ONE + TWO)), []),
        (completion(None, ("order_status", "{'order_id': '1'}")), []),
        (completion(None, ("order_status", '{"order_id": NaN}')), []),
        (completion(None, ("no such tool!", ONE)), []),
        (completion(None, {"id": "x", "function": {"name": None, "arguments": None}}), []),
        (completion(None, finish="tool_calls", tool_calls=[]), []),
    ],
)
async def test_bent_calls_run_once_or_not_at_all_and_the_next_request_is_valid(serve, reply, expected):
    server = serve([reply, "Done."])
    assert await orders_looked_up(server) == expected
    assert len(server.bodies) == 2


@pytest.mark.parametrize(("finish", "runs"), [("tool_calls", 1), ("length", 0)])
async def test_blank_arguments_mean_none_unless_the_reply_was_cut(serve, finish, runs):
    def delete_all(only: str = ""):
        ran.append(only)

    ran, server = [], serve([completion(None, ("delete_all", ""), finish=finish), "Done."])
    await Agent("a", tools=[delete_all], model=model_on(server)).run("go")
    assert len(ran) == runs


NAME = "order_status"
STREAMS = {
    "plain": ([fragment("", NAME, index=0, id="a"), fragment(ONE[:5], index=0), fragment(ONE[5:], index=0)], ["1"]),
    "interleaved": (
        [
            *(fragment(ONE[:5], NAME, index=n, id=f"id{n}") for n in (0, 1)),
            *(fragment(whole[5:], index=n) for n, whole in enumerate((ONE, TWO))),
        ],
        ["1", "2"],
    ),
    "no index": ([fragment(ONE, NAME, id="a"), fragment(TWO[:5], NAME, id="b"), fragment(TWO[5:])], ["1", "2"]),
    "always index 0": ([fragment(ONE, NAME, index=0, id="a"), fragment(TWO, NAME, index=0, id="b")], ["1", "2"]),
    "no index or id": ([fragment(ONE, NAME), fragment(TWO, NAME)], ["1", "2"]),
    "one index and id": ([fragment(ONE, NAME, index=0, id="a"), fragment(TWO, NAME, index=0, id="a")], ["1", "2"]),
    "name repeated": ([fragment(part, NAME, index=0, id="a") for part in (ONE[:5], ONE[5:], "")], ["1"]),
    "name in pieces": ([fragment(None, "order_", index=0, id="a"), fragment(ONE, "status", index=0)], ["1"]),
    "id changes": ([fragment(ONE[:5], NAME, index=0, id="a"), fragment(ONE[5:], index=0, id="b")], ["1"]),
    "index changes": ([fragment(ONE[:5], NAME, index=0, id="a"), fragment(ONE[5:], index=1)], ["1"]),
    "opens with braces": ([fragment("{}", NAME, index=0, id="a"), fragment(ONE, index=0)], ["1"]),
    "snapshots": ([fragment(ONE[:n], NAME, index=0, id="a") for n in (3, 9, 99)], ["1"]),
    "sent again": ([fragment(part, NAME, index=0, id="a") for part in (ONE[:5], ONE[5:], ONE)], ["1"]),
    "as an object": ([fragment({"order_id": "1"}, NAME, index=0, id="a")], ["1"]),
    "unfinished": ([fragment(ONE[:-2], NAME, index=0, id="a")], []),
}


@pytest.mark.parametrize("name", STREAMS)
async def test_streamed_calls_are_put_together(serve, name):
    fragments, expected = STREAMS[name]
    noise = [": keep-alive\n\n", {"choices": [], "prompt_filter_results": []}, "data:\n\n", chunk(role="assistant")]
    server = serve([event_stream(*noise, *fragments, chunk("tool_calls")), "Done."])
    assert await orders_looked_up(server, stream=True) == expected
    assert server.bodies[0]["stream_options"] == {"include_usage": True}


async def test_text_streams_without_the_reasoning_and_a_broken_stream_is_asked_for_again(serve):
    pieces = ["<th", "ink>hm</think>", "Hel", "lo"]
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    whole = event_stream(*(chunk(content=piece) for piece in pieces), chunk("stop"), usage)
    server = serve([event_stream(chunk(content="Hal"), done=False), event_stream({"error": {"code": 502}}), whole])
    chat = Agent("a", model=model_on(server)).chat()
    events = [event async for event in chat.stream("go")]
    shown = [
        event.text if isinstance(event, TextDelta) else "|" for event in events if isinstance(event, TextDelta | Retry)
    ]
    assert shown == ["Hal", "|", "|", "Hel", "lo"]
    assert (events[-2].text, events[-2].private.reasoning, chat.usage.input_tokens) == ("Hello", "hm", 7)


async def test_a_stream_survives_any_framing(serve):
    first, second = (json.dumps(chunk(content=text), ensure_ascii=False) for text in ("é\u2028", "🙂"))
    raw = (
        f'\ufeffevent: x\r\ndata:{first}\r\ndata: {second}\n\ndata: {{"choices":\ndata: [{{"finish_reason": "stop"}}]}}'
    )

    async def dribble(request):
        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(request)
        for start in range(0, len(raw.encode()), 4):
            await response.write(raw.encode()[start : start + 4])
        return response

    assert (await Agent("a", model=model_on(serve([dribble]))).run("go")).output == "é\u2028🙂"


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (
            completion(
                [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}, {"type": "text", "text": "A"}]
            ),
            "A",
        ),
        (completion("<think>hm</think>\n\nA"), "A"),
        (completion("A", reasoning_content="hm", tool_calls=None), "A"),
        (completion(None, refusal="No."), "No."),
        (completion("A\ud83d"), "A?"),
    ],
)
async def test_only_the_public_text_is_the_answer(serve, reply, text):
    assert (await Agent("a", model=model_on(serve([reply]))).run("go")).output == text


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 60}}, (100, 60, 5)),
        ({"prompt_tokens": 100, "completion_tokens": 5, "prompt_cache_hit_tokens": 60}, (100, 60, 5)),
        ({"prompt_tokens": 40, "completion_tokens": 5, "cache_read_input_tokens": 60}, (100, 60, 5)),
        ({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 150}, (100, 0, 50)),
        ({"input_tokens": "100", "output_tokens": 5.0, "prompt_tokens_details": None}, (100, 0, 5)),
        ({"prompt_tokens": 100, "completion_tokens": None}, (100, 0, None)),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, (None, 0, None)),
        (None, (None, 0, None)),
    ],
)
async def test_usage_comes_in_one_convention_and_missing_stays_missing(serve, reported, expected):
    model = model_on(serve([completion("A", usage=reported)]), price=(1, 1))
    usage = (await Agent("a", model=model).run("go")).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == expected
    assert (usage.cost is None) == (None in expected)


def captured(data_folder, name):
    head, _, body = (
        (data_folder / "llama-server" / f"{name}.http").read_bytes().replace(b"\r\n", b"\n").partition(b"\n\n")
    )
    return web.Response(status=int(head.split()[1]), body=body)


@pytest.mark.parametrize(
    ("name", "cancelled"),
    [
        ("tool_call", ["W123"]),
        ("tool_call_stream", ["W123"]),
        ("tool_call_truncated", []),
        ("tool_choice_named", []),
        ("text", []),
        ("text_stream", []),
        ("json_schema", []),
        ("bad_history_arguments", []),
    ],
)
async def test_llama_cpps_real_replies(serve, data_folder, name, cancelled):
    def cancel_order(order_id: str):
        ran.append(order_id)

    ran, server = [], serve([captured(data_folder, name), "Done."])
    result = await Agent("a", tools=[cancel_order], model=model_on(server)).run("go")
    assert ran == cancelled
    assert result.output and result.usage.input_tokens > 0


@pytest.mark.parametrize("name", ["context_overflow", "context_overflow_stream"])
async def test_llama_cpps_real_overflow(serve, data_folder, name):
    with pytest.raises(RunError) as caught:
        await Agent("a", model=model_on(serve([captured(data_folder, name)]))).run("go")
    assert (caught.value.result.status, caught.value.result.reason) == ("agent_error", "context_overflow")


@pytest.mark.parametrize(
    "events",
    [
        [chunk(content="H"), "event: ping\ndata: 2026-01-01 12:00\n\n", "event: ping\n\n", chunk("stop", content="i.")],
        [completion("Hi.")],
        [chunk(content="Hi."), completion("Hi.")],
    ],
)
async def test_pings_in_plain_text_and_whole_messages_in_a_stream(serve, events):
    model = get_model("openai:x", base_url=serve([event_stream(*events)]).url, retries=0)
    assert (await Agent("a", model=model).run("go")).output == "Hi."
