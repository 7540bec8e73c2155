"""Running a prepared experiment in its folder: the checks, the store, and the sweep that plays its episodes."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from scrimmage.analysis.gate import Gate
from scrimmage.analysis.plan import Plan, teams_by_value
from scrimmage.core.model import Model
from scrimmage.experiment import fingerprint
from scrimmage.experiment.capping import require_price
from scrimmage.experiment.fairness import first_agents, not_made_for
from scrimmage.experiment.floor import update_floor
from scrimmage.experiment.origin import Origin
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.resume import ResumeCheck
from scrimmage.experiment.team_models import models_note
from scrimmage.experiment.team_specs import TeamSpec
from scrimmage.harness.store import Store
from scrimmage.harness.sweep import PlayEpisode, Sweep
from scrimmage.harness.sweep_state import State, SweepState
from scrimmage.models.policy import POLICY
from scrimmage.report.html import mark_out_of_date
from scrimmage.report.progress import SweepDisplay
from scrimmage.util.errors import InputError, ScrimmageError
from scrimmage.util.event_loop import interrupted_by_sigterm


class Runner:
    """Entering it opens the folder, and refuses one whose episodes were played under other settings.

    `later_models` are those that added teams may use. They are checked at the start, and may be given prices.

    ```
    async with Runner(prepared) as runner:
        sweep = await runner.start(total=100, remaining=100)
        await runner.add_team(spec)
        summaries = await sweep.results(keys)
    ```
    """

    store: Store

    def __init__(self, prepared: PreparedExperiment, later_models: Sequence[Model] = ()) -> None:
        self.prepared, out = prepared, prepared.experiment.out
        self._check = ResumeCheck(prepared)
        self.folder = Path(out).expanduser() if out else self._check.default_folder()
        self._later_models = later_models
        self._checked: set[Model] = set()
        self._sweep: Sweep | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as opened:
            opened.enter_context(interrupted_by_sigterm())
            opened.callback(POLICY.reset, POLICY.set(self.prepared.policy))
            if not self.folder.exists():  # So that a mistake leaves no folder behind.
                await self._check_models()
            self.store = opened.enter_context(Store(self.folder, write=True))
            await self._check.open(self.store)
            opened.callback(self._check.close)
            self._opened = opened.pop_all()
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self._opened.__aexit__(*error)

    async def start(
        self,
        *,
        total: int,
        remaining: int | None,
        recount: Callable[[], int] | None = None,
        display: SweepDisplay | None = None,
        spent_elsewhere: float | None = 0,
    ) -> Sweep:
        """Store the plan and announce it. The counts of episodes are for the progress bar, and may be estimates.

        With 0 `remaining`, no model or worker is contacted. None is for a sweep that chooses its episodes as it goes.
        `recount` says how many are left at the end. `spent_elsewhere` counts towards the cap on cost.
        """
        prepared, store, cap = self.prepared, self.store, self.prepared.experiment.max_cost
        will_play, remaining = remaining != 0, remaining or 0
        if will_play:
            await self._check_models()
        plan = _plan(prepared, store, self._later_models)
        self._check.note_in(plan)
        display = display or SweepDisplay(quiet=not prepared.experiment.progress)
        tasks = len(prepared.tasks), len(prepared.suite.tasks)
        display.announce(plan, self.folder, total=total, remaining=remaining, tasks=tasks)
        self._state = SweepState(state="running", planned=total, remaining=remaining, max_cost=cap)
        self._state.save(store)
        Gate.forget(store)
        mark_out_of_date(self.folder)
        self._opened.push(partial(self._save_ending, recount))
        if prepared.experiment.floor:
            await update_floor(plan, prepared.suite, prepared.tasks, display.floor_advanced)
        origin = Origin.of(prepared, store)
        store.save_settings({fingerprint.SETTING: self._check.entries, "plan": plan, "origin": origin})
        player: PlayEpisode = prepared.play
        if will_play:
            player = await self._opened.enter_async_context(_executor(prepared))
            self._opened.enter_context(display)
        slots = [] if prepared.experiment.concurrency else [model.concurrency for model in self._later_models]
        concurrency = min(filter(None, [prepared.concurrency, *slots]))
        sweep = Sweep(
            player,
            store,
            concurrency=concurrency,
            max_cost=cap,
            spent_elsewhere=spent_elsewhere,
            on_played=display.advance,
        )
        self._sweep = sweep
        return await self._opened.enter_async_context(sweep)

    def replan(self, remaining: int) -> None:
        """After `start`, when the number of episodes to come has changed. A sweep that is killed then leaves it."""
        replace(self._state, remaining=remaining).save(self.store)

    def _save_ending(self, recount: Callable[[], int] | None, kind: object, error: object, trace: object) -> None:
        state: State = "finished"
        stopped = self._sweep.stopped if self._sweep else ""
        if isinstance(error, asyncio.CancelledError | KeyboardInterrupt):
            state, stopped = "interrupted", ""
        elif error:
            state, stopped = "failed", f"The sweep failed: {error if isinstance(error, ScrimmageError) else kind}"
        elif self._sweep and stopped:
            state = "capped" if self._sweep.is_capped else "failed"
        with suppress(*[ScrimmageError] * bool(error)):  # A full disk has been reported already.
            now = SweepState.read(self.store) or self._state
            remaining = recount() if recount else 0 if state == "finished" else now.remaining
            replace(now, state=state, stopped=stopped, remaining=remaining).save(self.store)

    async def add_team(self, spec: TeamSpec) -> None:
        """After `start`, let keys name one more team. A label that the folder knows must mean the same team."""
        self.prepared.add_team(spec)
        self._check.add_team(spec)
        await self._check_models()
        plan = Plan.of(self.store)
        self._check.note_in(plan)
        plan.teams = list(dict.fromkeys([*plan.teams, spec.label]))
        plan.not_made_for |= not_made_for({key: c for key, c in self.prepared.configs.items() if key[0] == spec.label})
        origin = Origin.of(self.prepared, self.store)
        self.store.save_settings({fingerprint.SETTING: self._check.entries, "plan": plan, "origin": origin})

    async def _check_models(self) -> None:
        prepared, experiment = self.prepared, self.prepared.experiment
        models = dict.fromkeys([*prepared.models, *self._later_models])
        names = dict.fromkeys(model.name for model in models)
        # A foreign agent's models are not known until it calls them.
        has_foreign = any(member.opaque for config in prepared.configs.values() for member in config.team.walk())
        for name in () if has_foreign else prepared.policy.prices:
            if name not in names:
                raise InputError(f"A price is given for {name}, which is not in use: {', '.join(names)}.")
        unchecked = [model for model in models if model not in self._checked]
        for model in unchecked:
            if experiment.max_cost is not None:
                await require_price(model)
            if (experiment.workers or experiment.cluster) and model.name.partition(":")[0] == "local":
                raise InputError("The embedded model already uses every core. Leave out --workers and --cluster.")
        for model in unchecked:
            await model.check()
            self._checked.add(model)


def _plan(prepared: PreparedExperiment, store: Store, later_models: Sequence[Model]) -> Plan:
    experiment = prepared.experiment
    earlier = Plan.of(store) if store.has_finished_episodes() else Plan()
    models = {role: dict.fromkeys(model.name for model in group) for role, group in prepared.models_in_use().items()}
    models["model"] |= dict.fromkeys(model.name for model in later_models)
    setup = {role: ", ".join(names) for role, names in models.items()} | dict(prepared.suite.notes)
    setup["model"] = setup["model"] or "the agents' own"
    if earlier.setup.get("model") and models["model"]:  # Teams that were played earlier may have had other models.
        setup["model"] = ", ".join(dict.fromkeys(earlier.setup["model"].split(", ")) | models["model"])
    if experiment.last_turn:
        setup["last turn"] = "given after a suspected simulator fault, which is not the benchmark's rule"
    if first := earlier.first_agents | first_agents(prepared.configs):
        named = "; ".join(f"{agent} in {teams}" for agent, teams in teams_by_value(first).items())
        setup["first agent"] = named + (" (in the suite's first task)" if prepared.suite.lineup else "")
    tasks = [task.id for task in prepared.tasks]
    return Plan(
        suite=prepared.suite.name,
        setup=earlier.setup | setup | {"seed": str(experiment.seed)},
        teams=list(dict.fromkeys([*earlier.teams, *(spec.label for spec in prepared.team_specs)])),
        tasks=tasks if experiment.stop_early else list(dict.fromkeys([*earlier.tasks, *tasks])),
        do_nothing=earlier.do_nothing,
        blind=earlier.blind,
        blind_hash=earlier.blind_hash,
        notes=earlier.notes | {spec.label: _models_note(prepared, spec) for spec in prepared.team_specs},
        first_agents=first,
        not_made_for=earlier.not_made_for | not_made_for(prepared.configs),
        margin=experiment.margin,
        max_task_cost=experiment.max_task_cost,
        max_task_seconds=experiment.max_task_seconds,
        stop_early=experiment.stop_early,
        tiny_model=earlier.tiny_model or "local" in models["model"],
    )


def _models_note(prepared: PreparedExperiment, spec: TeamSpec) -> str:
    return models_note(spec, prepared.configs[spec.label, prepared.levels[0]])


def _executor(prepared: PreparedExperiment) -> AbstractAsyncContextManager[PlayEpisode]:
    experiment = prepared.experiment
    if experiment.cluster:
        from scrimmage.harness.executors.cluster import dask_cluster

        return dask_cluster(prepared.for_workers(), experiment.cluster)
    if experiment.workers:
        from scrimmage.harness.executors.processes import process_pool

        return process_pool(prepared.for_workers(), experiment.workers)
    return nullcontext(prepared.play)
