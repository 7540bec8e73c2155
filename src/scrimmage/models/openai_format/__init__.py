"""OpenAI's chat completions, as the many servers that claim the format really speak it."""

from scrimmage.core.model import Reply, Request
from scrimmage.models.openai_format.reply import read_reply
from scrimmage.models.openai_format.request import write_request
from scrimmage.models.openai_format.stream import ChunkAssembler
from scrimmage.models.quirks import Quirk
from scrimmage.models.wire import Assembler, Json, OnText, Wire


class OpenAIFormat(Wire):
    def encode(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
        return write_request(self, request, quirks, stream=stream)

    def decode(self, body: Json, request: Request) -> Reply:
        return read_reply(body, request, self.origin)

    def assembler(self, on_text: OnText) -> Assembler:
        return ChunkAssembler(on_text)
