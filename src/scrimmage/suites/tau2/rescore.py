"""Replays a tau2-bench result file on fresh state and scores it again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.harness.scoring.pass_k import pass_k
from scrimmage.importers.tau2_results import CRASHED, Tau2Run, read_runs
from scrimmage.importers.tau_results import TauCall, TauMessage
from scrimmage.suites.tau2.data import Side, Tau2Domain, Tau2Task, load_domain
from scrimmage.suites.tau2.endings import USER_RULES, StepCount
from scrimmage.suites.tau2.environment import Tau2Environment
from scrimmage.suites.tau2.reward import JUDGED_PART, shortfalls
from scrimmage.util.errors import InputError

_TELLTALE_TOOLS = {"airline": ("reservation", "flight"), "retail": ("order", "product")}
"""Words in the names of one domain's tools and no other's. Telecom is told by its tasks' ids."""


def rescore(path: Path, domain: str, split: str = "base") -> dict[str, Any]:
    loaded = load_domain(domain)
    runs, tasks = _read_checked(path, loaded, split), {task.id: task for task in loaded.tasks(split)}
    rows = [_rescore_run(loaded, tasks[run.task_id], run) for run in runs]
    finished = [row for row in rows if row["reward"] is not None]
    trials = Counter(row["task_id"] for row in finished)
    successes = Counter(row["task_id"] for row in finished if row["reward"] == 1)
    return {
        "runs": rows,
        "pass_k": pass_k((successes[task_id], count) for task_id, count in trials.items()),
        "crashed": len(rows) - len(finished),
        "unjudged": sum(row["unjudged"] for row in rows),
    }


def _read_checked(path: Path, domain: Tau2Domain, split: str) -> list[Tau2Run]:
    """Refuses runs that cannot be of this domain and split."""
    runs = read_runs(path)
    clues = Counter(clue for run in runs for clue in _domain_clues(run))
    for other, count in clues.most_common(1):
        if count > clues[domain.name]:
            raise InputError(f"{path} holds {other} runs, not {domain.name} ones. Use --suite tau2-{other}.")
    known = {task.id for task in domain.tasks(split)}
    for run in runs:
        if run.task_id not in known:
            raise InputError(
                f"{path} has task {run.task_id!r}, which is not in the {split} split of tau2-{domain.name}. "
                "Check --suite and --split."
            )
    return runs


def _domain_clues(run: Tau2Run) -> Iterator[str]:
    if run.domain or run.task_id.startswith("["):
        yield run.domain or "telecom"
        return
    names = [call.name for message in run.messages for call in message.calls]
    for domain, words in _TELLTALE_TOOLS.items():
        yield from (domain for name in names if any(word in name for word in words))


def _rescore_run(domain: Tau2Domain, task: Tau2Task, run: Tau2Run) -> dict[str, Any]:
    replay = _Tau2Replay(Tau2Environment(domain, task), run.messages)
    ending = replay.play() or (CRASHED if run.ending == CRASHED else None)
    parts = {}
    if ending == "user_stop":
        found = shortfalls(task, replay.environment, replay.played)
        found[JUDGED_PART] = ["unmet"] if task.needs_judge and run.judge_passed is False else []
        parts = {part: float(not found[part]) for part in task.reward_basis}
    reward = float(ending == "user_stop" and all(parts.values()))
    return {
        "task_id": run.task_id,
        "trial": run.trial,
        "reward": None if ending == CRASHED else reward,
        "recorded_reward": run.reward,
        "ending": ending,
        "parts": parts,
        "unjudged": bool(reward and task.needs_judge and run.judge_passed is None),
        **replay.environment.hashes(),
        "differences": replay.differences,
    }


class _Tau2Replay:
    def __init__(self, environment: Tau2Environment, messages: Sequence[TauMessage]) -> None:
        self.environment, self._messages = environment, messages
        self._count = StepCount()
        self.played: list[TauMessage] = []
        self.differences: list[dict[str, Any]] = []

    def play(self) -> str | None:
        """How the episode ends, or None if the messages run out first."""
        for index, message in enumerate(self._messages):
            if message.role not in ("assistant", "user"):
                continue
            self.played.append(message)
            is_greeting = len(self.played) == 1 and message.role == "assistant" and not message.calls
            if not is_greeting and (ending := self._step(index, message)):
                return ending
        return None

    def _step(self, index: int, message: TauMessage) -> str | None:
        if not (message.calls or message.content.strip()) or any(call.arguments is None for call in message.calls):
            return CRASHED
        side: Side = "user" if message.role == "user" else "assistant"
        self._count.steps += 2 if message.calls else 1
        for position, call in enumerate(message.calls, start=index + 1):
            self._compare(position, self._observe(side, call))
        stops = side == "user" and not message.calls and USER_RULES.stops(message.content)
        return self._count.ending or ("user_stop" if stops else None)

    def _observe(self, side: Side, call: TauCall) -> str:
        try:
            return self.environment.call(side, call.name, call.arguments or {})
        except ToolError as error:
            self._count.errors += 1
            return f"Error: {error}"

    def _compare(self, index: int, observation: str) -> None:
        for recorded in self._messages[index : index + 1]:
            if recorded.role == "tool" and recorded.content != observation:
                self.differences.append({"index": index, "replayed": observation})
