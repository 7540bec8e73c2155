import io

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, teams
from scrimmage.agents.code.agent import CodeAgent
from scrimmage.report.console import watch
from scrimmage.util.errors import InputError
from tests.support.sandboxes import py
from tests.support.scripts import call, shop


async def shown(verbosity):
    script = ["My plan", py("print(shop('Find 7'), 'x' * 500)"), call("order_status", order_id="7"), "Shipped."]
    model = ScriptedModel([*script, py("final_answer('All well')")])
    agent = CodeAgent("top", managed_agents=[shop], model=model, planning_interval=9, final_answer_checks=[bool])
    screen = io.StringIO()
    assert (await watch(agent, "go", verbosity=verbosity, file=screen)).output == "All well"
    return screen.getvalue()


async def test_each_level_shows_more():
    quiet, normal, full = [await shown(verbosity) for verbosity in (0, 1, 2)]
    answer, total = quiet.splitlines()
    assert (answer, total[:29]) == ("top: All well", "top ended ok: Model calls: 5,")
    for line in ("top plans: My plan", "top runs: print(", '│ shop → order_status: {"order_id"', "check bool: passed"):
        assert line in normal
    assert ["x" * 500 in normal, "asked scripted" in normal] == [False, False]
    assert ["x" * 500 in full, "asked scripted" in full] == [True, True]


async def test_a_failed_run_is_printed_and_raised():
    screen = io.StringIO()

    def peek() -> bool:
        return True

    team = teams.swarm([Agent("a", tools=[peek])], model=ScriptedModel([call("transfer_to_a"), call("peek")]))
    with pytest.raises(RunError):
        await watch(team, "go", file=screen, limits=Limits(model_calls=2))
    assert "triage hands off: a" in screen.getvalue()
    assert "ended limit: The limit of 2 model calls" in screen.getvalue()


async def test_what_a_model_writes_cannot_drive_the_terminal():
    screen = io.StringIO()
    await watch(Agent("a", model=ScriptedModel(["\x1b[2J[bold]hi[/oops]"])).chat(), "go", verbosity=0, file=screen)
    assert screen.getvalue().startswith("a: [2J[bold]hi[/oops]\n")


async def test_a_bad_verbosity_is_named():
    with pytest.raises(InputError, match="0, 1 or 2"):
        await watch(shop, "go", verbosity=5)
