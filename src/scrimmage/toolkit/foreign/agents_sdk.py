"""An agent of the OpenAI Agents SDK."""

import inspect
from typing import Any

from agents import RunHooks, Runner
from agents.models import get_default_model
from msgspec.structs import replace

from scrimmage.core.conversation import TurnContext
from scrimmage.core.messages import ChatMessage
from scrimmage.toolkit.foreign.recorder import ForeignCall, ForeignTurnRecorder, reported
from scrimmage.util.event_loop import on_a_lasting_loop

FAILED = "An error occurred while "
"""How the SDK begins to tell a model that a tool raised."""

Memory = tuple[Any, list[Any]]
"""The active agent, and the items so far."""


class SdkPeer:
    def __init__(self, agent: Any, **options: Any) -> None:
        # A wrong option would otherwise count as the agent's own crash, in every episode.
        inspect.signature(Runner.run).bind(agent, "", hooks=None, **options)
        self._agent, self._options = agent, options

    async def __call__(
        self, history: list[ChatMessage], memory: Memory | None, recorder: ForeignTurnRecorder
    ) -> tuple[object, Memory]:
        active, items = memory or (self._agent, [])
        news: list[Any] = [_item(message) for message in (history[-1:] if memory else history)]
        hooks = _Hooks(recorder, self._agent, getattr(self._options.get("run_config"), "model", None))
        # Its default of ten turns would be a tighter limit than our teams play under.
        options: dict[str, Any] = {"context": recorder.turn.conversation.state, "max_turns": None} | self._options
        result = await on_a_lasting_loop(Runner.run(active, [*items, *news], hooks=hooks, **options))
        return result.final_output, (result.last_agent, result.to_input_list())


def _item(message: ChatMessage) -> dict[str, Any]:
    pictures = [{"type": "input_image", "image_url": image.url, "detail": "auto"} for image in message.images]
    content = [{"type": "input_text", "text": message.text}, *pictures] if pictures else message.text
    return {"role": message.role, "content": content}


class _Hooks(RunHooks[Any]):
    def __init__(self, recorder: ForeignTurnRecorder, first: Any, model: object) -> None:
        self._recorder, self._first, self._model = recorder, first, model
        self._call: ForeignCall
        self._counted: tuple[int, ...] = (0,) * 5

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        self._call = self._recorder.model_starts([system_prompt, *input_items])

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        used, model = response.usage, self._model or agent.model or get_default_model()
        usage = reported(*_tokens(used))
        name = model if isinstance(model, str) else str(getattr(model, "model", ""))
        self._counted = _totals(context)
        self._recorder.model_ended(self._turn(agent), name, usage, self._call)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        arguments = getattr(context, "tool_arguments", "") or "{}"
        self._recorder.tool_starts(_key(context, tool), self._turn(agent), tool.name, arguments)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        recorder = self._recorder
        # An agent called as a tool has hooks of its own, so its calls show only in the run's totals.
        calls, *tokens = (now - then for now, then in zip(_totals(context), self._counted, strict=True))
        if calls > 0:
            self._counted = _totals(context)
            usage = replace(reported(*tokens), model_calls=calls)
            recorder.made_already(recorder.inside(tool.name), "", usage, 0)
        failed = isinstance(result, str) and result.startswith(FAILED)
        recorder.tool_ended(_key(context, tool), result, failed=failed, routing=calls > 0)

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        recorder, turn, key = self._recorder, self._turn(from_agent), object()
        recorder.tool_starts(key, turn, f"transfer_to_{to_agent.name}", {})
        recorder.tool_ended(key, "Transferred.", routing=True)
        recorder.handed_off(turn, self._turn(to_agent))

    def _turn(self, agent: Any) -> TurnContext:
        return self._recorder.inside(agent.name) if self._first.handoffs else self._recorder.turn


def _key(context: Any, tool: Any) -> tuple[str, str]:
    return tool.name, getattr(context, "tool_call_id", "")


def _totals(context: Any) -> tuple[int, ...]:
    return context.usage.requests, *_tokens(context.usage)


def _tokens(used: Any) -> tuple[int, int, int, int]:
    details = used.input_tokens_details
    cache_writes = getattr(details, "cache_write_tokens", 0)
    return used.input_tokens, used.output_tokens, details.cached_tokens or 0, cache_writes or 0
