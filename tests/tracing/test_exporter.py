import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.trace import SpanKind, StatusCode

from scrimmage import Agent, Hub, Limits, RunError, ScriptedModel, teams, tool
from scrimmage.core.observers import OBSERVERS
from scrimmage.toolkit import foreign_agent
from scrimmage.tracing.exporter import trace, trace_from_environment, traced_in_a_worker
from scrimmage.util.errors import InputError
from tests.support.scripts import call, shop, travel


@pytest.fixture
def otel():
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    provider.spans = exporter.get_finished_spans
    yield provider
    OBSERVERS.clear()


def outline(spans, parent=None, depth=0):
    children = [span for span in spans if (span.parent and span.parent.span_id) == parent]
    return [
        line
        for span in children
        for line in ["  " * depth + span.name, *outline(spans, span.context.span_id, depth + 1)]
    ]


def swarm():
    script = [call("transfer_to_shop"), call("order_status", order_id="SECRET-1"), "SECRET-2", "Bye."]
    return teams.swarm([shop, travel], model=ScriptedModel(script, name="gemini:flash", price=(1, 1)))


async def test_a_run_is_a_tree_of_spans_with_no_content(otel):
    with trace(provider=otel), otel.get_tracer("app").start_as_current_span("request"):
        result = await swarm().run("SECRET-3")
    spans = otel.spans()
    assert outline(spans) == [
        "request",
        "  invoke_workflow swarm",
        "    invoke_agent triage",
        "      chat flash",
        "      execute_tool transfer_to_shop",
        "    invoke_agent shop",
        "      chat flash",
        "      execute_tool order_status",
        "      chat flash",
    ]
    chats = [span for span in spans if span.kind is SpanKind.CLIENT]
    assert sum(span.attributes["gen_ai.usage.input_tokens"] for span in chats) == result.usage.input_tokens
    assert chats[0].attributes["gen_ai.provider.name"] == "gcp.gemini"
    assert "SECRET" not in "".join(span.to_json() for span in spans)
    by_id = {span.context.span_id: span for span in spans}
    for span in spans[:-1]:
        parent = by_id[span.parent.span_id]
        assert parent.start_time <= span.start_time <= span.end_time <= parent.end_time
    await swarm().run("After the block")
    assert len(otel.spans()) == len(spans)


