"""Sending each run to OpenTelemetry. Nothing of it is imported until tracing is turned on."""

import asyncio
import os
import time
import uuid
from collections.abc import Awaitable, Callable
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

from scrimmage.core.conversation import Conversation
from scrimmage.core.events import Event, RunEnded
from scrimmage.core.limits import Meter
from scrimmage.core.observers import OBSERVERS
from scrimmage.tracing.spans import Span, spans_of
from scrimmage.util.errors import InputError
from scrimmage.util.extras import require

Given = TypeVar("Given")
Value = TypeVar("Value")

VARIABLE = "SCRIMMAGE_TRACE"
QUEUED_SPANS = 32768
"""A run's spans are handed over together, and the SDK drops what does not fit its queue."""


def trace(*, content: bool = False, provider: Any = None) -> "Tracing":
    """Send every run in this process to OpenTelemetry, until `stop()` or the end of a `with` block.

    Args:
        content: Include prompts, messages, and tools' arguments and results.
        provider: A `TracerProvider`. By default the global one, and where none is set, one that sends OTLP over HTTP
            as the `OTEL_EXPORTER_OTLP_*` variables say.
    """
    require("Tracing", "otel", "opentelemetry")
    from opentelemetry.trace import ProxyTracerProvider, get_tracer_provider

    provider = provider or get_tracer_provider()
    if not hasattr(provider, "get_tracer"):
        raise InputError(f"provider= takes a TracerProvider, not {provider!r:.80}.")
    is_ours = isinstance(provider, ProxyTracerProvider)
    tracing = Tracing(_otlp_provider() if is_ours else provider, content, is_ours)
    for earlier in [observer for observer in OBSERVERS if isinstance(observer, Tracing)]:
        earlier.stop()
    OBSERVERS.append(tracing)
    return tracing


def trace_from_environment() -> "Tracing | None":
    choice = os.environ.get(VARIABLE, "").strip().lower()
    if choice not in ("", "0", "false", "1", "true", "content"):
        raise InputError(f"{VARIABLE}={choice} is unknown. Set it to 1, or to content to send the messages too.")
    return trace(content=choice == "content") if choice in ("1", "true", "content") else None


def traced_in_a_worker(play: Callable[[Given], Awaitable[Value]]) -> Callable[[Given], Awaitable[Value]]:
    """A worker is killed once its last episode is in, so each one's spans are sent before it is handed in."""
    tracing = trace_from_environment()
    if tracing is None:
        return play

    async def play_and_send(key: Given) -> Value:
        record = await play(key)
        await asyncio.wait([asyncio.create_task(asyncio.to_thread(tracing.flush))], timeout=2)  # It may be down.
        return record

    return play_and_send


class Tracing:
    def __init__(self, provider: Any, content: bool, is_ours: bool) -> None:
        self._provider, self._content, self._is_ours = provider, content, is_ours
        self._tracer = provider.get_tracer("scrimmage")
        self._ids: WeakKeyDictionary[Meter, str] = WeakKeyDictionary()
        """A chat keeps its meter, while its log is replaced when it resumes."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def flush(self) -> None:
        if hasattr(self._provider, "force_flush"):
            self._provider.force_flush()

    def stop(self) -> None:
        """Send what is waiting, and trace no more."""
        if self in OBSERVERS:
            OBSERVERS.remove(self)
            self._provider.shutdown() if self._is_ours else self.flush()

    def __call__(self, conversation: Conversation) -> Callable[[Event], None]:
        from opentelemetry.context import get_current

        log, started, parent = conversation.log, time.time_ns(), get_current()
        shared = {"gen_ai.conversation.id": self._ids.setdefault(conversation.meter, uuid.uuid4().hex)}
        timed: list[tuple[int, Event]] = []

        def observe(event: Event) -> None:
            timed.append((time.time_ns(), event))
            if isinstance(event, RunEnded):
                self._send(spans_of(timed, started, log, content=self._content), parent, shared)
                timed.clear()

        return observe

    def _send(self, span: Span, parent: Any, shared: dict[str, str]) -> None:
        from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

        kind = SpanKind.CLIENT if span.operation == "chat" else SpanKind.INTERNAL
        name = f"{span.operation} {span.subject}"
        sent = self._tracer.start_span(name, parent, kind, span.attributes | shared, start_time=span.start)
        for event in span.events:
            sent.add_event(*event)
        if span.error:
            sent.set_status(StatusCode.ERROR)
        for child in span.children:
            self._send(child, set_span_in_context(sent, parent), shared)
        sent.end(span.end)


def _otlp_provider() -> Any:
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:  # Other packages bring OpenTelemetry's API alone.
        raise InputError("Tracing needs the otel extra. Run: pip install 'scrimmage[otel]'") from None
    resource = Resource.create()
    if str(resource.attributes.get("service.name")).startswith("unknown_service"):
        resource = Resource.create({"service.name": "scrimmage"})
    provider = TracerProvider(resource=resource)
    size = None if "OTEL_BSP_MAX_QUEUE_SIZE" in os.environ else QUEUED_SPANS
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_queue_size=size))
    return provider
