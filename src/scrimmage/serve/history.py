"""The history that a client sends, and how it is recognised the next time."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from scrimmage.core.prompt import digest
from scrimmage.util.errors import ScrimmageError

_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")


class Refusal(ScrimmageError):
    """A request that is not answered, and its HTTP status."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param


class HistoryTurn(NamedTuple):
    by_user: bool
    text: str
    images: tuple[str, ...] = ()


def picture(url: str) -> str:
    """Any other address would have this machine, or the model's, read what the caller cannot."""
    if not _PICTURE.match(url):
        raise Refusal(400, "invalid_image", "Send each image as a data: URL of a PNG, JPEG, GIF or WebP.", "messages")
    return url


def merged(turns: Sequence[HistoryTurn]) -> list[HistoryTurn]:
    """Turns that alternate. A failed request leaves an empty reply, or two messages in a row, in many clients."""
    history: list[HistoryTurn] = []
    for turn in (turn for turn in turns if turn.text.strip() or turn.images):
        if history and history[-1].by_user == turn.by_user:
            last = history.pop()
            turn = HistoryTurn(turn.by_user, f"{last.text}\n\n{turn.text}".strip(), last.images + turn.images)
        history.append(turn)
    return history


def marks(scope: str, turns: Sequence[HistoryTurn]) -> Iterator[str]:
    """For each turn, a name for the history up to it. Spacing does not count, since clients trim and re-wrap."""
    mark = scope
    for turn in turns:
        text = " ".join(unicodedata.normalize("NFC", turn.text).split())
        mark = digest(msgspec.json.encode([mark, turn.by_user, text, turn.images]))
        yield mark
