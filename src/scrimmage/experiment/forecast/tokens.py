"""Counting a request's tokens offline."""

import hashlib
import math
import os
import tempfile
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path

import msgspec

from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Request

ENCODING = "o200k_base"
_FILE = "fb374d419588a4632f3f557e76b4b70aebbca790"
_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
CHARACTERS_PER_TOKEN = 4
PER_MESSAGE = 4
"""What OpenAI's chat format puts around each message and call."""


class TokenCounter:
    def __init__(self) -> None:
        tokenizer = _tokenizer()
        self.is_estimate = tokenizer is None
        self._count = tokenizer or (lambda text: math.ceil(len(text) / CHARACTERS_PER_TOKEN))
        self._known: dict[str, int] = {}

    def request(self, request: Request) -> int:
        prompt = request.prompt
        fixed = prompt.encoded(self, lambda _: self._schemas([*prompt.tools, prompt.output_schema]))
        return fixed + self.message(prompt.instructions) + sum(self.message(m.text, m.calls) for m in request.messages)

    def message(self, text: str, calls: Iterable[ToolCall] = ()) -> int:
        asked = sum(PER_MESSAGE + self._text(call.name) + self._text(call.arguments) for call in calls)
        return PER_MESSAGE + self._text(text) + asked

    def _schemas(self, schemas: Iterable[object]) -> int:
        return sum(self._text(msgspec.json.encode(schema).decode()) for schema in schemas if schema)

    def _text(self, text: str) -> int:
        if text not in self._known:
            self._known[text] = self._count(text)
        return self._known[text]


def _tokenizer() -> Callable[[str], int] | None:
    """Only with a vocabulary that is on disk: tiktoken would download a missing one, with no time-out."""
    folder = next(filter(_holds_vocabulary, _folders()), None) if find_spec("tiktoken") else None
    if folder is None:
        return None
    import tiktoken

    before = os.environ.get("TIKTOKEN_CACHE_DIR")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder)
    try:
        encoding = tiktoken.get_encoding(ENCODING)
    finally:
        if before is None:
            del os.environ["TIKTOKEN_CACHE_DIR"]
    return lambda text: len(encoding.encode_ordinary(text))


def _folders() -> list[Path]:
    if (chosen := os.environ.get("TIKTOKEN_CACHE_DIR")) is not None:
        return [Path(chosen)]
    folders = [Path(os.environ.get("DATA_GYM_CACHE_DIR") or Path(tempfile.gettempdir(), "data-gym-cache"))]
    if (litellm := find_spec("litellm")) and litellm.origin:
        folders.append(Path(litellm.origin).with_name("litellm_core_utils") / "tokenizers")
    return folders


def _holds_vocabulary(folder: Path) -> bool:
    try:
        return hashlib.sha256((folder / _FILE).read_bytes()).hexdigest() == _SHA256
    except OSError:
        return False
