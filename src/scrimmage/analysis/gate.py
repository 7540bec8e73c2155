"""The gate: a run held against a baseline and a policy, with the reasons why it is or is not met."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import msgspec

from scrimmage.analysis.stats.gate import Regression, ScoreChange, score_change
from scrimmage.analysis.stats.pairs import alpha_per_comparison
from scrimmage.analysis.stats.score_table import TaskScores, mean_score
from scrimmage.analysis.stats.standings import ROUNDING
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.util.text import counted, in_points, named

SETTING = "gate"
ALPHA = 0.05
MOST_NAMED = 8


@dataclass(frozen=True, kw_only=True)
class GatePolicy:
    """What each team must meet, besides not scoring less than in the baseline. Shares are from 0 to 1."""

    min_score: float | None = None
    max_unscored: float = 0.1
    max_cost_rise: float | None = None
    tags: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Flip:
    """A task whose score has changed."""

    task: str
    before: float
    after: float
    reason: str
    """Why it fails now, if it does."""


@dataclass(frozen=True, kw_only=True)
class GatedTeam:
    team: str
    distractors: int
    score: float | None
    change: ScoreChange | None
    """None if the baseline has no score of this team on these tasks."""
    not_compared: int
    """Tasks that are new or changed, or that one of the runs has no score for."""
    cost_rise: float | None
    """On the tasks that were compared, as a share. In tokens where a price is unknown."""
    fell: tuple[Flip, ...]
    rose: tuple[Flip, ...]
    failures: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.team + (f" with {counted(self.distractors, 'distractor')}" if self.distractors else "")


@dataclass(frozen=True, kw_only=True)
class Gate:
    met: bool
    baseline: str
    failures: tuple[str, ...]
    """Why it is not met."""
    teams: tuple[GatedTeam, ...]

    @classmethod
    def read(cls, store: Store) -> "Gate | None":
        """That of the folder's latest run, if it had one."""
        stored = store.setting(SETTING)
        return msgspec.convert(stored, cls) if stored else None

    def save(self, store: Store) -> None:
        store.save_settings({SETTING: self})

    @staticmethod
    def forget(store: Store) -> None:
        store.save_settings({SETTING: None})

    @property
    def regressions(self) -> list[Regression]:
        return [
            Regression(each.team, each.distractors, change.difference, change.low, change.high, change.tasks)
            for each in self.teams
            if (change := each.change) and change.is_regression
        ]

    @property
    def summary(self) -> str:
        if not self.met:
            more = f" {len(self.failures) - MOST_NAMED:,} more reasons are in --json." * (
                len(self.failures) > MOST_NAMED
            )
            return f"The gate fails against {self.baseline}. {' '.join(self.failures[:MOST_NAMED])}{more}"
        tested = [each.change for each in self.teams if each.change and each.change.testable]
        if not tested:
            return (
                f"No score fell from {self.baseline}. Too few tasks pass there to allow for chance, so any fall fails."
            )
        worst = max(-change.low for change in tested)
        hidden = f" A fall of up to {in_points(worst)} is not ruled out." if worst > 0 else ""
        return f"The gate is met: no team scores significantly less than in {self.baseline}.{hidden}"

    def remarks(self) -> Iterator[str]:
        """The tasks that flipped, and what was left out."""
        for heading, side in (("Tasks that fell", "fell"), ("Tasks that rose", "rose")):
            flips = {each.name: [flip.task for flip in getattr(each, side)] for each in self.teams}
            if found := [f"{team}: {named(tasks, MOST_NAMED)}" for team, tasks in flips.items() if tasks]:
                yield f"{heading}, for {'; for '.join(found[:MOST_NAMED])}{'; and more' * (len(found) > MOST_NAMED)}."
        if gaps := [f"{each.name} ({each.not_compared:,})" for each in self.teams if each.not_compared]:
            yield f"The gate leaves out tasks that are new, changed, or unscored in either run: {named(gaps)}."


