"""What a seed decides: who has what, and which problems come when."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

TOOLS = ("saw", "trowel", "boat", "needle")
GOODS = ("wood", "stone", "cloth")
COINS = "coins"
TROUBLES = ("a leaking roof", "a broken bridge", "a flooded cellar", "a fallen wall", "a stuck mill", "a wrecked jetty")
PAY = {1: 4, 2: 6, 3: 8}
"""Coins for each job, by how many jobs the problem has."""
ROUNDS_OPEN = 3

Item = TypeVar("Item")


@dataclass
class Settler:
    holdings: Counter[str]
    makes: str
    output: int
    """How much of it in a round."""
    sight: int
    """Its weight in the draw of who notices a problem."""


@dataclass
class RepairJob:
    tool: str
    good: str
    amount: int
    done_by: str = ""

    def __str__(self) -> str:
        return f"a {self.tool} and {self.amount} {self.good} ({f'done by {self.done_by}' if self.done_by else 'open'})"


@dataclass
class Problem:
    id: str
    trouble: str
    jobs: list[RepairJob]
    starts: int
    due: int
    known_to: set[str] = field(default_factory=set)

    @property
    def pay(self) -> int:
        return PAY[len(self.jobs)]

    @property
    def is_solved(self) -> bool:
        return all(job.done_by for job in self.jobs)

    def __str__(self) -> str:
        jobs = "; ".join(map(str, self.jobs))
        return f"{self.id}, {self.trouble}, due in round {self.due}, {self.pay} coins a job. Jobs: {jobs}."


class Lots:
    """Draws that rest on `random()` alone, which is the same in every version of Python."""

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed).random

    def one(self, items: Sequence[Item]) -> Item:
        return items[int(self._random() * len(items))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._random())


def draw(names: Sequence[str], seed: int, rounds: int) -> tuple[dict[str, Settler], list[Problem]]:
    lots = Lots(seed)
    settlers = {}
    for number, name in enumerate(lots.shuffled(names)):
        holdings = Counter(lots.shuffled(TOOLS)[: lots.one((1, 1, 2, 3))])
        holdings.update({COINS: lots.one(range(11)), lots.one(GOODS): lots.one(range(5))})
        settlers[name] = Settler(holdings, GOODS[number % len(GOODS)], lots.one((1, 2, 3)), lots.one((1, 2, 6)))
    lookouts = [name for name in names for _ in range(settlers[name].sight)]
    problems: list[Problem] = []
    for start in range(1, rounds):  # None comes in the last round, when it would be too late to find help.
        for _ in range(math.ceil(len(names) / 3)):
            crew = lots.shuffled(names)[: lots.one(list(PAY))]  # So there are hands with the tools for it.
            tools = [lots.one([tool for tool in TOOLS if settlers[name].holdings[tool]]) for name in crew]
            jobs = [RepairJob(tool, lots.one(GOODS), lots.one((1, 2))) for tool in tools]
            noticed_by = {lots.one(lookouts) for _ in range(lots.one((1, 2, 3)))}
            due = min(start + ROUNDS_OPEN - 1, rounds)
            problems.append(Problem(f"P{len(problems) + 1}", lots.one(TROUBLES), jobs, start, due, noticed_by))
    return {name: settlers[name] for name in names}, problems
