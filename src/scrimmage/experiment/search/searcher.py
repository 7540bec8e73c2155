"""Which episode a search plays next, and when it stops."""

from collections import defaultdict, deque
from decimal import ROUND_UP, Context
from itertools import count
from random import Random

import numpy as np

from scrimmage.analysis.search.acquisition import chance_of_a_score, worth
from scrimmage.analysis.search.beliefs import Beliefs, Goal, Played, beliefs_after, on_one_thread
from scrimmage.analysis.search.risk import Risk
from scrimmage.analysis.search.space import MOST_LEVELS, Config

MOST_PLAYED = 500
"""Configurations that one search plays, unless trying each level once takes more. The model's work is cubic in them."""
OVERSPEND = 0.04
"""The share of the budget by which an unusually dear last episode may exceed it."""
_BATCH_SHARE = 0.04
"""The model is fitted again once the episodes have grown, or the budget has shrunk, by this share."""
_LEAST_BATCH = 4
_LEAST_PROOF = 20
"""With fewer episodes than this, next to nothing can be proven of a rival."""


class Searcher:
    """`ask` for an episode and `tell` its result. Several may be under way, and stored ones may be told unasked.

    Every configuration takes its turns in order. The caller gives each turn a task, in one random order for all.
    """

    def __init__(self, goal: Goal, budget: float, seed: int) -> None:
        self.goal, self.budget = goal, budget
        self.opening = sorted(goal.space.covering(Random(seed)), key=goal.relative_cost)
        self.episodes: list[Played] = []
        self.spent = 0.0
        self._taken: defaultdict[Config, set[int]] = defaultdict(set)
        self._reserved: dict[tuple[Config, int], float] = {}
        self._queue: deque[int] = deque()
        self._beliefs: Beliefs | None = None
        self._dearest: float | None = None

    def ask(self) -> tuple[Config, int] | None:
        """A configuration and its turn. None means wait for those under way or, with none, that the search is over."""
        if self._dearest is None:
            return None if self._reserved else self._first()
        if not self._queue:
            self._plan(self._beliefs)
        if not (self._queue or self._reserved):
            self._plan(None)  # Only the episodes decide when to stop, so a search that is run again stops at once.
        beliefs = self._beliefs
        while beliefs and self._queue:
            index = self._queue[0]
            if self._reserved:
                most = beliefs.episode_cost[index] * np.exp(2 * beliefs.episode_spread[index])
                if self.spent + sum(self._reserved.values()) + most > self.budget:
                    return None
            elif not self._affordable(beliefs)[index]:
                self._queue.clear()
                return self.ask()
            return self._take(beliefs.configs[self._queue.popleft()], beliefs.episode_cost[index] * 1.5)
        return None

    def tell(self, episode: Played) -> None:
        self._reserved.pop((episode.config, episode.turn), None)
        self._taken[episode.config].add(episode.turn)
        self.episodes.append(episode)
        self.spent += episode.paid
        if episode.score is not None:
            self._dearest = max(self._dearest or 0, episode.cost or 0, episode.paid)

    def least_budget(self) -> float | None:
        """If the search is over without having compared anything, about what trying each level once would cost."""
        if len(self.episodes) != 1 or self.goal.space.size == 1 or not self.spent:
            return None
        each = self.spent / self.goal.relative_cost(self.episodes[0].config)
        return rounded_up(each * sum(map(self.goal.relative_cost, self.opening)))

    def _first(self) -> tuple[Config, int] | None:
        """Until one episode is scored nothing is known of costs, so they go one at a time."""
        config = min(self.opening, key=lambda config: len(self._taken.get(config, ())))
        if len(self._taken.get(config, ())) >= self.goal.turns:
            others = self.goal.space.candidates((), Random(len(self.episodes)))
            config = next((c for c in others if len(self._taken.get(c, ())) < self.goal.turns), config)
        is_over = len(self._taken.get(config, ())) >= self.goal.turns or len(self.episodes) >= 10 * MOST_LEVELS
        return None if self.spent >= self.budget or is_over else self._take(config, 0)

    def _take(self, config: Config, reserve: float) -> tuple[Config, int]:
        turn = next(turn for turn in count() if turn not in self._taken[config])
        self._taken[config].add(turn)
        self._reserved[config, turn] = reserve
        return config, turn

    def _affordable(self, beliefs: Beliefs) -> np.typing.NDArray[np.bool_]:
        cost, money = beliefs.episode_cost, self.budget - self.spent
        most = np.minimum(cost * np.exp(2 * beliefs.episode_spread), self._dearest or 0)
        usual = np.minimum(cost, np.maximum(beliefs.typical_cost, self._dearest or 0))
        return np.asarray((usual <= money * (1 + 1e-9)) & (most <= money + OVERSPEND * self.budget))

    @on_one_thread()
    def _plan(self, earlier: Beliefs | None) -> None:
        self._beliefs = beliefs = beliefs_after(self.goal, self.episodes, [*self.opening, *self._taken], earlier)
        taken = np.array([len(self._taken.get(config, ())) for config in beliefs.configs])
        affordable = self._affordable(beliefs)
        untried = beliefs.levels @ (taken @ beliefs.levels == 0) > 0
        opening = [beliefs.configs.index(config) for config in self.opening if config not in self._taken]
        if opening := [index for index in opening if affordable[index] and untried[index]]:
            self._queue.extend(opening[: 1 + len(self.episodes) // 4])
            return

        rates = worth(beliefs, self.budget - self.spent) * (taken < self.goal.turns)
        if len(self._taken) >= MOST_PLAYED:
            rates *= taken > 0
        if not (rates * affordable).any() and beliefs.eligible.any():
            rates[self._proof(beliefs)] = 1
            rates *= (taken < self.goal.turns) / (taken + 1)
        # Episodes under way will answer part of the question.
        rates *= affordable * ((beliefs.attempted + 1) / (taken + 1)) ** 2
        size, money = max(_LEAST_BATCH, int(_BATCH_SHARE * len(self.episodes))), _BATCH_SHARE * self.budget
        for index in np.argsort(-rates.round(12), kind="stable")[:size]:
            if rates[index] <= rates.max() / 4:
                break
            for _ in range(min(1 + taken[index] // 4, self.goal.turns - taken[index])):
                if len(self._queue) >= size or money <= 0:
                    return
                self._queue.append(int(index))
                money -= beliefs.episode_cost[index]

    def _proof(self, beliefs: Beliefs) -> list[int]:
        """Once the choice stands, the configurations whose episodes would narrow its risk."""
        if self.goal.space.size > MOST_PLAYED:
            return [beliefs.choice]
        answers = chance_of_a_score(beliefs)
        rivals = [index for index in Risk(beliefs, self.episodes).unproven() if answers[index]]
        least = np.maximum(min(_LEAST_PROOF, self.goal.tasks) - beliefs.attempted[rivals], 0)
        is_in_reach = least @ beliefs.episode_cost[rivals] <= self.budget - self.spent
        return [beliefs.choice, *(rivals if is_in_reach else ())]


def rounded_up(amount: float) -> float:
    """To two significant figures."""
    return float(Context(prec=2, rounding=ROUND_UP).create_decimal(f"{amount:.9g}"))
