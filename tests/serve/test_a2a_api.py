import asyncio
import uuid
from contextlib import asynccontextmanager

import aiohttp
import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.client.errors import A2AClientError
from a2a.types import a2a_pb2 as pb
from a2a.utils import errors

from scrimmage import Agent, ScriptedModel
from tests.support.served import served


@asynccontextmanager
async def connected(url, key="k", **config):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, trust_env=False) as http:
        yield await create_client(url, client_config=ClientConfig(httpx_client=http, **config))


async def send(client, text, **ids):
    """The task as it ended, and the text of the artifacts that came on the way."""
    parts = [pb.Part(text=text) if isinstance(text, str) else text]
    message = pb.Message(message_id=str(uuid.uuid4()), role=pb.ROLE_USER, parts=parts, **ids)
    events = [event async for event in client.send_message(pb.SendMessageRequest(message=message))]
    artifacts = [*events[0].task.artifacts, *(event.artifact_update.artifact for event in events)]
    task = await client.get_task(pb.GetTaskRequest(id=events[0].task.id))
    return task, "".join(part.text for artifact in artifacts for part in artifact.parts)


@pytest.mark.parametrize("streaming", [False, True])
async def test_a_context_is_a_conversation_of_one_key_that_survives_a_restart(shop, tmp_path, streaming):
    async with served(shop.team, tmp_path, keys=["k", "j"]) as url, connected(url, streaming=streaming) as client:
        task, text = await send(client, "add tea")
    assert (task.status.state, text) == (pb.TASK_STATE_COMPLETED, "Done.\n")
    async with served(shop.team, tmp_path, keys=["k", "j"]) as url:
        async with connected(url, streaming=streaming) as client:
            assert "cart=tea" in (await send(client, "show", context_id=task.context_id))[1]
            assert (await send(client, "outage"))[0].status.state == pb.TASK_STATE_FAILED
        async with connected(url, "j", streaming=streaming) as client:
            assert "cart" not in (await send(client, "show", context_id=task.context_id))[1]
            with pytest.raises(errors.TaskNotFoundError):
                await client.get_task(pb.GetTaskRequest(id=task.id))
        async with connected(url, "wrong", streaming=streaming) as client:
            with pytest.raises(A2AClientError, match="401"):
                await send(client, "show")


async def test_an_approval_is_a_task_that_needs_input(shop, tmp_path):
    async with served(shop.team, tmp_path) as url, connected(url) as client:
        old, _ = await send(client, "refund 1")
        task, _ = await send(client, "refund 2", context_id=old.context_id)
        assert task.status.state == pb.TASK_STATE_INPUT_REQUIRED
        done, _ = await send(client, "yes", task_id=task.id)
        assert (done.id, done.status.state, shop.refunded) == (task.id, pb.TASK_STATE_COMPLETED, ["2"])
        with pytest.raises(errors.UnsupportedOperationError):
            await send(client, "yes", task_id=task.id)
        await send(client, "refund 3", context_id=old.context_id)
        await send(client, "yes", task_id=old.id)  # It was asked about another call.
    assert shop.refunded == ["2"]


async def test_a_task_can_be_left_running_and_cancelled(shop, tmp_path):
    async with served(shop.team, tmp_path) as url, connected(url, streaming=False, polling=True) as client:
        task, _ = await send(client, "wait")
        await shop.waiting.wait()
        assert task.status.state == pb.TASK_STATE_WORKING
        assert (await client.cancel_task(pb.CancelTaskRequest(id=task.id))).status.state == pb.TASK_STATE_CANCELED
        assert shop.cancelled.is_set()
        with pytest.raises(errors.TaskNotCancelableError):
            await client.cancel_task(pb.CancelTaskRequest(id=task.id))
        with pytest.raises(errors.ContentTypeNotSupportedError):
            await send(client, pb.Part(raw=b"%PDF", media_type="application/pdf"))


async def test_version_0_3_and_bad_calls(shop, tmp_path):
    message = {"kind": "message", "messageId": "1", "role": "user", "parts": [{"kind": "text", "text": "add tea"}]}
    async with served(shop.team, tmp_path) as url, aiohttp.ClientSession(url) as http:

        async def rpc(method, params):
            call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return await (await http.post("/a2a", json=call)).json()

        assert (await (await http.get("/.well-known/agent-card.json")).json())["url"] == f"{url}/a2a"
        result = (await rpc("message/send", {"message": message}))["result"]
        assert (result["status"]["state"], result["artifacts"][0]["parts"][0]["text"]) == ("completed", "Done.\n")
        bad = [("Nothing", {}), ("SendMessage", {}), ("SendMessage", {"message": 1}), ("message/send", {}), (1, {})]
        assert [(await rpc(*call))["error"]["code"] for call in bad] == [-32601, -32602, -32602, -32602, -32600]


async def test_a_full_server_lets_its_tasks_be_read_and_cancelled(tmp_path):
    team = Agent("a", model=ScriptedModel(lambda request: asyncio.Event().wait()))
    async with served(team, tmp_path, concurrency=1) as url, connected(url, streaming=False, polling=True) as client:
        task, _ = await send(client, "Hi")
        assert task.status.state == pb.TASK_STATE_WORKING
        with pytest.raises(A2AClientError, match="429"):
            await send(client, "Hi")
        assert (await client.cancel_task(pb.CancelTaskRequest(id=task.id))).status.state == pb.TASK_STATE_CANCELED
