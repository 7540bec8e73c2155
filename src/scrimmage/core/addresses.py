"""Addresses say who sent an event and who may hear it.

An address is a path of names, such as `supervisor/research/retail`. An audience that holds a team's address
includes everyone below it, except those on a fresh thread (`retail#2`), who hear nothing from above.
"""

from functools import lru_cache
from urllib.parse import unquote

USER = "@user"
USER_TOOLS = "@user#0"
"""A simulated user's own thread, on which it calls its tools. Nobody else hears it."""
JUDGE = "@judge"
GUARD = "@guard-"
"""The start of an address at which a team's answer waits for its output guards."""
SYSTEM = "@system"
"""The sender of what the team's own code says, as opposed to the user or a member."""

Audience = tuple[str, ...]

_ESCAPES = str.maketrans({mark: f"%{ord(mark):02X}" for mark in "%/#@"})


@lru_cache(maxsize=4096)
def address_of(name: str, team: str = "") -> str:
    segment = name.translate(_ESCAPES)
    return f"{team}/{segment}" if team else segment


def name_of(address: str) -> str:
    return unquote(address.rpartition("/")[2].partition("#")[0].removeprefix("@"))


def is_within(address: str, team: str) -> bool:
    return address == team or address.startswith(team + "/")


@lru_cache(maxsize=4096)
def heard_by(address: str) -> frozenset[str]:
    """The addresses that reach this one when they stand in an audience."""
    segments = address.split("/")
    thread = max((depth for depth, segment in enumerate(segments) if "#" in segment), default=0)
    return frozenset("/".join(segments[: depth + 1]) for depth in range(thread, len(segments)))


@lru_cache(maxsize=1 << 16)  # A hub needs an entry for each pair of participants.
def known_as(sender: str, listener: str) -> str:
    """The listener's name for the sender: from outside, a nested team speaks with one name."""
    for theirs, mine in zip(sender.split("/"), listener.split("/"), strict=False):
        if theirs != mine:
            return name_of(theirs)
    return name_of(sender)
