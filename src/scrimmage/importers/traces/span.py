"""A span, in no tracing system's format."""

from typing import Any, Literal

from msgspec import Struct

from scrimmage.importers.chats.entries import LogEntry, LoggedCall
from scrimmage.importers.chats.exchanges import after_request, read_request, read_response
from scrimmage.importers.chats.parts import as_json, result_text
from scrimmage.importers.json_stream import parsed
from scrimmage.importers.unread import Unread

Kind = Literal["model", "tool", "other"]


class LoggedSpan(Struct, omit_defaults=True):
    trace: str
    id: str
    kind: Kind
    time: float
    parent: str = ""
    session: str = ""
    agent: str = ""
    sent: list[LogEntry] = []
    received: list[LogEntry] = []
    """For a tool, `sent` is its call and this is its result."""
    response_id: str = ""
    previous_response_id: str = ""
    metadata: dict[str, Any] = {}
    place: str = ""

    def read(self, given: Any, returned: Any, unread: Unread) -> None:
        """Take the messages from the input and output of a model's call, or of the whole trace."""
        if self.kind == "other":  # A function of the application's, which may take and return anything.
            unread = Unread()
        self.sent = read_request(given := parsed(given), unread, is_input=True)
        self.received = after_request(self.sent, read_response(returned, unread))
        if isinstance(given, dict):
            self.previous_response_id = str(given.get("previous_response_id") or "")
        if isinstance(response := parsed(returned), dict):
            self.response_id = str(response.get("id") or "")

    def read_tool(self, name: Any, given: Any, returned: Any, error: Any, unread: Unread, call_id: Any = "") -> None:
        match arguments := parsed(given):
            case {"args": [], "kwargs": dict(named)}:
                arguments = named
            case {"input": str(text)} if len(arguments) == 1 and isinstance(parsed(text), dict):
                arguments = parsed(text)
        match output := parsed(returned):
            case {"output": {"tool_call_id": _} as message} | ({"tool_call_id": _} as message):
                output, call_id = message.get("content"), message["tool_call_id"]
                error = error or message.get("status") == "error"
        call = LoggedCall(str(name), as_json(arguments or {}), str(call_id or ""))
        text = result_text(error if output is None and isinstance(error, str) else output, unread)
        self.sent = [LogEntry("assistant", calls=[call])]
        self.received = [LogEntry("tool", text, call.name, call_id=call.id, failed=bool(error))]
