"""Finding the code in a reply."""

import ast
import re
import warnings
from contextlib import suppress

MAX_PARSED = 100_000

_PYTHON = re.compile(r"i?py(thon)?[\d.]*", re.IGNORECASE)
_MARGIN = r"^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?"
"""What stands before a fence in a quote or a list."""
_OPENING = re.compile(
    rf"(?:(?P<margin>{_MARGIN})|(?<!`)(?=`++(?:(?: ?py)?[\w+-]*+[ \t]*+\r?$|python )))(?P<fence>`{{3,}}+|~{{3,}}+)"
    r"[ \t]*+(?:\{\.?)?(?P<language>[\w+.-]*+)(?P<rest>[^\n]*+)\n?"
    r"|(?P<tag><code>)"
    r"|^(?P<imagined>\[system\]:|Observation:)",
    re.MULTILINE,
)
_CODE_AFTER_LANGUAGE = re.compile(r" ++(?:[\w.]++\(|\w++ = |(?:import|from|for|def|class|with) |.*```)")
_STRING_OR_COMMENT = "|".join(
    [
        *(rf"{quote * 3}(?:[^\\{quote}]++|\\[\s\S]|{quote}(?!{quote * 2}))*+{quote * 3}" for quote in "'\""),
        *(rf"{quote}(?:[^\\{quote}\n]++|\\[\s\S])*+{quote}" for quote in "'\""),
        r"\\[\s\S]",
        r"#[^\n]*+",
    ]
)


def find_code(text: str) -> tuple[str, str]:
    """The code, if any, and the reply without any output that the model went on to imagine for it."""
    blocks: list[str] = []
    unlabelled: list[str] = []
    position = 0
    while opening := _OPENING.search(text, position):
        position = opening.end()
        if opening["imagined"]:
            if blocks:
                text = text[: opening.start()].rstrip()
                break
            continue
        is_python = bool(opening["tag"] or _PYTHON.fullmatch(opening["language"]))
        body, position = _block(text, opening, is_python)
        if is_python or not opening["language"]:
            (blocks if is_python else unlabelled).append(body)
    blocks = blocks or [block for block in unlabelled or [text.strip()] if _does_something(block)]
    return "\n".join(blocks).strip(), text


def _block(text: str, opening: re.Match[str], is_python: bool) -> tuple[str, int]:
    """What the block holds, and where it ends. One that is never closed runs to the end."""
    start, fence, rest = opening.end(), opening["fence"], opening["rest"]
    if fence and is_python and _CODE_AFTER_LANGUAGE.match(rest):
        start = opening.start("rest")
    elif fence and fence[0] == "`" and "`" in rest:  # Code within a line.
        return "", start
    elif fence and fence[0] == "~" and not opening["language"] and text.find(fence, start) < 0:
        return "", start  # A rule under a heading.
    if not fence:
        closing = "</code>"
    elif is_python and fence[0] == "`":  # Python has no use for a backtick.
        closing = "`{3,}"
    else:
        closing = rf"^[ \t>]*+{fence}{fence[0]}*|(?<!{fence[0]}){fence}{fence[0]}*+[ \t]*+\r?$"
    skipped = f"|{_STRING_OR_COMMENT}" if is_python or not opening["language"] else ""
    marks = re.compile(f"(?P<closing>{closing}){skipped}", re.MULTILINE).finditer(text, start)
    end, after = next((mark.span() for mark in marks if mark["closing"]), (len(text), len(text)))
    return _without_margin(text[start:end], (opening["margin"] or "").count(">")), after


def _without_margin(body: str, quotes: int) -> str:
    """The first statement sets the margin: the lines of a string in an indented block may have none."""
    if quotes:
        body = re.sub(rf"(?m)^(?:[ \t]*> ?){{{quotes}}}", "", body)
    first = re.search(r"(?m)^([ \t]*+)[^\s#]", body)
    return re.sub(rf"(?m)^{first[1]}", "", body).strip() if first else body.strip()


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
