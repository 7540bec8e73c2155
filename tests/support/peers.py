"""Import before any peer library: turns its telemetry off."""

import os
import socket
import threading
from contextlib import contextmanager

from tests.support.processes import wait_until
from tests.support.server import completion, tool_names

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    OTEL_INSTRUMENTATION_A2A_SDK_ENABLED="false",
    DO_NOT_TRACK="1",
)


def clerk(body):
    """Looks up the last word of each message, then answers with every order that the history names."""
    last = body["messages"][-1]
    if last["role"] == "user" and "order_status" in tool_names(body):
        call_id = f"call_{len(body['messages'])}"
        return completion(None, ("order_status", {"order_id": last["content"].split()[-1]}, call_id))
    return " ".join(message["content"] for message in body["messages"] if message["role"] == "tool") or "Nothing."


@contextmanager
def asgi_server(make_app, port=0):
    """Gives the origin of an app that is served on loopback. `make_app` is told that origin."""
    import uvicorn

    with socket.create_server(("127.0.0.1", port)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(make_app(origin), log_config=None, log_level="critical", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield origin
        finally:
            server.should_exit = True
            thread.join()
