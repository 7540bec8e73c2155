"""Writing out the references in a JSON schema, which many model servers cannot follow."""

from typing import Any
from urllib.parse import unquote

MAX_REFERENCES = 2000
"""References to references multiply. Past this many, a schema is left as it is."""

_DEFINITIONS = ("$defs", "definitions")


def written_out(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with no `$ref`. One that recurses or points elsewhere keeps them, but not at its root."""
    writer = _Writer(schema)
    try:
        whole: dict[str, Any] = writer.write({k: v for k, v in schema.items() if k not in _DEFINITIONS}, ())
    except (RecursionError, LookupError, TypeError, ValueError):
        try:
            return writer.followed(schema)
        except (LookupError, TypeError, ValueError):
            return schema
    return whole


class _Writer:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._references = 0

    def write(self, node: Any, path: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [self.write(item, path) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(reference := node.get("$ref"), str):
            self._references += 1
            if reference in path or self._references > MAX_REFERENCES:
                raise RecursionError
            return self.write(self.followed(node), (*path, reference))
        # A discriminator's mapping would point at the definitions that are gone.
        skipped = "discriminator" if "oneOf" in node else None
        return {key: self.write(value, path) for key, value in node.items() if key != skipped}

    def followed(self, node: dict[str, Any]) -> dict[str, Any]:
        """What the node's `$ref` points at, under what stands beside it."""
        document, *steps = str(node["$ref"]).split("/")
        target: Any = {"#": self._root}[document]
        for step in steps:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            target = target[int(key) if isinstance(target, list) else key]
        return {**target, **{key: value for key, value in node.items() if key != "$ref"}}
