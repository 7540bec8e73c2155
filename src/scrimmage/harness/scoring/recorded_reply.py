"""Judging an episode against the replies that were recorded for its task, in both orders."""

import json
from typing import Literal

import pydantic

from scrimmage.core.addresses import USER
from scrimmage.core.events import Message
from scrimmage.harness.recording import spoken
from scrimmage.harness.scoring.score import NO_VERDICT, Episode, Score

QUESTION = """\
You are sent JSON with two conversations, `first` and `second`, in which two assistants serve the same user with the \
same need. `facts` holds what tools returned to one of them. Say which assistant served the user better: by being \
right, complete and to the point. Length, style and order do not count. If they come to the same, it is a tie. Give \
your reason in a sentence or two."""


class Preference(pydantic.BaseModel):
    reason: str
    better: Literal["first", "second", "tie"]


async def recorded_reply(episode: Episode) -> Score:
    """Each order in which the team's replies are no worse earns a half, as judges favour one position."""
    said = [e for e in episode.events if isinstance(e, Message) and (e.sender == USER or e.to_user) and e.audience]
    ours = [{"user" if message.sender == USER else "assistant": message.text} for message in said]
    theirs = spoken(episode.task.steps)
    facts = [{"tool": s.tool, "arguments": s.arguments, "result": s.result} for s in episode.task.steps if s.tool]
    losses = []
    for first, second, recorded in ((ours, theirs, "second"), (theirs, ours, "first")):
        evidence = json.dumps({"facts": facts, "first": first, "second": second}, ensure_ascii=False, default=str)
        if not (found := await episode.judge.verdict(Preference, QUESTION, evidence)):
            return NO_VERDICT
        if found.better == recorded:
            losses.append(f"With the recorded replies {recorded}: {found.reason}")
    reason = "worse_in_one_order" if len(losses) == 1 else "worse_than_recorded"
    return Score(1 - len(losses) / 2, reason, "\n".join(losses))
