"""Strict mock of OpenAI chat completions (non-streaming), on a loopback socket that run.py hands it.

POST /<run>/<scenario>/v1/chat/completions     GET /<run>/stats
POST /<run>/ok/v1/responses is the same conversation in the Responses format, without faults.
The reply is a function of the request. The only state is per-run counters,
which also make each fault fire once.
"""

import asyncio
import socket
import sys
import time
from collections import Counter, defaultdict

import msgspec
import workload
from aiohttp import web

STRESS_CAP = 200  # requests per stress run; ends ping-pong if the client never does


class Named(msgspec.Struct):
    name: str


class Tool(msgspec.Struct):
    function: Named


class Call(msgspec.Struct):
    id: str


class Message(msgspec.Struct):
    role: str
    content: msgspec.Raw = msgspec.Raw(b"null")
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None


class Request(msgspec.Struct):
    messages: list[Message]
    tools: list[Tool] | None = None
    stream: bool | None = None


class Item(msgspec.Struct):
    type: str = "message"
    call_id: str | None = None


class ResponsesRequest(msgspec.Struct):
    input: list[Item]
    tools: list[Named] = []


decode_responses = msgspec.json.Decoder(ResponsesRequest).decode
decode, encode = msgspec.json.Decoder(Request).decode, msgspec.json.encode
RUNS = defaultdict(
    lambda: {
        "requests": 0,
        "bytes": 0,
        "rejected": [],
        "fired": False,
        "gap_s": None,
        "route": "",
        "extra_ids": [],
        "extra_replied": False,
    }
)


def violation(messages):
    """What OpenAI would answer 400 to, or None."""
    owed = Counter()
    for m in messages:
        if m.role == "tool":
            if owed[m.tool_call_id] <= 0:
                return "tool message without a preceding tool_call"
            owed[m.tool_call_id] -= 1
            continue
        if +owed:
            break
        if m.role == "assistant" and not m.tool_calls and bytes(m.content) == b"null":
            return "assistant message with null content and no tool_calls"
        owed = Counter(c.id for c in m.tool_calls or ())
    return "assistant tool_call lacks its tool reply" if +owed else None


def plan(body, tools):
    """Read the markers after the last user turn: (kind, turn, calls or text)."""
    at = body.rindex(b"@@U:")
    turn = int(body[at + 4 : body.index(b"@@", at + 4)])
    if workload.tool_name(workload.TARGET, 0) not in tools:  # a router, a supervisor or the wrong specialist
        if f"transfer_to_{workload.TARGET}" not in tools:
            return "decline", turn, "Not my domain."
        if body.find(b"@@A:%d@@" % turn, at) < 0:
            return "handoff", turn, [(f"transfer_to_{workload.TARGET}", {})]
        if "forward_message" in tools:
            return "forward", turn, [("forward_message", {"from_agent": workload.TARGET})]
        return "answer", turn, workload.answer_text(turn)
    for step in range(workload.STEPS):
        if body.find(b"@@R:%d:%d@@" % (turn, step), at) < 0:
            return "tool", turn, [domain_call(turn, step)]
    if "final_answer" in tools:  # smolagents
        return "answer", turn, [("final_answer", {"answer": workload.answer_text(turn)})]
    return "answer", turn, workload.answer_text(turn)


def domain_call(turn, step):
    return workload.tool_name(
        workload.TARGET, (turn * workload.STEPS + step) % workload.TOOLS_PER_DOMAIN
    ), workload.arguments(turn, step)


