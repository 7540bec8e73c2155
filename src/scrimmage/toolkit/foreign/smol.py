"""A smolagents agent. It keeps a run's state on itself, so each conversation gets a copy."""

import base64
import copy
import inspect
import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from scrimmage.core.messages import ChatMessage, Image
from scrimmage.core.tools.foreign import comes_from
from scrimmage.core.tools.tool import call_function
from scrimmage.toolkit.foreign.member import as_one_text
from scrimmage.toolkit.foreign.recorder import ForeignTurnRecorder, reported
from scrimmage.util.errors import InputError


class SmolPeer:
    def __init__(self, agent: Any, **options: Any) -> None:
        _check(agent)
        inspect.signature(agent.run).bind("", images=None, **options)
        self._agent, self._options = agent, options

    async def __call__(
        self, history: list[ChatMessage], session: "_Session | None", recorder: ForeignTurnRecorder
    ) -> tuple[object, "_Session"]:
        task = history[-1].text if session else as_one_text(history)
        session = session or _Session(self._agent)
        session.recorder = recorder
        ours = {"reset": False, "stream": False, "return_full_result": False}
        pictures = [_picture(image) for image in history[-1].images] or None
        output = await call_function(partial(session.agent.run, task, images=pictures, **self._options | ours))
        return str(output) if isinstance(output, str) else output, session


def _check(agent: Any) -> None:
    executor = getattr(agent, "python_executor", None)
    if executor and not comes_from(executor, "smolagents", "LocalPythonExecutor"):
        raise InputError(
            f"Conversations would share this agent's {type(executor).__name__}. "
            "Give foreign_agent a function that builds the agent, runs it and cleans it up."
        )
    for managed in agent.managed_agents.values():
        _check(managed)


def _picture(image: Image) -> Any:
    import PIL.Image

    if not image.url.startswith("data:"):
        raise InputError("smolagents takes no image by its URL. Give the file or its bytes.")
    return PIL.Image.open(io.BytesIO(base64.b64decode(image.url.partition(",")[2])))


class _Session:
    recorder: ForeignTurnRecorder

    def __init__(self, agent: Any) -> None:
        self.agent = self._copy(agent, ())

    def _copy(self, original: Any, path: tuple[str, ...]) -> Any:
        agent = copy.copy(original)
        agent.state, agent.model = dict(original.state), _Model(original.model, self, path)
        agent.memory, agent.monitor = copy.copy(original.memory), copy.copy(original.monitor)
        agent.memory.reset()
        agent.monitor.reset()
        agent.step_callbacks = type(original.step_callbacks)()
        for step, callbacks in original.step_callbacks._callbacks.items():
            for callback in callbacks:
                is_monitor = callback == original.monitor.update_metrics
                agent.step_callbacks.register(step, agent.monitor.update_metrics if is_monitor else callback)
        agent.tools = {
            name: item if name == "final_answer" else _Tool(item, self, path) for name, item in original.tools.items()
        }
        agent.managed_agents = {
            name: _Tool(self._copy(managed, (*path, name)), self, path)
            for name, managed in original.managed_agents.items()
        }
        if executor := getattr(original, "python_executor", None):
            agent.python_executor = copy.copy(executor)
            agent.python_executor.state, agent.python_executor.custom_tools = {"__name__": "__main__"}, {}
        return agent


class _Watched:
    def __init__(self, inner: Any, session: _Session, path: tuple[str, ...]) -> None:
        self._inner, self._session, self._path = inner, session, path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)


class _Model(_Watched):
    def generate(self, messages: Any, *positional: Any, **named: Any) -> Any:
        (message,) = self._counted(messages, lambda: [self._inner.generate(messages, *positional, **named)])
        return message

    def generate_stream(self, messages: Any, *positional: Any, **named: Any) -> Iterator[Any]:
        return self._counted(messages, lambda: self._inner.generate_stream(messages, *positional, **named))

    def _counted(self, messages: Any, generate: Any) -> Iterator[Any]:
        recorder = self._session.recorder
        call = recorder.model_starts(getattr(message, "content", message) for message in messages)
        read, written, cache_counts = 0, 0, (0, 0)
        try:
            for piece in generate():
                if used := piece.token_usage:
                    read, written = read + (used.input_tokens or 0), written + (used.output_tokens or 0)
                    cache_counts = _cache_counts(piece)
                yield piece
        except Exception as error:  # A manager would be told of it as a tool's error, and answer all the same.
            recorder.model_failed(error, call, for_good=True)
        turn, name = recorder.inside(*self._path), str(getattr(self._inner, "model_id", None) or "")
        recorder.model_ended(turn, name, reported(read, written, *cache_counts), call)


def _cache_counts(message: Any) -> tuple[int, int]:
    """Reads and writes, from the provider's own reply: smolagents counts neither, and keeps no reply of a stream."""
    used = getattr(getattr(message, "raw", None), "usage", None)
    details = getattr(used, "prompt_tokens_details", None)
    cache_writes = getattr(details, "cache_write_tokens", 0) or getattr(used, "cache_creation_input_tokens", 0)
    return getattr(details, "cached_tokens", 0) or 0, cache_writes or 0


class _Tool(_Watched):
    def __call__(self, *positional: Any, **named: Any) -> Any:
        recorder, inner, key = self._session.recorder, self._inner, object()
        arguments = dict(zip(inner.inputs, positional, strict=False)) | named
        arguments.pop("sanitize_inputs_outputs", None)
        recorder.tool_starts(key, recorder.inside(*self._path), inner.name, arguments)
        ended = partial(recorder.tool_ended, key, routing=hasattr(inner, "managed_agents"))
        try:
            value = inner(*positional, **named)
        except Exception as error:
            ended(f"Error: {type(error).__name__}: {error}", failed=True)
            raise
        ended(value)
        return value
