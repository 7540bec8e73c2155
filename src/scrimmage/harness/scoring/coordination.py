"""MultiAgentBench's measures of teamwork, for any suite: milestones, communication and planning, round by round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pydantic

from scrimmage.core.addresses import USER
from scrimmage.core.events import Message
from scrimmage.core.usage import known_mean
from scrimmage.harness.scoring.evidence import is_exchange, quoted, rounds, transcript
from scrimmage.harness.scoring.judge import Rating
from scrimmage.harness.scoring.milestones import Milestone, by_rule, kpis, standing
from scrimmage.harness.scoring.score import Episode, Measure, Metrics

__all__ = ["Coordination", "Milestone", "coordination"]

RATE = """\
You assess one round of work by a team of agents. Events are numbered in square brackets. Rate the round from 1 (it \
failed) through 3 (adequate) to 5 (could hardly be bettered) on two things, whatever the quality of the result.
- communication: what agents told each other was clear, true, needed by its listener and acted on, without waste.
- planning: work was shared out to those fit for it, roles were clear, nothing was done twice or left to nobody, and \
the plan changed when the facts did.
Give your reason in a few sentences."""
FIND = """
Also list this round's milestones: definite results that brought the task nearer to its end. Talk of what will be done \
is none, and neither is one that was reached before. A round may have none. For each, give the agents whose work \
produced it, the number of the event that reached it, and whether the team lost it again."""


class Ratings(pydantic.BaseModel):
    reason: str
    communication: Rating
    planning: Rating


class Found(pydantic.BaseModel):
    text: str
    agents: list[str]
    event: int | None = None
    undone: bool = False


class Assessment(Ratings):
    milestones: list[Found]


def coordination(milestones: Callable[[Episode], Sequence[Milestone]] | None = None) -> Measure:
    """A metric for `Suite.metrics`: the judge rates communication and planning, at one call for each round.

    Args:
        milestones: A function that finds an episode's milestones. Without one, the judge finds them.
    """
    return Coordination(milestones)


@dataclass(frozen=True)
class Coordination:
    rule: Callable[[Episode], Sequence[Milestone]] | None

    async def __call__(self, episode: Episode) -> Metrics:
        spans = rounds(episode.events)
        reached = [Milestone(*each) for each in await episode.kept("milestones", partial(by_rule, episode, self.rule))]
        communication: list[float | None] = []
        planning: list[float | None] = []
        by_round = {}
        for number, span in enumerate(spans, start=1):
            verdict = await self._assess(episode, span, [m for m in reached if (m.round or 0) <= number])
            # Silence is no bad communication, so it is left out. An agent alone is always silent.
            spoke = any(is_exchange(episode.events[index]) for index in span)
            told, planned = (verdict.communication if spoke else None, verdict.planning) if verdict else (None, None)
            communication += [told] if spoke else []
            planning.append(planned)
            if told and planned:
                by_round[f"coordination_round_{number}"] = (told + planned) / 2
            reason = verdict.reason if verdict else "The judge's reply could not be read."
            ratings = {"round": number, "communication": told, "planning": planned, "reason": reason}
            episode.judge.note("coordination", ratings)
            for found in verdict.milestones if isinstance(verdict, Assessment) else ():
                if found.undone or all(found.text != known.text for known in standing(reached)):
                    reached.append(_checked(found, episode.agents, span, number))
                    episode.judge.note("milestone", reached[-1]._asdict())
        overall = {"communication": known_mean(communication), "planning": known_mean(planning)}
        shares = kpis(standing(reached), episode.agents)
        if not self.rule and None in planning:  # Some round's milestones are unknown.
            shares = {"milestones": None, "kpi": None}
        return {"coordination": known_mean(list(overall.values())), **overall, **shares, **by_round}

    async def _assess(self, episode: Episode, span: range, reached: Sequence[Milestone]) -> Ratings | None:
        asked = [e.text for e in episode.events[: span.start] if isinstance(e, Message) and e.sender == USER]
        evidence = [
            f"The agents: {', '.join(episode.agents)}",
            *(f"The user said earlier: {quoted(text)}" for text in asked),
            *(f"Already on record as a milestone: {quoted(milestone.text)}" for milestone in standing(reached)),
            f"The round:\n{transcript(episode.events, span)}",
        ]
        shape, question = (Ratings, RATE) if self.rule else (Assessment, RATE + FIND)
        return await episode.judge.verdict(shape, question, "\n".join(evidence))


def _checked(found: Found, agents: Sequence[str], span: range, number: int) -> Milestone:
    """A judge may name agents and events that are not there."""
    named = {name.strip().casefold() for name in found.agents}
    credited = [name for name in agents if name.casefold() in named]
    return Milestone(found.text, credited, found.event if found.event in span else None, found.undone, number)
