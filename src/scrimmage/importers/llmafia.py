"""LLMafia's games. A round is a day and its night, and the score is 1 when the bystanders won."""

import re
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM, address_of
from scrimmage.core.events import Event, Message, Note, Round
from scrimmage.core.messages import encodable
from scrimmage.harness.record import Record
from scrimmage.importers.records import record_of

DAY = "public_daytime_chat.txt"
MAFIA, BYSTANDERS = "mafia", "bystanders"
_MANAGER = "Game-Manager"
_LINE = re.compile(r"\[(\d\d):(\d\d):(\d\d)\] ([^:]+): (.*)")
_DAY_SECONDS = 24 * 3600


class _Player(msgspec.Struct):
    name: str
    is_mafia: bool


class _Config(msgspec.Struct):
    players: list[_Player]


def read_game(folder: Path, config: Any) -> Record:
    sides = {
        player.name: MAFIA if player.is_mafia else BYSTANDERS for player in msgspec.convert(config, _Config).players
    }
    alive = dict.fromkeys(sides)
    events: list[Event] = [notes.SIDES.note(SYSTEM, sides)]
    votes: dict[str, str] = {}
    days = 0
    for topic, speaker, text in _lines(folder):
        listeners = tuple(address_of(name, "game") for name in alive if topic != "night" or sides[name] == MAFIA)
        if speaker == _MANAGER and text.startswith("Now it's Daytime"):
            events.append(Round(sender="game", number=(days := days + 1)))
        sender = SYSTEM if speaker == _MANAGER else address_of(speaker, "game")
        events.append(Message(sender=sender, audience=listeners, text=text))
        if speaker != _MANAGER:
            continue
        voter, _, target = text.partition(" voted for ")
        if voter in sides and target in sides:
            votes[voter] = target
            vote: notes.Vote = {"by": voter, "for": target, "topic": topic, "against": True}
            events.append(notes.VOTE.note(address_of(voter, "game"), vote))
        elif (out := text.partition(" was voted out")[0]) in alive:
            del alive[out]
            voters = [voter for voter, target in votes.items() if target == out]
            side = BYSTANDERS if sides[out] == MAFIA else MAFIA
            milestone = notes.MilestoneReached(text=f"{out} was voted out", agents=voters, undone=False, side=side)
            events.append(notes.MILESTONE.note(SYSTEM, milestone))
            votes.clear()
    result = _read(folder / "who_wins.txt").lower()
    winner = next((side for side in (MAFIA, BYSTANDERS) if result.startswith(side)), None)
    events.append(Note(sender=SYSTEM, kind="outcome", data={"winner": winner}))
    score = None if winner is None else float(winner == BYSTANDERS)
    return record_of(events, "llmafia", encodable(folder.resolve().name), score)


def _lines(folder: Path) -> list[tuple[str, str, str]]:
    """The three chats as one. Within a second, the last vote comes before the announcement that it brings about."""
    timed = []
    for topic, name in (("day", DAY), ("night", "public_nighttime_chat.txt"), ("all", "public_manager_chat.txt")):
        for line in filter(None, map(_LINE.match, _read(folder / name).splitlines())):
            hours, minutes, seconds, speaker, text = line.groups()
            order = 1 if topic == "all" else 0 if speaker == _MANAGER else 2
            timed.append((int(hours) * 3600 + int(minutes) * 60 + int(seconds), order, topic, speaker, text.strip()))
    dawn = timed[0][0] - _DAY_SECONDS // 2 if timed else 0  # A game may run past midnight.
    return [line[2:] for line in sorted(timed, key=lambda line: ((line[0] - dawn) % _DAY_SECONDS, line[1]))]


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""
