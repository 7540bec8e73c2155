import asyncio
import json
import signal
import sys
from contextlib import asynccontextmanager

import aiohttp
import openai
import pytest

from scrimmage import Agent, ScriptedModel
from scrimmage.core.model import Reply
from scrimmage.harness.store import Store
from scrimmage.serve.server import Settings
from scrimmage.util.errors import InputError
from tests.support.sandboxes import coder
from tests.support.served import served

PIXEL = "data:image/png;base64,iVBORw0KGgo="


@asynccontextmanager
async def client_of(team, folder, **settings):
    async with served(team, folder, **settings) as url, openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="k") as client:
        yield client


async def ask(client, *texts, name=None, stream=False, **options):
    """The texts alternate between the user and the assistant, unless they are whole messages."""
    messages = [
        text if isinstance(text, dict) else {"role": ("user", "assistant")[index % 2], "content": text}
        for index, text in enumerate(texts)
    ]
    headers = {"X-Conversation-Id": name} if name else {}
    reply = await client.chat.completions.create(
        model="any", messages=messages, stream=stream, extra_headers=headers, **options
    )
    if stream:
        return "".join([chunk.choices[0].delta.content or "" async for chunk in reply])
    return reply.choices[0].message.content


def stored(folder):
    with Store(folder) as store:
        return store.summaries()


@pytest.mark.parametrize("stream", [False, True])
async def test_a_resent_history_keeps_the_active_agent_and_its_tool_results(shop, tmp_path, stream):
    async with client_of(shop.team, tmp_path) as client:
        assert [model.id async for model in client.models.list()] == ["swarm"]
        assert await ask(client, "add tea", stream=stream) == "Done.\n"
        changed = [
            {"role": "system", "content": "It is 12:01."},
            {"role": "user", "content": [{"type": "text", "text": " add tea\r\n"}], "name": "ann"},
            {"role": "assistant", "content": "Done.", "refusal": None, "tool_calls": None},
            {"role": "user", "content": "show"},
        ]
        assert "cart=tea" in await ask(client, *changed, stream=stream, temperature=0.3)
    (summary,) = stored(tmp_path)
    assert (shop.handoffs, summary.status, summary.score, summary.usage.model_calls) == (1, "ok", None, 4)


async def test_an_edited_turn_forks_and_each_call_is_counted_once(shop, tmp_path):
    async with client_of(shop.team, tmp_path) as client:
        await ask(client, "add tea")
        await asyncio.gather(*(ask(client, "add tea", "Done.", f"add {item}") for item in ("jam", "egg")))
        for item, other in (("jam", "egg"), ("egg", "jam")):
            seen = await ask(client, "add tea", "Done.", f"add {item}", "Done.", "show")
            assert f"cart=tea+{item}" in seen and other not in seen
    assert [summary.tags for summary in stored(tmp_path)] == [(), ("branch",)]
    assert sum(summary.usage.model_calls for summary in stored(tmp_path)) == len(shop.model.requests)


async def test_what_was_never_seen_joins_the_longest_known_start(shop, tmp_path):
    async with client_of(shop.team, tmp_path) as client:
        await ask(client, "add tea")
        seen = await ask(client, "add tea", "Done.", "Elsewhere", "An edited reply", "show")
        assert all(text in seen for text in ("cart=tea", "Elsewhere", "An edited reply"))
        seen = await ask(client, "Unknown", "Never said", "lost", "", "show")
        assert "cart" not in seen and all(text in seen for text in ("Unknown", "Never said", "lost"))


