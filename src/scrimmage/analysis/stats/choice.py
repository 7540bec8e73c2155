"""The one team that a verdict ends with: why it was chosen, and the risk of taking it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from math import comb
from typing import Any

from scrimmage.analysis.stats.pairs import Pair
from scrimmage.analysis.stats.regret import Regret, regret_of
from scrimmage.analysis.stats.score_table import TeamResults, pair_by_task
from scrimmage.analysis.stats.standings import Requirements, select, standings_of, unit_of
from scrimmage.util.text import counted, dollars, in_points, named

OUT_OF_REACH = 20
"""When settling would take this many times the tasks so far, the reader is also told what halves the risk."""


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The cheapest team whose score is within the margin of the best. Fields read as `choice.team` or `choice["team"]`.

    Attributes:
        team: Its name.
        distractors: The level of distractors that it was chosen at.
        score: Its mean score.
        cost: Its mean cost for one task, or None if that is unknown.
        regret: How much more the best eligible team may score, at 95% confidence.
        reason: Why it was chosen, the risk, and what settling that would take, in plain words.
        proven: It is shown to be within the margin of the best, and `reason` says to ship it. If not, it is a best bet.
        tokens: Its mean tokens for one task, if known.
        more_tasks: About how many more tasks would bring `regret` within the margin, if any number would.
        more_cost: What those would cost, for the teams that are still in question.
        models: After a search, by agent the name of its model. Coordinators that the architecture adds are among them.
    """

    team: str
    distractors: int
    score: float
    cost: float | None
    regret: float
    reason: str
    proven: bool = False
    tokens: float | None = None
    more_tasks: int | None = None
    more_cost: float | None = None
    models: dict[str, str] | None = field(default=None, hash=False)

    def __getitem__(self, name: str) -> Any:
        return asdict(self)[name]


