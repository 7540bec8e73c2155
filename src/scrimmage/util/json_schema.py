"""Writing out the references in a JSON schema, which many model servers cannot follow."""

from typing import Any
from urllib.parse import unquote

MAX_DEPTH = 32
MAX_REFERENCES = 2000
"""References to references multiply. Past this many, no more are written out."""

_DEFINITIONS = ("$defs", "definitions")


def written_out(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with no `$ref`. One that recurses or points elsewhere keeps them, but not at its root."""
    writer = _Writer(schema)
    whole = writer.whole()
    return (writer.followed(schema) or schema) if writer.gave_up else whole


def unrolled(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with no `$ref` at all. Any object stands for one that cannot be written out."""
    return _Writer(schema).whole()


class _Writer:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._references = 0
        self.gave_up = False

    def whole(self) -> dict[str, Any]:
        return dict(self.write({key: value for key, value in self._root.items() if key not in _DEFINITIONS}, ()))

    def write(self, node: Any, path: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [self.write(item, path) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(reference := node.get("$ref"), str):
            self._references += 1
            ends = reference not in path and len(path) < MAX_DEPTH and self._references <= MAX_REFERENCES
            if ends and (target := self.followed(node)) is not None:
                return self.write(target, (*path, reference))
            self.gave_up = True
            return {"type": "object"}
        # A discriminator's mapping would point at the definitions that are gone.
        skipped = "discriminator" if "oneOf" in node else None
        return {key: self.write(value, path) for key, value in node.items() if key != skipped}

    def followed(self, node: dict[str, Any]) -> dict[str, Any] | None:
        """What the node's `$ref` points at in this document, under what stands beside it. Both descriptions stay."""
        try:
            document, *steps = str(node["$ref"]).split("/")
            target: Any = {"#": self._root}[document]
            for step in steps:
                key = unquote(step).replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
            merged = {**target, **{key: value for key, value in node.items() if key != "$ref"}}
            if "description" in node and target.get("description", "") not in node["description"]:
                merged["description"] = f"{node['description']}\n{target['description']}"
            return merged
        except (LookupError, TypeError, ValueError):
            return None
