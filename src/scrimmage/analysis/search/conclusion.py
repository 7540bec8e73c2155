"""The end of a search: its choice, a score corrected for having been chosen, and the risk of taking it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrimmage.analysis.search.acquisition import gains
from scrimmage.analysis.search.beliefs import Beliefs, Goal, Played, beliefs_after
from scrimmage.analysis.search.risk import Risk
from scrimmage.analysis.search.space import Config
from scrimmage.analysis.stats.intervals import Floats
from scrimmage.util.text import counted, in_points, named

_PROBABLY = 0.95
_OPEN = 0.001
"""An expected improvement in score that makes a question worth mentioning."""


@dataclass(frozen=True, kw_only=True)
class Tried:
    """What a search spent on one configuration, and what it saw.

    Attributes:
        config: A level for each factor.
        episodes: How many it played.
        scored: How many of those gave a score.
        spent: What they cost in all.
        mean_score: Their plain mean, which flatters the leaders. None without a score.
        score: The score to expect on new tasks, corrected for luck and for which tasks it played.
        cost: Its estimated mean cost for one task.
        ruled_out: The requirement that it seems to fail, if any.
    """

    config: dict[str, Any]
    episodes: int
    scored: int
    spent: float
    mean_score: float | None
    score: float | None
    cost: float | None
    ruled_out: str = ""


@dataclass(frozen=True, kw_only=True)
class SearchVerdict:
    """The result of `search`.

    Attributes:
        choice: A level for each factor. None if nothing that was played has a score and meets the requirements.
        score: The choice's score to expect on new tasks, corrected for its being the best of many.
        cost: Its mean cost for one task.
        regret: How much more the best eligible configuration may score, at 95% confidence, be it played or not.
        proven: `regret` is within the margin, and nothing else is in doubt.
        reason: Why it was chosen, and the risk, in plain words.
        spent: What the search cost.
        episodes: How many it played.
        tried: Where the money went: each configuration that was played, the highest score first.
    """

    choice: dict[str, Any] | None = None
    score: float | None = None
    cost: float | None = None
    regret: float | None = None
    proven: bool = False
    reason: str
    spent: float
    episodes: int
    tried: tuple[Tried, ...] = ()

    def __repr__(self) -> str:
        return self.reason


def conclude(
    goal: Goal, played: Sequence[Played], name: Callable[[Config], str], price: Callable[[float], str]
) -> SearchVerdict:
    """`name` and `price` word a configuration and a cost."""
    spent, episodes = sum(episode.paid for episode in played), len(played)
    if all(episode.score is None for episode in played):
        reason = "No episode gave a score, so there is nothing to choose."
        tried = _tried(goal, played, None, np.zeros(0))
        return SearchVerdict(reason=reason, spent=spent, episodes=episodes, tried=tried)
    beliefs = beliefs_after(goal, played)
    scores, chosen = beliefs.corrected_scores(), beliefs.choice
    tried, team = _tried(goal, played, beliefs, scores), name(beliefs.configs[chosen])
    if not beliefs.eligible.any():
        reason = (
            f"No team that was tried meets the requirements. The cheapest is {team}, at about "
            f"{price(beliefs.cost[chosen])} a task: it is {_ruled_out(beliefs, chosen)}. Raise the limit."
        )
        return SearchVerdict(reason=reason, spent=spent, episodes=episodes, tried=tried)

    regret, doubts = Risk(beliefs, played).regret(), list(_doubts(beliefs, name))
    proven = beliefs.goal.space.size > 1 and regret <= beliefs.goal.margin and not doubts
    sentences = [
        f"{'Ship' if proven else 'Best bet is'} {team}: {_why(beliefs, name, price)}.",
        f"Expect it to score {scores[chosen]:.0%} for {price(beliefs.cost[chosen])} a task, judging by "
        f"{counted(int(beliefs.scored[chosen]), 'episode')} and correcting for its being picked from many.",
        *_risk(beliefs, regret, price),
        *doubts,
    ]
    return SearchVerdict(
        choice=beliefs.goal.space.named(beliefs.configs[chosen]),
        score=float(scores[chosen]),
        cost=float(beliefs.cost[chosen]),
        regret=regret,
        proven=proven,
        reason=" ".join(sentences),
        spent=spent,
        episodes=episodes,
        tried=tried,
    )


def _tried(goal: Goal, played: Sequence[Played], beliefs: Beliefs | None, corrected: Floats) -> tuple[Tried, ...]:
    episodes: defaultdict[Config, list[Played]] = defaultdict(list)
    for episode in played:
        episodes[episode.config].append(episode)
    tried = []
    for index, config in enumerate(sorted(episodes)):  # The order of `Beliefs.configs`.
        known = [episode.score for episode in episodes[config] if episode.score is not None]
        tried.append(
            Tried(
                config=goal.space.named(config),
                episodes=len(episodes[config]),
                scored=len(known),
                spent=sum(episode.paid for episode in episodes[config]),
                mean_score=sum(known) / len(known) if known else None,
                score=float(corrected[index]) if known else None,
                cost=float(beliefs.cost[index]) if beliefs and known else None,
                ruled_out=_ruled_out(beliefs, index) if beliefs and known else "",
            )
        )
    return tuple(sorted(tried, key=lambda each: (each.score is None, -(each.score or 0))))


def _ruled_out(beliefs: Beliefs, index: int) -> str:
    return "too dear" if beliefs.within_cap[index] < 0.5 else "too slow" if beliefs.too_slow[index] else ""


def _why(beliefs: Beliefs, name: Callable[[Config], str], price: Callable[[float], str]) -> str:
    goal, leader, tried = beliefs.goal, beliefs.leader, int((beliefs.attempted > 0).sum())
    if goal.space.size == 1:
        return "there is no other to compare it with"
    among = f"the {tried:,} teams tried" + (f" out of {goal.space.size:,}" if tried < goal.space.size else "")
    if goal.max_task_cost is not None or goal.max_task_seconds is not None:
        among += ", leaving out those over your limits"
    if leader == beliefs.choice:
        cheaper = f", and no cheaper one seems to be within {in_points(goal.margin)}" if goal.margin else ""
        return f"it has the best estimated score of {among}{cheaper}"
    return (
        f"of {among}, it is the cheapest estimated to be within {in_points(goal.margin)} of the best, "
        f"{name(beliefs.configs[leader])}, which takes {price(beliefs.cost[leader])} a task"
    )


def _risk(beliefs: Beliefs, regret: float, price: Callable[[float], str]) -> Iterator[str]:
    goal = beliefs.goal
    if regret <= goal.margin:
        yield from [f"No other team is more than {in_points(regret)} better (95% confidence)."] if regret else []
        return
    yield f"Another team, even one hardly played, could still be up to {in_points(regret)} better (95% confidence)."
    left = goal.turns - beliefs.attempted
    if (open_question := np.flatnonzero(gains(beliefs, np.inf).max(axis=0) > _OPEN)).size:
        episodes, cost = int(left[open_question].sum()), left[open_question] @ beliefs.episode_cost[open_question]
        yield (
            f"A larger budget could change the choice: playing out the {counted(len(open_question), 'team')} still in "
            f"question would take {counted(episodes, 'more episode')} (about {price(float(cost))})."
        )
    elif left[beliefs.choice] > 0:
        yield "A larger budget is unlikely to change the choice, but would narrow the risk."
    else:
        yield "More money is unlikely to change the choice on these tasks. To narrow the risk, add tasks."


def _doubts(beliefs: Beliefs, name: Callable[[Config], str]) -> Iterator[str]:
    chosen, space = beliefs.choice, beliefs.goal.space
    if missing := int((beliefs.attempted - beliefs.scored).sum()):
        other = beliefs.choose(beliefs.score.mean * beliefs.scored / np.maximum(beliefs.attempted, 1))[1]
        if other != chosen:
            yield (
                f"If the {counted(missing, 'episode')} without a score had been failures, "
                f"the choice would be {name(beliefs.configs[other])}."
            )
    levels = [f"{factor}={level}" for factor, each in space.levels.items() for level in each]
    if unseen := [levels[index] for index in np.flatnonzero(beliefs.scored @ beliefs.levels == 0)]:
        yield f"There is no score for any team with {named(unseen)}."
    if beliefs.within_cap[chosen] < _PROBABLY:
        yield f"There is a {1 - beliefs.within_cap[chosen]:.0%} chance that its mean cost is over the limit."
