"""OpenAI's chat completions, as the many servers that claim the format really speak it."""

from scrimmage.core.model import Reply, Request
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.base import Assembler, Json, OnText, Wire
from scrimmage.models.wires.openai_chat.reply import read_reply
from scrimmage.models.wires.openai_chat.request import write_request
from scrimmage.models.wires.openai_chat.stream import ChunkAssembler


class OpenAIChatFormat(Wire):
    def encode(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
        return write_request(self, request, quirks, stream=stream)

    def decode(self, body: Json, request: Request) -> Reply:
        return read_reply(body, request, self.origin)

    def assembler(self, on_text: OnText) -> Assembler:
        return ChunkAssembler(on_text)
