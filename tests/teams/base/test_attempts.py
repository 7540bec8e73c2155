import threading
from collections import namedtuple
from dataclasses import dataclass, field
from itertools import count

import msgspec
import pydantic
import pytest

from scrimmage import Agent, Context, InputError, RunError, ScriptedModel, Suite, Task, Tool, compare, teams

call = ScriptedModel.call


def add(context: Context, item: int) -> str:
    """Add an item."""
    items = context.state["things"] if isinstance(context.state, dict) else context.state.things
    items.append(item)
    return str(items)


def adding():
    """Each attempt adds the next number, and answers with what it then found in the state."""
    numbers = count(1)
    return ScriptedModel(
        lambda r: r.messages[-1].text if r.messages[-1].role == "tool" else call("add", item=next(numbers))
    )


def best(agents, model, n=3, score=lambda output, state: "2" in output):
    return teams.custom(agents, lambda hub: hub.best_of(hub.participants[0], n, score), model=model)


clerk = Agent("clerk", tools=[add])


@dataclass(frozen=True)
class Plain:
    things: list = field(default_factory=list)


@dataclass(slots=True)
class Slots:
    things: list = field(default_factory=list)


class Struct(msgspec.Struct):
    things: list = []


class Validated(pydantic.BaseModel):
    things: list = []


@pytest.mark.parametrize("state", [Plain(), Slots(), Struct(), Validated(), namedtuple("Row", "things")([])], ids=repr)
async def test_only_the_winner_changes_the_callers_state(state):
    result = await best([clerk], adding()).run("Go.", context=state)
    assert (result.output, state.things) == ("[2]", [2])
    assert result.usage_by_agent["clerk"].model_calls == 6


async def test_an_attempt_hears_the_conversation_and_no_other_attempt():
    model, state = adding(), {"things": []}
    async with best([clerk], model).chat(context=state) as chat:
        await chat.send("First.")
        await chat.send("Second.")
    assert state == {"things": [2, 4]}
    openings = [[m.text for m in request.messages] for request in model.requests if len(request.messages) == 1]
    assert openings == [["First."]] * 3 + [["[user]: First.\n\n[clerk]: [2]\n\n[user]: Second."]] * 3


def test_a_suite_scores_the_winners_state(tmp_path):
    suite = Suite(
        "s", [Task(1, "Go.")], [clerk], environment=lambda task: Plain(), scorers=[lambda e: e.state.things == [2]]
    )
    comparison = compare(suite, teams=[best], model=adding(), out=tmp_path)
    assert comparison.cells[0].score == 1


async def test_a_failed_attempt_is_left_out_unless_all_fail():
    replies = iter(["Good."])
    team = best([Agent("clerk")], ScriptedModel(lambda request: next(replies, "")), score=lambda output, state: 0)
    assert (await team.run("Go.")).output == "Good."
    with pytest.raises(RunError, match="empty reply"):
        await team.run("Go.")


@pytest.mark.parametrize(
    ("agent", "state", "options", "message"),
    [
        (clerk, {"lock": threading.Lock()}, {}, "copies the state"),
        (Agent("clerk", tools=[Tool(add, approval=True)]), Plain(), {}, "approval of 'add'"),
        (clerk, Plain(), {"n": 0}, "n=0"),
        (clerk, Plain(), {"score": lambda output, state: None}, "must be a number"),
    ],
)
async def test_what_cannot_work_is_refused(agent, state, options, message):
    with pytest.raises(InputError, match=message):
        await best([agent], adding(), **options).run("Go.", context=state)


def test_it_passes_the_checks_on_architectures():
    teams.check_architecture(lambda agents, model: best([teams.swarm(agents)], model, n=2))
