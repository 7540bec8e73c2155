"""Anthropic's Messages format."""

from scrimmage.core.model import Reply, Request
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.anthropic.reply import read_reply
from scrimmage.models.wires.anthropic.request import write_request
from scrimmage.models.wires.anthropic.stream import EventAssembler
from scrimmage.models.wires.base import Assembler, Json, OnText, Wire


class AnthropicFormat(Wire):
    def encode(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
        return write_request(self, request, quirks, stream=stream)

    def decode(self, body: Json, request: Request) -> Reply:
        return read_reply(body, self.origin)

    def assembler(self, on_text: OnText) -> Assembler:
        return EventAssembler(on_text)
