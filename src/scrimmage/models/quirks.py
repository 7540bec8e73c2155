"""How servers and models depart from the usual: the quirks, who is known to have them, and what gives each away.

A new model's quirk takes a row in `KNOWN`. A refusal that reveals one takes a row in `REFUSALS`.
"""

import re
from enum import StrEnum, auto
from typing import NamedTuple


class Quirk(StrEnum):
    SHORT_CALL_IDS = auto()
    NO_USER_AFTER_TOOL = auto()
    NO_SYSTEM_ROLE = auto()
    NO_STREAM_OPTIONS = auto()
    MAX_COMPLETION_TOKENS = auto()
    WANTS_SIGNATURES = auto()
    WANTS_REASONING_BACK = auto()
    """Every assistant message needs `reasoning_content`, even one that another model wrote."""
    NO_REASONING_BACK = auto()
    BINDS_THINKING = auto()
    """A thinking block is refused once the instructions, tools or messages before it have changed."""
    NO_TEMPERATURE = auto()
    DEFAULT_TEMPERATURE_ADVISED = auto()
    NO_SEED = auto()
    RANDOM_SEED = auto()
    """The seed goes by the name `random_seed`."""
    NO_RESPONSE_FORMAT = auto()
    SCHEMA_BLOCKS_TOOLS = auto()
    """A response format keeps the model from calling tools."""
    SCHEMA_UNREAD = auto()
    """A response format only masks tokens, so the model never reads its names and descriptions."""
    PLAIN_SCHEMAS = auto()
    """Schemas must keep to a subset of OpenAPI 3.0."""
    WANTS_CACHE_MARKS = auto()
    NO_CACHE_MARKS = auto()
    MARKS_WHOLE_RESULTS = auto()
    """A tool result's cache mark goes on the message, not on its text."""
    NEEDS_RESPONSES = auto()
    """It takes tools, or any request, only in the Responses format."""
    NO_RESPONSES = auto()
    NO_ENCRYPTED_REASONING = auto()
    OUTPUT_64K = auto()
    OUTPUT_32K = auto()
    OUTPUT_8K = auto()
    OUTPUT_4K = auto()


OUTPUT_CAPS = {Quirk.OUTPUT_64K: 64_000, Quirk.OUTPUT_32K: 32_000, Quirk.OUTPUT_8K: 8192, Quirk.OUTPUT_4K: 4096}
"""The most that `max_tokens` may be, from high to low."""


class Known(NamedTuple):
    models: str
    """A pattern that is searched for in `provider:model`."""
    quirks: tuple[Quirk, ...]
    source: str


_CLAUDE_PROFILE = "pydantic-ai 2.82, profiles/anthropic.py"
_FIRST_PARTY = "openai|azure|anthropic|litellm"

KNOWN = (
    Known(
        rf"^(?!({_FIRST_PARTY}):)",
        (Quirk.SCHEMA_BLOCKS_TOOLS,),
        "A grammar for the answer leaves no room for a call: llama.cpp and vLLM. Assumed of other hosts.",
    ),
    Known(
        r"^(?!(azure|anthropic|gemini):|openai:(gpt-(?!oss)|o\d))(?!.*claude)",
        (Quirk.SCHEMA_UNREAD,),
        "pydantic-ai 2.82, providers/vllm.py; Ollama's docs on structured outputs. Assumed of other open models.",
    ),
    Known(
        r"^mistral:",
        (Quirk.SHORT_CALL_IDS, Quirk.NO_USER_AFTER_TOOL, Quirk.NO_STREAM_OPTIONS, Quirk.RANDOM_SEED),
        "mistralai 3.12, ChatCompletionRequest, and the API's refusals",
    ),
    Known(
        r"^deepseek:",
        (Quirk.WANTS_REASONING_BACK, Quirk.NO_RESPONSE_FORMAT),
        "pydantic-ai 2.82, providers/deepseek.py",
    ),
    Known(r"^(openai|azure):gpt-[34]", (Quirk.NO_ENCRYPTED_REASONING,), "OpenAI's refusal: these do not reason"),
    Known(r"^gemini:", (Quirk.WANTS_SIGNATURES,), "Google's docs on thought signatures"),
    Known(r"^gemini:", (Quirk.PLAIN_SCHEMAS,), "pydantic-ai 2.82, profiles/google.py"),
    Known(r"gemini-([3-9]|\d\d)", (Quirk.DEFAULT_TEMPERATURE_ADVISED,), "Google's prompting guide for Gemini 3"),
    Known(r"^anthropic:", (Quirk.DEFAULT_TEMPERATURE_ADVISED,), "anthropic 2.25: MessageCreateParams has dropped it"),
    Known(r"^(?!anthropic:).*(claude|anthropic/)", (Quirk.WANTS_CACHE_MARKS,), "Claude's docs on prompt caching"),
    Known(r"^litellm:", (Quirk.MARKS_WHOLE_RESULTS,), "litellm 1.114 would leave it inside the tool_result block"),
    Known(r"^litellm:.*claude", (Quirk.NO_SEED,), "anthropic 2.25, MessageCreateParams"),
    Known(r"claude-(opus-4[-.][78]|[a-z]+-[5-9])(?!\d)", (Quirk.NO_TEMPERATURE,), _CLAUDE_PROFILE),
    Known(
        r"claude-(fable-5[-.][1-9]|mythos-5[-.][2-9]|[a-z]+-(5[-.][5-9]|[6-9]))(?!\d)",
        (Quirk.BINDS_THINKING,),
        f"{_CLAUDE_PROFILE}. Assumed of later versions.",
    ),
    Known(r"claude-[a-z]+-4[-.]5", (Quirk.OUTPUT_64K,), _CLAUDE_PROFILE),
    Known(
        r"claude-(3|4-|(opus|sonnet)-4($|@|-[012]))",
        (Quirk.OUTPUT_8K,),
        f"{_CLAUDE_PROFILE}: these count max_tokens against the context window",
    ),
    Known(r"^anthropic:(?!.*claude)", (Quirk.OUTPUT_32K,), "Assumed of other models behind Anthropic's format."),
)

