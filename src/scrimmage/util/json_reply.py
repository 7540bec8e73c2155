"""Finding the JSON in a model's reply."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL)
_UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def json_object(reply: str, *, pick: bool = False) -> dict[str, Any] | None:
    """The object in a reply, in spite of fences, prose around it, trailing commas or Python's quotes.

    A reply with several objects gives None, unless `pick` is set. Then the last fenced one is taken, or the first.
    """
    parse: Callable[[str], object] = _leading_value if pick else _DECODER.decode
    for part in [*_FENCED.findall(reply)[-1:], reply] if pick else [reply]:
        body = part[max(0, part.find("{")) : part.rfind("}") + 1]
        for read, text in ((parse, body), (parse, re.sub(r",\s*([}\]])", r"\1", body)), (ast.literal_eval, body)):
            with suppress(*_UNREADABLE):
                # Through JSON once more, so that nothing reaches the log that cannot be stored.
                value = json.loads(json.dumps(read(text), ensure_ascii=False).encode(errors="replace"))
                if isinstance(value, dict):
                    return value
    return None


def json_text(reply: str) -> str:
    """What to validate against a schema: the reply's JSON, or the reply itself if it has none."""
    whole = fenced[1] if (fenced := _FENCED.fullmatch(reply.strip())) else reply
    with suppress(*_UNREADABLE):
        json.loads(whole)
        return whole
    found = json_object(reply)
    return whole if found is None else json.dumps(found)


def _leading_value(text: str) -> object:
    return _DECODER.raw_decode(text)[0]
