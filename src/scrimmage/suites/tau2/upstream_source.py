"""Reads tool schemas and prompts out of tau2-bench's Python files, without running them.

Upstream has pydantic make the schemas at run time. They are written out here, so that no version of it changes them.
"""

import ast
from typing import Any

import docstring_parser

Json = dict[str, Any]

_SCALARS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "None": "null"}


def read_tool_schemas(tools: bytes, data_model: bytes) -> list[Json]:
    """`data_model` defines the types that the tools' signatures name."""
    module = ast.parse(tools)
    types = _definitions(ast.parse(data_model)) | _definitions(module)
    methods = (node for owner in module.body if isinstance(owner, ast.ClassDef) for node in owner.body)
    return [_tool(node, types) for node in methods if isinstance(node, ast.FunctionDef) and _is_tool(node)]


def _is_tool(function: ast.FunctionDef) -> bool:
    return any(ast.unparse(decorator).startswith("is_tool") for decorator in function.decorator_list)


def _definitions(module: ast.Module) -> dict[str, ast.AST]:
    """The module's classes, and the values of its plain assignments, by name."""
    found: dict[str, ast.AST] = {}
    for node in module.body:
        match node:
            case ast.ClassDef(name):
                found[name] = node
            case ast.Assign([ast.Name(name)], value):
                found[name] = value
    return found


def _tool(function: ast.FunctionDef, types: dict[str, ast.AST]) -> Json:
    doc = docstring_parser.parse(ast.get_docstring(function) or "")
    described = {parameter.arg_name: parameter.description for parameter in doc.params}
    writer = _SchemaWriter(types)
    arguments = function.args.args[1:]
    defaults = [None] * (len(arguments) - len(function.args.defaults)) + function.args.defaults
    fields = {
        argument.arg: writer.field(argument.arg, argument.annotation, default, described.get(argument.arg))
        for argument, default in zip(arguments, defaults, strict=True)
    }
    parameters = _object("parameters", fields, {"$defs": dict(sorted(writer.used.items())) or None})
    description = "\n\n".join(filter(None, [doc.short_description, doc.long_description]))
    return {
        "type": "function",
        "function": {"name": function.name, "description": description, "parameters": parameters},
    }


def _object(title: str, fields: Json, more: Json) -> Json:
    required = [name for name, schema in fields.items() if "default" not in schema]
    schema = {"properties": fields, "required": required or None, "title": title, "type": "object", **more}
    return {key: value for key, value in sorted(schema.items()) if value is not None}


class _SchemaWriter:
    """Turns annotations into JSON Schema, and collects the classes that they refer to."""

    def __init__(self, types: dict[str, ast.AST]) -> None:
        self._types = types
        self.used: Json = {}

    def field(self, name: str, annotation: ast.AST | None, default: ast.expr | None, description: str | None) -> Json:
        schema = self._type(annotation)
        if "$ref" not in schema:
            schema["title"] = name.title().replace("_", " ")
        if description:
            schema["description"] = description
        if default:
            schema["default"] = self._value(default)
        return dict(sorted(schema.items()))

    def _type(self, node: ast.AST | None) -> Json:
        match node:
            case ast.Name() | ast.Constant() if ast.unparse(node) in _SCALARS:
                return {"type": _SCALARS[ast.unparse(node)]}
            case ast.Name("dict"):
                return {"additionalProperties": True, "type": "object"}
            case ast.Name(name):
                return self._type(self._types[name])
            case ast.ClassDef(name):
                self.used[name] = self._class(node)
                return {"$ref": f"#/$defs/{name}"}
            case ast.Subscript(ast.Name("List" | "list"), item):
                return {"items": self._type(item), "type": "array"}
            case ast.Subscript(ast.Name("Literal"), choices):
                return {"enum": list(ast.literal_eval(choices)), "type": "string"}
            case ast.Subscript(ast.Name("Optional"), item):
                return {"anyOf": [self._type(item), {"type": "null"}]}
            case ast.Subscript(ast.Name("Union"), ast.Tuple([first, second])) | ast.BinOp(first, ast.BitOr(), second):
                return {"anyOf": [self._type(first), self._type(second)]}
        raise ValueError(f"No schema is known for {ast.unparse(node) if node else 'a missing annotation'}.")

    def _class(self, node: ast.ClassDef) -> Json:
        bases = [ast.unparse(base) for base in node.bases]
        if "Enum" in bases:
            return {"enum": list(_members(node).values()), "title": node.name, "type": "string"}
        fields = {}
        for line in node.body:
            match line:
                case ast.AnnAssign(ast.Name(name), annotation, ast.Call(ast.Name("Field"), positional, keywords)):
                    given = {keyword.arg: keyword.value for keyword in keywords}
                    default = positional[0] if positional else given.get("default")
                    fields[name] = self.field(name, annotation, default, self._value(given["description"]))
        forbids_extras = any(base.endswith("NoExtra") for base in bases)
        more = {"description": ast.get_docstring(node), "additionalProperties": False if forbids_extras else None}
        return _object(node.name, fields, more)

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Attribute(ast.Name(enum), member) if isinstance(owner := self._types[enum], ast.ClassDef):
                return _members(owner)[member]
        return ast.literal_eval(node)


def _members(enum: ast.ClassDef) -> Json:
    lines = (line for line in enum.body if isinstance(line, ast.Assign))
    return {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in lines}


def read_prompts(agent: bytes, judge: bytes) -> dict[str, str]:
    """The agent's system prompt with `{policy}`, and the judge's two with `{conversation}` and `{assertions}`."""
    of_agent, of_judge = _texts(agent), _texts(judge)
    instruction = of_agent["AGENT_INSTRUCTION"].strip()
    return {
        "agent_system": of_agent["SYSTEM_PROMPT"]
        .strip()
        .format(agent_instruction=instruction, domain_policy="{policy}"),
        "judge_system": of_judge["system_prompt"],
        "judge_user": of_judge["user_prompt"].format("{conversation}", "{assertions}"),
    }


def _texts(source: bytes) -> dict[str, str]:
    """The first text that each name is given anywhere in a file. An f-string has `{}` in place of each value."""
    texts: dict[str, str] = {}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assign(
                [ast.Name(name)], ast.Constant(str(text)) | ast.Call(ast.Attribute(ast.Constant(str(text))))
            ):
                texts.setdefault(name, text)
            case ast.Assign([ast.Name(name)], ast.JoinedStr(parts)):
                texts.setdefault(name, "".join(str(p.value) if isinstance(p, ast.Constant) else "{}" for p in parts))
    return texts
