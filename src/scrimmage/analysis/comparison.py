"""All that a folder of episodes shows: its cells, its verdict, and what a reader should be warned of."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.analysis.floor import (
    BlindResult,
    best_policy,
    blind_results,
    floor_in_words,
    floor_of,
    floor_warning,
)
from scrimmage.analysis.gate import Gate
from scrimmage.analysis.improvement import NO_VERDICT, TUNING, Improvement, ImprovementRecord, read_improvement
from scrimmage.analysis.plan import Plan
from scrimmage.analysis.search.plan import SearchPlan, TeamSpace
from scrimmage.analysis.search.results import SearchResults, read_search
from scrimmage.analysis.stats.cells import Cell, make_cells
from scrimmage.analysis.stats.choice import Choice
from scrimmage.analysis.stats.gate import Regression
from scrimmage.analysis.stats.pairs import Pair
from scrimmage.analysis.stats.relation import Relation, relations
from scrimmage.analysis.stats.standings import Standing
from scrimmage.analysis.stats.verdict import Verdict, verdict
from scrimmage.analysis.sweep_notes import sweep_notes
from scrimmage.core.cost_cap import CAPPED
from scrimmage.harness.blind_policy import DO_NOTHING
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.harness.sweep_state import SweepState
from scrimmage.util.text import printable

NOT_SCORED = "These conversations were not scored, so there is no verdict."
WINNER = "winner.toml"
MOST_ROWS_SHOWN = 30


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The results of `compare`. Printed, or shown in a notebook, it is a table of the teams and the verdict.

    Attributes:
        folder: Holds `runs.sqlite` and `report.html`.
        cells: Score, cost and failures, for each team and number of distractors.
        pairs: For each two teams, the difference in score, its interval and its verdict.
        summary: In plain words: the team to ship or the best bet, why, and the risk.
        choice: That team. None only when no team has a score, or none meets the requirements.
        frontier: The teams that no other matches in both score and cost, cheapest first.
        standings: Each team's figures beside the choice's, at the level of the choice.
        winner: The experiment file of the chosen team, which `load_team`, `chat` and `serve` take.
        floor: The score of the best blind policy, such as doing nothing, over the tasks that need no judge.
        floor_policy: That policy's name.
        floor_warning: Says so if the choice scores no more than the floor. Otherwise empty.
        blind_policies: For each by name, its `score`, the tasks that it `passes`, and those left `unscored`.
        notes: What a reader should be warned of, such as unscored episodes.
        relations: How the measures of coordination go with success.
        plan: The suite, models, teams and tasks that were asked for.
        episodes: Each episode's score, reason and usage.
        stopped: Why the sweep stopped short, if it did.
        remaining: How many episodes the same call would still play.
        sweep: The latest sweep's `state`, its `planned` episodes, and what is `spent`. None where none is recorded.
        search: Where the money went, in a folder that `scrimmage search` wrote.
        improvement: The rewrite and its verdict, in a folder that `scrimmage improve` wrote.
        regressions: The teams that score less than in the `gate` folder, by enough to fail the gate.
        gate: Whether it is `met`, the `failures` if not, and for each of the `teams` the tasks that `fell` and `rose`.
    """

    folder: Path
    cells: list[Cell]
    pairs: tuple[Pair, ...]
    summary: str
    choice: Choice | None = None
    frontier: tuple[Standing, ...] = ()
    standings: tuple[Standing, ...] = ()
    winner: Path | None = None
    floor: float | None
    floor_policy: str | None = None
    floor_warning: str = ""
    blind_policies: dict[str, BlindResult] = field(default_factory=dict)
    notes: list[str]
    relations: list[Relation] = field(default_factory=list)
    plan: Plan
    episodes: list[Summary]
    stopped: str = ""
    remaining: int = 0
    sweep: SweepState | None = None
    search: SearchResults | None = None
    improvement: Improvement | None = None
    regressions: list[Regression] = field(default_factory=list)
    gate: Gate | None = None

    @property
    def floor_note(self) -> str:
        """The floor in words. Empty if there is none."""
        return floor_in_words(self.blind_policies)

    @property
    def unfinished(self) -> str:
        """Why episodes are missing, and how many. Empty if none are."""
        if not (self.stopped or self.remaining):
            return ""
        if self.search:
            return self.stopped + ("" if self.sweep and self.sweep.state == "running" else " Run the same to go on.")
        of = f" of {self.sweep.planned:,}" if self.sweep else ""
        then = (
            "" if self.gate or (self.sweep and self.sweep.state == "running") else " Run the same again to play them."
        )
        return f"{self.stopped} Episodes left: {self.remaining:,}{of}.{then}".strip()

    def with_gate(self, gate: Gate | None) -> "Comparison":
        if not gate:
            return self
        notes = [*self.notes, *gate.remarks(), gate.summary]
        return replace(self, gate=gate, regressions=gate.regressions, notes=notes)

    def to_json(self) -> dict[str, Any]:
        """What `scrimmage compare --json` prints, as plain values."""
        shown = {name: value for name, value in vars(self).items() if name not in ("plan", "episodes", "cells")}
        cells = [
            {name: value._asdict() if hasattr(value, "_asdict") else value for name, value in vars(cell).items()}
            for cell in self.cells
        ]
        fields: dict[str, Any] = {"suite": self.plan.suite, "setup": self.plan.setup, "cells": cells, **shown}
        fields["not_made_for"] = self.plan.not_made_for
        if self.search and self.sweep:
            fields |= {"spent": self.sweep.spent, "search": self.search.to_json()}
        if improvement := fields.pop("improvement"):
            fields |= improvement.to_json()
        built: dict[str, Any] = msgspec.to_builtins(fields, enc_hook=str)
        return built

    def __repr__(self) -> str:
        rows = self._table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join([team.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for team, *rest in rows]
        return printable("\n".join([*table, "", *self._remarks(), self.summary]))

    def _repr_html_(self) -> str:
        head, *rows = ([escape(text) for text in row] for row in self._table())
        body = "".join(f"<tr><th>{team}</th><td>{'</td><td>'.join(rest)}</td></tr>" for team, *rest in rows)
        table = f"<table><thead><tr><th>{'</th><th>'.join(head)}</th></tr></thead><tbody>{body}</tbody></table>"
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self._remarks())
        # Without these classes Jupyter reads what lies between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self.summary)}</b></p>{table}{remarks}</div>'

    def _table(self) -> list[list[str]]:
        best = sorted(self.cells, key=lambda cell: (cell.distractors, cell.score is None, -(cell.score or 0)))
        return [["team", "distractors", "score", "95% interval", "scored", "tokens each", "cost"]] + [
            [
                self.plan.marked(cell.team),
                str(cell.distractors),
                "-" if cell.score is None else f"{cell.score:.0%}",
                "-" if cell.low is None else f"{cell.low:.0%} to {cell.high:.0%}",
                f"{cell.scored}/{cell.attempted}",
                f"{cell.tokens_per_episode.mean:,.0f}" if cell.tokens_per_episode else "unknown",
                "unknown" if cell.cost is None else f"${cell.cost:,.{4 if cell.cost >= 0.001 else 6}f}",
            ]
            for cell in best[:MOST_ROWS_SHOWN]
        ]

    def _remarks(self) -> Iterator[str]:
        if len(self.cells) > MOST_ROWS_SHOWN:
            yield f"{len(self.cells) - MOST_ROWS_SHOWN:,} more rows are in `cells`."
        yield from filter(None, [self.floor_warning, self.floor_note])
        yield from self.notes
        for worse in self.regressions:
            yield f"Regression: {worse.team} is {worse.difference * 100:+.1f} points from the baseline."
        if self.unfinished:
            yield self.unfinished
        yield f"Report: {self.folder / 'report.html'}"


