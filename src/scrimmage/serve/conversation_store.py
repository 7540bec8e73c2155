"""Served conversations in the store. Each is an episode, and a bookmark names a point in one to go on from."""

import asyncio
import logging
import secrets
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
from msgspec.structs import replace

from scrimmage.agents.approvals.approval import waiting
from scrimmage.agents.approvals.resumed_log import Pause
from scrimmage.agents.chat.saved import Files, Saved
from scrimmage.analysis.plan import Plan
from scrimmage.core.events import Event, RunEnded
from scrimmage.core.log import Log, team_usage
from scrimmage.core.prompt import digest
from scrimmage.harness.record import Key, Record, Split, Summary, spent, split_tokens
from scrimmage.harness.store import GrowingLog, Store
from scrimmage.serve.setup import Setup
from scrimmage.util.errors import InputError, ScrimmageError
from scrimmage.util.version import version

SUITE = "served conversations"
WARM_CHATS = 32
"""Kept open, so that their logs need no reading and their sandboxes no rebuilding. The rest are read back."""
PROBE_SECONDS = 3
LARGE_PROBE_BYTES = 1 << 19
LOGGER = logging.getLogger("scrimmage.serve")
Value = TypeVar("Value")


class Bookmark(msgspec.Struct, kw_only=True):
    episode: str
    version: str = ""
    """Tells this point from every other."""
    inherited: int = 0
    """How many events came from the episode that this one branched off, and are counted there."""
    seconds: float = 0
    length: int = 0
    """How many of the episode's events it begins with. Those of a paused run may be rewritten, so `rest` has them."""
    rest: Saved | None = None
    files: str = ""
    """The setting that holds the work folder, which seldom changes."""


class _Stored(NamedTuple):
    """A recent episode as it stands in the store, so that a turn costs no more for the many before it."""

    events: list[Event]
    summary: Summary
    log: GrowingLog


