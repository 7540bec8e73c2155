"""A2A over JSON-RPC. A context is a named conversation, and each message to it is a task."""

import asyncio
import base64
import json
import uuid
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict
from typing import Any

import msgspec
from a2a.compat.v0_3 import conversions, types
from a2a.helpers.proto_helpers import new_data_part, new_text_part
from a2a.server.request_handlers.response_helpers import agent_card_to_dict, build_error_response
from a2a.types import a2a_pb2 as pb
from a2a.utils import errors
from aiohttp import web
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError  # type: ignore[import-untyped,unused-ignore]

from scrimmage.core.prompt import digest
from scrimmage.serve.caller_context import ServedRequest
from scrimmage.serve.history import HistoryTurn, Refusal, picture
from scrimmage.serve.http_io import Events, as_json, body_of, caller_of
from scrimmage.serve.service import LOGGER, Question, Service

OLD_METHODS = {
    "message/send": "SendMessage",
    "message/stream": "SendStreamingMessage",
    "tasks/get": "GetTask",
    "tasks/cancel": "CancelTask",
}
"""As version 0.3 names them."""
Publish = Callable[[pb.StreamResponse], Awaitable[None]]


class _RpcCall(msgspec.Struct):
    jsonrpc: str
    method: str
    id: str | int | None = None
    params: dict[str, Any] = {}

    @property
    def is_old(self) -> bool:
        return self.method in OLD_METHODS

    def answered(self, value: pb.Task | pb.StreamResponse) -> dict[str, Any]:
        result = MessageToDict(value)
        if self.is_old:
            event = value if isinstance(value, pb.StreamResponse) else pb.StreamResponse(task=value)
            old = conversions.to_compat_stream_response(event).result
            result = old.model_dump(mode="json", by_alias=True, exclude_none=True)
        return {"jsonrpc": "2.0", "id": self.id, "result": result}


