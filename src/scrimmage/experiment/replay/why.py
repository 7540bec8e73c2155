"""`why --replay`: setting a folder's experiment up again, and rerunning each failure to find where it was lost."""

import asyncio
import dataclasses
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from scrimmage.analysis.failures.findings import ReplayFinding, keep_findings
from scrimmage.analysis.failures.groups import FailedEpisode
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.prompt import digest
from scrimmage.core.usage import total
from scrimmage.experiment.capping import require_price
from scrimmage.experiment.origin import EpisodeSettings
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.replay.attribution import BUDGET, Attribution
from scrimmage.experiment.replay.replayer import Replayer
from scrimmage.experiment.replay.reruns import RerunSweep
from scrimmage.experiment.replay.setup import prepare_again
from scrimmage.experiment.user_code import is_reference
from scrimmage.harness.record import Key
from scrimmage.harness.store import Store
from scrimmage.harness.task import Task
from scrimmage.models.policy import POLICY
from scrimmage.report.formatting import counted, dollars, printable
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end

RERUNS_FOLDER = "reruns"
USUAL_COST = 8
"""What a search usually costs, in multiples of its episode's cost."""
TOOL_MODES = ("live", "recorded")


def replay_failures(
    store: Store, failures: Sequence[FailedEpisode], *, named: bool = False, tools: str | None = None, **settings: Any
) -> str:
    """Rerun each failure, and keep the findings in the folder. Returns why it stopped early, if it did.

    Args:
        store: The folder's.
        failures: From `failed_episodes`.
        named: The user typed the team's name, so it may be run if it is code.
        tools: With `recorded`, calls are answered from the folder's logs and no tool runs.
        **settings: Those of `compare` that a folder cannot hold, `max_cost`, and `judge_model` for corrections.
    """
    if tools not in (None, *TOOL_MODES):
        raise InputError(f"--tools cannot be {tools!r}. Give live or recorded.")
    if store.setting("imported"):
        raise InputError("Logs from elsewhere cannot be replayed. Make tasks of them with scrimmage task, and compare.")
    if not failures:
        return ""
    replays = _Replays(store, failures, settings, named=named, is_recorded=tools == "recorded")
    if tools == "live" and replays.suite.recorded_tools:
        raise InputError("The folder was played with --tools recorded, and its reruns must be. Leave out --tools live.")
    return run_to_end(replays.run())


class _Replays:
    def __init__(
        self,
        store: Store,
        failures: Sequence[FailedEpisode],
        settings: Mapping[str, Any],
        *,
        named: bool,
        is_recorded: bool,
    ) -> None:
        self._store, self._failures, self._is_recorded = store, failures, is_recorded
        self._has_judge = settings.get("judge_model") is not None
        self._summaries = {summary.key: summary for summary in store.summaries()}
        self._prompt_of = cache(store.prompt)
        self._notes: list[str] = []
        self._prepared: dict[tuple[str, int], PreparedExperiment] = {}
        for cell, key in {(each.key.team, each.key.distractors): each.key for each in failures}.items():
            self._prepared[cell], notes = prepare_again(store, key, settings, named=named)
            self._notes += notes
        self._first = next(iter(self._prepared.values()))
        self._findings: list[ReplayFinding] = []
        self.suite = suite = self._first.suite
        if is_recorded and suite.environment and suite.scorers:
            raise InputError(
                f"{suite.name} is scored on an environment that only its tools change, and each rerun gets a fresh "
                "one. Leave out --tools recorded."
            )

    async def run(self) -> str:
        concurrency, max_cost = self._first.concurrency, self._first.experiment.max_cost
        self._announce()
        await self._check_models(is_capped=max_cost is not None)
        waiting = iter(self._failures)
        with Store(self._store.folder / RERUNS_FOLDER, write=True) as kept:
            try:
                async with RerunSweep(kept, concurrency=concurrency, max_cost=max_cost) as sweep:
                    await asyncio.gather(*(self._work(waiting, sweep) for _ in range(concurrency)))
            finally:
                keep_findings(self._store, self._findings)
        return sweep.stopped

    def _announce(self) -> None:
        episodes = [self._summaries[each.key] for each in self._failures]
        own = total(usage for each in episodes for usage in (each.usage, each.user_usage, each.judge_usage))

        def times(factor: int) -> str:
            price = "" if own.cost is None else f" ({dollars(own.cost * factor)})"
            return counted(own.model_calls * factor, "model call") + price

        names = ", ".join(dict.fromkeys(model.name for each in self._prepared.values() for model in each.models))
        cost = f"Likely cost: {times(USUAL_COST)}, and at most about {times(BUDGET)}."
        cost += (
            " The price is unknown." * (own.cost is None) + " The judge's corrections add to that." * self._has_judge
        )
        tools = "Tools really run again in every rerun. --tools recorded answers them from the logs instead."
        if self._is_recorded or self.suite.recorded_tools:
            tools = "No tool runs: calls are answered from the logs."
        self._say(f"Replaying {counted(len(episodes), 'failed episode')} with {names}.", cost, tools, *self._notes)

    async def _check_models(self, *, is_capped: bool) -> None:
        POLICY.set(self._first.policy)
        judges = [self._first.judge_model] * self._has_judge
        for model in dict.fromkeys([*(model for each in self._prepared.values() for model in each.models), *judges]):
            if is_capped:
                await require_price(model)
            await model.check()

    async def _work(self, waiting: Iterator[FailedEpisode], sweep: RerunSweep) -> None:
        for failure in waiting:
            key = failure.key
            prepared = self._prepared[key.team, key.distractors]
            replayer = Replayer(prepared, key, recorded_tools=self._is_recorded)
            task = self._with_recordings(prepared.task(key), key) if self._is_recorded else prepared.task(key)
            trace = Trace(self._store.events(key), self._prompt_of)
            attribution = Attribution(self._summaries[key], trace, task, replayer, sweep, self._terms(prepared))
            named = _as_typed(prepared.experiment.judge_model)
            judge = (prepared.judge_model, named) if self._has_judge else None
            if finding := await attribution.find(failure.diagnosis.step, judge):
                self._findings.append(finding)
                done = f"{len(self._findings)}/{len(self._failures)}"
                self._say(f"{done}: {key.team}, task {key.task}: {finding.outcome.replace('_', ' ')}")

    def _terms(self, prepared: PreparedExperiment) -> str:
        """Two models in the user's code may have one name, so how they were named and their source count too."""
        models = [_as_typed(model) for model in (prepared.experiment.model, prepared.experiment.user_model)]
        identities, sources = EpisodeSettings.of(prepared).identities, sorted(prepared.code.sources.values())
        return digest(f"{identities} {models} {sources} {self._is_recorded}")[:8]

    def _with_recordings(self, task: Task, first: Key) -> Task:
        """Every episode of the task lends its calls, since a rerun that passes must do what the failure did not."""
        keys = sorted((key for key in self._summaries if key.task == task.id), key=lambda key: key != first)
        uses = (use for key in keys for use in Trace(self._store.events(key)).uses if not use.by_user)
        steps = [
            {"tool": u.name, "arguments": u.arguments, "result": u.result.text, "failed": u.result.failed} for u in uses
        ]
        return dataclasses.replace(task, recorded=(*task.recorded, *steps))

    def _say(self, *lines: str) -> None:
        if self._first.experiment.progress:
            print(printable("\n".join(dict.fromkeys(lines))), file=sys.stderr, flush=True)


def _as_typed(model: object) -> str:
    return model if isinstance(model, str) and is_reference(model) else ""
