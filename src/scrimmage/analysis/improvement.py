"""What `scrimmage improve` keeps in its folder, and the verdict on the held-out tasks that is read from it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any, Literal

import msgspec

from scrimmage.analysis.stats.pairs import Outcome
from scrimmage.analysis.stats.verdict import Verdict, verdict
from scrimmage.core.usage import Usage, known_mean, known_sum
from scrimmage.harness.store import Store
from scrimmage.harness.task import TaskId
from scrimmage.util.text import counted

SETTING = "improvement"
TUNING = "tuning"
"""The folder, inside an improvement's, of the episodes that chose the rewrite. Also the setting that marks it."""
NO_VERDICT = "These episodes chose a rewrite, so their scores flatter it. The verdict is in the folder above this one."
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?]) +")


class TextId(msgspec.Struct, frozen=True):
    """One of the texts that a team is told."""

    part: Literal["instructions", "description", "tool"]
    agents: tuple[str, ...]
    """Whose it is. Only a tool can have several."""
    tool: str = ""

    @property
    def title(self) -> str:
        if self.tool:
            return f"the description of the tool {self.tool} ({', '.join(self.agents)})"
        return f"the {self.part} of {self.agents[0]}"


class Change(TextId, frozen=True, kw_only=True):
    before: str
    after: str

    def diff(self) -> Iterator[tuple[str, str]]:
        """Each sentence or line, after `-` if it was removed, `+` if it was added, and a space if it was kept."""
        old, new = _sentences(self.before), _sentences(self.after)
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            yield from ((" " if kind == "equal" else "-", line) for line in old[start:end])
            yield from (("+", line) for line in new[new_start:new_end] if kind != "equal")


class Attempt(msgspec.Struct, kw_only=True):
    """One reply of the writer's."""

    target: TextId
    causes: list[str]
    """Of the failures that it was shown."""
    text: str
    problem: str = ""
    """Why the text could not be used, if so."""
    tuning_score: float | None = None
    """On the tuning tasks, so no evidence of a gain. None if it was dropped after the first few."""
    usage: Usage = Usage()
    spent: float | None = None


class ImprovementRecord(msgspec.Struct, kw_only=True):
    team: str
    writer: str
    held_out: list[TaskId]
    tuning: list[TaskId]
    compared: list[TaskId] = []
    """The held-out tasks of the final comparison: all, unless the budget is too small. Empty until tuning ends."""
    trials: int = 1
    changes: list[Change] = []
    """The rewrite that tuning chose. Once there is one, tuning is never opened again."""
    attempts: dict[str, Attempt] = {}
    """In order, by a digest of what the writer was asked."""
    tuning_score: float | None = None
    """The original's."""
    tuning_episodes: int = 0
    tuning_spent: float | None = 0
    tuning_ended: str = ""
    """Why, as a sentence."""

    @classmethod
    def read(cls, store: Store) -> "ImprovementRecord | None":
        stored = store.setting(SETTING)
        return msgspec.convert(stored, cls) if stored else None

    def save(self, store: Store) -> None:
        store.save_settings({SETTING: self})

    @property
    def rewritten(self) -> str:
        """The label of the team with the changes."""
        return f"{self.team}-rewritten"

    @property
    def teams(self) -> list[str]:
        return [self.team, self.rewritten] if self.changes else [self.team]

    @property
    def final_episodes(self) -> int:
        return len(self.compared) * self.trials * len(self.teams)

    @property
    def writer_spent(self) -> float | None:
        return known_sum([attempt.spent for attempt in self.attempts.values()])


