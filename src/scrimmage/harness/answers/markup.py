"""Text as a reader sees it: without Markdown, LaTeX or JSON's escapes, and with one spelling of each character."""

import html
import json
import unicodedata
from contextlib import suppress

import regex

GROUP_SPACE = "\u202f"
"""Stands for any space that is typed to keep a number together."""

_SYMBOLS = {"times": "\u00d7", "cdot": "\u00b7", "pi": "π", "pm": "±", "circ": "°", "degree": "°", "euro": "€"}
_SYMBOLS |= {"pounds": "£", "infty": "∞", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "approx": "≈", "sqrt": "√"}
_LATEX = [
    (r"(?<![\\\w])(\$\$?)(?=\S)((?:\\\$|[^$\n]){1,500}?)(?<=[^\s\\])\1(?!\d)|\$\$", r"\2"),
    (r"\\[][()]|\\(?:left|right|displaystyle)\b|\\!", ""),
    (r"\{([,.])\}", r"\1"),
    (r"\\[,;: ]|\\q?quad\b|(?<=\d)~(?=\d{3})", GROUP_SPACE),
    (r"\\(?:boxed|fbox|mbox|num|text\w*|math\w+|operatorname)\s*(\{((?:[^{}]++|(?1))*)\})", r"\2"),
    (r"\\(?:text\w*|math\w+)\s*\{([^{}]*)\}", r"\1"),
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac(?|\{([^{}]*)\}\{([^{}]*)\}|(\d)(\d))", r"\1/\2"),
    (r"\^\{?\\circ\}?", "°"),
    (r"(?<=[_^]|\\sqrt)\{(-?\w+)\}", r"\1"),
    (rf"\\({'|'.join(_SYMBOLS)})(?![a-z])", lambda found: _SYMBOLS[found[1]]),
]
_MARKDOWN = [
    (r"\\(?=[!-/:-@_`{-~])", ""),
    (r"</?(?:b|i|u|em|strong|code|span|mark)>", ""),
    (r"(?<!\S)\*(?!\S)|(?<=\w)\*(?=\w)|(?<=\d)\*\*(?=\d)", "\u00d7"),
    (r"[*`]+|(?<![\p{L}\p{N}_])_++|(?<!_)_++(?![\p{L}\p{N}])", ""),
]
_CHARACTERS = [
    (r"[\p{Cf}\ufe0e\ufe0f]", ""),
    # NFKC would make 10² into 102, 1½ into 11/2, and a name with ™ into a longer word.
    (r"[⁻⁰¹²³⁴-⁹]+", r"^\g<0>"),
    (r"[¼-¾⅐-⅞™]", r" \g<0>"),
    (r"\uff0c(?!\d{3}(?!\d))", ", "),
    (r"(?<=\d)[\xa0\u2007\u2009\u200a](?=\d)", GROUP_SPACE),
    (r"(?<![\w)%][ ]?)\u2212 (?=\d)", "-"),
    (r"(?![0-9])\d", lambda found: str(int(found[0]))),
]
_RULES = [
    (regex.compile(sign), [(regex.compile(pattern), new) for pattern, new in rules])
    for sign, rules in ((r"[\\$~{]", _LATEX), (r"[\\<*`_]", _MARKDOWN), (r"[^\0-\x7f]", _CHARACTERS))
]
"""Each group of rules, after a pattern that any text which they would change holds."""
_SAME = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | {"\u2044": "/", "\u066b": ".", "\u066c": GROUP_SPACE, "\u066a": "%", "\u0307": ""}
)
_LINK = regex.compile(r"\[([^][\n]*)\]\(([^()\s]+)\)")
_ENTITY = regex.compile(r"&#?\w+;")
_LIST_NUMBER = regex.compile(r"^[ #]*(\d{1,2})[.)] +(?=\S)", regex.MULTILINE)


def plain_text(text: str) -> str:
    """In lower case too."""
    text = _ENTITY.sub(lambda found: html.unescape(found[0]), _unescaped_json(text))
    text = "\n".join([_LINK.sub(r"\1", text), *(address for _, address in _LINK.findall(text))])
    for sign, rules in _RULES:
        for pattern, new in rules if sign.search(text) else ():
            text = pattern.sub(new, text)
    text = GROUP_SPACE.join(unicodedata.normalize("NFKC", part) for part in text.split(GROUP_SPACE))
    if _LIST_NUMBER.findall(text)[:2] == ["1", "2"]:
        text = _LIST_NUMBER.sub("", text)
    return text.casefold().translate(_SAME)


def _unescaped_json(text: str) -> str:
    """A typed answer is JSON, where a line break would glue an `n` to the next word."""
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            written = json.dumps(json.loads(text), ensure_ascii=False)
            return str(regex.sub(r"\\(\\)|\\[nrt]", lambda found: found[1] or "\n", written))
    return text