def completion(out, n, size, call_id=None, choices=True):
    message = {"role": "assistant", "content": out}
    if isinstance(out, list):
        message.update(
            content=None,
            tool_calls=[
                {
                    "id": call_id or f"call_{n:020d}_{i}",
                    "type": "function",
                    "function": {"name": name, "arguments": a if isinstance(a, str) else encode(a).decode()},
                }
                for i, (name, a) in enumerate(out)
            ],
        )
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if isinstance(out, list) else "stop"}
    return encode(
        {
            "id": f"chatcmpl-{n}",
            "object": "chat.completion",
            "created": 1,
            "model": workload.MODEL,
            "choices": [choice] if choices else [],
            "usage": {"prompt_tokens": size // 4, "completion_tokens": 40, "total_tokens": size // 4 + 40},
        }
    )


def ok(body):
    return web.Response(body=body, content_type="application/json")


def error(status, text, **headers):
    return web.json_response({"error": {"message": text, "type": "mock_error"}}, status=status, headers=headers)


async def chat(request):
    run, scenario = RUNS[request.match_info["run"]], request.match_info["scenario"]
    run.setdefault("first_at", time.monotonic())
    body = await request.read()
    run["requests"] += 1
    run["bytes"] += len(body)
    n, size = run["requests"], len(body)
    if run["fired"] and run["gap_s"] is None:
        run["gap_s"] = round(time.monotonic() - run["fired"], 2)
    req = decode(body)
    if why := "streaming is not mocked" if req.stream else violation(req.messages):
        run["rejected"].append(why)
        return error(400, why)
    tools = {t.function.name for t in req.tools or ()}
    kind, turn, out = plan(body, tools)
    if scenario in ("ok", "slow"):
        if scenario == "slow":
            await asyncio.sleep(0.05)
        return ok(completion(out, n, size))

    return await misbehave(request, run, scenario, req, kind, turn, out)


async def responses(request):
    """Each reply starts with encrypted reasoning, which a reasoning model wants back."""
    run, body = RUNS[request.match_info["run"]], await request.read()
    run["requests"] += 1
    run["bytes"] += len(body)
    n, size, req = run["requests"], len(body), decode_responses(body)
    calls, results = ([i.call_id for i in req.input if i.type == k] for k in ("function_call", "function_call_output"))
    if calls != results or sum(i.type == "reasoning" for i in req.input) < len(calls):
        run["rejected"].append("a call lacks its result or its reasoning")
        return error(400, run["rejected"][-1])
    _, _, out = plan(body, {tool.name for tool in req.tools})
    if isinstance(out, str):
        content = [{"type": "output_text", "text": out, "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content, "phase": "final_answer"}
    else:
        ((name, arguments),) = out
        written = encode(arguments).decode()
        item = {"type": "function_call", "call_id": f"call_{n:020d}", "name": name, "arguments": written}
    reasoning = {"type": "reasoning", "id": f"rs_{n:048d}", "summary": [], "encrypted_content": "g" * 1500}
    output = [reasoning, item | {"id": f"item_{n:048d}", "status": "completed"}]
    usage = {"input_tokens": size // 4, "output_tokens": 40, "total_tokens": size // 4 + 40}
    return ok(
        encode({"id": f"resp_{n}", "object": "response", "status": "completed", "output": output, "usage": usage})
    )


async def misbehave(request, run, scenario, req, kind, turn, out):
    n, size, tools = run["requests"], request.content_length, {t.function.name for t in req.tools or ()}
    run["route"] += next(
        (d[0] for d in workload.DOMAINS if workload.tool_name(d, 0) in tools), "."
    )  # who asked; "." is the router
    if run["extra_ids"] and {m.tool_call_id for m in req.messages} >= set(run["extra_ids"]):
        run["extra_replied"] = True
    if n > STRESS_CAP:
        return error(400, "MOCK CAP reached")
    if scenario == "ping_pong":  # a specialist without handoff tools returns without answering
        handoffs = sorted(t for t in tools if t.startswith("transfer_to_"))
        return ok(completion([(handoffs[0], {})] if handoffs else "Not my domain.", n, size))
    if scenario == "dup_id_across":  # some servers number calls from zero in every message
        return ok(completion(out, n, size, "call_0"))
    trigger = {"null_content": "answer", "two_handoffs": "handoff", "handoff_plus_call": "handoff"}.get(
        scenario, "tool"
    )
    if run["fired"] or kind != trigger:
        return ok(completion(out, n, size))
    run["fired"] = time.monotonic()
    return await fault(request, run, scenario, turn, out)


async def fault(request, run, scenario, turn, out):
    n, size = run["requests"], request.content_length
    match scenario:
        case "http_429":
            return error(429, "Rate limit reached", **{"Retry-After": "2"})
        case "http_500":
            return error(500, "The server had an error")
        case "cut_body":
            whole = completion(out, n, size)
            response = web.StreamResponse(
                headers={"Content-Type": "application/json", "Content-Length": str(len(whole))}
            )
            await response.prepare(request)
            await response.write(whole[: len(whole) // 2])
            request.transport.close()
            return response
        case "bad_json_args":  # cut inside the last string value
            out = [(out[0][0], encode(out[0][1]).decode()[:-12])]
        case "unknown_tool":
            out = [("no_such_tool", out[0][1])]
        case "empty_choices":
            return ok(completion(out, n, size, choices=False))
        case "null_content":
            out = None
        case "two_handoffs":
            out = [*out, ("transfer_to_airline", {})]
            run["extra_ids"] = [f"call_{n:020d}_0", f"call_{n:020d}_1"]
        case "handoff_plus_call":
            out = [(workload.tool_name("router", 0), workload.arguments("x", "x")), *out]
            run["extra_ids"] = [f"call_{n:020d}_0"]
        case "dup_id_within":
            return ok(completion([domain_call(turn, 0), domain_call(turn, 1)], n, size, "call_dup"))
    return ok(completion(out, n, size))


async def stats(request):
    return web.json_response(RUNS[request.match_info["run"]])


if __name__ == "__main__":
    app = web.Application(client_max_size=64 << 20)
    app.add_routes([web.post("/{run}/{scenario}/v1/chat/completions", chat), web.get("/{run}/stats", stats)])
    app.add_routes([web.post("/{run}/ok/v1/responses", responses)])
    web.run_app(app, sock=socket.socket(fileno=int(sys.argv[1])), backlog=1024, access_log=None, print=None)
