"""A compiled LangGraph graph."""

import uuid
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import convert_to_messages
from langchain_core.outputs import LLMResult
from langchain_core.runnables.config import merge_configs
from langgraph.types import Command

from scrimmage.core.conversation import TurnContext
from scrimmage.core.messages import ChatMessage
from scrimmage.toolkit.foreign.member import as_dicts
from scrimmage.toolkit.foreign.recorder import ForeignCall, ForeignTurnRecorder, reported
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import on_a_lasting_loop

ADAPTED = "scrimmage_lent"
"""Marks the metadata of our own models and tools, which log themselves."""


@dataclass(frozen=True)
class _Thread:
    id: str
    state: dict[str, Any]
    is_interrupted: bool = False


class GraphPeer:
    def __init__(self, graph: Any, *, config: Any = None, **options: Any) -> None:
        if "messages" not in getattr(graph, "channels", ["messages"]):
            raise InputError(
                "This graph's state has no `messages`. Give foreign_agent an async function that calls the graph."
            )
        self._graph, self._config, self._options = graph, config, options
        self._remembers = bool(getattr(graph, "checkpointer", True))  # A remote graph's server does.

    async def __call__(
        self, history: list[ChatMessage], thread: _Thread | None, recorder: ForeignTurnRecorder
    ) -> tuple[object, _Thread]:
        news = convert_to_messages(as_dicts(history[-1:] if thread else history))
        thread = thread or _Thread(str(uuid.uuid4()), {})
        start: Any = thread.state | {"messages": [*thread.state.get("messages", ()), *news]}
        if thread.is_interrupted:
            start = Command(resume=history[-1].text)
        ours: Any = {"callbacks": [_Callbacks(recorder)], "configurable": {"thread_id": thread.id}}
        context = recorder.turn.conversation.state
        options = {"context": context} if getattr(self._graph, "context_schema", None) and context != {} else {}
        work = self._graph.ainvoke(start, merge_configs(self._config, ours), **options | self._options)
        state = dict(await on_a_lasting_loop(work))
        if interrupts := state.pop("__interrupt__", None):
            if not self._remembers:
                raise InputError("The graph was interrupted, and cannot resume. Compile it with a checkpointer.")
            return interrupts[0].value, _Thread(thread.id, {}, is_interrupted=True)
        typed = state.pop("structured_response", None)
        last = convert_to_messages(state.get("messages", [])[-1:])
        # A node may write its answer as a bare string, which reads as the user's. The user's own is no answer.
        is_answer = last and not (last[0].type == "human" and last[0].content == news[-1].content)
        output = typed if typed is not None else str(last[0].text) if is_answer else ""
        return output, _Thread(thread.id, {} if self._remembers else state)


def turn_at(recorder: ForeignTurnRecorder, metadata: dict[str, Any] | None, *below: str) -> TurnContext:
    """Each subgraph counts as an agent."""
    *graphs, _ = str((metadata or {}).get("langgraph_checkpoint_ns", "")).split("|")
    names = [name for name, _ in groupby(part.partition(":")[0] for part in graphs if ":" in part)]
    return recorder.inside(*names[: -1 if below else None], *below)


def _cache_counts(used: dict[str, Any]) -> tuple[int, int]:
    """Reads and writes. OpenAI's counts may bear the service tier's name, and Anthropic's writes their lifetime."""
    details = used.get("input_token_details") or {}

    def total(ending: str) -> int:
        return sum(count or 0 for name, count in details.items() if name.endswith(ending))

    return total("cache_read"), total("cache_creation") or total("_input_tokens")


class _Callbacks(BaseCallbackHandler):
    raise_error = run_inline = True

    def __init__(self, recorder: ForeignTurnRecorder) -> None:
        self._recorder = recorder
        self._models: dict[uuid.UUID, tuple[TurnContext, str, ForeignCall]] = {}
        self._tools: dict[uuid.UUID, dict[str, Any] | None] = {}

    def on_llm_start(self, serialized: Any, prompts: Any, *, run_id: uuid.UUID, **more: Any) -> None:
        recorder, metadata = self._recorder, more.get("metadata") or {}
        if ADAPTED not in metadata:
            model = str(metadata.get("ls_model_name") or "")
            self._models[run_id] = turn_at(recorder, metadata), model, recorder.model_starts(prompts)

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: uuid.UUID, **more: Any) -> None:
        sent = ((each.type, each.content, getattr(each, "tool_calls", ())) for batch in messages for each in batch)
        self.on_llm_start(serialized, sent, run_id=run_id, **more)

    def on_llm_end(self, response: LLMResult, *, run_id: uuid.UUID, **more: Any) -> None:
        if run_id in self._models:
            turn, model, call = self._models.pop(run_id)
            message = getattr(response.generations[0][0], "message", None)
            used = getattr(message, "usage_metadata", None) or {}
            usage = reported(used.get("input_tokens"), used.get("output_tokens"), *_cache_counts(used))
            self._recorder.model_ended(turn, model, usage, call)

    def on_llm_error(self, error: BaseException, *, run_id: uuid.UUID, **more: Any) -> None:
        if (begun := self._models.pop(run_id, None)) and isinstance(error, Exception):
            self._recorder.model_failed(error, begun[2])

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: uuid.UUID, **more: Any) -> None:
        recorder, metadata = self._recorder, more.get("metadata") or {}
        if ADAPTED not in metadata:
            self._tools[run_id] = metadata
            arguments = {"input": input_str} if more.get("inputs") is None else more["inputs"]
            recorder.tool_starts(run_id, turn_at(recorder, metadata), serialized["name"], arguments)

    def on_tool_end(self, output: Any, *, run_id: uuid.UUID, **more: Any) -> None:
        if run_id not in self._tools:
            return
        recorder, metadata = self._recorder, self._tools.pop(run_id)
        goto = output.goto if isinstance(output, Command) else ()
        if isinstance(output, Command):  # Its update may hold the whole conversation, with the tool's words last.
            said = output.update.get("messages") if isinstance(output.update, dict) else None
            output = said[-1] if isinstance(said, list) and said else ""
        failed, text = getattr(output, "status", "") == "error", getattr(output, "content", output)
        recorder.tool_ended(run_id, text, failed=failed, routing=bool(goto))
        if isinstance(goto, str) and not goto.startswith("__"):
            recorder.handed_off(turn_at(recorder, metadata), turn_at(recorder, metadata, goto))

    def on_tool_error(self, error: BaseException, *, run_id: uuid.UUID, **more: Any) -> None:
        if isinstance(error, Exception):
            text = f"Error: {type(error).__name__}: {error}"
            self._recorder.tool_ended(run_id, text, failed=True)
