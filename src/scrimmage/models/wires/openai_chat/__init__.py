"""OpenAI's chat completions, as the many servers that claim the format really speak it."""

from scrimmage.core.model import Reply, Request
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.base import Assembler, Json, OnText, Wire
from scrimmage.models.wires.openai_chat.reply import CAME_IN, read_reply
from scrimmage.models.wires.openai_chat.request import write_request
from scrimmage.models.wires.openai_chat.stream import ChunkAssembler


class OpenAIChatFormat(Wire):
    _thinks_in_text = False
    """Its reasoning has come in the text before. No tag need open it, so a stream waits for the one that closes it."""

    def encode(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
        return write_request(self, request, quirks, stream=stream)

    def decode(self, body: Json, request: Request) -> Reply:
        reply = read_reply(body, request, self.origin)
        if reply.private and (reply.private.opaque or {}).get(CAME_IN) == "tags":
            self._thinks_in_text = True
        return reply

    def assembler(self, on_text: OnText) -> Assembler:
        return ChunkAssembler(on_text, starts_in_thinking=self._thinks_in_text)
