"""The settlement as it stands, what each settler is shown of it, and the record of what happens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrimmage.core.addresses import SYSTEM, address_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Data, Message, NoteKind
from scrimmage.core.messages import encodable
from scrimmage.suites.commons.setting import COINS, Problem, draw

MISSED = NoteKind[dict[str, Any]]("missed")
TALLY = NoteKind[dict[str, Any]]("tally")


@dataclass
class Group:
    name: str
    members: list[str] = field(default_factory=list)
    invited: set[str] = field(default_factory=set)
    purse: int = 0


@dataclass(frozen=True)
class Offer:
    by: str
    to: str
    gives: str
    amount: int
    wants: str
    wanted_amount: int

    def __str__(self) -> str:
        return f"{self.by} offers you {self.amount} {self.gives} for {self.wanted_amount} {self.wants}."


class CommonsWorld:
    def __init__(self, names: Sequence[str], seed: int, rounds: int, turn: TurnContext) -> None:
        self.settlers, self.problems = draw(names, seed, rounds)
        self.groups: dict[str, Group] = {}
        self.offers: dict[tuple[str, str], Offer] = {}
        """By who made it and to whom."""
        self.round, self.rounds = 0, rounds
        self.actions_left, self.has_worked = 0, False
        """Of the settler whose turn it is."""
        self._turn = turn

    def next_round(self) -> None:
        self.round += 1
        for settler in self.settlers.values():
            settler.holdings[settler.makes] += settler.output

    def end_round(self) -> None:
        for problem in self.problems:
            if problem.due == self.round and not problem.is_solved:
                workers = [job.done_by for job in problem.jobs if job.done_by]
                self.note(MISSED, {"problem": problem.id, "agents": workers})
                self.tell(workers, f"{problem.id} was not finished in time, so your work on it is lost.")

    def group_of(self, name: str) -> Group | None:
        return next((group for group in self.groups.values() if name in group.members), None)

    def known_to(self, name: str) -> dict[str, Problem]:
        """The open problems that the settler or a teammate has noticed or been told of."""
        eyes = group.members if (group := self.group_of(name)) else [name]
        current = (each for each in self.problems if each.starts <= self.round <= each.due and not each.is_solved)
        return {problem.id: problem for problem in current if not problem.known_to.isdisjoint(eyes)}

    def briefing(self, name: str) -> str:
        settler, known = self.settlers[name], self.known_to(name).values()
        holdings = ", ".join(f"{amount} {what}" for what, amount in settler.holdings.items() if amount) or "nothing"
        lines = [
            f"Round {self.round} of {self.rounds}. You are {name}.",
            f"You hold {holdings}. You make {settler.output} {settler.makes} a round.",
        ]
        if group := self.group_of(name):
            lines.append(f"Your team {group.name} is {', '.join(group.members)}. Its purse holds {group.purse} coins.")
        lines += [f"You are invited to the team {each.name}." for each in self.groups.values() if name in each.invited]
        lines += [str(offer) for offer in self.offers.values() if offer.to == name]
        for problem in known:
            problem.known_to.add(name)  # Leaving a team does not make one forget.
        return "\n".join(lines + ([str(problem) for problem in known] or ["You know of no open problem."]))

    def pay(self, name: str, coins: int) -> None:
        if group := self.group_of(name):
            group.purse += coins
        else:
            self.settlers[name].holdings[COINS] += coins

    def wealth(self, name: str) -> float:
        group = self.group_of(name)
        return self.settlers[name].holdings[COINS] + (group.purse / len(group.members) if group else 0)

    def tell(self, names: Iterable[str], text: str, by: str = "") -> None:
        if audience := tuple(self._address(name) for name in names):
            self._turn.log.append(Message(sender=self._address(by), audience=audience, text=encodable(text)))

    def note(self, kind: NoteKind[Data], data: Data, by: str = "") -> None:
        self._turn.log.append(kind.note(self._address(by), data))

    def _address(self, name: str) -> str:
        return address_of(name, self._turn.address) if name else SYSTEM
