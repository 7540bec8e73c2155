"""A strict model server on loopback, which refuses what the real ones refuse."""

import asyncio
import inspect
import json
import threading
from collections.abc import Iterator
from functools import cache

import pydantic
from aiohttp import web

from tests.support.responses import check_responses


def completion(content=None, *calls, usage=(100, 10), finish=None, **fields):
    """A chat completion. A call is (name, arguments), or the entry exactly as it should be sent."""
    message = {"role": "assistant", "content": content, **fields}
    if calls:
        message["tool_calls"] = [call if isinstance(call, dict) else _entry(*call) for call in calls]
    if isinstance(usage, tuple):
        usage = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    choice = {"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}


def _entry(name, arguments, call_id="call_0"):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": written}}


def failure(status, message="Failed.", headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def event_stream(*events, done=True):
    lines = [event if isinstance(event, str) else f"data: {json.dumps(event)}\n\n" for event in events]
    return web.Response(text="".join(lines) + ("data: [DONE]\n\n" if done else ""), content_type="text/event-stream")


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


async def cut_short(request):
    response = web.StreamResponse(headers={"Content-Length": "500"})
    await response.prepare(request)
    await response.write(b'{"choices": [{"message": {"content": "Hal')
    request.transport.close()
    return response


def tool_names(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


class ModelServer:
    """`replies` is a list, or a function of the request's body. A reply may be a handler of the raw request."""

    def __init__(self, replies, *, validate=True, tls=None):
        self.bodies, self.requests, self.violations = [], [], []
        script = None if callable(replies) else iter(replies)
        self._respond = replies if script is None else lambda _: next(script)
        self._validate, self._tls = validate, tls
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        port = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
        self.url = f"{self.origin}/v1"

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=64 << 20)
        app.router.add_post("/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls, backlog=1024).start()
        return self._runner.addresses[0][1]

    async def _handle(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.requests.append(request)
        try:
            wire = request.path.rpartition("/")[2]
            {"messages": _check_anthropic, "responses": check_responses}.get(wire, _check_openai)(body)
            if self._validate:
                _exhaust(_sdk_type(wire, bool(body.get("stream"))).validate_python([body]))
        except (AssertionError, ValueError) as error:
            self.violations.append(repr(error))
            return failure(400, "The request is invalid.")
        reply = self._respond(body)
        reply = await reply if inspect.isawaitable(reply) else reply
        if inspect.iscoroutinefunction(reply):
            return await reply(request)
        if isinstance(reply, web.StreamResponse):
            return reply
        return web.json_response(completion(reply) if isinstance(reply, str) else reply)


@cache
def _sdk_type(wire, streaming):
    if wire == "responses":
        from openai.types.responses import response_create_params as params

        kind = params.ResponseCreateParamsStreaming if streaming else params.ResponseCreateParamsNonStreaming
    elif wire == "messages":
        from anthropic.types import message_create_params as params

        kind = params.MessageCreateParamsStreaming if streaming else params.MessageCreateParamsNonStreaming
    else:
        from openai.types.chat import completion_create_params as params

        kind = params.CompletionCreateParamsStreaming if streaming else params.CompletionCreateParamsNonStreaming
    return pydantic.TypeAdapter(list[kind], config={"extra": "forbid", "arbitrary_types_allowed": True})


def _exhaust(value):
    """The SDKs declare lists as iterables, which pydantic checks only as they are read."""
    if isinstance(value, dict | list | Iterator):
        for item in value.values() if isinstance(value, dict) else value:
            _exhaust(item)


def _check_openai(body):
    owed, seen, previous = [], set(), None
    assert json.dumps(body).count('"cache_control"') <= 4
    assert "$ref" not in body.get("response_format", {}).get("json_schema", {}).get("schema", {}), "a bare reference"
    for message in body["messages"]:
        assert "name" not in message
        if message["role"] == "tool":
            assert owed and message["tool_call_id"] == owed.pop(0), "a result without its call"
        else:
            assert not owed, "a call without its result"
            assert message["role"] != previous, "roles must alternate"
            assert message.get("content") or message.get("tool_calls"), "an empty message"
            for call in message.get("tool_calls", ()):
                assert call["id"] and call["id"] not in seen, "a repeated id"
                assert isinstance(json.loads(call["function"]["arguments"]), dict)
                seen.add(call["id"])
                owed.append(call["id"])
        previous = message["role"]
    assert not owed and previous in ("user", "tool")
    assert len(set(tool_names(body))) == len(tool_names(body))
    assert body.get("tools") != []


def _check_anthropic(body):
    owed = []
    assert json.dumps(body).count('"cache_control"') <= 4
    assert body.get("stream") or body["max_tokens"] <= 21_333, "a long reply must be streamed"
    for position, message in enumerate(body["messages"]):
        blocks = message["content"]
        assert message["role"] == ("user", "assistant")[position % 2]
        assert blocks and all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert [block.get("tool_use_id") for block in blocks[: len(owed)]] == owed
        owed = [block["id"] for block in blocks if block["type"] == "tool_use"]
        assert all(call_id.replace("_", "").replace("-", "").isalnum() for call_id in owed)
        assert not owed or body.get("tools")
        assert "thinking" not in blocks[-1]["type"], "a message that ends in thinking"
        assert not any("cache_control" in block for block in blocks if "thinking" in block["type"])
    assert len(body["messages"]) % 2 == 1
