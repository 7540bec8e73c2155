"""The columns that a reader looks for, and the headings that stand for them."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from scrimmage.tables.row import brief
from scrimmage.util.errors import InputError


class Columns:
    def __init__(
        self,
        subject: str,
        aliases: Mapping[str, Sequence[str]],
        required: Sequence[Sequence[str]],
        fallbacks: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`required` lists groups of columns, and a table needs one of each group.

        `fallbacks` are headings that can stand in for a column, but stay among a row's other cells.
        """
        self.subject = subject
        self._required = required
        self._names = {folded(heading): name for name, others in aliases.items() for heading in (name, *others)}
        self._fallbacks = {folded(heading): name for name, others in (fallbacks or {}).items() for heading in others}
        self._ranks = {key: rank for rank, key in enumerate(self._fallbacks)}

    def standing_in(self, column: str, headings: Iterable[str]) -> list[str]:
        """Those of the headings that are fallbacks for the column, in the order in which they were declared."""
        found = (heading for heading in headings if self._fallbacks.get(folded(heading)) == column)
        return sorted(found, key=lambda heading: self._ranks[folded(heading)])

    def recognised(self, headings: Iterable[str]) -> set[str]:
        return {name for key in map(folded, headings) if (name := self._names.get(key) or self._fallbacks.get(key))}

    def missing(self, headings: Iterable[str]) -> list[str]:
        present = self.recognised(headings)
        return [" or ".join(group) for group in self._required if present.isdisjoint(group)]

    def locate(self, headings: Sequence[str], where: str) -> dict[str, int]:
        """The position of each known column."""
        found: dict[str, int] = {}
        for index, heading in enumerate(headings):
            if name := self._names.get(folded(heading)):
                if name in found:
                    both = f"{brief(headings[found[name]])} and {brief(heading)}"
                    raise InputError(f"{where}: {both} both name the {name} column. Rename or remove one.")
                found[name] = index
        for heading in headings:
            if (meant := self._misspelt(folded(heading))) and meant not in found:
                raise InputError(
                    f"{where}: {brief(heading)} looks like a misspelling of {meant!r}. "
                    "Correct it, or rename it if it means something else."
                )
        if missing := self.missing(headings):
            raise InputError(
                f"{where}: found no {', '.join(missing)} among {brief(list(filter(None, headings)))}. "
                f"A table of {self.subject} needs {', '.join(' or '.join(group) for group in self._required)}."
            )
        return found

    def _misspelt(self, key: str) -> str | None:
        if key in self._names or key in self._fallbacks:
            return None
        return next((name for known, name in self._names.items() if _one_slip_apart(key, known)), None)


@lru_cache(maxsize=1024)
def folded(heading: str) -> str:
    """Without case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).casefold()))


def _one_slip_apart(typed: str, known: str) -> bool:
    if abs(len(typed) - len(known)) > 1 or len(known) < 4:
        return False
    if len(known) == 4:  # So short that a changed letter makes another word: `task` is no slip for `tags`.
        return typed[0] == known[0] and set(typed) == set(known)
    return not _shortenings(typed).isdisjoint(_shortenings(known))


def _shortenings(word: str) -> set[str]:
    return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}
