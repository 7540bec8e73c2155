"""The tree of teams, agents, models, tools and imports, as text or as Mermaid."""

import re
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from scrimmage.agents.delegation import Delegation
from scrimmage.core.tools.tool import Tool
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.agents.member import Member


class _Node(NamedTuple):
    label: str
    description: str = ""
    children: "tuple[_Node, ...]" = ()
    is_member: bool = False


def draw(member: "Member", style: str) -> str:
    if style == "text":
        return "\n".join(_text(_node(member)))
    if style == "mermaid":
        return "\n".join(["flowchart TD", *_mermaid(_node(member), "", count())])
    raise InputError.unknown("format", str(style), ["text", "mermaid"])


def _node(part: "Member | Tool") -> _Node:
    if isinstance(part, Tool):
        signature = f"{part.name}({', '.join(part.parameters.get('properties', ()))})"
        if not isinstance(part, Delegation):
            return _Node(signature, part.description)
        worker = _node(part.member)
        return worker._replace(label=f"{signature} runs {worker.label}")
    kind, parts = part.outline()
    label = f"{part.name} ({kind}{f', {part.model.name}' if part.model else ''})"
    return _Node(label, part.description, (*map(_Node, part.details()), *map(_node, parts)), is_member=True)


def _text(node: _Node) -> Iterator[str]:
    gist = " ".join(node.description.split())
    yield node.label + (f": {gist if len(gist) <= 80 else gist[:79] + '…'}" if gist else "")
    for index, child in enumerate(node.children, 1):
        first, *rest = _text(child)
        branch, trunk = ("└── ", "    ") if index == len(node.children) else ("├── ", "│   ")
        yield from (branch + first, *(trunk + line for line in rest))


def _mermaid(node: _Node, parent: str, numbers: Iterator[int]) -> Iterator[str]:
    name = f"n{next(numbers)}"
    label = re.sub(r"[^\w (),.:/-]", lambda mark: f"#{ord(mark[0])};", node.label)
    shape = f'["{label}"]' if node.is_member else f'(["{label}"])'
    yield f"    {parent} --> {name}{shape}" if parent else f"    {name}{shape}"
    for child in node.children:
        yield from _mermaid(child, name, numbers)