async def test_content_is_what_the_model_was_sent_under_the_conventions_names(otel):
    trace(provider=otel, content=True)
    await swarm().run("SECRET-3")
    *_, tool, chat, _, root = (span.attributes for span in otel.spans())
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"order_id": "SECRET-1"}
    sent = json.loads(chat["gen_ai.input.messages"])
    assert [message["parts"][0]["type"] for message in sent] == ["text", *["tool_call", "tool_call_response"] * 2]
    assert json.loads(chat["gen_ai.system_instructions"]) == [{"type": "text", "content": "You run the shop."}]
    answer = [{"role": "assistant", "parts": [{"type": "text", "content": "SECRET-2"}], "finish_reason": "stop"}]
    assert json.loads(chat["gen_ai.output.messages"]) == json.loads(root["gen_ai.output.messages"]) == answer
    used = {name for span in otel.spans() for name in span.attributes if name.startswith("gen_ai.")}
    assert used <= {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI_")}


async def test_concurrent_chats_have_their_own_traces_and_ids(otel):
    trace(provider=otel)
    trace(provider=otel)  # Replaces the first.

    async def talk():
        chat = swarm().chat()
        await chat.send("One")
        await chat.send("Two")

    await asyncio.gather(talk(), talk())
    pairs = {(span.context.trace_id, span.attributes["gen_ai.conversation.id"]) for span in otel.spans()}
    assert (len(pairs), len({trace_id for trace_id, _ in pairs}), len({chat for _, chat in pairs})) == (4, 4, 2)


async def test_failures_are_marked_without_their_words(otel):
    trace(provider=otel)
    agent = shop.replace(model=ScriptedModel([call("order_status", SECRET=1)]))
    with pytest.raises(RunError):
        await agent.run("Go", limits=Limits(model_calls=1))
    failed = [span for span in otel.spans() if span.status.status_code is StatusCode.ERROR]
    assert [(span.name, span.attributes["error.type"]) for span in failed] == [
        ("execute_tool order_status", "tool_error"),
        ("invoke_agent shop", "model_calls"),
    ]
    assert "SECRET" not in "".join(span.to_json() for span in failed)


async def test_a_managed_agent_nests_and_unknown_usage_is_left_out(otel):
    trace(provider=otel, content=True)
    echo = foreign_agent(lambda text: text, "echo")
    await Agent("boss", managed_agents=[echo], model=ScriptedModel([call("echo", task="Hi"), "Done."])).run("Go")
    assert outline(otel.spans())[:4] == ["invoke_agent boss", "  chat scripted", "  invoke_agent echo", "    chat echo"]
    unseen = next(span.attributes for span in otel.spans() if span.name == "chat echo")
    assert not {"gen_ai.usage.input_tokens", "scrimmage.cost", "gen_ai.input.messages"} & set(unseen)


async def test_a_hub_and_a_fanout_are_traced(otel):
    trace(provider=otel, content=True)
    model = ScriptedModel(lambda request: "Hello.")
    speaker = Agent("speaker", model=model)
    async with Hub([speaker]) as hub:
        await hub.speak(speaker)
    await teams.fanout([shop, travel], model=model).run("Hi")
    chats = [span.attributes for span in otel.spans() if span.name == "chat scripted"]
    assert [chat["gen_ai.agent.name"] for chat in chats] == ["speaker", "shop", "travel"]
    assert all("Hello." in chat["gen_ai.output.messages"] for chat in chats)


async def test_a_resumed_run_traces_only_what_is_new(otel, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_APPROVALS", str(tmp_path))
    trace(provider=otel, content=True)
    refund = tool(lambda: "Refunded.", name="refund", approval=True)
    chat = Agent("shop", tools=[refund], model=ScriptedModel([call("refund"), "Done."])).chat()
    await chat.send("Hi")
    await chat.resume(True)
    names = ["chat scripted", "invoke_agent shop", "execute_tool refund", "chat scripted", "invoke_agent shop"]
    assert [span.name for span in otel.spans()] == names
    assert len({span.attributes["gen_ai.conversation.id"] for span in otel.spans()}) == 1
    assert all(span.status.is_ok for span in otel.spans())


@pytest.fixture
def collector(monkeypatch):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.path, self.headers["x-api-key"], ExportTraceServiceRequest.FromString(body)))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", raising=False)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-api-key=k")
        yield received
        for tracing in OBSERVERS[:]:
            tracing.stop()
        server.shutdown()


@pytest.mark.parametrize("choice", ["1", "content"])
async def test_the_variable_sends_otlp_to_a_collector(collector, monkeypatch, choice):
    monkeypatch.setenv("SCRIMMAGE_TRACE", choice)
    await traced_in_a_worker(swarm().run)("SECRET-3")
    ((path, key, request),) = collector
    (resource,) = request.resource_spans
    assert (path, key, len(resource.scope_spans[0].spans)) == ("/v1/traces", "k", 8)
    assert {each.key: each.value.string_value for each in resource.resource.attributes}["service.name"] == "scrimmage"
    assert ("SECRET" in str(request)) == (choice == "content")


def test_it_is_off_unless_asked_for(collector, monkeypatch):
    monkeypatch.delenv("SCRIMMAGE_TRACE", raising=False)
    assert (trace_from_environment(), OBSERVERS) == (None, [])
    monkeypatch.setenv("SCRIMMAGE_TRACE", "everything")
    with pytest.raises(InputError, match="Set it to 1"):
        trace_from_environment()
