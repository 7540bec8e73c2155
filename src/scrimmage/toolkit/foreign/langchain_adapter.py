"""Our models and tools in LangChain's shape, so that a graph can play a suite on the same terms as our teams."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import ensure_config
from langchain_core.tools import StructuredTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool

from scrimmage.agents.actions import run_for_code
from scrimmage.agents.call_model import call_model
from scrimmage.agents.memory.context_window import joined
from scrimmage.agents.view import enclosed
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.messages import ChatMessage, Image, Private, ToolCall, encodable
from scrimmage.core.model import Model, Reply
from scrimmage.core.prompt import Prompt, ToolSchema
from scrimmage.core.tools.tool import Tool, as_text, name_tools
from scrimmage.toolkit.foreign.graph import ADAPTED, turn_at
from scrimmage.toolkit.foreign.recorder import CURRENT, ForeignTurnRecorder
from scrimmage.util.errors import InputError

NOT_RUN = "Not run."


def adapted_tools(tools: Iterable[Tool]) -> list[StructuredTool]:
    return [_lent_tool(name, item) for name, item in name_tools(("tool", item) for item in tools).items()]


def _lent_tool(name: str, item: Tool) -> StructuredTool:
    async def run(recorder: ForeignTurnRecorder, turn: TurnContext, arguments: dict[str, Any]) -> str:
        async with recorder.refereed():
            call = turn.log.with_unique_id(ToolCall("", name, as_text(arguments)))
            try:
                return as_text(await run_for_code(turn, item, call, arguments))
            except ToolError as error:
                raise ToolException(f"Error: {error}") from None

    async def on_the_loop(**arguments: Any) -> str:
        recorder, turn = _here()
        return await recorder.do(run(recorder, turn, arguments))

    def in_a_thread(**arguments: Any) -> str:
        recorder, turn = _here()
        return recorder.do_from_thread(run(recorder, turn, arguments))

    return _ToolForLangChain(
        name=name,
        description=item.description,
        args_schema=item.parameters,
        func=in_a_thread,
        coroutine=on_the_loop,
        handle_tool_error=True,
        metadata={ADAPTED: True},
    )


class _ToolForLangChain(StructuredTool):
    """The base class keeps `config` and `run_manager` for itself, and our tools may have arguments of those names."""

    def _run(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        return self.func(**arguments)  # type: ignore[misc]

    async def _arun(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        return await self.coroutine(**arguments)  # type: ignore[misc]


class LangChainModel(BaseChatModel):
    wrapped: Model
    metadata: dict[str, Any] | None = {ADAPTED: True}  # noqa: RUF012

    @property
    def _llm_type(self) -> str:
        return "scrimmage"

    def bind_tools(self, tools: Sequence[Any], **ignored: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(item) for item in tools])

    def _generate(self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **bound: Any) -> Any:
        recorder, turn = _here(run_manager)
        return recorder.do_from_thread(self._answer(recorder, turn, messages, bound.get("tools", ())))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **bound: Any
    ) -> ChatResult:
        recorder, turn = _here(run_manager)
        return await recorder.do(self._answer(recorder, turn, messages, bound.get("tools", ())))

    async def _answer(
        self,
        recorder: ForeignTurnRecorder,
        turn: TurnContext,
        messages: list[BaseMessage],
        tools: Iterable[dict[str, Any]],
    ) -> ChatResult:
        functions = [item["function"] for item in tools]
        schemas = tuple(ToolSchema(f["name"], f.get("description", ""), f.get("parameters", {})) for f in functions)
        instructions = joined(*(message.text for message in messages if message.type == "system"))
        recorder.refund()
        reply = await call_model(self.wrapped, turn, Prompt(encodable(instructions), schemas), _history(messages))
        return ChatResult(generations=[ChatGeneration(message=_message(reply, turn))])


def _here(run_manager: Any = None) -> tuple[ForeignTurnRecorder, TurnContext]:
    recorder = CURRENT.get(None)
    if recorder is None:
        raise InputError("What for_langchain returns works only in a run of ours. Wrap the graph in foreign_agent.")
    return recorder, turn_at(recorder, run_manager.metadata if run_manager else ensure_config()["metadata"])


def _message(reply: Reply, turn: TurnContext) -> AIMessage:
    calls = [turn.log.with_unique_id(call) for call in reply.calls]
    kept = {"private": reply.private, "origin": reply.origin, "opaque": {call.id: call.opaque for call in calls}}
    return AIMessage(
        reply.text,
        tool_calls=[{"id": c.id, "name": c.name, "args": c.parsed()} for c in calls if c.parsed() is not None],
        invalid_tool_calls=[{"id": c.id, "name": c.name, "args": c.arguments} for c in calls if c.parsed() is None],
        response_metadata={ADAPTED: msgspec.to_builtins(kept)},  # What the provider wants back.
    )


def _history(messages: list[BaseMessage]) -> list[ChatMessage]:
    """In the shape that every provider accepts: roles alternate, and each call is followed by its result."""
    results = {message.tool_call_id: message for message in messages if isinstance(message, ToolMessage)}
    history: list[ChatMessage] = []
    for message in messages:
        entry = _entry(message)
        if message.type in ("system", "tool") or not (entry.text.strip() or entry.calls or entry.images):
            continue
        if history and history[-1].role == entry.role:
            before = history.pop()
            text, images = joined(before.text, entry.text), before.images + entry.images
            entry = msgspec.structs.replace(entry, text=text, images=images)
        history.append(entry)
        for call in entry.calls:
            result = results.get(call.id) or ToolMessage(NOT_RUN, tool_call_id=call.id, status="error")
            history.append(ChatMessage("tool", str(result.text), call_id=call.id, failed=result.status == "error"))
    return enclosed(history)


def _entry(message: BaseMessage) -> ChatMessage:
    text = encodable(str(message.text))
    if not isinstance(message, AIMessage):
        parts = [part for part in message.content if isinstance(part, dict) and part.get("type") == "image_url"]
        return ChatMessage("user", text, images=tuple(Image(part["image_url"]["url"]) for part in parts))
    kept = message.response_metadata.get(ADAPTED, {})
    calls = tuple(
        ToolCall(str(call["id"]), call["name"], json.dumps(call["args"]), kept.get("opaque", {}).get(call["id"]))
        for call in message.tool_calls
    )
    private = msgspec.convert(kept.get("private"), Private | None)
    return ChatMessage("assistant", text, calls, private=private, origin=kept.get("origin", ""))
