"""`scrimmage search`: playing the episodes that the searcher asks for, in a folder that resumes."""

import asyncio
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.search.plan import SearchPlan, TeamSpace
from scrimmage.analysis.search.space import Config
from scrimmage.experiment.compare import load
from scrimmage.experiment.runner import Runner
from scrimmage.experiment.search.searcher import Searcher, rounded_up
from scrimmage.experiment.search.setup import SearchSetup
from scrimmage.experiment.winner import with_winner
from scrimmage.harness.sweep import Sweep
from scrimmage.report.html import write_report
from scrimmage.report.progress import SearchDisplay
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end
from scrimmage.util.text import dollars

_CALLS_AN_EPISODE = 6
_TOKENS_A_CALL = 1000
"""Besides instructions and tools. With the calls, a guess at an episode's cost before any has been played."""


def search_teams(settings: Mapping[str, Any]) -> Comparison:
    """`settings` are those of `compare`, with `models` and `budget`."""
    setup = SearchSetup(settings)
    runner = Runner(setup.prepared, list(setup.models.values()))
    if not setup.prepared.experiment.out:
        runner.folder = runner.folder.with_name(f"{runner.folder.name}-search")
    run_to_end(_search(setup, runner))
    results = with_winner(load(runner.folder), setup.prepared)
    write_report(results)
    return results


async def _search(setup: SearchSetup, runner: Runner) -> None:
    space = await setup.space()
    searcher = Searcher(space.goal, setup.budget, setup.prepared.experiment.seed)
    if not runner.folder.exists():
        _check_budget(setup, space, searcher)
    async with runner:
        await _TeamSearch(setup, runner, space, searcher).run()
    if least := searcher.least_budget():
        raise _too_small(setup.budget, f"one episode cost {dollars(searcher.spent)}", least)


class _TeamSearch:
    def __init__(self, setup: SearchSetup, runner: Runner, space: TeamSpace, searcher: Searcher) -> None:
        self._setup, self._runner, self._space, self._searcher = setup, runner, space, searcher
        self._added: set[Config] = set()

    async def run(self) -> None:
        store, plan, experiment = self._runner.store, self._space.plan, self._setup.prepared.experiment
        if not (earlier := SearchPlan.read(store)) and store.has_finished_episodes():
            raise InputError(f"{store.folder} holds a comparison, and not a search. Give another --out.")
        plan.teams = earlier.teams if earlier else {}
        display = SearchDisplay(self._space.goal.space.size, plan.budget, store.spent(), quiet=not experiment.progress)
        sweep = await self._runner.start(total=store.count_finished(), remaining=None, display=display)
        for config in self._space.configs().values():  # Refuses a team that has changed since it was played.
            await self._runner.add_team(self._setup.spec(self._space, config))
            self._added.add(config)
        plan.save(store)
        self._resume()
        await self._play(sweep)

    def _resume(self) -> None:
        """An episode that an outage left unscored may be asked for again. What it cost stays spent."""
        store = self._runner.store
        for config, episode in self._space.within(store.summaries()):
            if store.is_finished(episode.key):
                self._searcher.tell(self._space.played(config, episode))
        self._searcher.spent = max(self._searcher.spent, store.spent() or 0)

    async def _play(self, sweep: Sweep) -> None:
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                while len(running) < sweep.concurrency and not sweep.stopped and (asked := self._searcher.ask()):
                    await self._add(asked[0])
                    running.add(asyncio.create_task(self._episode(sweep, *asked)))
                if not running:
                    return
                ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in ended:
                    task.result()
                running -= ended
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _add(self, config: Config) -> None:
        if config not in self._added:
            self._added.add(config)
            spec = self._setup.spec(self._space, config)
            await self._runner.add_team(spec)
            self._space.plan.teams[spec.label] = self._space.candidate(config)
            self._space.plan.save(self._runner.store)

    async def _episode(self, sweep: Sweep, config: Config, turn: int) -> None:
        key = self._space.key(config, turn)
        await sweep.play([key], lambda episode: self._searcher.tell(self._space.played(config, episode)))


def _check_budget(setup: SearchSetup, space: TeamSpace, searcher: Searcher) -> None:
    """Refuses, before anything is spent, a budget that cannot pay for two readings of the shortest prompt."""
    prompts = setup.prompt_tokens() or [0]
    cheapest = min(space.plan.prices.values(), default=0) / 1e6
    if not setup.budget or setup.budget < 2 * max(min(prompts), 1) * cheapest:
        tokens = _CALLS_AN_EPISODE * (fmean(prompts) + _TOKENS_A_CALL)
        least = rounded_up(tokens * sum(map(space.price, searcher.opening)) / 1e6)
        raise _too_small(setup.budget, "it cannot pay for two episodes", least)


def _too_small(budget: float, why: str, least: float) -> InputError:
    written = f"{least:.12f}".rstrip("0").rstrip(".")
    return InputError(
        f"--budget {budget:g} is too small to compare anything: {why}. The least that would do is about ${written}, "
        f"which tries each team and each agent's model once. Give --budget {written} or, for a sound choice, far more."
    )
