"""Served conversations in the store. Each is an episode, and a bookmark names a point in one to go on from."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from scrimmage.agents.approvals.approval import waiting
from scrimmage.agents.approvals.resumed_log import Pause
from scrimmage.agents.chat.saved import Files, Saved
from scrimmage.analysis.comparison import Plan
from scrimmage.core.events import RunEnded
from scrimmage.core.log import Log, team_usage
from scrimmage.core.prompt import digest
from scrimmage.harness.record import Key, Record, Summary, spent, split_tokens
from scrimmage.harness.store import Store
from scrimmage.serve.setup import Setup
from scrimmage.util.errors import InputError
from scrimmage.util.version import version

SUITE = "served conversations"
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


class ConversationStore:
    """The store is used from one thread of its own, which keeps the disk off the event loop and writes in order."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        self._folder, self._setup = folder, setup
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="scrimmage-store")
        self._opened = ExitStack()

    async def __aenter__(self) -> Self:
        await self._do(self._open)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._do(self._opened.close)
        self._thread.shutdown()

    async def find(self, names: Sequence[str]) -> tuple[int, Bookmark, Saved] | None:
        """The first of the names that is known: its index, its bookmark and its chat. Only the first may be paused."""
        return await self._do(self._find, names)

    async def keep(self, origin: Bookmark, saved: Saved, seconds: float, name: str | None) -> Bookmark:
        """Store a chat that went on from `origin`, as a new episode if another has gone on from there first."""
        return await self._do(self._keep, origin, saved, seconds, name)

    async def get(self, name: str) -> Any:
        return await self._do(self._store.setting, name)

    async def put(self, name: str, value: object) -> None:
        await self._do(self._store.save_settings, {name: value})

    async def _do(self, work: Callable[..., Value], *arguments: Any) -> Value:
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments))

    def _open(self) -> None:
        with ExitStack() as opened:
            self._store = opened.enter_context(Store(self._folder, write=True))
            earlier, models = Plan.of(self._store), self._setup.model_names
            if earlier.suite not in ("", SUITE):
                raise InputError(f"{self._folder} holds a sweep of {earlier.suite}. Give another --out.")
            names = dict.fromkeys(filter(None, [*earlier.setup.get("model", "").split(", "), *models.split(", ")]))
            teams = list(dict.fromkeys([*earlier.teams, self._setup.team.name]))
            self._store.save_settings({"plan": Plan(suite=SUITE, setup={"model": ", ".join(names)}, teams=teams)})
            self._opened = opened.pop_all()

    def _key(self, episode: str) -> Key:
        return Key(self._setup.team.name, 0, episode, 0)

    def _find(self, names: Sequence[str]) -> tuple[int, Bookmark, Saved] | None:
        for index, name in enumerate(names):
            bookmark = msgspec.convert(self._store.setting(f"bookmark {name}"), Bookmark | None)
            if bookmark and bookmark.rest and not (index and bookmark.rest.events):
                events = self._store.events(self._key(bookmark.episode))[: bookmark.length] + bookmark.rest.events
                files = self._store.setting(bookmark.files) if bookmark.files else {}
                return index, bookmark, replace(bookmark.rest, events=events, files=msgspec.convert(files, Files))
        return None

    def _keep(self, origin: Bookmark, saved: Saved, seconds: float, name: str | None) -> Bookmark:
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
        settings |= {f"bookmark {name}": bookmark} if name else {}
        settings |= {bookmark.files: saved.files} if bookmark.files not in ("", origin.files) else {}
        # A crash between the two leaves the earlier bookmark, whose events are still at the start of the episode.
        self._store.save(Record(self._summary(bookmark, saved), events, saved.prompts))
        self._store.save_settings(settings)
        return bookmark

    def _summary(self, bookmark: Bookmark, saved: Saved) -> Summary:
        own, last = saved.events[bookmark.inherited :], saved.events[-1]
        ending = last if isinstance(last, RunEnded) else RunEnded(sender="", status="agent_error", reason="crash")
        return Summary(
            **msgspec.structs.asdict(self._key(bookmark.episode)),
            status=ending.status,
            score=None,
            reason="" if ending.status == "ok" else ending.reason,
            detail=ending.detail,
            usage=team_usage(own),
            split=split_tokens(own),
            spent=spent(own),
            seconds=round(bookmark.seconds, 3),
            version=version(),
            tags=("branch",) if bookmark.inherited else (),
        )
