"""The blind policies that every suite has, and the scores of any blind policy."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from zlib import crc32

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.analysis.floor import Scores
from scrimmage.analysis.scripted_play import (
    NOTHING,
    OnProgress,
    agents_of,
    in_batches,
    play_script,
    tools_by_name,
    without_metrics,
)
from scrimmage.core.model import Request
from scrimmage.harness.answers.assertions import Assertion, passing_reply
from scrimmage.harness.blind_policy import COMMONEST_ANSWER, SAY_EVERYTHING, BlindPolicy
from scrimmage.harness.suite import DEFAULT_LIMITS, Suite
from scrimmage.harness.task import Task
from scrimmage.util.errors import InputError

PLAYER = "nobody"
MOST_LISTED, MOST_SAID = 20, 300
"""Answers, and characters of them or of the task's input. Every answer for every task would take quadratic time."""


@dataclass(frozen=True)
class _Talker:
    """A policy that calls no tool, and whose reply is known before it plays."""

    name: str
    reply: Callable[[Task], str]


Policy = BlindPolicy | _Talker


def policies_beyond_nothing(suite: Suite, tasks: Sequence[Task]) -> list[Policy]:
    """A blind player may know other tasks' answers but not this one's, so an answer counts once two tasks have it."""
    answers = Counter(filter(None, (_answer(suite, task) for task in tasks)))
    shared = [answer for answer, count in answers.most_common(MOST_LISTED) if count > 1]
    lengths = accumulate(len(answer) + 1 for answer in shared)
    listed = [answer for answer, length in zip(shared, lengths, strict=True) if length <= MOST_SAID]

    def everything(task: Task) -> str:
        return "\n".join([*listed, "\n".join(task.messages)[-MOST_SAID:]]).strip() or NOTHING

    return [
        *([_Talker(COMMONEST_ANSWER, lambda _: shared[0])] if shared else []),
        *([_Talker(SAY_EVERYTHING, everything)] if answers else []),
        *suite.blind_policies_for(tasks),
    ]


async def do_nothing_scores(
    suite: Suite, tasks: Sequence[Task], on_progress: OnProgress = lambda done, total: None
) -> Scores:
    idler, bare = Agent(PLAYER), without_metrics(suite)
    episodes = await in_batches(lambda task: play_script(bare, idler, task, lambda _: NOTHING), tasks, on_progress)
    return {str(episode.task): episode.score for episode in episodes}


async def policy_scores(
    suite: Suite, policy: Policy, tasks: Sequence[Task], on_progress: OnProgress = lambda done, total: None
) -> Scores:
    bare, talker = without_metrics(suite), Agent(PLAYER)

    async def score(task: Task) -> float | None:
        if isinstance(policy, BlindPolicy):
            return await _play_policy(bare, policy, task)
        reply = policy.reply(task)
        return 0.0 if _breaks_rules(task, reply) else (await play_script(bare, talker, task, lambda _: reply)).score

    scores = await in_batches(score, tasks, on_progress)
    return {str(task.id): found for task, found in zip(tasks, scores, strict=True)}


def _answer(suite: Suite, task: Task) -> str | None:
    if task.phrases:
        return passing_reply(task.phrases)
    return suite.solution(task)[1] if suite.solution else None


def _breaks_rules(task: Task, reply: str) -> bool:
    """Then it scores 0, and no environment need be opened to find that out."""
    with suppress(ValueError):  # A pattern that takes too long, which leaves the episode unscored.
        return bool(task.calls) or not all(Assertion.of(phrase).holds([reply]) for phrase in task.phrases)
    return False


async def _play_policy(suite: Suite, policy: BlindPolicy, task: Task) -> float | None:
    episode = await play_script(
        suite,
        _team(suite, policy, task),
        task,
        _replies(policy, task),
        trial=crc32(str(task.id).encode(errors="replace")),
        max_calls=suite.limits.model_calls or DEFAULT_LIMITS.model_calls,
    )
    return episode.score


def _team(suite: Suite, policy: BlindPolicy, task: Task) -> Member:
    if not policy.team:
        return Agent(PLAYER, tools=tools_by_name(suite, task).values())
    # Plain copies, since an agent's own checks and memory may call a model.
    return policy.team([Agent(a.name, a.description, a.instructions, a.tools) for a in agents_of(suite, task)])


def _replies(policy: BlindPolicy, task: Task) -> Callable[[Request], object]:
    script = policy.script
    steps = iter(script if isinstance(script, list | tuple) else ())

    def reply(request: Request) -> object:
        step = next(steps, NOTHING) if isinstance(script, list | tuple) else script
        try:
            return step(request) if callable(step) else step
        except Exception as error:  # As a crash it would score 0, and lower the floor in silence.
            raise InputError(
                f"The blind policy {policy.name!r} raised {type(error).__name__} on task {task.id!r}: {error}. "
                "Correct it, or give --no-floor."
            ) from error

    return reply
