"""Tuning: playing rewrites on the tasks that are not held out, within what the final comparison leaves.

Episodes and the writer's replies are stored, and the search is seeded. So to resume, it runs again from the start.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

import msgspec

from scrimmage.analysis.failures.groups import failed_episodes
from scrimmage.analysis.failures.trace import Trace
from scrimmage.analysis.improvement import TUNING, Attempt, ImprovementRecord, TextId
from scrimmage.core.prompt import digest
from scrimmage.core.usage import known_sum
from scrimmage.experiment.improve.adapter import Texts, best_texts
from scrimmage.experiment.improve.setup import ImproveSetup
from scrimmage.experiment.improve.split import MINIBATCH
from scrimmage.experiment.improve.texts import by_agent, changes_between, suspects
from scrimmage.experiment.improve.writer import ShownFailure, excerpt, request_for
from scrimmage.experiment.runner import Runner
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.store import Store
from scrimmage.harness.task import TaskId
from scrimmage.report.progress import TuningDisplay
from scrimmage.util.errors import InputError, ScrimmageError
from scrimmage.util.text import dollars

MOST_FRUITLESS = 8
"""Replies in a row that give nothing new to play, after which the writer is given up."""
HEADROOM = 1.25
"""What an episode to come may cost, over the mean so far."""


class Tuning:
    """`runner` is that of the tuning folder. `record` is kept in `store`, with the held-out episodes."""

    def __init__(self, setup: ImproveSetup, runner: Runner, record: ImprovementRecord, store: Store) -> None:
        self.ended = ""
        self._setup, self._runner, self._record, self._store = setup, runner, record, store
        self._cap, self._shares = setup.prepared.experiment.max_cost, setup.split.shares(setup.max_episodes)
        self._display = TuningDisplay(len(record.held_out), quiet=not setup.prepared.experiment.progress)
        self._stored = {episode.key for episode in runner.store.summaries()}
        self._played: dict[Key, Summary] = {}
        self._tasks: list[TaskId] = []
        self._asked: Counter[str] = Counter()
        self._attempt_of: dict[str, Attempt] = {}
        self._fruitless = 0

    async def run(self) -> None:
        """Leaves the best rewrite in the record, and the tasks on which to test it."""
        setup, record, most = self._setup, self._record, self._shares.tuning_episodes
        self._runner.store.save_settings({TUNING: True})
        self._sweep = await self._runner.start(
            total=most,
            remaining=max(most - len(self._stored), 1),
            display=self._display,
            spent_elsewhere=known_sum([record.writer_spent, self._store.spent()]),
        )
        try:
            await self._fit_to_cap()
            self._tasks = await self._choose_tasks()
            record.tuning_score = self._score(setup.spec.label)
            best = await best_texts(self, setup.texts, self._tasks, setup.prepared.experiment.seed)
            record.changes, record.tuning_ended = changes_between(setup.texts, best), self.ended
            record.compared = record.held_out[: self._shares.compared]
        finally:
            self._save()

    async def play(self, texts: Texts, tasks: Sequence[TaskId]) -> list[tuple[float, ShownFailure | None]]:
        """An episode with no score takes the original's, so that an outage counts neither for nor against a text."""
        label = self._label(texts)
        if label not in (spec.label for spec in self._runner.prepared.team_specs):
            changes = by_agent(changes_between(self._setup.texts, texts))
            await self._runner.add_team(self._setup.spec.with_agents(label, changes))
        episodes, original = await self._episodes(label, tasks), await self._episodes(self._setup.spec.label, tasks)
        if set(tasks) == set(self._tasks) and (attempt := self._attempt_of.get(label)):
            attempt.tuning_score = self._score(label)
        scored = (episodes.get(task) or original[task] for task in tasks)
        return [(each.score or 0, self._failure(each) if each.team == label else None) for each in scored]

    async def rewrite(self, texts: Texts, target: TextId, failures: Sequence[ShownFailure]) -> str | None:
        request = request_for(target, texts[target], self._setup.setting_of(target), failures)
        repeat, writer = self._asked[request], self._setup.writer
        self._asked[request] += 1
        name = digest(f"{writer.model.identity()} {repeat} {request}")
        if name not in self._record.attempts:
            if self.ended or not self._has_room(len(self._tasks), for_writer=True):
                return None
            causes = list(dict.fromkeys(each.diagnosis.cause for each in failures))
            self._record.attempts[name] = await writer.write(target, texts[target], request, causes, repeat)
            self._save()
            self._display.attempted(len(self._record.attempts), self._record.attempts[name])
        attempt = self._record.attempts[name]
        self._fruitless += 1
        if self._fruitless >= MOST_FRUITLESS:
            last = f" The last could not be used, as {attempt.problem.rstrip('.')}." if attempt.problem else ""
            self.ended = f"{MOST_FRUITLESS} replies of the writer in a row gave nothing new to try.{last}"
        if attempt.problem:
            return None
        self._attempt_of[self._label(texts | {target: attempt.text})] = attempt
        return attempt.text

    async def _fit_to_cap(self) -> None:
        """A few episodes show what one costs, and so how many `--max-cost` allows."""
        if self._cap is None:
            return
        await self._sweep.play(self._keys(self._setup.spec.label, self._record.tuning[:MINIBATCH]), self._note)
        self._raise_if_failed()
        each, split = self._episode_cost(), self._setup.split
        affordable = int(self._cap / each) if each else self._setup.max_episodes
        if self._sweep.is_capped or affordable < split.least_episodes:
            enough = f"about {dollars(each * split.least_episodes)}" if each else "more"
            raise InputError(
                f"--max-cost {self._cap:g} is too small to prove anything, which takes {split.least_episodes} "
                f"episodes or more. Give {enough}, or far more for a sound result. The episodes so far are kept."
            )
        self._shares = split.shares(min(affordable, self._setup.max_episodes))

    async def _choose_tasks(self) -> list[TaskId]:
        """A sample that the original has scores for. If it seldom fails, more tasks are tried to find failures."""
        label, size = self._setup.spec.label, self._shares.tuning_tasks
        tasks = self._record.tuning[: max(size, self._shares.tuning_episodes // 2)]
        failed: list[TaskId] = []
        for end in range(size, len(tasks) + MINIBATCH, MINIBATCH):
            episodes = await self._episodes(label, tasks[:end])
            failed = [task for task, episode in episodes.items() if (episode.score or 0) < PASS]
            if len(failed) >= MINIBATCH or not episodes:
                break
        if not episodes:
            detail = next((each.detail for each in self._played.values()), self.ended)
            raise ScrimmageError(f"No tuning episode could be scored. {detail} The same command tries again.")
        return list(dict.fromkeys([*failed, *episodes]))[:size]

    async def _episodes(self, label: str, tasks: Sequence[TaskId]) -> dict[TaskId, Summary]:
        """Those that have a score."""
        keys = self._keys(label, tasks)

        def within_budget() -> Iterator[Key]:
            for key in (key for key in dict.fromkeys(keys) if key not in self._played):
                if key in self._stored or self._has_room(1):
                    self._stored.add(key)
                    yield key

        await self._sweep.play(within_budget(), self._note)
        self._raise_if_failed()
        return {key.task: each for key in keys if (each := self._played.get(key)) and each.score is not None}

    def _note(self, episode: Summary) -> None:
        self._stored.add(episode.key)
        self._played[episode.key], self._fruitless = episode, 0

    def _raise_if_failed(self) -> None:
        if self._sweep.stopped and not self._sweep.is_capped:
            raise ScrimmageError(f"{self._sweep.stopped} The same command resumes.")

    def _has_room(self, episodes: int, *, for_writer: bool = False) -> bool:
        """Whether so many more leave enough for the final comparison. If not, tuning ends."""
        is_short = len(self._stored) + episodes > self._shares.tuning_episodes
        is_capped = is_short and self._shares != self._setup.split.shares(self._setup.max_episodes)
        if self._cap is not None and not is_short:
            spent = known_sum([self._runner.store.spent(), self._record.writer_spent, self._store.spent()])
            if spent is None:
                raise ScrimmageError("A server reported no usage, so --max-cost cannot be kept.")
            under_way = len(self._stored) - self._runner.store.count_finished()
            to_come = episodes + under_way + 2 * self._shares.compared * self._record.trials
            reply = max((each.spent or 0 for each in self._record.attempts.values() if for_writer), default=0)
            is_capped = self._sweep.is_capped or spent + reply + to_come * self._episode_cost() > self._cap
        if is_short or is_capped:
            limit = "--max-cost" if is_capped else "--max-episodes"
            self.ended = f"Another rewrite would leave too little of {limit} for the held-out tasks."
        return not (is_short or is_capped)

    def _episode_cost(self) -> float:
        """Of the dearest texts so far. Replies from the cache were free, but those to come may not be."""
        costs: dict[str, list[float]] = {}
        for each in (each for each in self._played.values() if each.score is not None):
            costs.setdefault(each.team, []).append(max(each.spent or 0, each.usage.cost or 0))
        return HEADROOM * max(map(fmean, costs.values()), default=0)

    def _failure(self, episode: Summary) -> ShownFailure | None:
        store = self._runner.store
        for failed in failed_episodes(store, [episode]):
            if (diagnosis := failed.diagnosis).cause != "simulator_fault":
                trace = Trace(store.events(episode.key), store.prompt)
                return ShownFailure(
                    diagnosis, excerpt(trace, diagnosis.step), suspects(self._setup.texts, diagnosis, trace)
                )
        return None

    def _score(self, label: str) -> float | None:
        episodes = filter(None, map(self._played.get, self._keys(label, self._tasks)))
        scores = [episode.score for episode in episodes if episode.score is not None]
        return fmean(scores) if scores else None

    def _keys(self, label: str, tasks: Sequence[TaskId]) -> list[Key]:
        return [Key(label, self._setup.prepared.levels[0], task, 0) for task in tasks]

    def _label(self, texts: Texts) -> str:
        changes, label = changes_between(self._setup.texts, texts), self._setup.spec.label
        return f"{label}-{digest(msgspec.json.encode(changes))[:8]}" if changes else label

    def _save(self) -> None:
        store = self._runner.store
        self._record.tuning_episodes, self._record.tuning_spent = len(store.summaries()), store.spent()
        self._record.save(self._store)
