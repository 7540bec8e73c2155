"""Keeping keys out of error messages and recorded settings."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

HIDDEN = "[hidden]"
SHORTEST_SECRET = 6
"""Local servers take a placeholder such as "none", and hiding that would mangle ordinary words."""
SHORTEST_PIECE = 12
"""A server may quote only part of a key."""
LONGEST_MESSAGE = 600

_KEY_SHAPED = re.compile(r"\b(?:sk-|hf_|gsk_|xai-|AIza|Bearer )[\w*-]{8,}")
_SECRET_NAME = re.compile(
    r"(?<!cache_)key(_id)?$|(?<!os_)(?<!stop_)token$|secret|password|credential|authorization|cookie|headers$|_query$",
    re.IGNORECASE,
)


def hide(error: Exception, secrets: Iterable[str | None]) -> None:
    """Take the secrets out of an error's message, and shorten it. Servers quote a refused key back."""
    error.args = (shorten(without_secrets(str(error), secrets), LONGEST_MESSAGE),)


def without_secrets(text: str, secrets: Iterable[str | None]) -> str:
    """The text without the secrets, long pieces of them, or anything shaped like a provider's key."""
    spans = [found.span() for found in _KEY_SHAPED.finditer(text)]
    for secret in filter(None, secrets):
        bare = re.sub(r"^(Bearer|Basic|Token) ", "", secret)
        for spelling in {bare, quote(bare, safe="", errors="replace")} if len(bare) >= SHORTEST_SECRET else ():
            size = min(len(spelling), SHORTEST_PIECE)
            pieces = {spelling[start : start + size] for start in range(len(spelling) - size + 1)}
            spans += [(at, at + size) for at in range(len(text)) if text[at : at + size] in pieces]
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(kept) + text[position:]


def shorten(text: str, length: int) -> str:
    """Cut between words, since the first few characters of a key could no longer be recognised."""
    return text if len(text) <= length else text[:length].rstrip(_KEY_CHARACTERS) + "…"


_KEY_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+/=%~"


def secrets_in(value: object, is_secret: bool = False) -> Iterator[str]:
    """The secrets in settings at any depth: what has a name like `api_key` or `headers`, and a URL's credentials."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from secrets_in(inner, is_secret or bool(_SECRET_NAME.search(str(name))))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from secrets_in(inner, is_secret)
    elif isinstance(value, str) and is_secret:
        yield value
    elif isinstance(value, str) and re.match(r"[\w+]+://[^\s\[\]]+$", value):
        url = urlsplit(value)
        if url.username or url.password:
            user, password = unquote(url.username or ""), unquote(url.password or "")
            yield from (password or user, b64encode(f"{user}:{password}".encode()).decode())
        yield from (inner for _, inner in parse_qsl(url.query))


def redacted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as they may be recorded. A new key leaves them the same, so a sweep resumes after one is replaced."""
    secrets = list(secrets_in(settings))

    def clean(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: clean(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [clean(inner) for inner in value]
        if isinstance(value, str):
            return HIDDEN if value in secrets else without_secrets(value, secrets_in(value))
        return value

    return {name: clean(value) for name, value in settings.items()}


def environment_secrets() -> list[str]:
    """For clients that read their own keys, which we never hold."""
    return [value for name, value in os.environ.items() if name.upper().endswith(("KEY", "TOKEN", "SECRET"))]
