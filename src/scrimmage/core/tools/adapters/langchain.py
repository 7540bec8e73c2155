"""A LangChain tool, and the `ToolRuntime` that a graph would give it."""

import traceback
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args, get_origin

import pydantic

from scrimmage.core.addresses import heard_by
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Message
from scrimmage.core.tools.adapters.base import ForeignTool
from scrimmage.core.tools.annotations import resolved
from scrimmage.core.tools.schemas import schema_of
from scrimmage.core.tools.signatures import problems
from scrimmage.util.errors import InputError

_CALL_ID = "call"
_STATE, _STORE = ("langchain", "state"), ("langchain", "store")


class LangChainTool(ForeignTool):
    def __init__(self, original: Any) -> None:
        function = getattr(original, "func", None) or getattr(original, "coroutine", None) or original._run
        self._runtimes = _runtime_parameters(function)
        if self._runtimes:  # A bare `ToolRuntime` declares no context, and a run of ours always has one.
            warnings.filterwarnings("ignore", r"Pydantic serializer warnings:\s.*Expected `none`.*'context'")
        schema = original.tool_call_schema
        if not isinstance(schema, dict):
            given = {*_required(schema), *self._runtimes, "tool_call_id"}
            if injected := _required(original.get_input_schema()) - given:
                raise InputError(
                    f"The tool {original.name!r} needs {', '.join(sorted(injected))} from a graph. "
                    "Bring the whole graph with foreign_agent, or write the tool with a ToolRuntime or a Context."
                )
            schema = schema_of(schema) if issubclass(schema, pydantic.BaseModel) else schema.schema()
        if original.args_schema is None and "tool_input" in original.args:  # The old kind, of one string.
            schema = {"properties": original.args, "required": ["tool_input"]}
        super().__init__(original.name, original.description, schema)
        self._original, self.function = original, function

    def result_type(self) -> Any:
        """LangChain turns a result into text, unless it takes it for a list of content blocks."""
        annotation = super().result_type()
        return str | list if list in (annotation, get_origin(annotation)) else str

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        arguments = arguments | {name: _runtime(turn) for name in self._runtimes}
        # Only a whole call gets back a message, which says whether the tool handled an error.
        call = {"type": "tool_call", "id": _CALL_ID, "name": self._original.name, "args": arguments}
        try:
            message = await self._original.ainvoke(call)
        except pydantic.ValidationError as error:
            if all(frame.f_code.co_name != "_parse_input" for frame, _ in traceback.walk_tb(error.__traceback__)):
                raise  # From the tool's own code.
            raise ToolError(f"invalid arguments. {problems(error)}") from None
        if hasattr(message, "goto"):
            message = _obeyed(message, turn)
        if getattr(message, "status", "") == "error":
            raise ToolError(message.content)
        return getattr(message, "content", message)


def _required(model: Any) -> set[str]:
    return {name for name, field in getattr(model, "model_fields", {}).items() if field.is_required()}


def _runtime_parameters(function: Any) -> list[str]:
    names = []
    for name, annotation in getattr(function, "__annotations__", {}).items():
        with suppress(NameError):
            annotation = resolved(annotation, function)
            if any(getattr(kind, "__name__", "") == "ToolRuntime" for kind in (annotation, *get_args(annotation))):
                names.append(name)
    return names


def _runtime(turn: TurnContext) -> Any:
    from langgraph.prebuilt import ToolRuntime
    from langgraph.store.memory import InMemoryStore

    context, scratch = turn.conversation.state, turn.conversation.scratch
    state = {**(context if isinstance(context, Mapping) else {}), **scratch.get(_STATE, {}), "messages": _heard(turn)}
    return ToolRuntime(
        state=state,
        context=context,
        config={"configurable": {}},
        stream_writer=lambda chunk: None,
        tool_call_id=_CALL_ID,
        store=scratch.setdefault(_STORE, InMemoryStore()),
    )


def _heard(turn: TurnContext) -> list[Any]:
    """The text that the agent has said and heard."""
    from langchain_core.messages import AIMessage, HumanMessage

    hears = heard_by(turn.address)
    return [
        (AIMessage if event.sender == turn.address else HumanMessage)(event.text)
        for event in turn.log.events
        if isinstance(event, Message) and event.text
        if event.sender == turn.address or hears.intersection(event.audience)
    ]


def _obeyed(command: Any, turn: TurnContext) -> Any:
    """Keep a `Command`'s update for later calls, and return its message."""
    if command.goto or command.graph or not isinstance(command.update, Mapping):
        raise TypeError("Only a Command's update can be followed here. Bring the whole graph with foreign_agent.")
    update = dict(command.update)
    messages = update.pop("messages", None) or [""]
    turn.conversation.scratch.setdefault(_STATE, {}).update(update)
    last = messages[-1] if isinstance(messages, list) else messages
    return last["content"] if isinstance(last, Mapping) else last
