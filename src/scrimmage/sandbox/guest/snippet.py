"""Compiling a snippet, and explaining its failure."""

import ast
import linecache
from types import CodeType
from typing import Any

RERAISE = "__stop_if_told__"
_ANSWER, _ANSWER_VARIABLE = "final_answer", "final_answer_value"


def compiled(code: str, label: str, imports: list[str], namespace: dict[str, Any]) -> tuple[CodeType, CodeType]:
    """The snippet's statements, and its last expression."""
    linecache.cache[label] = (len(code), None, code.splitlines(keepends=True), label)
    tree = ast.parse(code, label)
    nodes = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            _check_import(node, imports)
        elif isinstance(node, ast.ExceptHandler):  # No handler gets to act on the signal that ends a snippet.
            node.body.insert(0, ast.Expr(ast.Call(ast.Name(RERAISE, ast.Load()), [], [])))
    _rename_answer_variable(nodes, namespace)
    last: ast.expr = ast.Constant(None)
    if tree.body and isinstance(statement := tree.body[-1], ast.Expr):
        last = statement.value
        tree.body.pop()
    return (
        compile(ast.fix_missing_locations(tree), label, "exec"),
        compile(ast.fix_missing_locations(ast.Expression(last)), label, "eval"),
    )


def explain(error: BaseException) -> str:
    """The error, and the innermost line of a snippet that led to it."""
    where, trace = "", error.__traceback__
    while trace:
        label = trace.tb_frame.f_code.co_filename
        if label.startswith("<step "):
            where = f"\n  at line {trace.tb_lineno}: {linecache.getline(label, trace.tb_lineno).strip()[:200]}"
        trace = trace.tb_next
    return f"{type(error).__name__}: {str(error)[:4000]}".removesuffix(": ") + where


def _check_import(node: ast.Import | ast.ImportFrom, allowed: list[str]) -> None:
    if "*" in allowed:
        return
    for alias in node.names:
        name = alias.name if isinstance(node, ast.Import) else f"{node.module}.{alias.name}"
        if not any(f"{name}.".startswith(f"{entry}.") or entry.startswith(f"{name}.") for entry in allowed):
            raise ImportError(f"importing {name} is not allowed, so nothing ran. You may import: {', '.join(allowed)}.")


def _rename_answer_variable(nodes: list[ast.AST], namespace: dict[str, Any]) -> None:
    """Models like to write `final_answer = 3` and then `final_answer(final_answer)`."""
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == _ANSWER and node not in called]
    if _ANSWER_VARIABLE in namespace or any(isinstance(node.ctx, ast.Store) for node in uses):
        for node in uses:
            node.id = _ANSWER_VARIABLE
