"""All that a folder of episodes shows: its cells, its verdict, and what a reader should be warned of."""

import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.analysis.floor import (
    BlindResult,
    Scores,
    best_policy,
    blind_results,
    floor_in_words,
    floor_of,
    floor_warning,
)
from scrimmage.analysis.gate import Gate
from scrimmage.analysis.improvement import NO_VERDICT, TUNING, Improvement, ImprovementRecord, read_improvement
from scrimmage.analysis.search.plan import SearchPlan, TeamSpace
from scrimmage.analysis.search.results import SearchResults, read_search
from scrimmage.analysis.stats.cells import Cell, is_error, make_cells
from scrimmage.analysis.stats.choice import Choice
from scrimmage.analysis.stats.gate import Regression
from scrimmage.analysis.stats.pairs import Pair
from scrimmage.analysis.stats.relation import Relation, relations
from scrimmage.analysis.stats.standings import Standing
from scrimmage.analysis.stats.verdict import Verdict, verdict
from scrimmage.core.cost_cap import CAPPED
from scrimmage.harness.assessment import JUDGE_FAILED
from scrimmage.harness.blind_policy import DO_NOTHING
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.judge import UNREADABLE
from scrimmage.harness.store import Store
from scrimmage.harness.sweep_state import SweepState
from scrimmage.harness.task import TaskId
from scrimmage.harness.tool_crashes import TOOL_CRASH, total_crashes
from scrimmage.util.text import printable

TINY_MODEL = (
    "So small a model (local, 350M parameters) only demonstrates the tool, and is no evidence about architectures. "
    "Name another with --model, such as --model openai:gpt-6.2-sol or --model ollama:qwen3."
)
NOT_SCORED = "These conversations were not scored, so there is no verdict."
WINNER = "winner.toml"
MOST_ROWS_SHOWN = 30
MOST_TEAMS_NAMED = 8


class Plan(msgspec.Struct, kw_only=True):
    """What the store keeps of a sweep besides its episodes."""

    suite: str = ""
    setup: dict[str, str] = {}
    """The models and the other conditions, as readers are shown them."""
    teams: list[str] = []
    tasks: list[TaskId] = []
    """In the order of play."""
    do_nothing: Scores = {}
    """By task id, the score of an agent that does nothing."""
    blind: dict[str, Scores] = {}
    """The same for each other blind policy."""
    blind_hash: str = ""
    """Of the policies and tasks that `blind` was played with."""
    notes: dict[str, str] = {}
    """By team, what readers should know of how it was set up."""
    first_agents: dict[str, str] = {}
    """By team, its root or start."""
    not_made_for: dict[str, str] = {}
    """By team, the kinds of task that it declares it cannot do, and why."""
    margin: float = 0.05
    max_task_cost: float | None = None
    max_task_seconds: float | None = None
    stop_early: bool = False
    tiny_model: bool = False

    @classmethod
    def of(cls, store: Store) -> "Plan":
        return msgspec.convert(store.setting("plan") or {}, cls)

    def marked(self, team: str) -> str:
        """A team's name in a table, pointing to its line of `caveats` if it has one."""
        return f"{team} †" if team in self.not_made_for else team

    def caveats(self, teams: Iterable[str]) -> list[str]:
        declared = {team: self.not_made_for[team] for team in teams if team in self.not_made_for}
        return [f"† {named}: not made for {words}." for words, named in teams_by_value(declared).items()]

    def in_order(self, episodes: Iterable[Summary]) -> list[Summary]:
        """As planned, and not as they happened to end."""
        teams, tasks = ({item: place for place, item in enumerate(order)} for order in (self.teams, self.tasks))
        return sorted(
            episodes,
            key=lambda e: (e.distractors, teams.get(e.team, len(teams)), tasks.get(e.task, len(tasks)), e.trial),
        )


def teams_by_value(by_team: Mapping[str, str]) -> dict[str, str]:
    """For each value, the teams that have it, in words."""
    teams: dict[str, list[str]] = {}
    for team, value in by_team.items():
        teams.setdefault(value, []).append(team)
    return {value: _some_teams(names) for value, names in teams.items()}


_REPLY_NOTES = {
    "reply_cut": "Episodes in which a reply was cut off at a cap on tokens, which may have cost score: {}. "
    "Raise the model's max_tokens.",
    "reply_refused": "Episodes in which the model refused to answer, unscored where it gave no words: {}.",
    "reply_filtered": "Episodes in which the provider's content filter stopped a reply: {}.",
    "reply_discarded": "Episodes in which a reply was billed, but broke off or was marked for discarding: {}.",
    "unrecorded_call": "Episodes in which a tool call had no recording, and got an error that the real tool might not "
    "give: {}. They are scored as usual, which favours teams that work as production did.",
    "temperature_dropped": "Episodes played without your temperature, as the model takes none or has its own: {}.",
}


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
        notes=[*plan.caveats(cell.team for cell in cells), *_notes(plan, cells, episodes), *decided.notes],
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


def _by_team(cells: list[Cell], count: Callable[[Cell], int]) -> str:
    counts: Counter[str] = Counter()
    attempted: Counter[str] = Counter()
    for cell in cells:
        counts[cell.team] += count(cell)
        attempted[cell.team] += cell.attempted
    return _some_teams([f"{team} {number} of {attempted[team]}" for team, number in counts.items() if number])


