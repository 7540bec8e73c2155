"""One episode's state, the calls by which either side reads and changes it, and its hashes."""

import json
from hashlib import sha256
from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau.database import Database, copied
from scrimmage.suites.tau.environment import check_argument_names
from scrimmage.suites.tau2.airline import Tau2AirlineTools, with_lists_built
from scrimmage.suites.tau2.data import ScenarioCall, Side, Tau2Domain, Tau2Task
from scrimmage.suites.tau2.retail import Tau2RetailTools
from scrimmage.suites.tau2.telecom import carrier, phone
from scrimmage.suites.tau2.telecom.scenario import TelecomScenario
from scrimmage.suites.tau2.telecom.user_tools import PhoneTools

UNKNOWN_TOOL = "Tool '{name}' not found."


class Tau2Environment:
    """The state with which a task starts."""

    def __init__(self, domain: Tau2Domain, task: Tau2Task) -> None:
        self.domain = domain
        self.database = Database(domain.base)
        self._scenario = TelecomScenario(self.database) if domain.name == "telecom" else None
        self._tools: dict[Side, object]
        if self._scenario:
            self._tools = {"assistant": self._scenario.carrier, "user": PhoneTools(self._scenario.phone)}
        else:
            tools = Tau2AirlineTools if domain.name == "airline" else Tau2RetailTools
            self._tools = {"assistant": tools(self.database)}
        for action in task.initialization_actions:
            self.apply(action)

    def call(self, side: Side, name: str, arguments: dict[str, Any]) -> str:
        """The observation. Any failure is a `ToolError` in tau2-bench's words, and changes made before it stay."""
        if side not in self._tools:
            raise ToolError("User tools not available")
        if name not in self.domain.schemas[side]:
            raise ToolError(UNKNOWN_TOOL.format(name=name))
        tools = self._tools[side]
        method = getattr(type(tools), name)
        try:
            check_argument_names(
                method, arguments, f"{self.domain.name.title()}{'User' * (side == 'user')}Tools.{name}()"
            )
            arguments = with_lists_built(arguments) if self.domain.name == "airline" else arguments
            return str(method(tools, **copied(arguments)))  # Tools keep and change what they are given.
        except ToolError as error:  # The tools that tau-bench shares word theirs in lower case.
            raise ToolError(str(error)[:1].upper() + str(error)[1:]) from None
        except Exception as error:
            raise ToolError(str(error)) from None
        finally:
            self._sync()

    def apply(self, call: ScenarioCall) -> object:
        """Runs an initial action, which may be a tool, or an assertion."""
        owner = self._scenario if hasattr(self._scenario, call.func_name) else self._tools[call.env_type]
        result = getattr(owner, call.func_name)(**call.arguments)
        self._sync()
        return result

    def hashes(self) -> dict[str, str]:
        """tau2-bench's `data_hash`, and the phone's `user_data_hash`. To compare states, `same_state` is cheaper."""
        if self._scenario:
            lists = {table: list(self.database.table(table).values()) for table in carrier.TABLES}
            states = {"data_hash": lists, "user_data_hash": self.database.table(phone.TABLE)}
            return {name: _digest(json.dumps(state, sort_keys=True)) for name, state in states.items()}
        changes, tables = self.database.changes(), {}
        for table, untouched in self.domain.record_texts.items():
            changed = {key: json.dumps(record, sort_keys=True) for key, record in changes.get(table, {}).items()}
            tables[table] = _object_text(untouched | changed)
        return {"data_hash": _digest(_object_text(tables))}

    def _sync(self) -> None:
        if self._scenario:
            self._scenario.sync()


def _object_text(texts: dict[str, str]) -> str:
    """What `json.dumps` gives with sorted keys, for values that are JSON already and keys that need no escapes."""
    return "{" + ", ".join([f'"{key}": {texts[key]}' for key in sorted(texts)]) + "}"


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
