"""The database scenario as a suite, scored by the F1 of the causes that the team names."""

from scrimmage.core.limits import Limits
from scrimmage.harness.scoring.coordination import coordination
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.suites.multiagentbench.database.server import find_programs
from scrimmage.suites.multiagentbench.tasks import MabTask, lineup, rows
from scrimmage.util.errors import InputError
from scrimmage.util.extras import require

LONGEST_DEADLINE = 600
HOW_TO_ANSWER = (
    "You may choose fewer. Name only the causes that the evidence supports: a wrong one "
    "lowers the score, and more than {guesses} make it zero. End the final answer with a line of this form:\n"
    "Root causes: <labels, separated by commas>"
)


def database(repair: bool = False, deadline: float = 5) -> Suite:
    """Needs PostgreSQL and psycopg, and says so at once.

    Args:
        repair: After the diagnosis, ask the team to repair what can be repaired.
        deadline: Seconds that one query may take.
    """
    if not 0 < deadline <= LONGEST_DEADLINE:
        raise InputError(f"--option deadline must be above 0 and at most {LONGEST_DEADLINE} seconds, not {deadline:g}.")
    require("mab-database", "postgres", "psycopg")
    programs = find_programs()
    from scrimmage.suites.multiagentbench.database import repairs
    from scrimmage.suites.multiagentbench.database.diagnosis import best_constant_guess, diagnosis, query_db
    from scrimmage.suites.multiagentbench.database.incident import Incident, IncidentCase

    def task_of(row: MabTask) -> Task:
        details = row.raw["task"]
        schema, guesses = row.raw["environment"]["init_sql"], details["number_of_labels_pred"]
        question = f"{row.content}\n\n{row.output_format}\n\n{HOW_TO_ANSWER.format(guesses=guesses)}"
        case = IncidentCase(row.id, schema, details["root_causes"], details["labels"], guesses)
        return Task(row.id, [question, repairs.REQUEST] if repair else question, tags=case.causes, data=case)

    async def environment(task: Task) -> Incident:
        return Incident(task.data, programs, deadline)

    by_id = {row.id: row for row in rows("database")}
    tools = [query_db, repairs.drop_index, repairs.end_session] if repair else [query_db]
    return Suite(
        name="mab-database",
        tasks=[task_of(row) for row in by_id.values()],
        lineup=lambda task: lineup(by_id[int(task.id)], lambda _: tools),
        environment=environment,
        scorers=[diagnosis],
        metrics=[*([repairs.repair_figures] if repair else []), coordination()],
        solution=lambda task: ([], f"Root causes: {', '.join(task.data.causes)}"),
        blind_policies=best_constant_guess,
        teams=("single", "star", "tree", "graph", "chain"),
        limits=Limits(model_calls=600 if repair else 300),
    )
