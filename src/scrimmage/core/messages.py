"""The parts of a message, and a message as one agent sees it."""

import base64
import json
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import Struct

from scrimmage.util.errors import InputError

MAX_IMAGE_BYTES = 20 << 20
_IMAGE_SIGNATURES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
}


class Image(Struct, frozen=True):
    url: str
    """An http(s) address, or a `data:` URL that holds the picture."""

    @classmethod
    def of(cls, source: "Self | bytes | str | Path") -> Self:
        """An image from its bytes, its file or its URL."""
        if isinstance(source, str) and source.startswith(("http://", "https://", "data:")):
            return cls(source)
        if isinstance(source, str | Path):
            try:
                with Path(source).open("rb") as file:
                    source = file.read(MAX_IMAGE_BYTES + 1)
            except OSError as error:
                raise InputError(f"Cannot read the image {source!s}: {error.strerror}.") from None
        if isinstance(source, cls):
            return source
        if not isinstance(source, bytes):
            raise InputError(f"An image is given as a file's path, its bytes or a URL, not as {type(source).__name__}.")
        kind = next((kind for start, kind in _IMAGE_SIGNATURES.items() if source.startswith(start)), None)
        if kind is None or len(source) > MAX_IMAGE_BYTES:
            raise InputError("An image must be a PNG, JPEG, GIF or WebP of at most 20 MB. Convert or shrink it.")
        return cls(f"data:{kind};base64,{base64.b64encode(source).decode()}")


class ToolCall(Struct, frozen=True, omit_defaults=True):
    """A model's request to run one tool, such as `ToolCall("1", "add", '{"a": 1, "b": 2}')`."""

    id: str
    """Matches the call to its result. An empty or repeated one is replaced."""
    name: str
    arguments: str
    """Exactly what the model wrote, which need not be JSON."""
    opaque: dict[str, Any] | None = None
    """Fields that the provider attached to the call and wants back."""

    def parsed(self) -> dict[str, Any] | None:
        """The arguments, or None unless they are one whole JSON object."""
        try:
            value = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None


class Private(Struct, frozen=True, omit_defaults=True):
    """What came with a reply that no one but its author, and its provider, gets to see."""

    reasoning: str = ""
    opaque: dict[str, Any] | None = None
    prefix: str = ""
    """A digest of the request that it answered, where the provider takes it back only after the very same."""


class ChatMessage(Struct, frozen=True, omit_defaults=True):
    """One entry of the history that a model is sent, in no provider's format."""

    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    failed: bool = False
    images: tuple[Image, ...] = ()
    private: Private | None = None
    origin: str = ""
    """The provider that wrote it, and the only one that its opaque fields go back to."""
    postscript: int = 0
    """How many characters at the end of the text, such as a question, the next request will not repeat."""


def encodable(text: str) -> str:
    """The text without lone surrogates, which no JSON encoder, server or database takes."""
    return text if text.isascii() else text.encode(errors="replace").decode()
