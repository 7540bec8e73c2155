"""Writes the sample logs beside it, by holding one conversation through each real SDK with a loopback server.

Run it in an environment of its own:

    pip install openai anthropic google-genai langchain langchain-openai langsmith langfuse \\
        "pydantic-ai-slim[openai]" opentelemetry-instrumentation-openai-v2 \\
        openinference-instrumentation-openai opentelemetry-exporter-otlp
    python tests/importers/samples/make.py
"""

import gzip
import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

HERE = Path(__file__).parent
SYSTEM = "You track parcels."
ASKED = ["Where is parcel 8?", "Send it to my office."]
SCRIPT = [
    ("get_parcel", {"number": 8}),
    "It is at the depot.",
    ("redirect", {"number": 8, "to": "office"}),
    "It will go to your office.",
]
STEPS = count()
RUNS, SPANS = {}, []


def get_parcel(number: int) -> str:
    """Where a parcel is."""
    return "at the depot"


def redirect(number: int, to: str) -> str:
    """Send a parcel elsewhere."""
    return "redirected"


TOOLS = {"get_parcel": get_parcel, "redirect": redirect}


def model_reply(path):
    step = next(STEPS)
    said = SCRIPT[step % len(SCRIPT)]
    name, arguments = (None, None) if isinstance(said, str) else said
    if path.endswith("/chat/completions"):
        call = {
            "id": f"call_{step}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        message = {"role": "assistant", "content": None} | ({"tool_calls": [call]} if name else {"content": said})
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if name else "stop"}
        usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
        return {
            "id": f"c{step}",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }
    if path.endswith("/responses"):
        call = {"type": "function_call", "call_id": f"call_{step}", "name": name, "arguments": json.dumps(arguments)}
        text = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": said, "annotations": []}],
        }
        output = [
            {"type": "reasoning", "id": f"rs_{step}", "summary": []},
            (call if name else text) | {"id": f"i{step}"},
        ]
        return {"id": f"resp_{step}", "object": "response", "created_at": 1, "model": "m", "output": output}
    if path.endswith("/messages"):
        use = {"type": "tool_use", "id": f"toolu_{step}", "name": name, "input": arguments}
        content = [
            {"type": "thinking", "thinking": "Hm.", "signature": "s"},
            use if name else {"type": "text", "text": said},
        ]
        usage = {"input_tokens": 9, "output_tokens": 3}
        return {
            "id": f"msg_{step}",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "content": content,
            "usage": usage,
        }
    part = {"functionCall": {"name": name, "args": arguments}} if name else {"text": said}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


class Server(BaseHTTPRequestHandler):
    """Plays the four model APIs, LangSmith's intake and an OTLP collector."""

    exchanges = []  # noqa: RUF012

    def do_GET(self):
        self.answer({})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/traces"):
            SPANS.append(gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body)
            self.answer(None)
        elif "/runs" in self.path:
            run = json.loads(body)
            RUNS.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value is not None})
            self.answer({})
        else:
            reply = model_reply(self.path)
            self.exchanges.append({"request": json.loads(body), "response": reply})
            self.answer(reply)

    do_PATCH = do_POST

    def answer(self, value):
        body = b"" if value is None else json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def write(name, rows):
    (HERE / name).write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))


def openai_client(url):
    from openai import OpenAI

    return OpenAI(base_url=f"{url}/v1", api_key="none")


