"""Splitting a docstring into notes on parameters and a description. Whatever is not such a note stays as written."""

import inspect
import re
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import Any, NamedTuple

_HEADING = re.compile(
    r"[\s#*]*(?:(?:keyword|other|optional|required) )?(?:args|arguments|parameters|params|kwargs|inputs?)[\s:*]*", re.I
)
_OTHER_HEADING = re.compile(r"[\s#*]*[A-Z][A-Za-z ]*:[\s*]*|\s*(?:Returns?|Yields?|Raises|Examples?):.*|\s*#+ .*")
_UNDERLINE = re.compile(r"\s*[-=]{3,}\s*")
_FIELD = re.compile(
    r"\s*[:@](?P<field>param|parameter|arg|argument|key|keyword|type) +(?:(?P<type>[^:]+) )?[\\*]*(?P<names>\w+):"
    r"(?P<text>.*)"
)
_GOOGLE = re.compile(
    r"\s*(?:[-*] +)?[`*]*(?P<names>\w+(?:, *\w+)*)[`*]* *(?:\((?P<type>.*?)\) *)?(?::|[-\u2013\u2014]+ )(?P<text>.*)"
)
_NUMPY = re.compile(r"\s*\**(?P<names>\w+(?:, *\w+)*)(?: *:(?P<type>.*))?(?P<text>)")
_TYPE_WORD = re.compile(r"str(ing)?|int(eger)?|float|bool(ean)?|list|dict|tuple|set|optional|of|or|[A-Z][a-z]\w*")


class _Entry(NamedTuple):
    lines: range
    names: list[str]
    text: str


def docstring_of(function: Callable[..., Any]) -> str:
    """Of a callable object or a class, both its own and that of the method that is run."""
    if isinstance(function, partial):
        return inspect.cleandoc(vars(function).get("__doc__") or "") or docstring_of(function.func)
    if inspect.isroutine(function):
        return inspect.getdoc(function) or ""
    method = vars(function).get("__init__") if inspect.isclass(function) else type(function).__call__
    own = function.__doc__ if inspect.isclass(function) else inspect.getdoc(function)
    texts = [own, method.__doc__ if inspect.isfunction(method) else ""]
    return "\n\n".join(inspect.cleandoc(text) for text in texts if text)


def split_docstring(text: str, parameters: Container[str]) -> tuple[str, dict[str, str]]:
    """The description, and the notes on these parameters, from Google, NumPy, Sphinx or Markdown style."""
    lines = text.splitlines()
    notes: dict[str, str] = {}
    taken: set[int] = set()
    for heading, entry in _entries(lines, parameters):
        taken.update(heading, entry.lines)
        notes |= {name: f"{notes.get(name, '')} {entry.text}".strip() for name in entry.names}
    rest = "\n".join(line for number, line in enumerate(lines) if number not in taken)
    return re.sub(r"\n{3,}", "\n\n", rest).strip(), notes


def _entries(lines: list[str], parameters: Container[str]) -> Iterator[tuple[range, _Entry]]:
    """Each note, with the lines of the heading that it stands under."""
    heading, number = range(0), 0
    while number < len(lines):
        line, underlined = lines[number], bool(_UNDERLINE.fullmatch("".join(lines[number + 1 : number + 2])))
        found = _FIELD.fullmatch(line)
        if heading and not found and not underlined:
            found = (_NUMPY.fullmatch(line) if len(heading) == 2 else None) or _GOOGLE.fullmatch(line)
        if found and all(name in parameters for name in re.findall(r"\w+", found["names"])):
            entry = _entry(lines, number, found)
            yield heading, entry
            number = entry.lines.stop
            continue
        if _HEADING.fullmatch(line):
            heading = range(number, number + 1 + underlined)
        elif underlined or _OTHER_HEADING.fullmatch(line):
            heading = range(0)
        number += 1


def _entry(lines: list[str], start: int, found: re.Match[str]) -> _Entry:
    end = start + 1
    for number in range(start + 1, len(lines)):
        if lines[number].strip():
            if _indent(lines[number]) <= _indent(lines[start]) or _FIELD.fullmatch(lines[number]):
                break
            end = number + 1
    kind, text = (found["type"] or "").strip(), " ".join(" ".join([found["text"], *lines[start + 1 : end]]).split())
    if found.groupdict().get("field") == "type":
        kind, text = text, ""
    # The schema has the type already. Choices, units and defaults in its place are news.
    if not all(map(_TYPE_WORD.fullmatch, re.findall(r"[^\s\[\],|]+", kind))):
        text = f"({kind}) {text}".strip()
    return _Entry(range(start, end), re.findall(r"\w+", found["names"]), text)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
