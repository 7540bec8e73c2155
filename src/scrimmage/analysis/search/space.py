"""A search space: factors, their levels, and the configurations that they make."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod
from random import Random
from typing import Any

import numpy as np

from scrimmage.analysis.stats.intervals import Floats
from scrimmage.util.errors import InputError

Config = tuple[int, ...]
"""For each factor, the index of its level, or UNUSED."""
UNUSED = -1

MOST_LEVELS = 1000
MOST_LISTED = 1000
"""A larger space is sampled."""
_RANDOM_CANDIDATES = 100


class Space:
    """`unused` gives, for a level of the first factor, the factors that mean nothing with it."""

    def __init__(self, levels: Mapping[str, Sequence[Any]], unused: Mapping[Any, Collection[str]] | None = None):
        if not isinstance(levels, Mapping) or not levels:
            raise InputError('The space must map each factor to its levels, as in {"solver": ["a", "b"]}.')
        self.levels = {factor: _checked(factor, given) for factor, given in levels.items()}
        self.sizes = [len(each) for each in self.levels.values()]
        if sum(self.sizes) > MOST_LEVELS:
            raise InputError(f"The space has {sum(self.sizes):,} levels in all. Give at most {MOST_LEVELS:,}.")
        self._choices = [
            [[first]]
            + [
                [UNUSED] if unused and factor in unused[level] else list(range(len(others)))
                for factor, others in list(self.levels.items())[1:]
            ]
            for first, level in enumerate(next(iter(self.levels.values())))
        ]
        self.size = sum(prod(map(len, choices)) for choices in self._choices)
        self.is_listed = self.size <= MOST_LISTED
        self._listed = [config for each in self._choices for config in product(*each)] if self.is_listed else []

    def named(self, config: Config) -> dict[str, Any]:
        pairs = zip(self.levels.items(), config, strict=True)
        return {factor: levels[index] for (factor, levels), index in pairs if index != UNUSED}

    def config(self, named: Mapping[str, Any]) -> Config | None:
        """The reverse of `named`, or None for what lies outside this space."""
        if not all(level in self.levels.get(factor, ()) for factor, level in named.items()):
            return None
        config = tuple(levels.index(named[f]) if f in named else UNUSED for f, levels in self.levels.items())
        fits = all(index in allowed for index, allowed in zip(config, self._choices[config[0]], strict=True))
        return config if fits else None

    def indicators(self, configs: Sequence[Config]) -> Floats:
        """A row for each configuration, with a 1 in the column of each of its levels."""
        indices = np.array(configs).reshape(len(configs), len(self.sizes))
        rows, factors = np.nonzero(indices != UNUSED)
        table = np.zeros((len(configs), sum(self.sizes)))
        table[rows, np.cumsum([0, *self.sizes])[factors] + indices[rows, factors]] = 1
        return table

    @cached_property
    def shared_levels(self) -> Floats:
        """Turns `indicators` into a column for each level that several factors have: the share of them that take it."""
        names = [repr(level) for levels in self.levels.values() for level in levels]
        shared = {name: count for name, count in Counter(names).items() if count > 1}
        return np.array([[(name == each) / count for each, count in shared.items()] for name in names])

    def covering(self, random: Random) -> list[Config]:
        """A few configurations in which every level appears."""
        orders = [random.sample(range(size), size) for size in self.sizes]
        uses = [0] * len(orders)
        configs = []
        for turn in range(len(orders[0]) * max(self.sizes)):
            first = orders[0][turn % len(orders[0])]
            used = [factor for factor, allowed in enumerate(self._choices[first]) if factor and allowed != [UNUSED]]
            if turn < len(orders[0]) or any(uses[factor] < self.sizes[factor] for factor in used):
                config = [first] + [UNUSED] * (len(orders) - 1)
                for factor in used:
                    config[factor] = orders[factor][uses[factor] % self.sizes[factor]]
                    uses[factor] += 1
                configs.append(tuple(config))
        return configs

    def candidates(self, promising: Sequence[Config], random: Random) -> list[Config]:
        """All of a small space. Of a large one, the neighbours of the promising configurations and a random few."""
        if self.is_listed:
            return self._listed
        near = [other for config in promising for other in self._neighbours(config, random)]
        drawn = [tuple(map(random.choice, random.choice(self._choices))) for _ in range(_RANDOM_CANDIDATES)]
        return random.sample(near, min(len(near), MOST_LISTED)) + drawn

    def _neighbours(self, config: Config, random: Random) -> Iterator[Config]:
        for choices in self._choices:
            pairs = zip(config, choices, strict=True)
            yield tuple(index if index in allowed else random.choice(allowed) for index, allowed in pairs)
        for factor, allowed in enumerate(self._choices[config[0]]):
            yield from ((*config[:factor], index, *config[factor + 1 :]) for index in allowed)


def _checked(factor: str, given: Any) -> list[Any]:
    if isinstance(given, str | bytes) or not isinstance(given, Collection) or not len(given):
        raise InputError(f"The factor {factor!r} needs a list of one or more levels, not {given!r:.60}.")
    levels = sorted(given, key=repr) if isinstance(given, set | frozenset) else list(given)
    for place, level in enumerate(levels[:MOST_LEVELS]):
        if level in levels[:place]:
            raise InputError(f"The factor {factor!r} has the level {level!r:.60} twice. Give it once.")
    return levels
