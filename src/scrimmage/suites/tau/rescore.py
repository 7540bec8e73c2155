"""Replays a tau-bench result file on a fresh database and scores it again."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from scrimmage.harness.scoring.pass_k import pass_k
from scrimmage.importers.tau_results import RESPOND, TauCall, TauMessage, TauRun, read_runs
from scrimmage.suites.tau.data import Domain, TauTask, load_domain
from scrimmage.suites.tau.environment import MAX_STEPS, STOP_TOKEN, TERMINATING_TOOL, TOOLS, Environment, UpstreamCrash
from scrimmage.suites.tau.reward import reward
from scrimmage.util.errors import InputError

__all__ = ["check_runs", "read_runs", "rescore"]

_NO_MESSAGE = TauMessage("none", "")


def rescore(path: Path, domain: str, split: str = "test") -> dict[str, Any]:
    runs = read_runs(path)
    loaded = load_domain(domain)
    check_runs(path, runs, loaded, split)
    rows = [_rescore_run(loaded, loaded.tasks(split)[run.task_id], run) for run in runs]
    trials = len({run.trial for run in runs})
    successes = Counter(row["task_id"] for row in rows if row["reward"] == 1)
    return {"runs": rows, "pass_k": pass_k((successes[task_id], trials) for task_id in {run.task_id for run in runs})}


def check_runs(path: Path, runs: list[TauRun], domain: Domain, split: str = "test") -> None:
    """Refuses runs that cannot be of this domain and split."""
    clues = Counter(name for run in runs for name in _domain_clues(run))
    for other, count in clues.items():
        if count > clues[domain.name]:
            raise InputError(f"{path} holds {other} runs, not {domain.name} ones. Use --suite tau-{other}.")
    task_count = len(domain.tasks(split))
    for run in runs:
        if not 0 <= run.task_id < task_count:
            raise InputError(
                f"{path} has task {run.task_id}, but the {domain.name} {split} split has tasks 0 to {task_count - 1}. "
                "Check --suite and --split."
            )


def _domain_clues(run: TauRun) -> Iterator[str]:
    """Result files do not name their domain, but its policy's title and its working tools give it away."""
    working_tools = [
        message.calls[0].name
        for _, message, answer in _steps(run)
        if message.calls and answer.role == "tool" and not answer.content.startswith("Unknown action")
    ]
    titles = [message.content.partition("\n")[0].lower() for message in run.messages if message.role == "system"]
    for domain, tools in TOOLS.items():
        yield from (domain for name in (*run.gold_tools, *working_tools) if name in tools)
        yield from (domain for title in titles if title.startswith(f"# {domain} "))


def _steps(run: TauRun) -> Iterator[tuple[int, TauMessage, TauMessage]]:
    """Each of the agent's messages, with its index and the message after it."""
    pairs = zip_longest(run.messages, run.messages[1:], fillvalue=_NO_MESSAGE)
    return ((index, message, answer) for index, (message, answer) in enumerate(pairs) if message.role == "assistant")


def _rescore_run(domain: Domain, task: TauTask, run: TauRun) -> dict[str, Any]:
    replay = _Replay(domain)
    database = replay.environment.database
    score = 0.0
    with suppress(UpstreamCrash):
        if any(replay.step(*step) for step in islice(_steps(run), MAX_STEPS)):
            score = reward(domain, task, database.changes(), replay.replies)
    return {
        "task_id": run.task_id,
        "trial": run.trial,
        "reward": score,
        "recorded_reward": run.reward,
        "data_hash": database.hash(),
        "differences": replay.differences,
    }


class _Replay:
    def __init__(self, domain: Domain) -> None:
        self.environment = Environment(domain)
        self.replies: list[str] = []
        self.differences: list[dict[str, Any]] = []

    def step(self, index: int, message: TauMessage, answer: TauMessage) -> bool:
        """Plays one of the agent's messages, and says whether it ends the episode."""
        call = message.calls[0] if message.calls else TauCall(RESPOND, {"content": message.content})
        if call.arguments is None or (call.name == RESPOND and "content" not in call.arguments):
            raise UpstreamCrash(f"The arguments of {call.name} are unusable.")
        if call.name == RESPOND:
            self.replies.append(str(call.arguments["content"] or ""))
            return answer.role in ("user", "tool") and STOP_TOKEN in answer.content
        observation = self.environment.call(call.name, call.arguments)
        if answer.role == "tool" and answer.content != observation:
            self.differences.append({"index": index + 1, "replayed": observation})
        return call.name == TERMINATING_TOOL
