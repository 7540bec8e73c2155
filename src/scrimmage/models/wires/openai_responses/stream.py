"""Putting a streamed reply of the Responses API together."""

from scrimmage.models.faults import Fault
from scrimmage.models.wires.base import Assembler, Json, OnText
from scrimmage.models.wires.openai_responses.reply import fault_of


class ResponseAssembler(Assembler):
    """Each item comes again whole, and then the response, so the deltas serve only someone who is reading."""

    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._items: list[Json] = []
        self._response: Json | None = None
        self._is_commentary = self._has_shown = False
        self._separator = ""

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_item.added":
                self._is_commentary = event["item"].get("phase") == "commentary"
                self._separator = "\n\n" if self._has_shown else ""
            case "response.output_text.delta" | "response.refusal.delta":
                if self._on_text and event["delta"] and not self._is_commentary:
                    self._on_text(self._separator + event["delta"])
                    self._separator, self._has_shown = "", True
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._response = event["response"]
            case "error":
                self._response = {"error": event.get("error") or event}
            case _ if event.get("error"):  # A gateway's own.
                raise fault_of(event["error"])

    def body(self) -> Json:
        if self._response is None:
            raise Fault(0, "the stream broke off")
        # Some servers leave the output out of the last event, and some send no event for an item that was cut.
        return self._response | {"output": max(self._items, self._response.get("output") or [], key=len)}
