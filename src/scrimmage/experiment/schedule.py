"""Which episodes are still to be played."""

from collections.abc import Callable, Iterator

from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.store import Store


class Schedule:
    """Asks the store each time, so that nothing is held per episode."""

    def __init__(self, prepared: PreparedExperiment, store: Store) -> None:
        self._prepared, self._store = prepared, store
        self.on_change: Callable[[int], None] = lambda remaining: None
        """Told how many episodes are left, when some are no longer wanted."""

    def __iter__(self) -> Iterator[Key]:
        return (key for key in self._prepared.episodes() if self._is_wanted(key) and not self._store.is_finished(key))

    def remaining(self) -> int:
        return sum(1 for _ in self)

    def ended(self, episode: Summary) -> None:
        pass

    def _is_wanted(self, key: Key) -> bool:
        return True


class StoppingSchedule(Schedule):
    """Leaves out beaten teams. The rule sees tasks strictly in order, however they finish."""

    def __init__(self, prepared: PreparedExperiment, store: Store) -> None:
        from scrimmage.analysis.stats.stopping import StopRule

        super().__init__(prepared, store)
        self._rule = StopRule([spec.label for spec in prepared.team_specs], prepared.levels, len(prepared.tasks))
        self._observed = dict.fromkeys(prepared.levels, 0)
        self._errored: set[Key] = set()
        for level in prepared.levels:
            self._advance(level)

    def ended(self, episode: Summary) -> None:
        if not self._store.is_finished(episode.key):
            self._errored.add(episode.key)
        in_play = len(self._rule.remaining(episode.distractors))
        self._advance(episode.distractors)
        if len(self._rule.remaining(episode.distractors)) < in_play:
            self.on_change(self.remaining())

    def _is_wanted(self, key: Key) -> bool:
        in_play = self._rule.remaining(key.distractors)
        return key.team in in_play and (len(in_play) > 1 or len(self._prepared.team_specs) == 1)

    def _advance(self, level: int) -> None:
        trials = range(self._prepared.experiment.trials)
        while not self._rule.finished(level):
            task = self._prepared.tasks[self._observed[level]].id
            keys = [Key(team, level, task, trial) for team in self._rule.remaining(level) for trial in trials]
            if not all(key in self._errored or self._store.is_finished(key) for key in reversed(keys)):
                return
            scores: dict[str, list[float | None]] = {}
            for summary in filter(None, map(self._store.summary, keys)):
                scores.setdefault(summary.team, []).append(summary.score)
            self._rule.observe(level, scores)
            self._observed[level] += 1
