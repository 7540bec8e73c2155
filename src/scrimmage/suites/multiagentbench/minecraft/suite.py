"""The Minecraft scenario as a suite, scored by the block hit rate."""

from typing import Any

from scrimmage.core.limits import Limits
from scrimmage.harness.scoring.coordination import coordination
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.suites.multiagentbench.minecraft.blueprint import MARK, can_be_built, hits, read_blueprint
from scrimmage.suites.multiagentbench.minecraft.bridge import Bridge, find_server
from scrimmage.suites.multiagentbench.minecraft.builder import plan
from scrimmage.suites.multiagentbench.minecraft.picture import pictures
from scrimmage.suites.multiagentbench.minecraft.site import Site
from scrimmage.suites.multiagentbench.minecraft.tools import TOOLS
from scrimmage.suites.multiagentbench.minecraft.world import CHEST
from scrimmage.suites.multiagentbench.tasks import MabTask, lineup, rows

SETTING = (
    f"The chest at {list(CHEST)} holds the materials, and dirt and ladders for scaffolding. "
    "Each player has an inventory of their own. Facing A means any."
)
FAULTS_SHOWN = 5


def minecraft(server: str = "") -> Suite:
    """In the block world, unless a server is named.

    Args:
        server: The `host:port` of a Minecraft server to build on, through mineflayer.
    """
    address = find_server(server) if server else None
    by_id = {row.id: row for row in rows("minecraft")}

    async def environment(task: Task) -> Site:
        crew = [agent.id for agent in by_id[int(task.id)].agents]
        return Site(dict(task.data), crew, Bridge(*address) if address else None)

    return Suite(
        name="mab-minecraft",
        tasks=[_task(row) for row in by_id.values()],
        lineup=lambda task: lineup(by_id[int(task.id)], lambda _: TOOLS),
        environment=environment,
        scorers=[_hit_rate],
        metrics=[coordination(milestones=lambda episode: ())],  # The tools log them all, so the judge adds none.
        snapshot=_snapshot,
        solution=lambda task: (plan(dict(task.data)), "Built."),
        teams=("single", "star", "tree", "graph", "chain"),
        limits=Limits(model_calls=1000),
        notes={"world": "a Minecraft server" if server else "the block world"},
    )


def _task(row: MabTask) -> Task:
    text = row.content.replace(MARK, f"{SETTING}\n{MARK}")
    return Task(row.id, text, data=list(read_blueprint(row.content).items()))


async def _hit_rate(episode: Episode) -> Score:
    site: Site = episode.state
    wanted, built = site.wanted, site.built
    # What no one can build comes first, as it explains the most.
    faults = sorted(wanted.keys() - hits(wanted, built), key=lambda cell: (can_be_built(wanted[cell]), cell))
    shown = [
        f"{list(cell)} wants {wanted[cell]}, "
        + (f"and has {built.get(cell, 'nothing')}" if can_be_built(wanted[cell]) else "which cannot be built")
        for cell in faults[:FAULTS_SHOWN]
    ]
    detail = f"{len(faults)} of {len(wanted)} blocks are missing or wrong: {'; '.join(shown)}."
    figures = {"extra_blocks": len(built.keys() - wanted.keys())}
    return Score(1 - len(faults) / len(wanted) if wanted else 1, "blocks_missed", detail, figures)


def _snapshot(site: Site) -> dict[str, Any]:
    return {
        "blocks": [[*cell, *block] for cell, block in sorted(site.built.items())],
        "pictures": pictures(site.wanted, site.built),
    }