class A2AApi:
    def __init__(self, service: Service, *, needs_key: bool) -> None:
        self._service, self._needs_key = service, needs_key
        self._running: dict[str, tuple[pb.Task, asyncio.Task[None]]] = {}

    async def card(self, request: web.Request) -> web.Response:
        team = self._service.team
        scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else request.scheme
        interface = {"url": f"{scheme}://{request.host}/a2a", "protocolBinding": "JSONRPC"}
        about = {"name": team.name, "description": team.description or team.name}
        card = about | {
            "version": "1",
            "supportedInterfaces": [interface | {"protocolVersion": version} for version in ("1.0", "0.3")],
            "capabilities": {"streaming": True},
            "defaultInputModes": ["text/plain", "application/json", "image/png", "image/jpeg"],
            "defaultOutputModes": ["text/plain"],
            "skills": [about | {"id": "chat", "tags": ["chat"]}],
        }
        key = {
            "securitySchemes": {"key": {"httpAuthSecurityScheme": {"scheme": "bearer"}}},
            "securityRequirements": [{"schemes": {"key": {}}}],
        }
        return as_json(agent_card_to_dict(ParseDict(card | key if self._needs_key else card, pb.AgentCard())))

    async def call(self, request: web.Request) -> web.StreamResponse:
        call = _RpcCall("2.0", "")
        try:
            call = _parsed(await body_of(request))
            method = OLD_METHODS.get(call.method, call.method)
            if method in ("SendMessage", "SendStreamingMessage"):
                self._service.admit()  # Only new work: a full server must still let its tasks be read and cancelled.
                return await self._send(request, call, streams=method != "SendMessage")
            if method not in ("GetTask", "CancelTask"):
                raise errors.MethodNotFoundError(f"This agent takes {', '.join(OLD_METHODS.values())}.")
            name = self._name(request, str(call.params.get("id")))
            return as_json(call.answered(await (self._get(name) if method == "GetTask" else self._cancel(name))))
        except errors.A2AError as error:
            return as_json(build_error_response(call.id, error))

    def _name(self, request: web.Request, task_id: str) -> str:
        return f"task {digest(repr([self._service.team.name, caller_of(request), task_id]))}"

    async def _get(self, name: str) -> pb.Task:
        if name in self._running:
            return self._running[name][0]
        if stored := await self._service.conversations.get(name):
            ParseDict(stored, task := pb.Task())
            return task
        raise errors.TaskNotFoundError

    async def _cancel(self, name: str) -> pb.Task:
        task = await self._get(name)
        if name in self._running:
            work = self._running[name][1]
            work.cancel()
            await asyncio.wait([work])
        elif task.status.state == pb.TASK_STATE_INPUT_REQUIRED:
            task.status.CopyFrom(pb.TaskStatus(state=pb.TASK_STATE_CANCELED))
            await self._service.conversations.put(name, MessageToDict(task))
        else:
            raise errors.TaskNotCancelableError
        return task

    async def _send(self, request: web.Request, call: _RpcCall, *, streams: bool) -> web.StreamResponse:
        sent, events = _request(call), Events(request)
        turn, task = _turn(sent.message), await self._task_for(request, sent.message)
        # Only an answer to the task that asked can approve.
        asked = [MessageToDict(part.data) for part in task.status.message.parts if part.HasField("data")]
        about = [approval["id"] for data in asked for approval in data["approvals"]]
        served = ServedRequest(request.headers.items())
        question = Question(repr([caller_of(request), ""]), [turn], task.context_id, about=about, request=served)
        task.status.CopyFrom(pb.TaskStatus(state=pb.TASK_STATE_WORKING))

        async def publish(event: pb.StreamResponse) -> None:
            await events.send(call.answered(event))

        name = self._name(request, task.id)
        work = asyncio.create_task(self._work(name, task, question, publish if streams else None))
        self._running[name] = task, work
        work.add_done_callback(lambda _: self._running.pop(name))
        if sent.configuration.return_immediately and not streams:
            self._service.admit(work)
        else:
            try:
                async with events.kept_alive() if streams else nullcontext():
                    await asyncio.wait([work])
            finally:
                work.cancel()
                await asyncio.wait([work])
        return events.response if streams else as_json(call.answered(pb.StreamResponse(task=task)))

    async def _task_for(self, request: web.Request, message: pb.Message) -> pb.Task:
        task = pb.Task(id=str(uuid.uuid4()), context_id=message.context_id or str(uuid.uuid4()))
        if message.task_id:
            name = self._name(request, message.task_id)
            task = await self._get(name)
            if name in self._running or task.status.state != pb.TASK_STATE_INPUT_REQUIRED:
                raise errors.UnsupportedOperationError("That task waits for no input. Send only its context's id.")
            if message.context_id not in ("", task.context_id):
                raise errors.InvalidParamsError("That task belongs to another context.")
        return task

    async def _work(self, name: str, task: pb.Task, question: Question, publish: Publish | None) -> None:
        ids: dict[str, Any] = {"task_id": task.id, "context_id": task.context_id}
        state, parts, pieces = pb.TASK_STATE_CANCELED, [], 0

        async def write(text: str) -> None:
            nonlocal pieces
            artifact = pb.Artifact(artifact_id="answer", parts=[new_text_part(text)])
            update = pb.TaskArtifactUpdateEvent(**ids, artifact=artifact, append=pieces > 0)
            pieces += 1
            if publish:
                await publish(pb.StreamResponse(artifact_update=update))

        try:
            if publish:
                await publish(pb.StreamResponse(task=task))
            reply = await self._service.answer(question, write if publish else None)
            if waiting := reply.result.approvals:
                state = pb.TASK_STATE_INPUT_REQUIRED
                parts = [new_text_part(reply.text), new_data_part({"approvals": [asdict(item) for item in waiting]})]
            else:
                state = pb.TASK_STATE_COMPLETED
                task.artifacts.append(pb.Artifact(artifact_id="answer", parts=[new_text_part(reply.text)]))
        except Refusal as refusal:
            state, parts = pb.TASK_STATE_FAILED, [new_text_part(str(refusal))]
        except ConnectionError:
            publish = None
        except Exception:
            LOGGER.exception("A task failed.")
            state = pb.TASK_STATE_FAILED
        finally:
            message = pb.Message(**ids, message_id=str(uuid.uuid4()), role=pb.ROLE_AGENT, parts=parts)
            task.status.CopyFrom(pb.TaskStatus(state=state, message=message if parts else None))
            await self._service.conversations.put(name, MessageToDict(task))
            if publish:
                with suppress(ConnectionError):
                    await publish(pb.StreamResponse(status_update=pb.TaskStatusUpdateEvent(**ids, status=task.status)))


def _parsed(content: bytes) -> _RpcCall:
    try:
        return msgspec.json.decode(content, type=_RpcCall)
    except msgspec.ValidationError as error:
        raise errors.InvalidRequestError(f"{error!s:.300}") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise errors.JSONParseError(f"{error!s:.300}") from None


def _request(call: _RpcCall) -> pb.SendMessageRequest:
    try:
        if not call.is_old:
            ParseDict(call.params, sent := pb.SendMessageRequest(), ignore_unknown_fields=True)
            return sent
        old = types.SendMessageRequest(id=0, params=types.MessageSendParams.model_validate(call.params))
        return conversions.to_core_send_message_request(old)
    except (ParseError, ValueError, TypeError, RecursionError) as error:
        raise errors.InvalidParamsError(f"{error!s:.300}") from None


def _turn(message: pb.Message) -> HistoryTurn:
    texts, images = [], []
    for part in message.parts:
        if part.HasField("text"):
            texts.append(part.text)
        elif part.HasField("data"):
            texts.append(json.dumps(MessageToDict(part.data), ensure_ascii=False))
        else:
            try:
                images.append(
                    picture(part.url or f"data:{part.media_type};base64,{base64.b64encode(part.raw).decode()}")
                )
            except Refusal:
                raise errors.ContentTypeNotSupportedError("Send text, data, or an image's own bytes.") from None
    if not ("".join(texts).strip() or images):
        raise errors.InvalidParamsError("The message is empty.")
    return HistoryTurn(True, "\n".join(texts), tuple(images))