@dataclass(frozen=True, kw_only=True)
class Improvement:
    """The original team against its rewrite, on held-out tasks alone. With no rewrite, both are the original."""

    record: ImprovementRecord
    before: float | None
    after: float | None
    """Scores on the tasks that both have one for."""
    low: float
    high: float
    """The 95% interval of `after` less `before`."""
    verdict: Outcome
    tasks: int
    is_finished: bool
    adopted: bool
    """The gain is proven and the requirements are met, so winner.toml has the changes."""
    cost_before: float | None
    cost_after: float | None
    tokens_before: float | None
    tokens_after: float | None
    """Means for one task."""
    episodes: dict[str, int]
    spending: dict[str, float | None]
    """Episodes and dollars by `tuning` and `held_out`, and dollars for the `writer`."""

    @property
    def spent(self) -> float | None:
        return known_sum(list(self.spending.values()))

    @property
    def summary(self) -> str:
        record = self.record
        if not self.is_finished:
            stage = "The comparison on the held-out tasks" if record.compared else "Tuning"
            return f"{stage} has not finished, so there is no verdict. Run the same command to go on."
        tasks = counted(self.tasks, "held-out task")
        if self.before is None or self.after is None:
            return "No held-out task has the scores for a verdict. Run the same command to play them again."
        if not record.changes:
            return f"No rewrite did better in tuning, so {record.team} is unchanged: {self.before:.0%} on {tasks}."
        gain, low, high = (f"{share * 100:+.1f}" for share in (self.after - self.before, self.low, self.high))
        figures = f"{self.before:.0%} to {self.after:.0%} on {tasks} ({gain} points, 95% interval {low} to {high})"
        if self.adopted:
            return f"The rewrite is better: {figures}."
        finding = {
            "better": "The rewrite is better, but does not meet --max-task-cost or --max-task-seconds",
            "worse": "The rewrite is worse",
            "equivalent": "The rewrite makes no difference",
            "undecided": "No gain is proven",
        }
        return f"{finding[self.verdict]}: {figures}. {record.team} keeps its texts."

    def to_json(self) -> dict[str, Any]:
        record = msgspec.to_builtins(self.record) | {"attempts": list(self.record.attempts.values())}
        figures = {name: value for name, value in vars(self).items() if name not in ("record", "is_finished")}
        shown = ("team", "writer", "held_out", "compared", "tuning", "changes", "attempts", "tuning_ended")
        return {name: record[name] for name in shown} | figures | {"spent": self.spent}


def read_improvement(
    record: ImprovementRecord, rows: Sequence[Mapping[str, Any]], spent: float | None, *, ended: int, **terms: Any
) -> tuple[Improvement, Verdict]:
    """`rows` are the held-out scores, of which so many `ended` uncut. `terms` are the keywords of `verdict`."""
    old, new = ([row for row in rows if row["team"] == team] for team in (record.team, record.teams[-1]))
    both = verdict([*new, *old] if record.changes else old, **terms)
    # To judge a comparison that the cap cut short, and again when it is resumed, would give noise two chances.
    is_finished = bool(record.compared) and ended >= record.final_episodes
    scores = _task_scores(old), _task_scores(new)
    paired = [task for task in scores[0] if task in scores[1]]
    before, after = (known_mean([each[task] for task in paired]) for each in scores)
    outcome: Outcome = "undecided"
    low, high = -1.0, 1.0
    if is_finished and both.pairs:
        outcome, low, high = both.pairs[0].verdict, both.pairs[0].low, both.pairs[0].high
    elif is_finished and paired:
        outcome, low, high = "equivalent", 0.0, 0.0
    proven = verdict(new, **terms).choice if outcome == "better" else None
    improvement = Improvement(
        record=record,
        before=before,
        after=after,
        low=low,
        high=high,
        verdict=outcome,
        tasks=len(paired),
        is_finished=is_finished,
        adopted=bool(proven),
        cost_before=_scored_mean(old, "cost"),
        cost_after=_scored_mean(new, "cost"),
        tokens_before=_scored_mean(old, "tokens"),
        tokens_after=_scored_mean(new, "tokens"),
        episodes={"tuning": record.tuning_episodes, "held_out": len(rows)},
        spending={"tuning": record.tuning_spent, "writer": record.writer_spent, "held_out": spent},
    )
    kept = verdict(old, **terms)
    choice, summary = proven or kept.choice, improvement.summary
    if choice:
        regret = max(high, 0.0) if not proven and outcome != "better" else 0.0
        choice = replace(choice, reason=summary, regret=regret, more_tasks=None, more_cost=None)
    elif before is not None:
        summary = f"{summary} {kept.summary}"
    return improvement, replace(both, pairs=both.pairs if is_finished else (), choice=choice, summary=summary)


def _scored_mean(rows: Sequence[Mapping[str, Any]], name: str) -> float | None:
    return known_mean([row[name] for row in rows if row["score"] is not None])


def _task_scores(rows: Sequence[Mapping[str, Any]]) -> dict[TaskId, float | None]:
    trials: dict[TaskId, list[float | None]] = {}
    for row in rows:
        if row["score"] is not None:
            trials.setdefault(row["task"], []).append(row["score"])
    return {task: known_mean(scores) for task, scores in trials.items()}


def _sentences(text: str) -> list[str]:
    return [part for line in text.splitlines() for part in _SENTENCE_END.split(line) if part.strip()]
