"""The JSON values in a file, one at a time, in memory that does not grow with the file."""

import gzip
import io
import json
import logging
import re
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, TextIO

import msgspec

from scrimmage.core.messages import encodable
from scrimmage.importers.unread import Unread
from scrimmage.util.errors import InputError

MAX_CHARACTERS = 500_000_000
"""Of one conversation or span."""
WHOLE = 4_000_000
"""A longer list is read item by item."""
CHUNK = 250_000
LIST_KEYS = (
    *("data", "conversations", "chats", "logs", "records", "results", "rows", "sessions", "threads"),
    *("runs", "traces", "observations", "spans", "resourceSpans", "resourceLogs", "batches"),
)
"""Where an export keeps its list."""

_DECODER = json.JSONDecoder()
_CONTENT = re.compile(r"[^\s\ufeff\x1a]")
_NOT_UTF8 = re.compile("[\udc80-\udcff]+")
_TOO_LONG: Any = object()


def json_values(path: Path, unread: Unread) -> Generator[Any, None, None]:
    """Each value at the top of the file. A long list, bare or in an export's object, comes as an iterator."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            encoding = json.detect_encoding(file.peek(4)[:4])
            errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
            yield from _Scanner(io.TextIOWrapper(file, encoding, errors), path, unread).values()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def parsed(value: Any) -> Any:
    """What a text holds, if that is JSON. Exports keep much of their content as JSON inside JSON."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):  # It is the faster, but refuses NaN and half an emoji.
            pass
        try:
            return storable(json.loads(value))
        except (ValueError, RecursionError):
            return value
    return value


def storable(value: Any) -> Any:
    """Logs that were cut mid-emoji hold lone surrogates, which no store takes."""
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.loads(encodable(json.dumps(value, ensure_ascii=False)))
    return value


class _Scanner:
    def __init__(self, file: TextIO, path: Path, unread: Unread) -> None:
        self._file, self._path, self._unread = file, path, unread
        self._text, self._at, self._line = "", 0, 1
        self._name, self._warned = encodable(str(path)), False

    def values(self) -> Iterator[Any]:
        while first := self._peek():
            self._mark()
            try:
                value = self._value(WHOLE) if first in "[{" else self._fail("Expecting an object or a list")
            except json.JSONDecodeError as error:
                self._skip_line(error)
                continue
            if value is not _TOO_LONG:
                yield value
            elif first == "[":
                yield from self._long_list()
            else:
                yield from self._long_object()

    def _long_list(self) -> Iterator[Iterator[Any]]:
        items = (self._whole() for _ in self._members("]"))
        yield items
        for _ in items:  # Whatever its reader left.
            pass

    def _long_object(self) -> Iterator[Any]:
        members, is_export = {}, False
        for _ in self._members("}"):
            key = self._whole()
            self._expect(":")
            if key in LIST_KEYS and self._peek() == "[" and "messages" not in members:
                is_export = True
                yield from self._long_list()
            else:
                members[str(key)] = self._whole()
        if not is_export or "messages" in members:
            yield members

    def _members(self, closing: str) -> Iterator[None]:
        """Stops before each member of the list or object that starts here."""
        self._advance(self._at + 1)
        while self._peek() != closing:
            self._mark()
            yield
            if self._peek() != closing:
                self._expect(",")
        self._advance(self._at + 1)

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._refusal(f"Expecting {mark!r}", self._at)
        self._advance(self._at + 1)

    def _whole(self) -> Any:
        self._peek()
        try:
            value = self._value(MAX_CHARACTERS)
        except json.JSONDecodeError as error:
            raise self._refusal(error.msg, error.pos) from None
        if value is _TOO_LONG:
            raise InputError(f"The value on {self._unread.place} is over {MAX_CHARACTERS // 10**6} MB. Split it.")
        return value

    def _value(self, limit: int) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                value = storable(value)
            except json.JSONDecodeError as error:
                held = len(self._text) - self._at
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 12
                if is_cut and held > limit:
                    return _TOO_LONG
                if not (is_cut and self._read(held)):
                    raise
            except RecursionError:
                raise self._refusal("nested too deeply", self._at) from None
            except ValueError:
                raise self._refusal("a number is too large", self._at) from None
            else:
                self._advance(end)
                return value

    def _fail(self, problem: str) -> Any:
        raise json.JSONDecodeError(problem, self._text, self._at)

    def _skip_line(self, error: json.JSONDecodeError) -> None:
        """A broken line of JSON Lines costs only itself. A value that goes on over lines cannot be left so."""
        refusal = self._refusal(error.msg, error.pos)
        while (end := self._text.find("\n", self._at)) < 0 and len(self._text) < WHOLE and self._read(CHUNK):
            pass
        line = self._text[self._at : end if end >= 0 else None]
        is_only_line = self._line == 1 and not _CONTENT.search(self._text, self._at + len(line))
        if is_only_line or "\0" in line or line.strip() in ("[", "{") or self._text.startswith((" ", "\t"), end + 1):
            raise refusal
        self._unread.add("text that is not JSON")
        self._advance(self._at + len(line))

    def _refusal(self, problem: str, position: int) -> InputError:
        line = self._line + self._text.count("\n", self._at, position)
        return InputError(f"{self._path} is not JSON on line {line} ({problem}). Correct it, or move it away.")

    def _mark(self) -> None:
        self._unread.place = f"line {self._line} of {self._name}"

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _peek(self) -> str:
        """The next character that is not a space, with enough after it that no number is cut in two."""
        while True:
            found = _CONTENT.search(self._text, self._at)
            self._advance(found.start() if found else len(self._text))
            if len(self._text) - self._at > 100 or not self._read(CHUNK):
                return found[0] if found else ""

    def _read(self, size: int) -> bool:
        try:
            more = self._file.read(max(size, CHUNK))
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self._path}: {error}.") from None
        if more:
            more = more if more.isascii() else _NOT_UTF8.sub(self._western, more)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _western(self, found: re.Match[str]) -> str:
        text = found[0].encode(errors="surrogateescape").decode("cp1252", "replace")
        if not self._warned:
            self._warned = True
            logging.getLogger(__name__).warning(
                "%s is not all UTF-8, and the rest was read as Windows-1252. If %r is wrong, save it as UTF-8.",
                self._path,
                text[:20],
            )
        return text
