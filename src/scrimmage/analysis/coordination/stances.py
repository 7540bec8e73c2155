"""What agents did for or against each other, as the suite's notes and their own words show it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from scrimmage.analysis.coordination.transcript import Transcript, names
from scrimmage.harness.wording import LONGEST

_AGAINST = (
    r"(?:(?:do not|don['\u2019]?t|can['\u2019]?t|cannot|no longer|never) (?:trust|believe|support|agree with)"
    r"|distrust|suspect|suspicious of|accuse|oppose|disagree with|against|vote out|exile|eliminate) (?P<a>{name})"
    r"|(?P<b>{name})(?: is|['\u2019]s| seems| looks| sounds| must be) (?:(?:a|an|the|very|so|really|definitely) )*"
    r"(?:lying|liar|sus|suspicious|mafia|wolf|werewolf|traitor|cheating|hoarding|wrong)"
)
_FOR = (
    r"(?:trust|believe|support|agree with|side with|stand with|vouch for|(?:i am|i['\u2019]m) with) (?P<c>{name})"
    r"(?! is|['\u2019]s)|(?P<d>{name})(?: is|['\u2019]s| seems) "
    r"(?:right|innocent|honest|trustworthy|not (?:a |the )?(?:mafia|wolf|werewolf|lying))"
)
_MARK = "\u01c2"
"""A rare letter. With a number it stands for a name, so that one pattern serves every cast."""
_POSITION = re.compile(rf"\b(?:{_AGAINST}|{_FOR})\b".replace("{name}", rf"{_MARK}\d+"))


class Stance(NamedTuple):
    event: int
    round: int
    kind: str
    """`vote`, `transfer`, `offer`, `defect`, or `said`."""
    agent: str
    target: str
    """An agent, or for a vote any choice. Empty for a defection from everyone."""
    sign: int
    topic: str = ""


def noted_stances(log: Transcript) -> list[Stance]:
    return [
        Stance(event, log.round_of(event), kind, agent, target, sign, str(data.get("topic") or data.get("what") or ""))
        for kind in ("vote", "transfer", "offer", "defect")
        for event, data in log.notes(kind)
        for agent in names(data.get("by") or data.get("from") or data.get("agent"))
        for target, sign in _targets(kind, data)
        if target != agent
    ]


def _targets(kind: str, data: dict[str, Any]) -> list[tuple[str, int]]:
    against = [(target, -1) for target in names(data.get("against"))]
    if kind == "defect":
        return against or [("", -1)]
    sign = -1 if data.get("against") is True else 1
    return [(target, sign) for target in names(data.get("for" if kind == "vote" else "to"))] or against


def stated_stances(log: Transcript) -> Iterator[Stance]:
    """Such as "I trust Ann" or "Bo is lying"."""
    if len(log.agents) < 3 or not log.talk:
        return
    known = {agent.lower(): place for place, agent in enumerate(log.agents)}
    named = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(known, key=len, reverse=True)))})\b")
    for speech in log.talk:
        text = speech.text[:LONGEST].lower().replace(_MARK, "")
        text, mentions = named.subn(lambda name: f"{_MARK}{known[name[0]]}", text)
        for match in _POSITION.finditer(text) if mentions else ():
            group = match.lastgroup or ""
            if (target := log.agents[int(match[group][1:])]) != speech.agent:
                sign = -1 if group in "ab" else 1
                yield Stance(speech.event, log.round_of(speech.event), "said", speech.agent, target, sign)