class Contest:
    """The teams of one level, and the one that is selected from them."""

    def __init__(
        self,
        teams: Mapping[str, TeamResults],
        level: int,
        *,
        margin: float,
        requirements: Requirements,
        planned_tasks: int | None,
    ) -> None:
        self._teams, self._margin, self._planned_tasks = teams, margin, planned_tasks
        self._has_requirements = requirements != Requirements()
        self._unit = unit_of(teams.values())
        self.standings = {each.team: each for each in standings_of(teams, level, self._unit, requirements)}
        self._unscored = [each.team for each in self.standings.values() if not each.tasks]
        self._scores = {t.team: teams[t.team].scores for t in self.standings.values() if t.tasks and not t.ruled_out}
        self._prices = {team: teams[team].prices[self._unit] for team in self._scores}
        self.selection = select(self._scores, self._prices, margin) if self._scores else None

    def choose(self, pairs: Sequence[Pair], alpha: float) -> Choice | None:
        """`pairs` are this level's, judged together at `alpha`. It fills in each standing's lead."""
        if self.selection is None:
            return None
        team = self.selection.team
        decided = (p for p in pairs if p.verdict in ("better", "worse") and {p.a, p.b} <= self._scores.keys())
        wins = {(pair.a, pair.b) if pair.verdict == "better" else (pair.b, pair.a) for pair in decided}
        regret = self._regret(team, wins, alpha)
        for rival, standing in self.standings.items():
            differences = pair_by_task(self._teams[rival].scores, self._teams[team].scores).differences
            lead = float(differences.mean()) if len(differences) and rival != team else None
            self.standings[rival] = replace(standing, lead=lead, most_lead=regret.leads.get(rival))

        own, doubts = self.standings[team], list(self._doubts(team))
        is_open = regret.bound > self._margin
        proven = len(self._scores) > 1 and not is_open and not doubts
        more_tasks, more_cost = self._further(team, regret, self._margin) if is_open else (None, None)
        opening = f"{'Ship' if proven else 'Best bet is'} {team}: {self._why(team, wins)}."
        return Choice(
            team=team,
            distractors=own.distractors,
            score=own.score or 0.0,
            cost=own.cost,
            tokens=own.tokens,
            regret=regret.bound,
            reason=" ".join([opening, *self._risk(team, regret, alpha, more_tasks, more_cost), *doubts]),
            proven=proven,
            more_tasks=more_tasks,
            more_cost=more_cost,
        )

    def why_no_choice(self) -> str:
        if not (out := self._ruled_out()):
            return "No team has a score, so there is nothing to choose."
        unknown = any("unknown" in each.ruled_out for each in self.standings.values())
        fix = "Give the figures that are unknown, or drop the limit" if unknown else "Raise the limit"
        return f"No team meets the requirements: {out}. {fix}."

    def notes(self) -> Iterator[str]:
        """What was left out of the choice."""
        if self.selection and (out := self._ruled_out()):
            yield f"Ruled out: {out}."
        short = sorted((each for each in self.standings.values() if each.missing), key=lambda each: -each.missing)
        if short and self.selection:
            gaps = named([f"{each.team} ({each.missing:,})" for each in short])
            total = short[0].missing + short[0].tasks
            yield f"Teams are compared on the tasks that they share. Of {total:,}, some have no score for {gaps}."
        elif trials := [f"{n} {count:,}" for n, team in self._teams.items() if (count := team.unscored)]:
            yield f"Episodes without a score are left out: {named(trials)}."
        priced = {team for team, prices in self._prices.items() if prices}
        if self._unit == "tokens" and len(self._scores) > 1:
            yield "Tokens stand in for cost, as not every price is known."
        if priced and (unknown := [team for team in self._scores if team not in priced]):
            yield f"The cost of {named(unknown)} is unknown, so it is not taken to be the cheapest."
        if partly := [team for team in self._scores if team in priced and self._teams[team].unknown[self._unit]]:
            yield f"Episodes whose cost is unknown are left out of the mean cost of {named(partly)}."

    def _ruled_out(self) -> str:
        out = sorted((each for each in self.standings.values() if each.ruled_out), key=lambda each: -(each.score or 0))
        if not self.selection:  # A figure that is unknown is the first thing to put right.
            out.sort(key=lambda each: "unknown" not in each.ruled_out)
        return named([f"{each.team} ({each.ruled_out})" for each in out]) if out else ""

    def _regret(self, team: str, wins: set[tuple[str, str]], alpha: float) -> Regret:
        # A beaten team is not the best. If the best was wrongly beaten, one of its bounds below fails as well.
        beaten = {loser for _, loser in wins}
        if beaten >= self._scores.keys():  # On different tasks, wins can form a circle.
            beaten = set()
        rivals = {rival: scores for rival, scores in self._scores.items() if rival != team and rival not in beaten}
        # Requirements make it a matter of chance which team is the best eligible one, so every pair has to hold.
        count = max(len(self._teams), 2)
        shares = 2 * comb(count, 2) if self._has_requirements else max(count - 1, 2)
        return regret_of(self._scores[team], rivals, tail=alpha / shares, planned_tasks=self._planned_tasks)

    def _why(self, team: str, wins: set[tuple[str, str]]) -> str:
        assert self.selection
        best, close, prices = self.selection.best, self.selection.close, self.selection.prices
        rivals, score = [rival for rival in self._scores if rival != team], f"{self.standings[team].score:.0%}"
        if not rivals:
            only = "was run" if len(self._teams) == 1 else "has a score" if not self._ruled_out() else "is eligible"
            return f"it scores {score}, and there is nothing to compare, as no other team {only}"
        if all((team, rival) in wins for rival in rivals):
            gap = f" by about {in_points(abs(self.standings[rivals[0]].lead or 0))}" if len(rivals) == 1 else ""
            return f"it beats {named(rivals)}{gap}"
        shared = " on shared tasks" if any(self.standings[each].missing for each in self._scores) else ""
        if len(close) == 1:
            alone = f", and no other team is within {in_points(self._margin)}" if self._margin else ""
            return f"it has the best score{shared} ({score}){alone}"
        dearer = [rival for rival in close if team in prices and prices.get(rival, 0) > prices[team] * (1 + 1e-6)]
        if not dearer:
            cost = "no team that close is known to cost less" if prices else "no costs are known"
            return (
                f"it {'has the best score' if team == best else 'is close to the best'}{shared} ({score}), and {cost}"
            )
        top = max(dearer, key=lambda rival: (round(self.standings[rival].lead or 0, 9), prices[rival]))
        lead = round(self.standings[top].lead or 0, 9)
        place = f"{in_points(abs(lead))} {'behind' if lead > 0 else 'ahead of'}" if lead else "level with"
        near = f"within {in_points(self._margin)} of the best" if self._margin else "with the best score"
        return (
            f"it is the cheapest of {len(close):,} teams {near}. "
            f"It scores {score} for {self._price(team)} a task, {place} {top}{shared}, which takes {self._price(top)}"
        )

    def _price(self, team: str) -> str:
        price = self.standings[team].price(self._unit) or 0
        if self._unit == "tokens":
            return f"{price:,.0f} tokens"
        return dollars(price) if self._teams[team].in_dollars else f"{price:,.3g}"

    def _risk(self, team: str, regret: Regret, alpha: float, tasks: int | None, cost: float | None) -> Iterator[str]:
        if not regret.bound:
            return
        confidence = f"({(1 - alpha) * 100:g}% confidence)"
        if regret.bound <= self._margin:
            yield f"No other team is more than {in_points(regret.bound)} better {confidence}."
            return
        yield f"Another team could still be up to {in_points(regret.bound)} better {confidence}."
        if apart := [rival for rival in regret.leads if self.standings[rival].lead is None]:
            yield f"It has no scored task in common with {named(apart)}: run them on the same tasks to settle that."
            return
        if tasks:
            yield f"Settling that would take about {_effort(tasks, cost)}."
        else:
            yield "They are too close to the margin for more tasks to settle that, so consider a wider one."
        if not tasks or tasks > OUT_OF_REACH * self.standings[team].tasks:
            ahead = max([0.0, *(self.standings[rival].lead or 0 for rival in regret.leads)])
            target = (regret.bound + ahead) / 2
            tasks, cost = self._further(team, regret, target)
            if tasks and target > self._margin:
                yield f"About {_effort(tasks, cost)} would narrow it to {in_points(target)}."

    def _further(self, team: str, regret: Regret, target: float) -> tuple[int | None, float | None]:
        """The tasks and the dollars that would bring the bound down to the target."""
        if not (needed := regret.more_tasks(target)):
            return None, None
        needed[team] = max(needed.values())
        costs = {each: self.standings[each].cost if self._teams[each].in_dollars else None for each in needed}
        if None in costs.values():
            return needed[team], None
        return needed[team], sum(n * self._teams[each].trials * (costs[each] or 0) for each, n in needed.items())

    def _doubts(self, team: str) -> Iterator[str]:
        """What keeps a team from being proven, whatever its bound."""
        # Under early stopping, a task that a team was spared is no missing score.
        tasks = {task: 0.0 for each in self._teams.values() for task in each.scores if self._planned_tasks is None}
        failing = {name: {**tasks, **self._teams[name].scores_if_failed} for name in self._scores}
        if failing != self._scores and (other := select(failing, self._prices, self._margin).team) != team:
            yield f"If missing scores were counted as failures, the choice would be {other}."
        if self._unscored:
            yield f"There is no score for {named(self._unscored)}, which could be better."
        if not self.standings[team].score:
            yield "It passed no task."


def _effort(tasks: int, cost: float | None) -> str:
    return counted(tasks, "more task") + ("" if cost is None else f" ({dollars(cost)})")
