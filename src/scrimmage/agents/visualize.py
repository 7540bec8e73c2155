"""The tree of teams, agents, models, tools and imports, as text or as Mermaid."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from scrimmage.util.errors import InputError


class TreeNode(NamedTuple):
    label: str
    description: str = ""
    children: "tuple[TreeNode, ...]" = ()
    is_member: bool = False


def draw(root: TreeNode, style: str) -> str:
    if style == "text":
        return "\n".join(_text(root))
    if style == "mermaid":
        return "\n".join(["flowchart TD", *_mermaid(root, "", count())])
    raise InputError.unknown("format", str(style), ["text", "mermaid"])


def _text(node: TreeNode) -> Iterator[str]:
    gist = " ".join(node.description.split())
    yield node.label + (f": {gist if len(gist) <= 80 else gist[:79] + '…'}" if gist else "")
    for index, child in enumerate(node.children, 1):
        first, *rest = _text(child)
        branch, trunk = ("└── ", "    ") if index == len(node.children) else ("├── ", "│   ")
        yield from (branch + first, *(trunk + line for line in rest))


def _mermaid(node: TreeNode, parent: str, numbers: Iterator[int]) -> Iterator[str]:
    name = f"n{next(numbers)}"
    label = re.sub(r"[^\w (),.:/-]", lambda mark: f"#{ord(mark[0])};", node.label)
    shape = f'["{label}"]' if node.is_member else f'(["{label}"])'
    yield f"    {parent} --> {name}{shape}" if parent else f"    {name}{shape}"
    for child in node.children:
        yield from _mermaid(child, name, numbers)