def chat_turn(client, messages, text):
    """One turn of the usual loop. The last reply is returned whole."""
    messages.append({"role": "user", "content": text})
    while True:
        response = client.chat.completions.create(model="m", messages=messages)
        messages.append(response.choices[0].message.model_dump(exclude_none=True))
        if not response.choices[0].message.tool_calls:
            return response
        for call in response.choices[0].message.tool_calls:
            result = TOOLS[call.function.name](**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def chat(client):
    messages = [{"role": "system", "content": SYSTEM}]
    return messages, [chat_turn(client, messages, text) for text in ASKED][-1]


def openai_chat(url):
    messages, response = chat(openai_client(url))
    write("openai_chat.jsonl", [{"messages": messages[:-1], **response.model_dump()}])
    write("openai_chat_requests.jsonl", Server.exchanges)


def openai_responses(url):
    client, items, logged, previous = openai_client(url), [], [], None
    for text in ASKED:
        new = [{"role": "user", "content": text}]
        while new:
            request = {"model": "m", "instructions": SYSTEM, "input": new, "previous_response_id": previous}
            response = client.responses.create(**request)
            logged.append({"request": request, "response": response.model_dump()})
            items += [*new, *(item.model_dump() for item in response.output)]
            previous, calls = response.id, [item for item in response.output if item.type == "function_call"]
            new = [
                {
                    "type": "function_call_output",
                    "call_id": c.call_id,
                    "output": TOOLS[c.name](**json.loads(c.arguments)),
                }
                for c in calls
            ]
    write("openai_responses_items.jsonl", [items])
    write("openai_responses_requests.jsonl", logged)


def anthropic(url):
    from anthropic import Anthropic

    client, messages = Anthropic(base_url=url, api_key="none"), []
    for content in ASKED:
        while content:
            messages.append({"role": "user", "content": content})
            reply = client.messages.create(model="m", max_tokens=99, system=SYSTEM, messages=messages)
            messages.append({"role": "assistant", "content": [block.model_dump() for block in reply.content]})
            uses = [block for block in reply.content if block.type == "tool_use"]
            content = [{"type": "tool_result", "tool_use_id": u.id, "content": TOOLS[u.name](**u.input)} for u in uses]
    write("anthropic.jsonl", [{"system": SYSTEM, "messages": messages[:-1], "response": reply.model_dump()}])


def gemini(url):
    from google import genai

    client = genai.Client(api_key="none", http_options={"base_url": url})
    session = client.chats.create(model="m", config={"system_instruction": SYSTEM, "tools": list(TOOLS.values())})
    for text in ASKED:
        session.send_message(text)
    write("gemini_history.jsonl", [{"history": [content.model_dump(mode="json") for content in session.get_history()]}])
    write("gemini_requests.jsonl", Server.exchanges)


def tracer_provider(url):
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
    return provider


def received():
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    return [ExportTraceServiceRequest.FromString(body) for body in SPANS]


def write_otlp(name):
    from google.protobuf.json_format import MessageToDict

    write(name, map(MessageToDict, received()))


def otel_openai(url):
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    provider = tracer_provider(url)
    with (HERE / "otel_console.json").open("w") as console:
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=console)))
        OpenAIInstrumentor().instrument(tracer_provider=provider)
        chat(openai_client(url))
    write_otlp("otel_openai.jsonl")


def otel_events(url):
    """The conventions up to 1.36, which put each message in a log record."""
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "true"
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor

    logs, exporter = LoggerProvider(), InMemoryLogRecordExporter()
    logs.add_log_record_processor(SimpleLogRecordProcessor(exporter))
    OpenAIInstrumentor().instrument(tracer_provider=tracer_provider(url), logger_provider=logs)
    chat(openai_client(url))
    write("otel_events.jsonl", map(MessageToDict, [*received(), encode_logs(exporter.get_finished_logs())]))


def otel_openinference(url):
    from openinference.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument(tracer_provider=tracer_provider(url))
    chat(openai_client(url))
    write_otlp("otel_openinference.jsonl")


def otel_pydantic_ai(url):
    from pydantic_ai import Agent, InstrumentationSettings
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    Agent.instrument_all(InstrumentationSettings(tracer_provider=tracer_provider(url)))
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=f"{url}/v1", api_key="none"))
    agent, history = Agent(model, name="parcels", instructions=SYSTEM, tools=list(TOOLS.values())), []
    for text in ASKED:
        history = agent.run_sync(text, message_history=history).all_messages()
    write_otlp("otel_pydantic_ai.jsonl")


def langchain_chat(url, callback, metadata):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="m", base_url=f"{url}/v1", api_key="none")
    agent, messages = create_agent(model, list(TOOLS.values()), system_prompt=SYSTEM), []
    for text in ASKED:
        config = {"callbacks": [callback], "metadata": metadata}
        messages = agent.invoke({"messages": [*messages, ("user", text)]}, config)["messages"]
    return messages


def write_runs(name):
    """As `Client.list_runs` gives them, newest first, without what describes this computer."""
    from langsmith.schemas import Run

    for run in RUNS.values():
        run.get("extra", {}).pop("runtime", None)
    write(name, (Run(**run).model_dump(mode="json") for run in reversed(RUNS.values())))


