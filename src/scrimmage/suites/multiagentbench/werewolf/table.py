"""All that the rules need of the players, whoever they are."""

from collections.abc import Sequence
from typing import Any, Protocol

from scrimmage.core.events import Data, NoteKind

NOBODY = "nobody"
DEAL = NoteKind[dict[str, str]]("deal")
DEATH = NoteKind[dict[str, str]]("death")
FORFEITED = NoteKind[dict[str, str]]("forfeit")
ILLEGAL_MOVE = NoteKind[dict[str, str]]("illegal_move")
OUTCOME = NoteKind[dict[str, Any]]("outcome")
YES_OR_NO = ("yes", "no")


class Table(Protocol):
    takes_turns: bool
    """Speakers hear those before them, so the order matters."""

    def tell(self, text: str, to: Sequence[str] | None = None) -> None:
        """The moderator's words, for everyone unless `to` names some."""

    def note(self, kind: NoteKind[Data], data: Data, by: str = "") -> None:
        """For the record. No player sees it."""

    async def choose(self, players: Sequence[str], question: str, options: Sequence[str]) -> dict[str, str]:
        """Each player's secret choice. One who makes no legal move gets the last option."""

    async def speak(self, players: Sequence[str], prompt: str, to: Sequence[str]) -> None:
        """A speech from each."""
