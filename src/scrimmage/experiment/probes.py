"""A few small live requests that show what a model and its server can do, for `scrimmage check`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import pydantic

from scrimmage.agents.agent import Agent
from scrimmage.agents.chat.chat import Result, RunError
from scrimmage.agents.member import Member
from scrimmage.core.events import Event, Handoff, ModelCall, Retry, TextDelta
from scrimmage.core.finish import CUT
from scrimmage.core.limits import Limits
from scrimmage.core.model import Model, Watcher
from scrimmage.core.usage import Usage, total
from scrimmage.models.hosted import HostedModel
from scrimmage.models.policy import POLICY, CallPolicy
from scrimmage.models.prices import Price
from scrimmage.models.remote import RemoteModel
from scrimmage.teams.swarm import swarm

Status = Literal["ok", "warning", "failed", "skipped"]
Outcome = tuple[Status, str, str]
"""What happened, in words, and what to do about it."""

LIMITS = Limits(model_calls=5)
RETRIES = 2
LONG_PROMPT_WORDS = 4400
"""A word is at least a token. No provider needs over 4,096 to cache, and that is also Ollama's default window."""
TRACKING_CODE = "ZK4817"

_OTHER_MODEL = "Choose a larger model, or one that is trained to call tools."
_NO_TOOLS = f"{_OTHER_MODEL} A server of your own must have tool calling switched on (vLLM: --enable-auto-tool-choice)."
_ADVICE_BY_REASON = {
    "request_refused": "Change what the server names, with --model-setting NAME=VALUE.",
    "rate_limited": "Wait, or raise the account's limit. In compare, lower --concurrency.",
    "server_error": "Try again later, or look at the server's log.",
    "no_reply": "Check the address. Some servers need --model-setting wire=chat, or wire=responses.",
    "context_overflow": "Raise the server's context window: most suites need over 8,000 tokens.",
}


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    """`failed` keeps teams from running. With a `warning` they run, but something is missing or costs more."""
    detail: str
    advice: str = ""


