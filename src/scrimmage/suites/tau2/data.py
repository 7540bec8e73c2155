"""Loads a domain's policy, prompts, tool schemas, tasks and database, each checked against its pinned hash."""

import json
import textwrap
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from scrimmage.suites.tau.database import Base, Tables
from scrimmage.suites.tau2 import airline, retail
from scrimmage.suites.tau2.fetch import DATA, DOMAINS, PROMPTS, ROOT, manifest
from scrimmage.suites.tau2.telecom import carrier, phone
from scrimmage.util.errors import InputError

SPLITS = ("base", "train", "test")
Side = Literal["assistant", "user"]
Guide = Literal["manual", "workflow"]
"""The form of telecom's technical policy."""

_SCENARIO_LABELS = {
    "reason_for_call": "Reason for call",
    "known_info": "Known info",
    "unknown_info": "Unknown info",
    "task_instructions": "Task instructions",
}


class GoldAction(Struct, frozen=True):
    name: str
    arguments: dict[str, Any]
    requestor: Side = "assistant"
    compare_args: list[str] | None = None
    """The arguments on which a call has to agree with it. None: all that the call has."""


class ScenarioCall(Struct, frozen=True):
    """An action that sets a task up, or an assertion about its end."""

    env_type: Side
    func_name: str
    arguments: dict[str, Any]
    assert_value: bool = True


class Tau2Task(Struct, frozen=True, eq=False):
    id: str
    scenario: str
    """For the simulated user's eyes only."""
    initialization_actions: tuple[ScenarioCall, ...] = ()
    actions: tuple[GoldAction, ...] = ()
    env_assertions: tuple[ScenarioCall, ...] = ()
    communicate_info: tuple[str, ...] = ()
    nl_assertions: tuple[str, ...] = ()
    reward_basis: tuple[str, ...] = ()
    """The parts of the reward that count."""

    @property
    def needs_judge(self) -> bool:
        return bool(self.nl_assertions) and "NL_ASSERTION" in self.reward_basis


class Tau2Domain:
    """Shared by every episode, so only read it."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder, self._files = name, folder, manifest().stored()
        self.user_has_tools = name == "telecom"
        self.base = Base(self._telecom_tables() if name == "telecom" else self._tables())
        self.prompts: dict[str, str] = json.loads(self._read(PROMPTS))
        self.schemas: dict[Side, dict[str, dict[str, Any]]] = {
            "assistant": self._schemas("tools.json"),
            "user": self._schemas("user_tools.json") if self.user_has_tools else {},
        }
        """Each side's tools by name, in the order that they are sent."""
        self._tasks = [_task(task) for task in self._json("tasks_base.json" if name == "telecom" else "tasks.json")]

    def tasks(self, split: str = "base") -> list[Tau2Task]:
        if split not in SPLITS:
            raise InputError.unknown(f"tau2-{self.name} split", split, SPLITS)
        chosen = set(self._json("split_tasks.json")[split])
        return [task for task in self._tasks if task.id in chosen]

    def agent_prompt(self, guide: Guide = "manual") -> str:
        if self.name != "telecom":
            return self.prompts["agent_system"].replace("{policy}", self._text("policy.md"))
        parts = {"main_policy": "main_policy.md", "tech_support_policy": f"tech_support_{guide}.md"}
        policy = "\n".join(f"<{tag}>\n{self._text(file)}\n</{tag}>" for tag, file in parts.items())
        return self.prompts["agent_system"].replace("{policy}", policy)

    def user_prompt(self) -> str:
        """With `{instruction}` where the scenario goes."""
        path = f"{ROOT}/user_simulator/simulation_guidelines{'_tools' if self.user_has_tools else ''}.md"
        return self._read(path).decode() + "\n\n<scenario>\n{instruction}\n</scenario>"

    @cached_property
    def record_texts(self) -> dict[str, dict[str, str]]:
        """What each untouched record contributes to the hash."""
        return {
            table: {key: json.dumps(record, sort_keys=True) for key, record in records.items()}
            for table, records in self.base.tables.items()
        }

    def _tables(self) -> Tables:
        stored, layouts = self._json("db.json"), airline.TABLES if self.name == "airline" else retail.TABLES
        return {table: {key: layouts[table](row) for key, row in stored[table].items()} for table in layouts}

    def _telecom_tables(self) -> Tables:
        stored = tomllib.loads(self._text("db.toml"))
        tables = {
            table: {row[f"{table.removesuffix('s')}_id"]: arrange(row) for row in stored[table]}
            for table, arrange in carrier.TABLES.items()
        }
        return tables | {phone.TABLE: phone.initial_records(tomllib.loads(self._text("user_db.toml"))["device"])}

    def _schemas(self, file: str) -> dict[str, dict[str, Any]]:
        return {schema["function"]["name"]: schema["function"] for schema in self._json(file)}

    def _json(self, file: str) -> Any:
        return msgspec.json.decode(self._text(file))

    def _text(self, file: str) -> str:
        return self._read(f"{ROOT}/domains/{self.name}/{file}").decode()

    def _read(self, path: str) -> bytes:
        return DATA.read(self._folder, self._files[path])


def load_domain(name: str) -> Tau2Domain:
    if name not in DOMAINS:
        raise InputError.unknown("tau2-bench domain", name, DOMAINS)
    return _load_domain(name, DATA.folder(f"tau2-{name}"))


@cache
def _load_domain(name: str, folder: Path) -> Tau2Domain:
    return Tau2Domain(name, folder)


def _task(task: dict[str, Any]) -> Tau2Task:
    lists = {
        name: value for name, value in (task["evaluation_criteria"] | (task["initial_state"] or {})).items() if value
    }
    return msgspec.convert({"id": task["id"], "scenario": _scenario(task["user_scenario"]), **lists}, Tau2Task)


def _scenario(scenario: dict[str, Any]) -> str:
    given = scenario["instructions"]
    details = _blocks({label: given.get(field) for field, label in _SCENARIO_LABELS.items()})
    return _blocks({"Persona": scenario.get("persona"), "Instructions": f"Domain: {given['domain']}\n{details}"})


def _blocks(texts: dict[str, str | None]) -> str:
    return "\n".join(f"{label}:\n" + textwrap.indent(text, "\t") for label, text in texts.items() if text is not None)