_UNWANTED = r"unsupported|not (supported|permitted|allowed)|unknown|unrecognized|unexpected|extra.forbidden"

REFUSALS = {
    # Mistral, and the chat templates of its open models
    Quirk.SHORT_CALL_IDS: r"tool.?call.?id.*(length of 9|9 (alphanumeric )?char|nine)",
    Quirk.NO_USER_AFTER_TOOL: r"unexpected role 'user' after role 'tool'|roles must alternate",
    # DeepSeek
    Quirk.WANTS_REASONING_BACK: r"reasoning_content.*(missing|passed back|required)|missing.*reasoning_content",
    # Gemini
    Quirk.WANTS_SIGNATURES: r"missing a .?thought_signature",
    Quirk.PLAIN_SCHEMAS: r"unknown name.*(function_?declarations|response_?schema)",
    # OpenAI
    Quirk.MAX_COMPLETION_TOKENS: r"use .?max_completion_tokens",
    Quirk.NEEDS_RESPONSES: r"(use|only (supported|available) (in|on|with|via)) (the )?.?(/?v1/responses|responses api)",
    Quirk.NO_ENCRYPTED_REASONING: r"encrypted content is not supported",
    # OpenAI for a model that only Chat Completions has, and Azure for such a deployment or region
    Quirk.NO_RESPONSES: r"not supported \w+ the responses api|operation is unsupported|404: resource not found",
    # Anthropic
    Quirk.BINDS_THINKING: r"bound to a different conversation",
    Quirk.NO_RESPONSE_FORMAT: r"response_format|json_schema|output_config|schema is too complex|grammar is too large",
    # Any server that names what it does not take
    Quirk.NO_SYSTEM_ROLE: r"system (role|message|prompt)s? (is |are )?not supported|does not support 'system'",
    Quirk.NO_STREAM_OPTIONS: r"stream_options|include_usage",
    Quirk.NO_TEMPERATURE: r"temperature",
    Quirk.NO_SEED: r"\b(random_)?seed\b",
    Quirk.NO_CACHE_MARKS: r"cache_control",
    Quirk.NO_REASONING_BACK: rf"^(?=.*\breasoning(_content)?\b)(?=.*(message|assistant))(?=.*({_UNWANTED}))",
}
"""A server that refuses a request with a matching message is taken to have the quirk from then on."""


def known_quirks(name: str) -> tuple[Quirk, ...]:
    """Those of the model called `provider:model`."""
    return tuple(quirk for row in KNOWN if re.search(row.models, name, re.IGNORECASE) for quirk in row.quirks)


def revealed_by(refusal: str) -> set[Quirk]:
    revealed = {quirk for quirk, words in REFUSALS.items() if re.search(words, refusal, re.IGNORECASE | re.DOTALL)}
    if "max_tokens" in refusal and (numbers := re.findall(r"(?<![\w-])\d{4,6}\b", refusal)):
        allowed = min(map(int, numbers))  # As in "max_tokens: 128000 > 64000, which is the maximum".
        revealed.update([quirk for quirk, cap in OUTPUT_CAPS.items() if cap <= allowed][:1])
    return revealed
