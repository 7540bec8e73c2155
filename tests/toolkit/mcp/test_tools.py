import asyncio
import gc
import subprocess
import sys
from pathlib import Path

import cloudpickle
import psutil
import pytest

from scrimmage import Agent, ScriptedModel
from scrimmage.toolkit import mcp_tools
from scrimmage.util.errors import InputError
from tests.support.peers import asgi_server
from tests.support.processes import assert_ends
from tests.support.sandboxes import coder
from tests.support.scripts import call, results

pytestmark = pytest.mark.xdist_group("mcp")
COMMAND = [sys.executable, "-P", str(Path(__file__).parents[2] / "support" / "mcp_server.py")]


def use(tools, *calls):
    result = Agent("a", tools=tools, model=ScriptedModel([list(calls), "Done."])).run_sync("Go")
    return [each.text for each in results(result.events)]


def test_a_stdio_server_from_start_to_end(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not for the server")
    tools = mcp_tools(COMMAND, env={"DESK": "north"}, folder=tmp_path)
    names = [item.name for item in tools]
    assert names[1].startswith("orders_get_") and names[2] == "orders_get" and len(names[3]) <= 64
    assert tools[0].description == "The server's process." and tools[1].parameters["required"] == ["order_id"]

    pid, order, desk, picture, refusal, invalid = use(
        tools, call("pid"), call(names[1], order_id="7"), call(names[2]), call(names[3]), call("refuse"), call(names[1])
    )
    (saved,) = tmp_path.iterdir()
    assert (order, desk, picture) == ('{"order":"7"}', "north", f"A cat.\n[image/png, 15 bytes, saved as {saved}]")
    assert saved.read_bytes().startswith(b"\x89PNG")
    assert refusal.startswith("Error:") and "We are closed." in refusal and "order_id" in invalid
    assert use(tools, call("pid")) == [pid]  # Another event loop, and the same server.

    assert use(tools, call("die"))[0].startswith(f"Error: the MCP server {sys.executable} failed")
    restarted = psutil.Process(int(use(tools, call("pid"))[0]))
    assert restarted.pid != int(pid)
    del tools
    gc.collect()
    assert_ends(restarted)


def test_a_program_that_ends_leaves_no_server_behind():
    code = (
        "import asyncio; from scrimmage.toolkit import mcp_tools\n"
        f"tools = mcp_tools({COMMAND!r}); print(asyncio.run(tools[0]()))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stderr == "" and not psutil.pid_exists(int(done.stdout))


def behind_a_key(kind):
    from starlette.responses import PlainTextResponse

    from tests.support.mcp_server import make_server

    app = getattr(make_server(), kind)()

    async def guarded(scope, receive, send):
        is_allowed = scope["type"] != "http" or (b"x-key", b"the-secret") in scope["headers"]
        await (app if is_allowed else PlainTextResponse("No.", 401))(scope, receive, send)

    return lambda origin: guarded


@pytest.mark.parametrize(("kind", "path"), [("streamable_http_app", "/mcp"), ("sse_app", "/sse")])
def test_an_http_server(kind, path):
    key = {"X-Key": "the-secret"}
    with asgi_server(behind_a_key(kind)) as origin:
        with mcp_tools(origin + path, headers=key, only=["orders.get", "hang"]) as tools:
            assert [item.name for item in tools][1:] == ["hang"]

            async def crowd():
                return await asyncio.gather(*(tools[0](order_id=str(number)) for number in range(20)))

            assert asyncio.run(crowd()) == [{"order": str(number)} for number in range(20)]
        with cloudpickle.loads(cloudpickle.dumps(tools)) as copies:
            assert use(copies, call(copies[0].name, order_id="1")) == ['{"order":"1"}']
        with pytest.raises(InputError, match="Cannot list the tools"):
            mcp_tools(origin + path)
        with pytest.raises(InputError, match="Did you mean 'hang'"):
            mcp_tools(origin + path, headers=key, only=["hung"])


def test_a_call_times_out_and_an_outage_passes():
    with asgi_server(behind_a_key("streamable_http_app")) as origin:
        tools = mcp_tools(f"{origin}/mcp?token=in-the-query", headers={"X-Key": "the-secret"}, timeout=3)
        late, on_time = use(tools, call("hang"), call("pid"))
        assert late == f"Error: the MCP server {origin} gave no answer within 3 seconds." and on_time.isdigit()
    (down,) = use(tools, call("pid"))
    assert down.startswith("Error: the MCP server") and "in-the-query" not in down
    with asgi_server(behind_a_key("streamable_http_app"), port=int(origin.rpartition(":")[2])), tools:
        assert use(tools, call("pid")) == [on_time]


@pytest.mark.parametrize(
    ("server", "options", "words"),
    [
        ("no-such-program --flag", {}, "no-such-program failed .*No such file"),
        ([sys.executable, "-c", "raise SystemExit('Set DESK_TOKEN first.')"], {}, "Set DESK_TOKEN first"),
        ("", {}, "is a URL, or a command"),
        ("python 'unclosed", {}, "is a URL, or a command"),
        (COMMAND, {"headers": {"a": "b"}}, "headers with a URL"),
        (COMMAND, {"env": {"KEY": None}}, "must be text"),
        (COMMAND, {"timeout": 0}, "no time"),
    ],
)
def test_a_server_that_cannot_start_is_explained(server, options, words):
    with pytest.raises(InputError, match=words):
        mcp_tools(server, **options)


def test_text_and_data_both_arrive_and_neither_twice():
    from mcp.server import MCPServer
    from mcp.types import CallToolResult

    def reply(content: list[dict], data: dict, failed: bool = False) -> CallToolResult:
        return CallToolResult(content=content, structured_content=data, is_error=failed)

    def rooms() -> list[dict[str, float]]:
        return [{"beds": 2}, {"beds": 3.5}]

    server = MCPServer("post")
    for function in (reply, rooms):
        server.add_tool(function)
    prose, copy = ({"type": "text", "text": text} for text in ("In Bergen.", '{ "found": 1 }'))
    picture = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
    replies = [call("reply", content=content, data={"found": 1}) for content in ([prose, copy], [copy], [picture])]
    app = server.streamable_http_app()
    with asgi_server(lambda origin: app) as origin, mcp_tools(f"{origin}/mcp") as tools:
        assert use(tools, *replies, call("reply", content=[], data={"why": "shut"}, failed=True), call("rooms")) == [
            'In Bergen.\n{"found":1}',
            '{"found":1}',
            '[image/png, 8 bytes, not shown]\n{"found":1}',
            'Error: {"why":"shut"}',
            '[{"beds":2.0},{"beds":3.5}]',
        ]
        agent = coder(f"final_answer(reply([{prose}], dict(found=1)))", tools=tools)
        assert agent.run_sync("Go").output == {"found": 1, "text": "In Bergen."}
        assert '"type": "array"}"""' in agent.model.requests[0].instructions.partition("def rooms")[2]
