"""Loads a domain's policy, tool schemas, tasks and database, each checked against its pinned hash."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from scrimmage.suites.tau.database import Base
from scrimmage.suites.tau.fetch import DATA
from scrimmage.suites.tau.manifest import USER_PROMPT, load_manifest
from scrimmage.util.errors import InputError

SPLITS = {"retail": ("test", "dev", "train"), "airline": ("test",)}


@dataclass(frozen=True)
class Action:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, eq=False)
class TauTask:
    id: int
    user_id: str
    instruction: str
    """For the simulated user's eyes only."""
    actions: tuple[Action, ...]
    """The gold calls."""
    outputs: tuple[str, ...]
    """What the agent has to say."""


class Domain:
    """Shared by every episode, so only read it."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._folder = folder
        prefix = f"tau_bench/envs/{name}/"
        stored = load_manifest().stored()
        self._files = {path.removeprefix(prefix): file for path, file in stored.items() if path.startswith(prefix)}
        self._tasks: dict[str, tuple[TauTask, ...]] = {}
        self.policy = DATA.read(folder, self._files["wiki.md"]).decode()
        self.tool_schemas: list[dict[str, Any]] = self._json("tools.json")
        self.base = Base(
            {PurePosixPath(path).stem: self._json(path) for path in self._files if path.startswith("data/")}
        )

    def tasks(self, split: str = "test") -> tuple[TauTask, ...]:
        if split not in SPLITS[self.name]:
            raise InputError.unknown(f"{self.name} split", split, SPLITS[self.name])
        if split not in self._tasks:
            self._tasks[split] = tuple(_task(*numbered) for numbered in enumerate(self._json(f"tasks_{split}.json")))
        return self._tasks[split]

    def _json(self, path: str) -> Any:
        return msgspec.json.decode(DATA.read(self._folder, self._files[path]))


def load_domain(name: str) -> Domain:
    if name not in SPLITS:
        raise InputError.unknown("tau-bench domain", name, SPLITS)
    return _load_domain(name, DATA.folder())


def upstream_user_prompt() -> str | None:
    """tau-bench's own prompt for the simulated user, if it was fetched. Fill `{instruction}` with `str.replace`."""
    folder = DATA.folder()
    if not (folder / USER_PROMPT).exists():
        return None
    return DATA.read(folder, load_manifest().stored()[USER_PROMPT]).decode()


@cache
def _load_domain(name: str, folder: Path) -> Domain:
    return Domain(name, folder)


def _task(position: int, fields: dict[str, Any]) -> TauTask:
    actions = tuple(Action(action["name"], action["kwargs"]) for action in fields["actions"])
    return TauTask(position, fields["user_id"], fields["instruction"], actions, tuple(fields["outputs"]))
