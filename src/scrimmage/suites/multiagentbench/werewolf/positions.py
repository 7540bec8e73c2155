"""Saved positions: a seeded deal, and perhaps some nights and days that seeded random moves have played."""

import random
from collections.abc import Sequence

from scrimmage.core.events import Data, NoteKind
from scrimmage.suites.multiagentbench.werewolf.day import day
from scrimmage.suites.multiagentbench.werewolf.game import ROLES, WOLF, Game
from scrimmage.suites.multiagentbench.werewolf.night import night

History = list[tuple[str, Sequence[str] | None]]
"""What was told, and to whom."""


class Dice:
    """A table at which every move is drawn by lot, and nobody speaks."""

    takes_turns = False

    def __init__(self, lots: random.Random) -> None:
        self._lots = lots
        self.history: History = []

    def tell(self, text: str, to: Sequence[str] | None = None) -> None:
        self.history.append((text, to))

    def note(self, kind: NoteKind[Data], data: Data, by: str = "") -> None:
        pass

    async def choose(self, players: Sequence[str], question: str, options: Sequence[str]) -> dict[str, str]:
        choices = {player: options[int(self._lots.random() * len(options))] for player in players}
        for player, choice in choices.items():
            self.tell(f"{question} You chose {choice}.", [player])
        return choices

    async def speak(self, players: Sequence[str], prompt: str, to: Sequence[str]) -> None:
        pass


async def saved_position(names: Sequence[str], seed: int, played: int) -> tuple[Game, History]:
    """A game that is still open under either win rule after `played` nights and days."""
    lots = random.Random(seed)  # Only `random()` is the same in every version of Python.
    while True:
        dice = Dice(lots)
        roles = dict(zip(sorted(names), sorted(ROLES, key=lambda _: lots.random()), strict=True))
        game = Game(roles, dice, "parity", list(roles))
        for name, role in roles.items():
            dice.tell(f"You are {name}. Your role: {role}.", [name])
        dice.tell(f"The wolves are {', '.join(game.living(WOLF))}.", game.living(WOLF))
        while game.day < played and not game.winner:
            await day(game, await night(game))
        if not game.winner:
            return game, dice.history
