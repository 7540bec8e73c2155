"""What a failed request means: try again, change the request, blame the team, or give up."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from scrimmage.core.errors import AccessRefused, AgentError, ProviderError, RunStopped
from scrimmage.core.usage import Usage
from scrimmage.util.secrets import shorten

# Patterns for `_says`. They are compiled on first use, since most runs meet no fault.
_OVERFLOW = (
    r"context.?(length|size|window|limit)|prompt (is )?too long|maximum (context|prompt)|max_model_len|"
    r"maximum model length|input token count.*exceeds|input.{0,20} too long|reduce the length of|"
    r"'messages': array too long|`inputs` tokens \+|request_too_large|too large for model"
)
_TOO_MANY_TOOLS = (
    r"(?s)(tools|functions)(?![\[.]\d).{0,80}(too long|maximum (number|length)|at most \d+)|"
    r"(tools|functions).{0,200}array_above_max_length|too many (tools|functions)|"
    r"(maximum|at most|more than).{0,30} (tools|function decl)"
)
_NO_CREDIT = r"insufficient.(quota|balance|credit)|credit.balance|billing_hard_limit"
# Codes from the OpenAI SDK's errors, and words from Anthropic's page on rate limits and OpenRouter's on keys.
_SPEND_CAP = (
    r"(spend|usage)_limit_(exceeded|reached)|API usage limits|budget_exceeded|"
    r"^HTTP (403|429).*(spend(ing)?.(limit|cap)|monthly.{0,20}(limit|quota)|key limit exceeded)"
)
# Gemini's quotaId, Groq's and OpenAI's "per day (TPD)", and OpenRouter's "free-models-per-day".
_DAILY_QUOTA = r"per.?day|daily.{0,20}(quota|limit)"
# Groq answers 413 and OpenAI 429 to one request that is larger than the plan allows in a whole minute.
_OVER_THE_PLAN = r"too large.{0,200}(tokens per min|\b[IO]?TPM\b)"
_BAD_KEY = r"api.?key.{0,12}(not valid|invalid|expired)|(invalid|incorrect).(x-)?api.?key"
_FLAGGED = r"moderation|flagged|content.(filter|policy)|guardrail"

_CODES = re.compile(r"""["'](?:quotaId|error_code)["']: ?["']([\w-]{1,100})""")
_STATUS_BY_TYPE = {"rate_limit_error": 429, "rate_limit_exceeded": 429, "authentication_error": 401}


class Fault(Exception):
    """One request failed. `status` is HTTP's, or 0 when no whole reply arrived."""

    def __init__(
        self, status: int, message: str, *, retry_after: float | None = None, usage: Usage | None = None
    ) -> None:
        # The codes that tell a spent account from a rate limit come late in a body, where shortening would lose them.
        message = " ".join([*dict.fromkeys(_CODES.findall(message)), message])
        super().__init__(f"HTTP {status}: {message}" if status else message)
        self.status = status
        self.retry_after = retry_after
        self.usage = usage

    @classmethod
    def from_response(cls, status: int, body: bytes, headers: Mapping[str, str]) -> "Fault":
        try:
            message = _describe(json.loads(body))
        except (ValueError, RecursionError):
            message = re.sub(r"<[^<>]*>", " ", shorten(body[:8000].decode(errors="replace"), 4000))
        return cls(status, " ".join(message.split()) or "no message", retry_after=_retry_after(headers, message))

    @classmethod
    def from_error_field(cls, error: object, usage: Usage | None = None) -> "Fault":
        """Gateways and streams report failures inside a 200."""
        fields = error if isinstance(error, dict) else {}
        message = _describe(error)
        code = str(fields.get("code") or fields.get("status") or "")
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_BY_TYPE.get(str(fields.get("type")), 0)
        if not status and (_says(message, _OVERFLOW) or "invalid_request" in message):
            status = 400
        return cls(status, message, usage=usage)

    @property
    def is_refusal(self) -> bool:
        """The server objects to this request as it is written."""
        return self.status in (400, 422)

    def verdict(self, model: str, key_variable: str) -> RunStopped | None:
        """The error that ends the call, or None when trying again may help."""
        text, status = str(self), self.status
        if _says(text, _OVER_THE_PLAN):
            advice = "Raise its limit on tokens per minute."
            return ProviderError(
                "plan_limit", f"The request is too large for your plan for {model}. {advice} ({text})", retry=False
            )
        if _says(text, _SPEND_CAP):
            return AccessRefused("no_credit", f"The account for {model} has reached its spend cap. Raise it. ({text})")
        if status in (0, 403, 413, 429) and _says(text, _DAILY_QUOTA):
            return AccessRefused("no_credit", f"The daily quota for {model} is used up. Go on tomorrow. ({text})")
        if status == 401 or (status == 403 and not _says(text, _FLAGGED)) or (status == 400 and _says(text, _BAD_KEY)):
            return AccessRefused("key_refused", f"The key for {model} was refused. Check {key_variable}. ({text})")
        if status == 402 or _says(text, _NO_CREDIT):
            return AccessRefused("no_credit", f"The account for {model} is out of credit. Add some. ({text})")
        if status in (404, 405) or 300 <= status < 400:
            return AccessRefused("not_found", f"{model} was not found. Check its name and the base URL. ({text})")
        about_the_request = status not in (0, 429, 502, 503, 504)
        if about_the_request and _says(text, _TOO_MANY_TOOLS):
            return AgentError("too_many_tools", f"The request has more tools than {model} takes. ({text})")
        if about_the_request and _says(text, _OVERFLOW):
            return AgentError("context_overflow", f"The request does not fit the context of {model}. ({text})")
        # Groq answers 400 when the model writes a call that it cannot parse, and the next try often works.
        if not status or status in (408, 409, 425, 429, 498) or status >= 500 or "tool_use_failed" in text:
            return None
        return ProviderError("request_refused", f"{model} refused the request. ({text})", retry=False)


def _says(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def _describe(error: Any, depth: int = 0) -> str:
    """The words of an error body, wherever this server keeps them."""
    if isinstance(error, list) and depth < 8:
        return " ".join(_describe(item, depth + 1) for item in error[:8])
    if isinstance(error, dict) and depth < 8:
        keys = ("error", "errors", "message", "detail", "msg", "loc", "metadata", "raw", "code", "type", "param")
        words = [_describe(error[key], depth + 1) for key in keys if error.get(key)]
        if words:
            return " ".join([*_CODES.findall(str(error.get("details"))), *words])
    return shorten(str(error), 2000)


def _retry_after(headers: Mapping[str, str], message: str) -> float | None:
    number = r"\d+(?:\.\d+)?"
    if re.fullmatch(number, value := headers.get("retry-after-ms", "")):
        return float(value) / 1000
    if re.fullmatch(number, value := headers.get("retry-after", "").strip()):
        return float(value)
    try:
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        said = re.search(rf"(?:try again|retry) in ({number}) ?(ms|s)", message, re.IGNORECASE)
        return float(said[1]) / (1000 if said[2] == "ms" else 1) if said else None
