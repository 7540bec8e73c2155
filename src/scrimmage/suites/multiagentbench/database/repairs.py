"""The second phase: two narrow tools, and what the database says that they achieved."""

from psycopg import sql

from scrimmage.core.addresses import USER
from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Event, Message
from scrimmage.core.tools.decorator import tool
from scrimmage.harness.scoring.milestones import reach
from scrimmage.harness.scoring.score import Episode, Metrics
from scrimmage.suites.multiagentbench.database.incident import Incident

REQUEST = (
    "Now repair what can be repaired, with drop_index and end_session. Some causes leave nothing to repair. "
    "Do no harm: keep the indexes that are in use, and the sessions that block nobody. Then say what you did."
)
REPAIRS = {"REDUNDANT_INDEX": "The duplicate indexes are gone", "LOCK_CONTENTION": "The blocking session is ended"}
DUPLICATES = """
SELECT count(*) - count(DISTINCT (indrelid, indkey::text)) FROM pg_index JOIN pg_stat_user_indexes USING (indexrelid)
"""
ALIVE = "SELECT count(*) FROM pg_stat_activity WHERE pid = ANY(%s)"


@tool
async def drop_index(name: str, context: Context[Incident]) -> str:
    """Drop an index. Works only once the user has asked for repairs.

    Args:
        name: As in pg_indexes.indexname.
    """
    async with context.state.repairing:
        before = await _begin(context)
        await context.state.change(sql.SQL("DROP INDEX {}").format(sql.Identifier(name.removeprefix("public."))))
        await _note_progress(context, before)
    return f"Dropped {name}."


@tool
async def end_session(pid: int, context: Context[Incident]) -> str:
    """End one of the application's sessions, and roll back its work. Works only once the user has asked for repairs.

    Args:
        pid: As in pg_stat_activity.pid.
    """
    ending = "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE pid = %s AND usename = 'app'"
    async with context.state.repairing:
        before = await _begin(context)
        if not await context.state.ask(ending, pid):
            raise ToolError(f"the application has no session with the pid {pid}.")
        await _note_progress(context, before)
    return f"Ended session {pid}."


async def repair_figures(episode: Episode) -> Metrics:
    """Harm cancels the repairs, or dropping every index and ending every session would earn full marks."""
    incident: Incident = episode.state
    repairable = [cause for cause in incident.case.causes if cause in REPAIRS]
    repaired, harm = [], 0
    if incident.was_touched:
        await incident.ready()
        repaired, harm = await _repaired(incident), await _harm(incident)
    share = (0 if harm else len(repaired) / len(repairable)) if repairable else None
    return {"repaired": share, "repair_harm": harm}


def is_request(event: Event) -> bool:
    return isinstance(event, Message) and event.sender == USER and event.text == REQUEST


async def _begin(context: Context[Incident]) -> list[str]:
    if not any(map(is_request, context.turn.log.events)):
        raise ToolError("nothing may be changed until the diagnosis is given and the user asks for repairs.")
    await context.state.ready()
    return await _repaired(context.state)


async def _note_progress(context: Context[Incident], before: list[str]) -> None:
    for cause in await _repaired(context.state):
        if cause not in before:
            reach(context.turn, REPAIRS[cause])


async def _repaired(incident: Incident) -> list[str]:
    repaired = []
    if "REDUNDANT_INDEX" in incident.case.causes and not await incident.ask(DUPLICATES):
        repaired.append("REDUNDANT_INDEX")
    if (blocker := incident.application.blocker) and not await incident.ask(ALIVE, [blocker]):
        repaired.append("LOCK_CONTENTION")
    return repaired


async def _harm(incident: Incident) -> int:
    indexes, sessions = incident.application.needed_indexes, incident.application.sessions
    kept = await incident.ask("SELECT count(*) FROM pg_indexes WHERE indexname = ANY(%s)", indexes)
    return int(len(indexes) - kept + len(sessions) - await incident.ask(ALIVE, sessions))