def judge_gate(
    before: Iterable[Summary], after: Iterable[Summary], policy: GatePolicy, *, baseline: str, unplayed: int = 0
) -> Gate:
    """Hold each team and level against itself. The episodes `before` must have this run's ids for their tasks."""
    earlier, now = _by_team(before), _by_team(after)
    alpha = alpha_per_comparison(ALPHA, len(now.keys() & earlier.keys()))
    teams = [_gated(earlier.get(key, {}), tasks, policy, alpha) for key, tasks in now.items()]
    failures = [failure for team in teams for failure in team.failures]
    if unplayed:
        failures.insert(0, f"The run stopped with {counted(unplayed, 'episode')} unplayed.")
    could_fail = policy.min_score or policy.tags or any(team.change and team.change.before for team in teams)
    if not (failures or could_fail):
        failures.append("It could not have shown a fall, as the baseline passes none of these tasks.")
    return Gate(met=not failures, baseline=baseline, failures=tuple(failures), teams=tuple(teams))


_Tasks = dict[str, list[Summary]]


def _by_team(episodes: Iterable[Summary]) -> dict[tuple[str, int], _Tasks]:
    teams: dict[tuple[str, int], _Tasks] = defaultdict(lambda: defaultdict(list))
    for episode in episodes:
        teams[episode.team, episode.distractors][str(episode.task)].append(episode)
    return dict(teams)


def _scores(tasks: _Tasks) -> TaskScores:
    return {task: mean_score(episode.score for episode in trials) for task, trials in tasks.items()}


def _gated(earlier: _Tasks, now: _Tasks, policy: GatePolicy, alpha: float) -> GatedTeam:
    before, after = _scores(earlier), _scores(now)
    episodes = [episode for trials in now.values() for episode in trials]
    compared = [
        Flip(task=task, before=old, after=new, reason=next((e.reason for e in now[task] if e.reason), ""))
        for task, new in after.items()
        if new is not None and (old := before.get(task)) is not None
    ]
    by_change = sorted(compared, key=lambda flip: -abs(flip.after - flip.before))
    team = GatedTeam(
        team=episodes[0].team,
        distractors=episodes[0].distractors,
        score=mean_score(after.values()),
        change=score_change(before, after, alpha),
        not_compared=len(after) - len(compared),
        cost_rise=_cost_rise([earlier[each.task] for each in compared], [now[each.task] for each in compared]),
        fell=tuple(flip for flip in by_change if flip.after < flip.before - ROUNDING),
        rose=tuple(flip for flip in by_change if flip.after > flip.before + ROUNDING),
    )
    return replace(team, failures=tuple(f"{team.name} {failure}." for failure in _failures(team, episodes, policy)))


def _cost_rise(before: list[list[Summary]], after: list[list[Summary]]) -> float | None:
    """None where it is unknown, or is from nothing."""
    for unit in ("cost", "tokens"):
        runs = [
            [[getattr(e.usage, unit) for e in task if e.score is not None] for task in run] for run in (before, after)
        ]
        if before and all(None not in task for run in runs for task in run):
            old, new = (sum(map(fmean, run)) for run in runs)
            return new / old - 1 if old else None if new else 0.0
    return None


def _failures(team: GatedTeam, episodes: list[Summary], policy: GatePolicy) -> Iterator[str]:
    if (change := team.change) and change.is_regression:
        yield f"fell from {change.before:.0%} to {change.after:.0%} on {counted(change.tasks, 'task')}"
    unscored = sum(episode.score is None for episode in episodes)
    if team.score is None or unscored / len(episodes) > policy.max_unscored + ROUNDING:
        limit = f"{policy.max_unscored * 100:g}%"
        yield f"has no score for {unscored:,} of {counted(len(episodes), 'episode')}, where {limit} may lack one"
    if policy.min_score is not None and team.score is not None and team.score < policy.min_score - ROUNDING:
        yield f"scores {team.score:.1%}, under the least of {policy.min_score * 100:g}%"
    if policy.max_cost_rise is not None and change:
        if team.cost_rise is None:
            yield "cannot be shown to keep its cost, which is unknown, or was nothing in the baseline"
        elif team.cost_rise > policy.max_cost_rise + ROUNDING:
            yield f"costs {team.cost_rise:.1%} more, over the most of {policy.max_cost_rise * 100:g}%"
    for tag in policy.tags:
        if failed := list(dict.fromkeys(str(e.task) for e in episodes if tag in e.tags and e.score != 1)):
            yield f"does not pass every task tagged {tag}: {named(failed, MOST_NAMED)}"