def langsmith_langchain(url):
    from langchain_core.messages import messages_to_dict
    from langchain_core.tracers import LangChainTracer
    from langsmith import Client

    client = Client(api_url=url, api_key="none", auto_batch_tracing=False)
    tracer = LangChainTracer(client=client)
    messages = langchain_chat(url, tracer, {"thread_id": "t1", "plan": "gold"})
    tracer.wait_for_futures()
    write_runs("langsmith_langchain.jsonl")
    write("langchain_messages.jsonl", [messages_to_dict(messages)])


def langsmith_openai(url):
    from langsmith import Client, traceable, tracing_context
    from langsmith.wrappers import wrap_openai

    client, messages = wrap_openai(openai_client(url)), [{"role": "system", "content": SYSTEM}]
    TOOLS.update({name: traceable(tool, run_type="tool") for name, tool in TOOLS.items()})

    @traceable
    def support(question):
        return chat_turn(client, messages, question).choices[0].message.content

    with tracing_context(enabled=True, client=Client(api_url=url, api_key="none", auto_batch_tracing=False)):
        for text in ASKED:
            support(text, langsmith_extra={"metadata": {"session_id": "s1", "plan": "gold"}})
    write_runs("langsmith_openai.jsonl")


def write_observations(name):
    """The spans that the SDK sent, in the type that Langfuse's API gives them back in."""
    from langfuse.api import ObservationV2

    rows = []
    for span in (s for sent in received() for r in sent.resource_spans for scope in r.scope_spans for s in scope.spans):
        found = {each.key: each.value.string_value for each in span.attributes}
        prefix = "langfuse.trace.metadata."
        row = ObservationV2(
            id=span.span_id.hex(),
            trace_id=span.trace_id.hex(),
            parent_observation_id=span.parent_span_id.hex() or None,
            project_id="p",
            name=span.name,
            start_time=datetime.fromtimestamp(span.start_time_unix_nano / 1e9, UTC),
            session_id=found.get("session.id"),
            type=found["langfuse.observation.type"].upper(),
            input=found.get("langfuse.observation.input"),
            output=found.get("langfuse.observation.output"),
            metadata={key.removeprefix(prefix): value for key, value in found.items() if key.startswith(prefix)},
        )
        rows.append(json.loads(row.json()))
    write(name, [{"data": rows, "meta": {}}])


def langfuse_openai(url):
    from langfuse import Langfuse, observe, propagate_attributes
    from langfuse.openai import OpenAI

    langfuse = Langfuse(base_url=url, public_key="pk", secret_key="sk")
    client, messages = OpenAI(base_url=f"{url}/v1", api_key="none"), [{"role": "system", "content": SYSTEM}]
    TOOLS.update({name: observe(tool, as_type="tool") for name, tool in TOOLS.items()})

    @observe
    def support(question):
        return chat_turn(client, messages, question).choices[0].message.content

    with propagate_attributes(session_id="s1", metadata={"plan": "gold"}):
        for text in ASKED:
            support(text)
    langfuse.flush()
    write_observations("langfuse_openai.json")
    write_otlp("langfuse_otlp.jsonl")


def langfuse_langchain(url):
    from langfuse import Langfuse
    from langfuse.langchain import CallbackHandler

    langfuse = Langfuse(base_url=url, public_key="pk", secret_key="sk")
    langchain_chat(url, CallbackHandler(), {"langfuse_session_id": "s1"})
    langfuse.flush()
    write_observations("langfuse_langchain.json")


MAKERS = [
    *(openai_chat, openai_responses, anthropic, gemini),
    *(otel_openai, otel_events, otel_openinference, otel_pydantic_ai),
    *(langsmith_langchain, langsmith_openai, langfuse_openai, langfuse_langchain),
]

if __name__ == "__main__" and sys.argv[1:]:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Server)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    # Any client that an SDK makes for itself reports here too.
    os.environ.update(LANGSMITH_ENDPOINT=address, LANGFUSE_BASE_URL=address, OTEL_EXPORTER_OTLP_ENDPOINT=address)
    os.environ.update(no_proxy="127.0.0.1", LANGCHAIN_REVISION_ID="sample")
    globals()[sys.argv[1]](address)
elif __name__ == "__main__":
    for maker in MAKERS:  # Instrumentation patches the SDKs, so each gets a process of its own.
        subprocess.run([sys.executable, __file__, maker.__name__], check=True)
