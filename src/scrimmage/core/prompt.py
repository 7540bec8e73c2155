"""The part of a request that stays the same from call to call."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import msgspec

Encoded = TypeVar("Encoded")


class ToolSchema(msgspec.Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Prompt:
    instructions: str = ""
    tools: tuple[ToolSchema, ...] = ()
    output_schema: dict[str, Any] | None = None

    @cached_property
    def _json(self) -> bytes:
        return msgspec.json.encode([self.instructions, self.tools, self.output_schema])

    @cached_property
    def digest(self) -> str:
        return digest(self._json)

    @cached_property
    def characters(self) -> int:
        return len(self._json.decode())

    def encoded(self, wire: Hashable, encode: Callable[["Prompt"], Encoded]) -> Encoded:
        """The prompt in a wire format, worked out once: with many tools this is most of a request."""
        encodings = vars(self).setdefault("_encodings", {})
        if wire not in encodings:
            encodings[wire] = encode(self)
        return cast(Encoded, encodings[wire])


def digest(content: bytes | str) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:24]