def read_comparison(
    store: Store, *, only: Callable[[Summary], bool] | None = None, **terms: float | None
) -> Comparison:
    """`terms` replace the plan's `margin`, `max_task_cost` and `max_task_seconds`."""
    plan, sweep = Plan.of(store), SweepState.read(store)
    plan = msgspec.structs.replace(plan, **{name: value for name, value in terms.items() if value is not None})
    as_ended = list(filter(only, store.summaries()))
    episodes = plan.in_order(as_ended)
    cells, search, improvement = make_cells(episodes), None, None
    deciding: dict[str, Any] = {name: getattr(plan, name) for name in ("margin", "max_task_cost", "max_task_seconds")}
    if searched := SearchPlan.read(store):
        space = TeamSpace(searched, plan.margin, plan.max_task_cost, plan.max_task_seconds)
        search, decided = read_search(space, as_ended, store.spent())
        frontier = {each.team for each in decided.frontier}
        cells = [replace(cell, frontier=cell.team in frontier) for cell in cells]
        sweep = sweep and sweep.of_a_search(len(episodes))
    elif record := ImprovementRecord.read(store):
        compared = set(record.compared)
        final = [episode for episode in episodes if episode.task in compared]
        ended = sum(episode.reason != CAPPED for episode in final)
        improvement, decided = read_improvement(record, score_rows(final), store.spent(), ended=ended, **deciding)
    elif store.setting(TUNING):
        decided = Verdict((), NO_VERDICT)
    else:
        decided = verdict(score_rows(episodes), planned_tasks=len(plan.tasks) if plan.stop_early else None, **deciding)
    blind_scores = {DO_NOTHING: plan.do_nothing, **plan.blind}
    blind = blind_results(blind_scores, dict.fromkeys(e.task for e in episodes))
    return Comparison(
        folder=store.folder,
        cells=cells,
        pairs=decided.pairs,
        summary=decided.summary if any(c.scored or c.errors for c in cells) or not cells else NOT_SCORED,
        choice=decided.choice,
        frontier=decided.frontier,
        standings=decided.standings,
        winner=_winner(store.folder, decided.choice),
        floor=floor_of(blind),
        floor_policy=best_policy(blind),
        floor_warning=floor_warning(decided.choice, episodes, blind_scores),
        blind_policies=blind,
        notes=[*plan.caveats(cell.team for cell in cells), *sweep_notes(plan, cells, episodes), *decided.notes],
        relations=relations(episodes),
        plan=plan,
        episodes=episodes,
        stopped=sweep.stopped if sweep else "",
        remaining=sweep.remaining if sweep else 0,
        sweep=sweep,
        search=search,
        improvement=improvement,
    ).with_gate(Gate.read(store))


def _winner(folder: Path, choice: Choice | None) -> Path | None:
    """The folder's winner.toml, if it holds this team. Another margin or limit may have chosen another."""
    with suppress(OSError, ValueError):
        written = tomllib.loads((folder / WINNER).read_text("utf-8"))
        if choice and (written.get("teams"), written.get("distractors", [0])) == ([choice.team], [choice.distractors]):
            return folder / WINNER
    return None


def score_rows(episodes: Iterable[Summary]) -> list[dict[str, Any]]:
    return [
        {"team": e.team, "distractors": e.distractors, "task": e.task, "trial": e.trial, "score": e.score}
        | {"cost": e.usage.cost, "tokens": e.usage.tokens, "seconds": e.seconds}
        for e in episodes
    ]
