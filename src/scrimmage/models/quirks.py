"""The ways in which servers depart from OpenAI's format, and the refusals that give each one away."""

import re
from enum import Enum


class Quirk(Enum):
    """A server that refuses a request with a matching message is taken to have the quirk from then on."""

    SHORT_CALL_IDS = r"tool.?call.?id.*(length of 9|9 (alphanumeric )?char|nine)"
    NO_USER_AFTER_TOOL = r"unexpected role 'user' after role 'tool'|roles must alternate"
    WANTS_REASONING_BACK = r"reasoning_content.*(missing|passed back|required)|missing.*reasoning_content"
    WANTS_SIGNATURES = r"missing a .?thought_signature"
    NO_STREAM_OPTIONS = r"stream_options|include_usage"
    MAX_COMPLETION_TOKENS = r"use .?max_completion_tokens"
    NO_TEMPERATURE = r"temperature"
    NO_RESPONSE_FORMAT = r"response_format|json_schema|output_config"
    NO_SYSTEM_ROLE = r"system (role|message|prompt)s? (is |are )?not supported|does not support 'system'"
    SCHEMA_BLOCKS_TOOLS = None


def revealed_by(refusal: str) -> set[Quirk]:
    return {quirk for quirk in Quirk if quirk.value and re.search(quirk.value, refusal, re.IGNORECASE | re.DOTALL)}
