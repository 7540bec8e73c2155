"""Reads tasks, tool schemas and the user's prompt out of tau-bench's Python files, without running them."""

import ast
import json
from collections.abc import Mapping
from typing import Any

from scrimmage.suites.tau.manifest import USER_PROMPT, USER_SOURCE

_TASK_FIELDS = ("user_id", "instruction", "actions", "outputs", "annotator")


def derive(path: str, sources: Mapping[str, bytes]) -> bytes:
    """The content of a derived file, given upstream's files by path."""
    if path == USER_PROMPT:
        return read_user_prompt(sources[USER_SOURCE]).encode()
    stem = path.removesuffix(".json")
    if stem.endswith("/tools"):
        value = [read_tool_schema(sources[name]) for name in sorted(sources) if name.startswith(f"{stem}/")]
    else:
        value = read_tasks(sources[f"{stem}.py"])
    return json.dumps(value, indent=1).encode()


def read_tasks(source: bytes) -> list[dict[str, Any]]:
    assignment = next(node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    return [{field: task[field] for field in _TASK_FIELDS} for task in _literal(assignment.value)]


def read_tool_schema(source: bytes) -> dict[str, Any]:
    return dict(_literal(_returned(ast.parse(source), "get_info")))


def read_user_prompt(source: bytes) -> str:
    """The simulated user's system prompt, with `{instruction}` where the task's instruction goes."""
    simulator = _definition(ast.parse(source), "LLMUserSimulationEnv")
    match _returned(simulator, "build_system_prompt"):
        case ast.JoinedStr([ast.Constant(str(before)), ast.FormattedValue(), ast.Constant(str(after))]):
            return before + "\n\nInstruction: {instruction}\n" + after
    raise ValueError("The user's prompt is not an f-string with one placeholder.")


def _literal(node: ast.expr) -> Any:
    """`ast.literal_eval`, except that a call such as `Task(...)` stands for the dict of its keywords."""
    match node:
        case ast.Call(keywords=keywords):
            return {keyword.arg: _literal(keyword.value) for keyword in keywords}
        case ast.List(items):
            return [_literal(item) for item in items]
    return ast.literal_eval(node)


def _definition(scope: ast.AST, name: str) -> ast.AST:
    return next(
        node for node in ast.walk(scope) if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name
    )


def _returned(scope: ast.AST, function: str) -> ast.expr:
    nodes = ast.walk(_definition(scope, function))
    return next(node.value for node in nodes if isinstance(node, ast.Return) and node.value)
