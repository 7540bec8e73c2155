"""The tools of both domains.

A tool is a public method. It takes a model's arguments unvalidated, as in tau-bench: the annotations say what is
meant, not what arrives. Whatever a wrong type raises becomes the observation, and earlier changes stay, so the order
of statements in a tool is part of its behaviour. tau2-bench's classes inherit these tools and override what differs.
"""

import ast
import json
import operator
from collections.abc import Callable
from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau.database import Database, Record

_MAX_EXPRESSION_LENGTH = 10_000
_MAX_INTEGER_BITS = 50_000
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


class CommonTools:
    def __init__(self, database: Database) -> None:
        self.database = database

    def think(self, thought: str) -> str:
        return ""

    def transfer_to_human_agents(self, summary: str) -> str:
        return "Transfer successful"

    def get_user_details(self, user_id: str) -> str:
        return json.dumps(self._find("users", user_id, "user"))

    def calculate(self, expression: str) -> str:
        if any(character not in "0123456789+-*/(). " for character in expression):
            raise ToolError("invalid characters in expression")
        if not isinstance(expression, str):
            raise ToolError("eval() arg 1 must be a string, bytes or code object")
        if len(expression) > _MAX_EXPRESSION_LENGTH:
            raise ToolError("expression is too long")
        tree = ast.parse(expression.lstrip(), "<string>", mode="eval")
        return str(round(float(_evaluate(tree.body)), 2))

    def _find(self, table: str, key: str, noun: str) -> Record:
        """A record to read, or the error that tau-bench gives without one."""
        record = self.database.get(table, key)
        if record is None:
            raise ToolError(f"{noun} not found")
        return record

    def _payment_method(self, user_id: str, method_id: str) -> Record:
        methods: dict[str, Record] = self._find("users", user_id, "user")["payment_methods"]
        if method_id not in methods:
            raise ToolError("payment method not found")
        return methods[method_id]


def _evaluate(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_evaluate(operand))
        case ast.BinOp(left, operation, right):
            return _apply(operation, _evaluate(left), _evaluate(right))
        case ast.Tuple([]):
            return ()
        case ast.Call(callee, arguments):  # Such as `2(3)`, meant as a product.
            kind = type(_evaluate(callee)).__name__
            for argument in arguments:
                _evaluate(argument)
            raise ToolError(f"{kind!r} object is not callable")
    raise ToolError("invalid syntax")


def _apply(operation: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        is_power = isinstance(operation, ast.Pow) and abs(left) > 1
        bits = left.bit_length() * right if is_power else max(left.bit_length(), right.bit_length())
        if bits > _MAX_INTEGER_BITS:
            # What tau-bench says too, once it has finished working the number out.
            raise ToolError("int too large to convert to float")
    return _OPERATORS[type(operation)](left, right)
