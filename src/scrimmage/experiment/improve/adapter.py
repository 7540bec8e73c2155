"""The adapter through which the `gepa` library searches for better texts. It runs in a thread, as it is not async."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Protocol, TypeVar, cast

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch
from gepa.core.state import GEPAState

from scrimmage.analysis.improvement import TextId
from scrimmage.experiment.improve.split import MINIBATCH
from scrimmage.experiment.improve.writer import ShownFailure
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.task import TaskId

Texts = dict[TextId, str]
Value = TypeVar("Value")
IDLE_PASSES = 10
"""Over the tasks without a failure that any text could explain, after which the search ends."""


class Trials(Protocol):
    """What the search needs of the team and the writer."""

    ended: str
    """Why the search must end, once it must."""

    async def play(self, texts: Texts, tasks: Sequence[TaskId]) -> list[tuple[float, ShownFailure | None]]: ...

    async def rewrite(self, texts: Texts, target: TextId, failures: Sequence[ShownFailure]) -> str | None: ...


async def best_texts(trials: Trials, original: Texts, tasks: Sequence[TaskId], seed: int) -> Texts:
    """Those that score best on the tasks, which are the original unless others beat it."""
    adapter = _Adapter(trials, original, tasks)
    search = asyncio.ensure_future(asyncio.to_thread(adapter.search, seed))
    try:
        return await asyncio.shield(search)
    except _Aborted as aborted:
        raise aborted.__cause__ or aborted from None
    finally:
        adapter.close()
        await asyncio.gather(search, return_exceptions=True)


class _Aborted(BaseException):
    """Carries an error out of gepa, which would log an `Exception` of the writer's and go on."""


class _Adapter:
    def __init__(self, trials: Trials, original: Texts, tasks: Sequence[TaskId]) -> None:
        self._trials, self._original, self._tasks = trials, original, list(tasks)
        self._ids = {text.title: text for text in original}
        self._tried: Counter[TextId] = Counter()
        self._idle = 0
        self._loop, self._is_closed = asyncio.get_running_loop(), False
        self._working: asyncio.Task[Any] | None = None

    def search(self, seed: int) -> Texts:
        # Its protocols are typed for plain mappings, and for a proposer that is an attribute.
        found = cast("Callable[..., Any]", optimize)(
            {text.title: value for text, value in self._original.items()},
            self._tasks,
            adapter=self,
            module_selector=self._most_suspect,
            reflection_minibatch_size=min(MINIBATCH, len(self._tasks)),
            perfect_score=PASS,
            stop_callbacks=self._should_stop,
            logger=self,
            track_best_outputs=False,
            seed=seed,
        )
        return self._texts(found.best_candidate)

    def evaluate(
        self, batch: list[TaskId], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[ShownFailure | None, None]:
        played = self._wait(self._trials.play(self._texts(candidate), batch))
        return EvaluationBatch([None] * len(batch), [score for score, _ in played], [failure for _, failure in played])

    def make_reflective_dataset(
        self, candidate: dict[str, str], played: EvaluationBatch[ShownFailure | None, None], titles: list[str]
    ) -> dict[str, list[dict[str, ShownFailure]]]:
        failures = list(filter(None, played.trajectories or ()))
        return {title: [{"failure": f} for f in failures if self._ids[title] in f.suspects] for title in titles}

    def propose_new_texts(
        self, candidate: dict[str, str], shown: Mapping[str, Sequence[Mapping[str, ShownFailure]]], titles: list[str]
    ) -> dict[str, str]:
        for title in titles:
            self._idle = 0
            failures = [each["failure"] for each in shown[title]]
            if text := self._wait(self._trials.rewrite(self._texts(candidate), self._ids[title], failures)):
                return {title: text}
        return {}

    def log(self, message: str) -> None:
        logging.getLogger(__name__).debug("%s", message)

    def close(self) -> None:
        self._is_closed = True
        if self._working:
            self._working.cancel()

    def _most_suspect(self, state: object, failures: list[ShownFailure | None], *unused: object) -> list[str]:
        """Each attempt at a text counts against it, so that the others get their turn."""
        weights: dict[TextId, float] = {}
        for failure in filter(None, failures):
            for text, weight in failure.suspects.items():
                weights[text] = weights.get(text, 0) + weight / (1 + self._tried[text])
        chosen = sorted(weights, key=lambda text: -weights[text])[:1]
        self._tried.update(chosen)
        return [text.title for text in chosen]

    def _should_stop(self, state: GEPAState[None, int]) -> bool:
        self._idle += 1
        if max(state.program_full_scores_val_set) >= PASS:
            self._trials.ended = "Every tuning task is passed."
        elif self._idle > IDLE_PASSES * len(self._tasks):
            self._trials.ended = "The failures that are left are not the team's."
        return bool(self._trials.ended) or self._is_closed

    def _texts(self, candidate: Mapping[str, str]) -> Texts:
        return {self._ids[title]: text for title, text in candidate.items()}

    def _wait(self, work: Coroutine[Any, Any, Value]) -> Value:
        async def unless_closed() -> Value:
            if self._is_closed:
                work.close()
                raise asyncio.CancelledError
            self._working = asyncio.current_task()
            return await work

        try:
            return asyncio.run_coroutine_threadsafe(unless_closed(), self._loop).result()
        except Exception as error:
            raise _Aborted from error
