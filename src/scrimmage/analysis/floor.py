"""The floor: the mean score of the best blind policy."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from scrimmage.analysis.stats.choice import Choice
from scrimmage.analysis.stats.standings import ROUNDING
from scrimmage.harness.blind_policy import DO_NOTHING, SAY_EVERYTHING
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.task import TaskId
from scrimmage.util.text import counted

Scores = dict[str, float | None]
"""By task id. None where only a judge could give one, or the suite's code failed."""

STRICTER_CHECKS = "In a task file, `equals:` fails a reply that lists several answers or repeats the question."


@dataclass(frozen=True)
class BlindResult:
    score: float | None
    """The mean over the tasks that were scored."""
    passes: list[TaskId]
    unscored: list[TaskId]

    @classmethod
    def of(cls, scores: Scores, tasks: Collection[TaskId]) -> Self:
        found = {task: scores[str(task)] for task in tasks}
        known = [score for score in found.values() if score is not None]
        return cls(
            score=fmean(known) if known else None,
            passes=[task for task, score in found.items() if (score or 0) >= PASS],
            unscored=[task for task, score in found.items() if score is None],
        )


def blind_results(stored: Mapping[str, Scores], tasks: Collection[TaskId]) -> dict[str, BlindResult]:
    """Of the policies that have played all these tasks."""
    played = {name: scores for name, scores in stored.items() if all(str(task) in scores for task in tasks)}
    return {name: BlindResult.of(scores, tasks) for name, scores in played.items() if tasks}


def best_policy(results: Mapping[str, BlindResult]) -> str | None:
    """The first of equals. None if no policy has a score."""
    means = {name: result.score for name, result in results.items() if result.score is not None}
    return max(means, key=means.__getitem__, default=None)


def floor_of(results: Mapping[str, BlindResult]) -> float | None:
    return results[best].score if (best := best_policy(results)) else None


def floor_in_words(results: Mapping[str, BlindResult]) -> str:
    best = best_policy(results)
    if best is None:
        return ""
    idle = results[DO_NOTHING].score if DO_NOTHING in results else None
    sentences = [] if idle is None else [f"Doing nothing scores {idle:.0%}."]
    if best == DO_NOTHING:
        sentences = [f"Doing nothing scores {idle:.0%}, which is the floor."]
    else:
        sentences.append(f'The floor is {results[best].score:.0%}, which the blind policy "{best}" scores.')
    if best == SAY_EVERYTHING:
        sentences.append(STRICTER_CHECKS)
    if gaps := ", ".join(f'{len(each.unscored):,} for "{name}"' for name, each in results.items() if each.unscored):
        sentences.append(f"It leaves out tasks that only a judge could score, or whose scoring failed: {gaps}.")
    return " ".join(sentences)


def floor_warning(choice: Choice | None, episodes: Collection[Summary], stored: Mapping[str, Scores]) -> str:
    """Empty unless the choice scores no more than the best blind policy, on the tasks that both have a score for."""
    results = blind_results(stored, {episode.task for episode in episodes})
    best = best_policy(results)
    if not (choice and best) or (best == SAY_EVERYTHING and floor_of(results) == 1):  # The checks are at fault.
        return ""
    own = _task_means(e for e in episodes if (e.team, e.distractors) == (choice.team, choice.distractors))
    both = [(score, blind) for task, score in own.items() if (blind := stored[best][str(task)]) is not None]
    if not both:
        return ""
    score, floor = map(fmean, zip(*both, strict=True))
    if score > floor + ROUNDING:
        return ""
    is_whole = len(both) == len({episode.task for episode in episodes})
    where = "" if is_whole else f" on the {counted(len(both), 'task')} that both have a score for"
    return (
        f"Warning: {choice.team} scores no more than the floor{where}: {score:.0%}, against {floor:.0%} for the blind "
        f'policy "{best}". Read its failures and the tasks\' checks before you ship it.'
    )


def _task_means(episodes: Iterable[Summary]) -> dict[TaskId, float]:
    trials: defaultdict[TaskId, list[float]] = defaultdict(list)
    for episode in episodes:
        if episode.score is not None:
            trials[episode.task].append(episode.score)
    return {task: fmean(scores) for task, scores in trials.items()}
