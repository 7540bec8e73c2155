"""The first phase: the one tool, and the score."""

from collections.abc import Sequence
from itertools import combinations, takewhile

from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.log import replies_to_user
from scrimmage.core.tools.decorator import tool
from scrimmage.harness.blind_policy import BlindPolicy
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.harness.task import Task
from scrimmage.suites.multiagentbench.database.guesses import read_guesses
from scrimmage.suites.multiagentbench.database.incident import Incident, IncidentCase
from scrimmage.suites.multiagentbench.database.repairs import is_request

MAX_SQL = 20_000


@tool
async def query_db(sql: str, context: Context[Incident]) -> str:
    """Run one read-only statement on the PostgreSQL database, as a monitoring role. Gives up to 50 rows.

    Args:
        sql: The statement.
    """
    if not sql.strip() or len(sql) > MAX_SQL or "\0" in sql:
        raise ToolError(f"give one SQL statement, of at most {MAX_SQL:,} characters.")
    with context.turn.conversation.meter.waiting():
        await context.state.ready()
    return await context.state.query(sql)


async def diagnosis(episode: Episode) -> Score:
    case: IncidentCase = episode.task.data
    # What is said after the repairs is no part of the diagnosis.
    replies = replies_to_user(takewhile(lambda event: not is_request(event), episode.events))
    named = read_guesses(replies[-1] if replies else "")
    is_over = len(named) > case.guesses
    right = 0 if is_over else len(set(named) & set(case.causes))
    f1 = 2 * right / (len(named) + len(case.causes))
    chance = case.guesses / len(case.labels)
    figures = {"recall": right / len(case.causes), "recall_by_chance": chance, "exact_match": float(f1 == 1)}
    reason = "too_many_guesses" if is_over else "wrong_causes" if named else "no_diagnosis"
    detail = f"Named: {', '.join(named) or 'nothing'} (of at most {case.guesses}). True: {', '.join(case.causes)}."
    return Score(f1, reason, detail, figures)


def best_constant_guess(tasks: Sequence[Task]) -> list[BlindPolicy]:
    """It is seldom the commonest answer, since F1 gives part marks."""
    cases: list[IncidentCase] = [task.data for task in tasks]
    labels = list(dict.fromkeys(label for case in cases for label in case.labels))
    guesses = [guess for size in range(1, len(labels) + 1) for guess in combinations(labels, size)]

    def total_f1(guess: tuple[str, ...]) -> float:
        allowed = (case for case in cases if len(guess) <= case.guesses)
        return sum(2 * len({*guess} & {*case.causes}) / (len(guess) + len(case.causes)) for case in allowed)

    best = ", ".join(max(guesses, key=total_f1, default=()))
    return [BlindPolicy(f"always guess {best}", f"Root causes: {best}")]