async def test_keys_users_and_names_keep_callers_apart_across_a_restart(shop, tmp_path):
    async with client_of(shop.team, tmp_path, keys=["k", "sk-other"]) as client:
        await ask(client, "add tea")
        await ask(client, "add jam", name="ann")
    async with client_of(shop.team, tmp_path, keys=["k", "sk-other"]) as client:
        other = client.with_options(api_key="sk-other")
        assert "cart" not in await ask(other, "add tea", "Done.", "show")
        assert "cart" not in await ask(client, "add tea", "Done.", "show", user="bob")
        assert "cart" not in await ask(other, "show", name="ann")
        assert "cart=tea" in await ask(client, "add tea", "Done.", "show")
        await asyncio.gather(ask(client, "add a", name="ann"), ask(client, "add a", name="ann"))
        assert "cart=jam+a+a" in await ask(client, "show", name="ann")
    assert not any(b"sk-other" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("stream", [False, True])
async def test_an_approval_survives_a_restart_and_a_repeated_yes(shop, tmp_path, stream):
    async with client_of(shop.team, tmp_path) as client:
        request = await ask(client, "refund 7", stream=stream)
    assert 'shop wants to call refund with {"item": "7"}' in request
    assert (stored(tmp_path)[0].status, shop.refunded) == ("paused", [])
    async with client_of(shop.team, tmp_path) as client:
        with pytest.raises(openai.BadRequestError, match="not waiting"):
            await ask(client, "refund 7", request, "These", extra_body={"approve": ["other"]})
        assert [await ask(client, "refund 7", request, "Yes.", stream=stream) for _ in "12"] == ["Done.\n"] * 2
    assert shop.refunded == ["7"]


@pytest.mark.parametrize(("wait", "seconds"), [("HOLD_SECONDS", 0), ("STALL_SECONDS", 0.01)])
async def test_the_answer_arrives_while_it_is_written(tmp_path, monkeypatch, wait, seconds):
    monkeypatch.setattr(f"scrimmage.serve.run_text.{wait}", seconds)
    heard = asyncio.Event()

    async def write(request):
        request.watcher.on_text("Hel")
        await heard.wait()
        request.watcher.on_text("lo")
        return Reply(text="Hello")

    async with client_of(Agent("a", model=ScriptedModel(write)), tmp_path) as client:
        messages, options = [{"role": "user", "content": "Hi"}], {"include_usage": True}
        async with client.chat.completions.stream(model="a", messages=messages, stream_options=options) as stream:
            async for _ in stream:
                heard.set()
            final = await stream.get_final_completion()
    assert (final.choices[0].message.content, final.choices[0].finish_reason, final.usage) == ("Hello", "stop", None)


async def test_images_usage_and_cost_pass_through(shop, tmp_path):
    parts = [{"type": "text", "text": "look"}, {"type": "image_url", "image_url": {"url": PIXEL}}]
    async with client_of(shop.team, tmp_path) as client:
        reply = await client.chat.completions.create(model="m", messages=[{"role": "user", "content": parts}])
    assert shop.model.requests[-1].messages[0].images[0].url == PIXEL
    assert reply.scrimmage["cost"] == pytest.approx(reply.usage.total_tokens / 1000)


def body(content="Hi", role="user", **fields):
    return json.dumps({"messages": [{"role": role, "content": content}], **fields})


async def test_bad_requests_get_errors_in_openais_shape(shop, tmp_path):
    cases = [
        (401, body(), {"Authorization": "Bearer wrong"}),
        (401, body(), {"Authorization": ""}),
        (415, body(), {"Content-Type": "text/plain"}),
        (413, body("x" * 200_000), {}),
        (400, body(), {"X-Conversation-Id": "x" * 201}),
        *((400, text, {}) for text in ("", "{", "[]", '{"messages": []}', '{"x":' + "[" * 50_000, b'{"user":"\xff"}')),
        *((400, text, {}) for text in (body(7), body(" "), body(role="assistant"), body(role="king"), body(n=2))),
        (400, body([{"type": "image_url", "image_url": {"url": str(tmp_path / "a.png")}}]), {}),
        (400, body([{"type": "input_audio"}]), {}),
        (400, body(tool_choice="required"), {}),
    ]
    usual = {"Authorization": "Bearer k", "Content-Type": "application/json"}
    async with served(shop.team, tmp_path, keys=["k"], max_request_mb=0.1) as url, aiohttp.ClientSession(url) as http:
        for status, data, headers in cases:
            response = await http.post("/v1/chat/completions", data=data, headers=usual | headers)
            assert (response.status, [*(await response.json())["error"]]) == (
                status,
                ["message", "type", "param", "code"],
            )
        assert (await (await http.get("/v1/nothing", headers=usual)).json())["error"]["code"] == "unknown_url"
        assert (await http.get("/health")).status == 200
    assert (shop.model.requests, stored(tmp_path)) == ([], [])


@pytest.mark.parametrize("stream", [False, True])
async def test_an_outage_is_a_502_that_is_not_retried_and_is_on_record(shop, tmp_path, stream):
    async with client_of(shop.team, tmp_path) as client:
        with pytest.raises(openai.InternalServerError) as caught:
            await ask(client, "outage", stream=stream)
    assert caught.value.status_code == 502 and "inside" not in str(caught.value)
    assert [summary.status for summary in stored(tmp_path)] == ["provider_error"]


@pytest.mark.parametrize("stream", [False, True])
async def test_a_full_server_refuses_and_a_client_that_leaves_frees_its_place(shop, tmp_path, stream):
    async with client_of(shop.team, tmp_path, concurrency=1) as client:
        waiting = asyncio.create_task(ask(client, "wait", name="ann", stream=stream))
        await shop.waiting.wait()
        with pytest.raises(openai.RateLimitError):
            await ask(client.with_options(max_retries=0), "Hi")
        waiting.cancel()
        await shop.cancelled.wait()
        while stored(tmp_path) == []:
            await asyncio.sleep(0.01)
        assert stored(tmp_path)[0].status == "cancelled"
        assert "may or may not" in await ask(client, "show", name="ann")


async def test_without_a_key_it_stays_on_this_machine(shop, tmp_path):
    with pytest.raises(InputError, match="needs a key"):
        Settings(out=tmp_path, host="0.0.0.0")
    async with served(shop.team, tmp_path) as url, aiohttp.ClientSession(url) as http:
        assert (await http.get("/v1/models", headers={"Host": "shop.example"})).status == 403
        with pytest.raises(InputError, match="Cannot listen"):
            async with served(shop.team, tmp_path / "other", port=int(url.rpartition(":")[2])):
                pass


async def test_work_that_outlasts_the_drain_is_cancelled_and_kept(shop, tmp_path):
    async with openai.AsyncOpenAI(api_key="k", max_retries=0) as client:
        async with served(shop.team, tmp_path, drain_seconds=0.01) as url:
            waiting = asyncio.create_task(ask(client.with_options(base_url=f"{url}/v1"), "wait"))
            await shop.waiting.wait()
        with pytest.raises(openai.APIConnectionError):
            await waiting
    assert stored(tmp_path)[0].status == "cancelled"


SLOW = """
import asyncio, sys
from scrimmage import Agent, ScriptedModel

sys.modules["a2a"] = None  # As if the extra were missing.

async def reply(request):
    print("working", file=sys.stderr, flush=True)
    return await asyncio.to_thread(input)

team = Agent("slow", model=ScriptedModel(reply))
"""


async def test_the_command_works_without_a2a_and_drains_on_sigterm(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    command = [sys.executable, "-m", "scrimmage", "serve", "slow.py:team", "--port", "0"]
    server = await asyncio.create_subprocess_exec(*command, cwd=tmp_path, stdin=-1, stderr=-1)
    try:
        banner = (await server.stderr.readuntil(b"served-slow\n")).decode()
        assert "needs the a2a extra" in banner
        url = banner.partition("base URL: ")[2].split()[0]
        async with openai.AsyncOpenAI(base_url=url, api_key="k", max_retries=0) as client:
            waiting = asyncio.create_task(ask(client, "Hi"))
            await server.stderr.readuntil(b"working")
            server.send_signal(signal.SIGTERM)
            with pytest.raises((openai.APIConnectionError, openai.InternalServerError)):
                while True:  # A connection that is open already would still be answered.
                    await client.models.list(extra_headers={"Connection": "close"})
            server.stdin.write(b"Finished\n")
            assert (await waiting, await server.wait()) == ("Finished", 0)
    finally:
        if server.returncode is None:
            server.kill()
    assert stored(tmp_path / "runs" / "served-slow")[0].status == "ok"


async def test_a_code_agents_sandbox_survives_a_restart(tmp_path):
    agent = coder("n = 6\nopen('f', 'w').write('7')\nfinal_answer('Set')", "final_answer(n * int(open('f').read()))")
    for texts, answer in ((["Set"], "Set"), (["Set", "Set", "Use"], "42")):
        async with client_of(agent, tmp_path) as client:
            assert await ask(client, *texts) == answer


async def test_a_sweeps_folder_is_left_alone(shop, tmp_path):
    with Store(tmp_path, write=True) as store:
        store.save_settings({"plan": {"suite": "helpdesk"}})
    with pytest.raises(InputError, match="sweep of helpdesk"):
        async with served(shop.team, tmp_path):
            pass
