"""What a code agent is told about its interpreter and its functions."""

import json
import keyword
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from scrimmage.agents.code.return_types import arrives_as
from scrimmage.core.tools.tool import Tool

# The imports come first: a small model that has just read the list sets out to use it.
HOW_TO_ACT = """\
You act by writing Python. There is no network. Save files in the current folder. Import a module only when plain \
Python will not do; you may import {imports}.

Every reply of yours holds one block like this, and ends there:

```python
total = 2 + 3
print(total)
```

The block is run and you are shown what it printed. Variables last from block to block. To give your answer, or to \
say anything else to whoever asked, call `final_answer`, which ends your turn:

```python
final_answer(total)
```"""

FUNCTIONS = "These functions are already defined. They raise ToolError when they fail."
OUTPUT = "The value that you give to `final_answer` must fit this JSON schema: "

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
_PLAIN_KEYS = {"type", "description", "default"}


def code_instructions(
    own: str, tools: Mapping[str, Tool], imports: Sequence[str], output_schema: dict[str, Any] | None
) -> str:
    stubs = "\n\n".join(_stub(name, tool) for name, tool in tools.items())
    parts = [
        own,
        HOW_TO_ACT.format(imports="any installed module" if "*" in imports else f"only: {', '.join(imports)}"),
        stubs and f"{FUNCTIONS}\n\n{stubs}",
        output_schema and OUTPUT + json.dumps(output_schema),
    ]
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def as_functions(tools: Mapping[str, Tool]) -> dict[str, Tool]:
    """The tools under names that Python can call."""
    functions: dict[str, Tool] = {}
    for name, tool in tools.items():
        legal = name.replace("-", "_")
        legal = legal if legal.isidentifier() else f"_{legal}"
        reserved = ("final_answer", "print", "ToolError", *functions)
        while keyword.iskeyword(legal) or legal in reserved or (legal != name and legal in tools):
            legal += "_"
        functions[legal] = tool
    return functions


def _stub(name: str, tool: Tool) -> str:
    required = tool.parameters.get("required", ())
    parameters, notes = [], [tool.description] if tool.description else []
    for parameter, given in tool.parameters.get("properties", {}).items():
        schema = given if isinstance(given, dict) else {}
        kind = _TYPES.get(str(schema.get("type")))
        default = "" if parameter in required else f" = {schema['default']!r}" if "default" in schema else " = ..."
        parameters.append(f"{parameter}{f': {kind}' if kind else ''}{default}")
        details = {key: value for key, value in schema.items() if key not in _PLAIN_KEYS}
        if note := f"{schema.get('description', '')} {json.dumps(details) if details else ''}".strip():
            notes.append(f"{parameter}: {note}")
    if definitions := tool.parameters.get("$defs"):
        notes.append(f"$defs: {json.dumps(definitions)}")
    if tool.parameters.get("additionalProperties"):
        parameters.append("**others")
    returns, shape = _returns(tool)
    if shape != returns:
        notes.append(f"Returns {shape}")
    body = '"""' + "\n".join(notes) + '"""' if notes else "..."
    arrow = "" if returns == "Any" else f" -> {returns}"
    return f"def {name}({', '.join(parameters)}){arrow}:\n{textwrap.indent(body, '    ')}"


def _returns(tool: Tool) -> tuple[str, str]:
    """The type that code gets, and the same with the keys of its records."""
    if tool.result_schema is not None:
        return "Any", f"a value of this JSON schema: {json.dumps(tool.result_schema)}"
    # A routing tool's result does not come from its function.
    annotation = Any if tool.routing else tool.result_type()
    return arrives_as(annotation), arrives_as(annotation, keys=True)
