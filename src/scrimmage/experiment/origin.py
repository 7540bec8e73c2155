"""Where a folder's suite came from, so that it can be loaded again."""

from pathlib import Path
from typing import Any

import msgspec

from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import Experiment
from scrimmage.harness.scoring.coordination import Coordination
from scrimmage.suites.catalog import SUITES
from scrimmage.util.errors import InputError


class Origin(msgspec.Struct, kw_only=True):
    """It names data and never code: a folder may come from anyone, and reading it must run nothing."""

    suite: str | None = None
    """A built-in's name or a task file's path."""
    split: str | None = None
    options: dict[str, Any] = {}
    coordination: bool | None = None
    own_scoring: bool = False
    """The agents' file has scorers or metrics."""

    @classmethod
    def of(cls, prepared: PreparedExperiment) -> "Origin":
        experiment, suite = prepared.experiment, prepared.suite
        choice = str(experiment.suite) if isinstance(experiment.suite, str | Path) else ""
        is_file = choice not in SUITES and Path(choice).is_file()
        own = bool(suite.scorers) or not all(isinstance(metric, Coordination) for metric in suite.metrics)
        return cls(
            suite=str(Path(choice).absolute()) if is_file else choice if choice in SUITES else None,
            split=experiment.split,
            options=msgspec.to_builtins(dict(experiment.options), enc_hook=str),
            coordination=any(isinstance(metric, Coordination) for metric in suite.metrics),
            own_scoring=is_file and own,
        )

    def experiment(self, suite: Any, agents: Any) -> Experiment:
        """`suite` and `agents` are the user's, where they are given."""
        if suite is None and not (self.suite and (self.suite in SUITES or _is_task_file(self.suite))):
            was = f"It was {self.suite}. " if self.suite else ""
            raise InputError(f"The folder's suite is your own code, or has moved. {was}Name it with --suite.")
        if self.own_scoring and suite is None and agents is None:
            raise InputError("The folder was scored by functions in your agents' file. Name it with --agents FILE.py")
        made = (
            {"split": self.split, "options": self.options} if isinstance(suite, str | None) or callable(suite) else {}
        )
        given = {"suite": suite or self.suite, "agents": agents, "coordination": self.coordination}
        return Experiment.of(with_file(given | made))


def _is_task_file(path: str) -> bool:
    return Path(path).is_file() and Path(path).suffix.lower() != ".toml"
