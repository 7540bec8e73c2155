import pytest

from scrimmage import Agent, ScriptedModel, Suite, Task, tool
from scrimmage.core.limits import Limits
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key
from tests.support.scripts import call


def look(order: int) -> str:
    return "shipped"


@tool(writes=True)
def cancel(order: int) -> str:
    return "cancelled"


async def reason(task, *script):
    agent, model = Agent("a", tools=[look, cancel]), ScriptedModel(script)
    config = EpisodeConfig(agent, model, True, model, model, Limits(), {})
    summary = (await play(Suite("s", [task], [agent]), config, task, Key("a", 0, 0, 0))).summary
    assert summary.score == (not summary.reason)
    return summary.reason


@pytest.mark.parametrize(
    ("checks", "made", "wanted"),
    [
        ({"expected_calls": ["look"]}, [("look", 1), ("look", 2)], ""),
        ({"expected_calls": ["look"]}, [("look", 1), ("cancel", 1)], "unexpected_write"),
        ({"expected": "Done"}, [("cancel", 1)], "unexpected_write"),
        ({"expected": "Done"}, [("cancel", "x")], "unexpected_write"),
        ({"expected_calls": [("cancel", {"order": 1})]}, [("cancel", "x"), ("cancel", 1)], ""),
        ({"expected_calls": [("cancel", {"order": 1})]}, [("cancel", 2), ("cancel", 1)], "unexpected_write"),
        ({"expected_calls": ["cancel"]}, [("cancel", 1), ("cancel", 1)], "unexpected_write"),
        ({"forbidden_calls": ["look"]}, [], ""),
        ({"forbidden_calls": "look"}, [("look", "x")], "forbidden_call"),
        ({"forbidden_calls": [("look", {"order": "2"})]}, [("look", 1)], ""),
        ({"forbidden_calls": [("look", {"order": "2"})]}, [("look", 2)], "forbidden_call"),
    ],
)
async def test_forbidden_calls_and_unexpected_writes(checks, made, wanted):
    calls = [call(name, order=order) for name, order in made]
    assert await reason(Task(0, "Go.", **checks), *calls, "Done.") == wanted


async def test_a_number_with_two_readings_fails_under_its_own_reason():
    assert await reason(Task(0, "Go.", expected="1234"), "Es sind 1.234.") == "ambiguous_number"
