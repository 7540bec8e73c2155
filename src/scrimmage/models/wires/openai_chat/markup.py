"""Reasoning and tool calls that a server with no parser for them left in a reply's text."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from scrimmage.models.wires.base import Json

Parameters = Mapping[str, Json]
"""The schema of each offered tool's arguments, by the tool's name."""

_UNREADABLE = (ValueError, TypeError, LookupError, RecursionError, SyntaxError, MemoryError)
_THINKING_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "[THINK]": "[/THINK]"}
_ANALYSIS = "<|channel|>analysis<|message|>"
_CALL_TAGS = (
    "<tool_call>",  # Hermes, Qwen, GLM
    "<tool_calls>",
    "<|tool_call|>",  # Granite, Phi
    "<function_calls>",
    "<invoke name=",
    "<minimax:tool_call>",
    "<function=",  # Llama 3.1, Qwen3-Coder
    "<|python_tag|>",  # Llama 3
    "<|python_start|>",  # Llama 4
    "<|tool_call_start|>",  # LFM
    "[TOOL_CALLS]",  # Mistral
    "<|tool_calls_section_begin|>",  # Kimi
    "<\uff5ctool\u2581calls\u2581begin\uff5c>",  # DeepSeek
    "<|channel|>commentary to=",  # gpt-oss
    "```tool_code",  # Gemma
    "```tool_call",
)
_HELD_BACK = (*_CALL_TAGS, *_THINKING_TAGS, "</think>", _ANALYSIS, "<|start|>assistant", "<|channel|>final<|message|>")
_ANY_CALL_TAG = "|".join(map(re.escape, _CALL_TAGS))
_CODE = r"```.*?```|`[^`\n]*`"
"""Markup in here is being talked about, not used."""
_CALL_TAG = re.compile(rf"(?P<tag>{_ANY_CALL_TAG})|{_CODE}", re.DOTALL)
_END_OF_THINKING = re.compile(rf"(?P<tag></think>)|<think>.*?</think>|{_CODE}", re.DOTALL)
_MAY_BE_A_BARE_CALL = re.compile(
    r'\s*(`{1,3}\w*\s*)?(\[\w*|\[?\s*(\{\s*("\w*"?)?)?)$'
    r'|\s*(```\w*\s*)?(\[?\s*\{\s*"(name|type|function|tool|tool_name|tool_calls|id|arguments)"|\[\w+\()'
)
# Compiled on first use: most servers never leave a call in the text.
_NAMED = (
    r"<function=(?P<a>[^>\s]+)>|<invoke name=\"(?P<b>[^\"]+)\">|functions\.(?P<c>[\w-]+)"
    r"|(?:\[TOOL_CALLS\]|<tool_call>|sep\uff5c>|call\u2581begin\uff5c>(?!function<))\s*(?P<d>[\w-]+)(?![\w(-])"
)
_PARAMETER = (
    r"(?s)<parameter(?:=| name=)\"?([^>\"]+)\"?>\n?(.*?)\n?</parameter>"
    r"|<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>"
)
_END_OF_CALL = r"</function>|</invoke>|</tool_call>"


def split_thinking(text: str) -> tuple[str, str]:
    """The reasoning at the start of the text, and the rest. A chat template may have written the opening tag."""
    start = text.lstrip()
    if not (start.startswith(("<", "[")) or "</think>" in text):
        return "", text
    for opening, closing in _THINKING_TAGS.items():
        if start.startswith(opening):
            thought, _, rest = start.removeprefix(opening).partition(closing)
            return thought.strip(), rest.lstrip()
    if start.startswith(_ANALYSIS):  # gpt-oss, whose next channel holds the answer or a call.
        thought, _, rest = start.removeprefix(_ANALYSIS).partition("<|end|>")
        return thought.strip(), re.sub(r"\A(<\|start\|>assistant)?(<\|channel\|>final<\|message\|>)?", "", rest)
    if "</think>" in text and (end := _first_tag(_END_OF_THINKING, text)):
        return text[: end.start()].strip(), text[end.end() :].lstrip()
    return "", text


def safe_to_show(text: str) -> str:
    """The start of an unfinished text that can no longer turn out to be markup."""
    if _MAY_BE_A_BARE_CALL.match(text):
        return ""
    if tag := _first_tag(_CALL_TAG, text):
        return text[: tag.start()].rstrip()
    tail = max(len(text) - 32, 0)
    for start in re.finditer(r"[<\[`]", text[tail:]):
        if any(tag.startswith(text[tail + start.start() :]) for tag in _HELD_BACK):
            return text[: tail + start.start()]
    return text


def may_hold_calls(text: str) -> bool:
    """A quick test that most plain answers fail."""
    return "{" in text or "[" in text or "<" in text or "`" in text


def split_calls(text: str, tools: Parameters) -> tuple[str, list[Json]]:
    """The words before the calls, and the calls. One that cannot be read gets arguments that will not run."""
    if tag := _first_tag(_CALL_TAG, text):
        written = text[tag.start() :]
        return text[: tag.start()].rstrip(), _tagged_calls(written, tools) or [_unreadable(written, tools)]
    words, bare = "", re.sub(r"\A```\w*|```\Z", "", text.strip()).strip()
    if not bare.startswith(("{", "[")) and (line := re.search(r"^[{\[]", text, re.MULTILINE)):
        words, bare = text[: line.start()].rstrip(), text[line.start() :]  # In a code block here, it is an example.
    if bare.startswith(("{", "[")):
        with suppress(*_UNREADABLE):
            calls = _python_calls(bare) if re.match(r"\[\w+\(", bare) else _json_calls(json.loads(bare))
            if calls and all(call["name"] in tools for call in calls):
                return words, calls
    return text, []


def _first_tag(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return next((match for match in pattern.finditer(text) if match["tag"]), None)


def _tagged_calls(written: str, tools: Parameters) -> list[Json]:
    with suppress(*_UNREADABLE):
        body = re.sub(rf"\A({_ANY_CALL_TAG})\s*", "", written)
        if re.match(r"\[?[\w.]+\(", body):
            return _python_calls(re.split(r"```|</tool_call|<\|", body)[0])
        if body.startswith(("{", "[")):
            return [call for value in _json_values(body) for call in _json_calls(value)]
        names = list(re.finditer(_NAMED, written))
        ends = [*(name.start() for name in names[1:]), len(written)]
        return [
            _named_call(name[name.lastgroup or 0], written[name.end() : end], tools)
            for name, end in zip(names, ends, strict=True)
        ]
    return []


def _json_values(text: str) -> Iterator[Any]:
    """Each object in the text, whatever stands between them."""
    end = 0
    while (start := text.find("{", end)) >= 0:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
        yield value


def _json_calls(value: Any) -> list[Json]:
    if isinstance(value, list):
        return [call for item in value for call in _json_calls(item)]
    if "tool_calls" in value:
        return _json_calls(value["tool_calls"])
    call = value["function"] if "function" in value and isinstance(value["function"], dict) else value
    names = [call[key] for key in ("name", "tool", "tool_name", "function") if key in call]
    arguments = [call[key] for key in ("arguments", "parameters", "args") if key in call]
    if "description" in call:
        raise ValueError("A tool's definition is no call.")
    return [{"name": names[0], "arguments": arguments[0]}]


def _python_calls(source: str) -> list[Json]:
    calls: list[Json] = []
    for statement in ast.parse(source.strip()).body:
        value = getattr(statement, "value", None)
        for node in value.elts if isinstance(value, ast.List) else [value]:
            if not isinstance(node, ast.Call) or node.args:
                raise ValueError("Only arguments that are named can be read.")
            arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in node.keywords}
            calls.append({"name": ast.unparse(node.func), "arguments": json.dumps(arguments, ensure_ascii=False)})
    return calls


def _named_call(name: str, body: str, tools: Parameters) -> Json:
    """The arguments follow the name, as one JSON object or as a tag for each."""
    pairs = [(match[1] or match[3], match[2] or match[4] or "") for match in re.finditer(_PARAMETER, body)]
    if not pairs and "{" in body:
        return {"name": name, "arguments": next(_json_values(body))}
    if not re.match(_END_OF_CALL, re.sub(_PARAMETER, "", body).strip()):
        raise ValueError("The call is not whole.")
    fields = tools.get(name, {}).get("properties", {})
    return {"name": name, "arguments": {key: _typed(value, fields.get(key)) for key, value in pairs}}


def _typed(written: str, schema: Any) -> Any:
    """Tags do not tell the text 8 from the number, so the schema does."""
    choices = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if not any("string" in choice.get("type", ()) for choice in choices):
        with suppress(*_UNREADABLE):
            return json.loads(written)
    return written


def _unreadable(written: str, tools: Parameters) -> Json:
    return {"name": next((word for word in re.findall(r"[\w-]+", written) if word in tools), ""), "arguments": written}