def _some_teams(found: list[str]) -> str:
    more = f", and {len(found) - MOST_TEAMS_NAMED:,} more teams" if found[MOST_TEAMS_NAMED:] else ""
    return ", ".join(found[:MOST_TEAMS_NAMED]) + more


def _flagged(flag: str, cell: Cell) -> int:
    return cell.flags.get(flag, 0)


def _cost_notes(cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    priced = [e for e in episodes if e.usage.cached_tokens and e.usage.cost and e.spent]
    if any((e.spent or 0) < 0.99 * (e.usage.cost or 0) for e in priced):
        yield (
            "Each episode is priced as if the provider's prompt cache had been empty at its start, so that trials and "
            f"the order of teams change no cost. Less was billed: ${sum(e.spent or 0 for e in episodes):,.4f} in all."
        )
    if shared := _by_team(cells, lambda cell: cell.flags.get("shared_cache", 0)):
        yield (
            f"Costs are too low where an episode read what another episode had cached: {shared}. "
            "Give the model's --price, with its cached rate, to correct them."
        )


def _crash_notes(cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    counts = [(n, tool, kind) for tool, kinds in total_crashes(episodes).items() for kind, n in kinds.items()]
    if not counts:
        return
    listed = [f"{tool} {kind} ({n:,})" for n, tool, kind in sorted(counts, key=lambda count: -count[0])]
    more = f", and {len(listed) - MOST_ROWS_SHOWN:,} more" if listed[MOST_ROWS_SHOWN:] else ""
    note = f"Tool calls that raised an exception: {', '.join(listed[:MOST_ROWS_SHOWN])}{more}."
    if failed := _by_team(cells, lambda cell: cell.failures.get(TOOL_CRASH, 0)):
        first = next(episode for episode in episodes if episode.reason == TOOL_CRASH)
        note += f" Episodes that failed after one, so that the verdict may reflect a bug: {failed}."
        note += f" The first: {' '.join(first.detail.split())[:500].rstrip('.')}."
    yield f"{note} `scrimmage view` shows the tracebacks."


def _mixture_notes(cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    untimed = Counter((e.team, e.distractors) for e in episodes if e.seconds is None)
    if cached := _by_team(cells, lambda cell: untimed[cell.team, cell.distractors]):
        yield f"Times leave out episodes with replies from the cache: {cached}. To time them, run without --cache."
    if len(versions := Counter(e.version for e in episodes if e.score is not None)) > 1:
        counts = ", ".join(f"{n:,} by {name or 'the first release'}" for name, n in sorted(versions.items()))
        yield f"Episodes were played by different versions of scrimmage: {counts}. For one, give another --out."


def _notes(plan: Plan, cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    by_team = partial(_by_team, cells)
    yield from _crash_notes(cells, episodes)
    yield from filter(None, map(plan.notes.get, dict.fromkeys(cell.team for cell in cells)))
    if errors := by_team(lambda cell: cell.errors):
        example = next(episode for episode in episodes if is_error(episode))
        yield (
            f"Unscored through no fault of the team's: {errors}. They count neither as passes nor as failures. "
            f"The first ({example.reason}): {example.detail[:200]}"
        )
    unjudged = Counter(
        (e.team, e.distractors) for e in episodes if e.score is not None and {UNREADABLE, JUDGE_FAILED} & {*e.flags}
    )
    if gaps := by_team(lambda cell: unjudged[cell.team, cell.distractors]):
        yield (
            f"Judged measures are missing where the judge failed or could not be read: {gaps}. "
            "The scores stand, and `scrimmage rejudge` fills in the rest."
        )
    if unscored := by_team(lambda cell: cell.attempted - cell.scored - cell.errors):
        yield f"Not scored, as nothing says what a pass would be: {unscored}."
    if hits := by_team(lambda cell: cell.limit_hits if cell.scored else 0):
        yield f"Scored 0 for reaching a limit: {hits}."
    if overflows := by_team(lambda cell: cell.failures.get("context_overflow", 0)):
        yield f"Scored 0 because a request did not fit the model's context: {overflows}."
    if crowded := by_team(lambda cell: cell.failures.get("too_many_tools", 0)):
        yield f"Scored 0 because the provider takes fewer tools than one agent held: {crowded}."
    if cut := by_team(lambda cell: cell.flags.get("prompt_cut", 0)):
        yield (
            f"The server reported far fewer input tokens than it was sent, so it may have truncated prompts: {cut}. "
            "That penalises long prompts. Raise the server's context size."
        )
    yield from (note.format(n) for flag, note in _REPLY_NOTES.items() if (n := by_team(partial(_flagged, flag))))
    yield from _cost_notes(cells, episodes)
    yield from _mixture_notes(cells, episodes)
    if early := by_team(lambda cell: cell.flags.get("simulator_fault", 0)):
        yield f"Suspected simulator faults, such as a user who agreed and stopped at once: {early}. See --last-turn."
    if plan.stop_early:
        yield "Beaten teams were dropped early, so teams may have played different numbers of tasks."
    if plan.tiny_model:
        yield TINY_MODEL
