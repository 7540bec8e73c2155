"""Asking a model for a new text, from the failures that the old one led to."""

from collections.abc import Sequence
from dataclasses import dataclass

from gepa.strategies.instruction_proposal import InstructionProposalSignature

from scrimmage.analysis.failures.trace import Trace
from scrimmage.analysis.improvement import Attempt, TextId
from scrimmage.core import finish
from scrimmage.core.addresses import JUDGE
from scrimmage.core.conversation import Conversation
from scrimmage.core.errors import ACCESS_REASONS, ProviderError
from scrimmage.core.events import ModelCall
from scrimmage.core.messages import ChatMessage, encodable
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt
from scrimmage.core.usage import total
from scrimmage.experiment.capping import require_price
from scrimmage.harness.record import Diagnosis, spent
from scrimmage.harness.scoring.evidence import transcript
from scrimmage.harness.users import call_outsider
from scrimmage.harness.wording import brief
from scrimmage.models.policy import POLICY, CallPolicy
from scrimmage.util.errors import InputError, ScrimmageError

INSTRUCTIONS = "You improve the texts that a team of AI agents is given."
_ASK = "Write a better version of that text"
REQUEST = f"""\
This is {{title}}:
```
{{text}}
```
{{setting}}
The team failed these tasks.

{{failures}}

{_ASK}, which prevents such failures. {{aim}} Keep what is right in it. State general rules, and copy no name, id or \
amount of one task. Reply with only the whole new text, between two lines of ```."""
_AIMS = {
    "instructions": "It is the agent's system prompt, so address the agent as you.",
    "description": "Other agents read it to choose who gets a request, so say in a line or two what this one handles.",
    "tool": "Say in a few lines what the tool does, when to call it and with what.",
}
LINES_SHOWN = 10
LINE_LENGTH = 240
MOST_GROWTH = 4000
"""Characters by which one reply may lengthen instructions."""
LONGEST_DESCRIPTION = 1024


@dataclass(frozen=True)
class ShownFailure:
    diagnosis: Diagnosis
    excerpt: str
    suspects: dict[TextId, float]


def excerpt(trace: Trace, step: int | None) -> str:
    """The start of the conversation, and what led up to the step at fault."""
    end = len(trace.events) if step is None else min(step + 3, len(trace.events))
    lines = [brief(line.partition("] ")[2], LINE_LENGTH) for line in transcript(trace.events, range(end)).split("\n")]
    return "\n".join(lines if len(lines) <= LINES_SHOWN else [lines[0], "...", *lines[2 - LINES_SHOWN :]])


def request_for(target: TextId, text: str, setting: str, failures: Sequence[ShownFailure]) -> str:
    shown = "\n\n".join(f"{each.excerpt}\nWhat went wrong: {each.diagnosis.text}" for each in failures)
    return encodable(
        REQUEST.format(title=target.title, text=text, setting=setting, failures=shown, aim=_AIMS[target.part])
    )


@dataclass(frozen=True)
class Writer:
    model: Model
    policy: CallPolicy

    async def check(self, *, is_capped: bool) -> None:
        token = POLICY.set(self.policy)
        try:
            if is_capped:
                await require_price(self.model)
            await self.model.check()
        finally:
            POLICY.reset(token)

    async def write(self, target: TextId, old: str, request: str, causes: list[str], repeat: int) -> Attempt:
        """A reply that cannot be used is an attempt with a `problem`. An outage raises."""
        conversation, token, text = Conversation(trial=repeat), POLICY.set(self.policy), ""
        try:
            messages = [ChatMessage("user", request)]
            reply = await call_outsider(self.model, conversation, JUDGE, "judge", Prompt(INSTRUCTIONS), messages)
            text = InstructionProposalSignature.output_extractor(encodable(reply.text))["new_instruction"].strip()
            problem = _ENDINGS.get(reply.finish) or _problem(target, old, text)
        except ProviderError as error:
            if error.reason in ACCESS_REASONS:
                raise InputError(str(error)) from None
            if not (error.reason.startswith("judge_") or error.reason in finish.FLAGS.values()):
                raise ScrimmageError(f"The writer failed: {error} The same command resumes.") from None
            problem = brief(str(error), LINE_LENGTH)
        finally:
            POLICY.reset(token)
        events = conversation.log.events
        usage = total(event.usage for event in events if isinstance(event, ModelCall))
        text = brief(text, LINE_LENGTH) if problem else text
        return Attempt(target=target, causes=causes, text=text, problem=problem, usage=usage, spent=spent(events))


_ENDINGS = {finish.CUT: "it was cut off at the writer's max_tokens", finish.REFUSED: "the writer refused"}


def _problem(target: TextId, old: str, new: str) -> str:
    longest = len(old) + MOST_GROWTH if target.part == "instructions" else max(len(old), LONGEST_DESCRIPTION)
    problems = {
        "it has no words": not any(character.isalpha() for character in new),
        "it is the same text": new.split() == old.split(),
        "it repeats the request": _ASK in new or "\nWhat went wrong: " in new,
        f"it is longer than {longest:,} characters": len(new) > longest,
    }
    return next((problem for problem, applies in problems.items() if applies), "")