class ConversationStore:
    """The store is used from one thread of its own, which keeps the disk off the event loop and writes in order."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        self._folder, self._setup = folder, setup
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="scrimmage-store")
        self._opened = ExitStack()
        self._recent: OrderedDict[str, _Stored] = OrderedDict()
        self._probe: asyncio.Task[bool] | None = None
        self._has_failed = False

    async def __aenter__(self) -> Self:
        await self._do(self._open)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._do(self._opened.close)
        self._thread.shutdown()

    async def find(self, names: Sequence[str]) -> tuple[int, Bookmark, Saved] | None:
        """The first of the names that is known: its index, its bookmark and its chat. Only the first may be paused."""
        return await self._do(self._find, names)

    async def keep(self, origin: Bookmark, saved: Saved, seconds: float, names: Sequence[str]) -> Bookmark:
        """Store a chat that went on from `origin`, as a new episode if another has gone on from there first."""
        try:
            return await self._do(self._keep, origin, saved, seconds, names)
        except ScrimmageError:
            self._has_failed = True
            raise

    async def is_writable(self) -> bool:
        """Tries a write. Those who ask meanwhile share it, so that checks cannot pile up before requests."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._do(self._try_writing))
        probe = self._probe
        await asyncio.wait([probe], timeout=PROBE_SECONDS)
        return probe.done() and probe.result()

    async def get(self, name: str) -> Any:
        return await self._do(self._store.setting, name)

    async def put(self, name: str, value: object) -> None:
        await self._do(self._store.save_settings, {name: value})

    async def _do(self, work: Callable[..., Value], *arguments: Any) -> Value:
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments))

    def _open(self) -> None:
        with ExitStack() as opened:
            self._store = opened.enter_context(Store(self._folder, write=True))
            self._inode = self._store.path.stat().st_ino
            earlier, models = Plan.of(self._store), self._setup.model_names
            if earlier.suite not in ("", SUITE):
                raise InputError(f"{self._folder} holds a sweep of {earlier.suite}. Give another --out.")
            names = dict.fromkeys(filter(None, [*earlier.setup.get("model", "").split(", "), *models.split(", ")]))
            teams = list(dict.fromkeys([*earlier.teams, self._setup.team.name]))
            self._store.save_settings({"plan": Plan(suite=SUITE, setup={"model": ", ".join(names)}, teams=teams)})
            self._opened = opened.pop_all()

    def _try_writing(self) -> bool:
        # After a failure there must be room for a conversation, and a few bytes fit on a disk that is all but full.
        filler = secrets.token_hex(LARGE_PROBE_BYTES if self._has_failed else 8)
        try:
            if self._store.path.stat().st_ino != self._inode:  # Writes to a deleted file succeed, and are lost.
                raise ScrimmageError(f"{self._store.path} has been replaced.")
            self._store.save_settings({"health": filler})
        except (ScrimmageError, OSError) as error:
            if not self._has_failed:
                LOGGER.error("Conversations cannot be stored. %s", error)
            self._has_failed = True
        else:
            self._has_failed = False
        return not self._has_failed

    def _key(self, episode: str) -> Key:
        return Key(self._setup.team.name, 0, episode, 0)

    def _find(self, names: Sequence[str]) -> tuple[int, Bookmark, Saved] | None:
        for index, name in enumerate(names):
            bookmark = msgspec.convert(self._store.setting(f"bookmark {name}"), Bookmark | None)
            if bookmark and bookmark.rest and not (index and bookmark.rest.events):
                recent = self._recent.get(bookmark.episode)
                stored = recent.events if recent else self._store.events(self._key(bookmark.episode))
                events = stored[: bookmark.length] + bookmark.rest.events
                files = self._store.setting(bookmark.files) if bookmark.files else {}
                return index, bookmark, replace(bookmark.rest, events=events, files=msgspec.convert(files, Files))
        return None

    def _keep(self, origin: Bookmark, saved: Saved, seconds: float, names: Sequence[str]) -> Bookmark:
        if origin.version and self._store.setting(f"latest {origin.episode}") != origin.version:
            origin = Bookmark(
                episode=f"{origin.episode.partition('~')[0]}~{secrets.token_hex(4)}", inherited=origin.length
            )
        events = saved.events
        length = Pause.of(Log(events)).start if waiting(events) else len(events)
        bookmark = replace(
            origin,
            version=secrets.token_hex(8),
            seconds=origin.seconds + seconds,
            length=length,
            rest=replace(saved, events=events[length:], prompts={}, files={}),
            files=f"files {digest(msgspec.json.encode(saved.files))}" if saved.files else "",
        )
        settings: dict[str, Any] = {f"latest {bookmark.episode}": bookmark.version}
        settings |= {f"bookmark {name}": bookmark for name in names}
        settings |= {bookmark.files: saved.files} if bookmark.files not in ("", origin.files) else {}
        before = self._recent.pop(bookmark.episode, None)
        if before and len(before.events) != origin.length:  # A paused run may have been rewritten.
            before = None
        stored = _Stored(events, self._summary(bookmark, events, before), before.log if before else GrowingLog())
        # A crash between the two leaves the earlier bookmark, whose events are still at the start of the episode.
        self._store.save(Record(stored.summary, events, saved.prompts), log=stored.log)
        self._store.save_settings(settings)
        self._recent[bookmark.episode] = stored
        if len(self._recent) > WARM_CHATS:
            self._recent.popitem(last=False)
        return bookmark

    def _summary(self, bookmark: Bookmark, events: list[Event], before: _Stored | None) -> Summary:
        new, last = events[len(before.events) if before else bookmark.inherited :], events[-1]
        usage, split, paid = team_usage(new), split_tokens(new), spent(new)
        if before:
            usage, split = before.summary.usage + usage, _sum_of(before.summary.split, split)
            paid = None if paid is None or before.summary.spent is None else before.summary.spent + paid
        ending = last if isinstance(last, RunEnded) else RunEnded(sender="", status="agent_error", reason="crash")
        return Summary(
            **msgspec.structs.asdict(self._key(bookmark.episode)),
            status=ending.status,
            score=None,
            reason="" if ending.status == "ok" else ending.reason,
            detail=ending.detail,
            usage=usage,
            split=split,
            spent=paid,
            seconds=round(bookmark.seconds, 3),
            version=version(),
            tags=("branch",) if bookmark.inherited else (),
        )


def _sum_of(a: Split | None, b: Split | None) -> Split | None:
    return Split(a.work + b.work, a.routing + b.routing, a.relaying + b.relaying) if a and b else None
