"""Finding the code in a reply."""

import ast
import re
import textwrap
import warnings
from contextlib import suppress

MAX_PARSED = 100_000

# A block that is never closed runs to the end. A closing fence starts or ends its line, unlike one in a string.
_BLOCK = re.compile(
    r"```(?P<language>[\w+-]*)(?:[ \t]*\r?\n|(?<=python) )(?P<fenced>.*?)(?:^```|```[ \t]*\r?$|\Z)"
    r"|<code>(?P<tagged>.*?)(?:</code>|\Z)"
    r"|^(?P<imagined>\[system\]:|Observation:)",
    re.DOTALL | re.MULTILINE,
)


def find_code(text: str) -> tuple[str, str]:
    """The code, if any, and the reply without any output that the model went on to imagine for it."""
    blocks: list[str] = []
    unlabelled: list[str] = []
    for match in _BLOCK.finditer(text):
        if match["imagined"]:
            if blocks:
                text = text[: match.start()].rstrip()
                break
        elif match["tagged"] is not None or match["language"].lower() in ("python", "python3", "py"):
            blocks.append(textwrap.dedent(match["tagged"] or match["fenced"] or "").strip())
        elif not match["language"]:
            unlabelled.append(textwrap.dedent(match["fenced"]).strip())
    blocks = blocks or [block for block in unlabelled or [text.strip()] if _does_something(block)]
    return "\n".join(blocks).strip(), text


def stated_answer(code: str) -> object:
    """The literal in code that is only `final_answer(<literal>)`. Raises `ValueError` for any other code."""
    match _parsed(code):
        case [ast.Expr(ast.Call(ast.Name("final_answer"), [value], []))]:
            with suppress(TypeError):
                return ast.literal_eval(value)
    raise ValueError("it would have to be run")


def _does_something(text: str) -> bool:
    """`Done` and `Answer: 42` are Python too, but were not meant to be."""
    actions = (ast.Call, ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef)
    return any(isinstance(node, actions) for statement in _parsed(text) for node in ast.walk(statement))


def _parsed(code: str) -> list[ast.stmt]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        return ast.parse(code).body if len(code) <= MAX_PARSED else []
    return []