@dataclass
class ModelProbe:
    """Tries one model, through the same agents and teams that a comparison uses."""

    model: Model
    prices: Mapping[str, Price] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)

    async def run(self, on_finding: Callable[[Finding], None]) -> None:
        """Raises `InputError`, before anything is spent, if the model has no key or its server cannot be reached."""
        await self.model.check()
        POLICY.set(CallPolicy(self.prices, retries=RETRIES))
        probes = [self.tool_call, self.handoff, self.typed_answer, self.streaming, self.caching, self.usage, self.price]
        first = await self._finding(self.reply)
        on_finding(first)
        for probe in probes:
            skipped = Finding(probe.__name__, "skipped", "It needs a reply first.")
            on_finding(skipped if first.status == "failed" else await self._finding(probe))

    @property
    def spent(self) -> Usage:
        return total(call.usage for call in self._calls())

    @property
    def wire(self) -> str | None:
        return self.model.wire if isinstance(self.model, HostedModel) else None

    @property
    def retried(self) -> list[str]:
        """Why requests were sent again."""
        return list(dict.fromkeys(event.reason for event in self.events if isinstance(event, Retry)))

    async def reply(self) -> Outcome:
        await self._ask(Agent("assistant", model=self.model), "Say hello.")
        return "ok", f"It answered in {sum(call.seconds for call in self._calls()):.1f} s.", ""

    async def tool_call(self) -> Outcome:
        asked = []

        async def tracking_code(order_id: str) -> str:
            """Get the tracking code of an order."""
            asked.append(order_id)
            return TRACKING_CODE

        agent = Agent("shop", instructions="Use your tool to answer.", tools=[tracking_code], model=self.model)
        result = await self._ask(agent, "What is the tracking code of order 17?")
        if not any("17" in order_id for order_id in asked):
            return "failed", f"It did not look the order up, and said {_quoted(result)}.", _NO_TOOLS
        if TRACKING_CODE not in result.output:
            return "failed", f"It called the tool, but ignored the result and said {_quoted(result)}.", _OTHER_MODEL
        return "ok", "It called the tool, and used the result.", ""

    async def handoff(self) -> Outcome:
        desk = Agent("desk", "Greets callers", "You cannot answer anything yourself. Transfer the user at once.")
        billing = Agent("billing", "Invoices and refunds", "You are billing. Refunds take five days. Answer yourself.")
        team = swarm([desk, billing], start=desk, model=self.model)
        result = await self._ask(team, "Please transfer me to billing. How long does a refund take?")
        if not any(isinstance(event, Handoff) for event in result.events):
            return "failed", f"It did not hand off, and said {_quoted(result)}.", _NO_TOOLS
        return "ok", "It handed off, and the conversation went on to an answer.", ""

    async def typed_answer(self) -> Outcome:
        class Order(pydantic.BaseModel):
            item: str
            quantity: int

        agent = Agent("clerk", instructions="Extract the order.", output_type=Order, model=self.model)
        result = await self._ask(agent, "I would like 3 lamps.")
        if result.output.quantity != 3:
            return "warning", f"The answer fits its type, but is wrong: {result.output!r:.80}.", _OTHER_MODEL
        if result.usage.model_calls > 1:
            advice = "Expect extra calls in teams that decide, such as star and graph."
            return "warning", f"It took {result.usage.model_calls} tries to fit the type.", advice
        return "ok", "It fitted the type at the first try.", ""

    async def streaming(self) -> Outcome:
        pieces = 0
        chat = Agent("assistant", model=self.model).chat()
        async for event in chat.stream("Count from one to twenty, in words.", limits=LIMITS):
            if isinstance(event, TextDelta):
                pieces += 1
            else:
                self.events.append(event)
        if pieces < 2:
            advice = "chat and serve will show whole replies. Look for a proxy that buffers them."
            return "warning", "The reply came in one piece.", advice
        return "ok", f"The reply came in {pieces} pieces.", ""

    async def caching(self) -> Outcome:
        rule = "Be brief and kind to all who call on us. "
        agent = Agent("desk", instructions=rule * (LONG_PROMPT_WORDS // len(rule.split())), model=self.model)
        for question in ("Say yes.", "Say no.", "Say maybe."):  # An automatic cache can miss the first repeat.
            usage = (await self._ask(agent, question)).usage
            if usage.input_tokens is None:
                return "skipped", "Without usage, cache reads cannot be seen.", ""
            if usage.input_tokens < LONG_PROMPT_WORDS:
                detail = (
                    f"Of a prompt of {LONG_PROMPT_WORDS:,} words, the server counted {usage.input_tokens:,} tokens."
                )
                return "warning", detail, "It may cut prompts. Raise its window (Ollama: OLLAMA_CONTEXT_LENGTH)."
            if question != "Say yes." and usage.cached_tokens * 2 > usage.input_tokens:
                return "ok", f"{usage.cached_tokens:,} of {usage.input_tokens:,} repeated tokens were cache reads.", ""
        advice = (
            "Long prompts are paid for in full on each call, which weighs most on single. Enable caching if it can be."
        )
        return "warning", "The server reported little or no cache use for a repeated prompt.", advice

    async def usage(self) -> Outcome:
        calls = list(self._calls())
        if missing := sum(call.usage.tokens is None for call in calls):
            advice = "Tokens and cost will be unknown, and --max-cost cannot be kept. Have the server report usage."
            return "warning", f"{missing} of {len(calls)} replies came without a count of tokens.", advice
        return "ok", f"All {len(calls)} replies came with a count of tokens.", ""

    async def price(self) -> Outcome:
        price = self.prices.get(self.model.name)
        if isinstance(self.model, RemoteModel):
            price = await self.model.current_price(Watcher())
        if price:
            return "ok", f"${price.input:g} a million tokens of input, and ${price.output:g} of output.", ""
        if self.spent.cost is not None:
            return "ok", "Each reply says what it cost.", ""
        advice = f"For costs and --max-cost, give dollars per million tokens: --price {self.model.name}=IN,OUT"
        return "warning", "No price is known.", advice

    async def _finding(self, probe: Callable[[], Awaitable[Outcome]]) -> Finding:
        try:
            return Finding(probe.__name__, *await probe())
        except RunError as error:
            result = error.result
            self.events += [event for event in result.events if event not in self.events]
            advice = _ADVICE_BY_REASON.get(result.reason, "" if result.status == "provider_error" else _OTHER_MODEL)
            if any(isinstance(event, ModelCall) and event.finish == CUT for event in result.events):
                advice = "Its replies are cut short. Raise the cap, with --model-setting max_tokens=N."
            return Finding(probe.__name__, "failed", str(error), advice)

    async def _ask(self, member: Member, text: str) -> Result:
        result = await member.run(text, limits=LIMITS)
        self.events += result.events
        return result

    def _calls(self) -> Iterator[ModelCall]:
        return (event for event in self.events if isinstance(event, ModelCall))


def _quoted(result: Result) -> str:
    return repr(" ".join(str(result.output).split())[:80])
