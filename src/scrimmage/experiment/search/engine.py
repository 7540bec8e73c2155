"""`search`, the engine without agents."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from random import Random
from typing import Any

from scrimmage.analysis.search.beliefs import Goal, Played
from scrimmage.analysis.search.conclusion import SearchVerdict, conclude
from scrimmage.analysis.search.space import Config, Space
from scrimmage.experiment.search.searcher import Searcher
from scrimmage.util.errors import InputError


def search(
    space: Mapping[str, Sequence[Any]],
    tasks: Iterable[Any],
    play: Callable[[dict[str, Any], Any], Mapping[str, Any] | None],
    *,
    budget: float = 5.0,
    margin: float = 0.05,
    max_task_cost: float | None = None,
    max_task_seconds: float | None = None,
    seed: int = 0,
) -> SearchVerdict:
    """Find the cheapest configuration within the margin of the best, playing only where the answer is still open.

    Args:
        space: Each factor's levels, as in `{"planner": ["a", "b"], "solver": ["a", "b"]}`.
        tasks: Anything that `play` takes. No configuration is played twice on a task.
        play: Given a level for each factor and a task, returns a mapping with `score` (0 to 1), `cost` and perhaps
            `seconds`. None, or a score of None, means no result.
        budget: The most to spend, in the unit of `cost`. The search stops sooner if more would not change its choice.
        margin: The loss in score that is worth a lower cost. With 0, it looks for the best score.
        max_task_cost: Rules out configurations whose mean cost is above this.
        max_task_seconds: Rules out configurations whose 95th percentile of `seconds` is above this.
        seed: Orders the tasks and draws the first configurations.
    """
    listed = [] if isinstance(tasks, str) or not isinstance(tasks, Iterable) else list(tasks)
    if not listed:
        raise InputError("There are no tasks to search on. Give a list of one or more.")
    check_amount("budget", budget)
    check_amount("margin", margin, below=1)
    for name, limit in (("max_task_cost", max_task_cost), ("max_task_seconds", max_task_seconds)):
        if limit is not None and limit != math.inf:
            check_amount(name, limit)
    if not budget:
        raise InputError("A budget of 0 buys nothing. The least that would do is the cost of two episodes.")
    goal = Goal(Space(space), len(listed), 1, margin, max_task_cost, max_task_seconds)
    searcher = Searcher(goal, budget, seed)
    Random(seed).shuffle(listed)

    def label(config: Config) -> str:
        return " + ".join(f"{factor}={level}" for factor, level in goal.space.named(config).items())

    while asked := searcher.ask():
        config, turn = asked
        task = listed[turn]
        result = play(goal.space.named(config), task)
        try:
            score, cost, seconds = _figures(result, needs_seconds=max_task_seconds is not None)
        except InputError as error:
            raise InputError(f"play gave a bad result for {label(config)} on the task {task!r:.60}: {error}") from None
        searcher.tell(Played(config, turn, score, cost, seconds, cost or 0))
    if least := searcher.least_budget():
        raise InputError(
            f"A budget of {budget:g} is too small to compare anything, as one episode cost {searcher.spent:.3g}. "
            f"The least that would do is about {least:g}, which tries each level once."
        )
    return conclude(goal, searcher.episodes, label, lambda cost: f"{cost:,.0f}" if cost >= 1000 else f"{cost:.3g}")


def check_amount(name: str, value: Any, *, below: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < below:
        most = f", below {below:g}" if below < math.inf else ""
        raise InputError(f"{name} cannot be {value!r:.40}. Give a number of 0 or more{most}.")


def _figures(result: Any, *, needs_seconds: bool) -> tuple[float | None, float | None, float | None]:
    if result is None:
        return None, None, None
    if not hasattr(result, "keys") or "score" not in result:
        raise InputError(f"{result!r:.60} has no score. Return a mapping with score and cost, or None for no result.")
    score, cost, seconds = (_number(name, result.get(name)) for name in ("score", "cost", "seconds"))
    if score is not None and score > 1:
        raise InputError(f"its score is {score:g}. Scale scores to lie from 0 to 1.")
    if score is not None and cost is None:
        raise InputError("it has no cost, so the budget cannot be kept. Give one, if only in tokens.")
    if score is not None and seconds is None and needs_seconds:
        raise InputError("it has no seconds, which max_task_seconds needs.")
    return score, cost, seconds


def _number(name: str, value: Any) -> float | None:
    try:
        number = math.nan if value is None or value == "" else float(value)
    except (TypeError, ValueError):
        raise InputError(f"its {name} is {value!r:.40}, which is not a number.") from None
    if math.isnan(number):
        return None
    check_amount(f"its {name}", number)
    return number
