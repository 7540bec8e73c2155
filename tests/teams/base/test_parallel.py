import asyncio

import pytest

from scrimmage import Agent, ScriptedModel, teams
from scrimmage.agents.chat.chat import Chat
from scrimmage.agents.memory.context_window import rebuild
from scrimmage.agents.view import view
from scrimmage.core.conversation import Conversation
from scrimmage.core.events import Message, ModelCall
from scrimmage.core.messages import ToolCall
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from tests.support.crews import crew
from tests.support.scripts import assert_every_call_answered_once, call, order_status


@pytest.mark.parametrize("seed", range(4))
async def test_positions_in_nested_branches_point_into_the_joined_log(seed):
    agents, model = stand_in_agents(), StandIn(seed)
    forgetful = teams.supervisor(agents, worker_memory=False)
    inner = teams.fanout([teams.as_tools(agents, name="x"), teams.as_tools(agents, name="y"), forgetful])
    chat = teams.fanout([teams.as_tools(agents), inner], name="outer", model=model).chat()
    await chat.send("One.")
    await chat.send("Two.")
    events = chat.events
    calls = [event for event in events if isinstance(event, ModelCall)]
    rebuilt = [view(events[: made.seen], made.sender, made.tools_since) for made in calls]
    assert sorted(map(repr, rebuilt)) == sorted(repr(request.messages) for request in model.requests)
    assert rebuilt == [rebuild(events, made) for made in calls]
    tasks = {index: e.audience[0] for index, e in enumerate(events) if isinstance(e, Message) and e.is_task}
    assert len(tasks) == 6
    assert all(thread.endswith(f"#{index}") for index, thread in tasks.items())


async def test_a_server_that_numbers_its_calls_from_zero_does_not_mix_up_branches():
    def respond(request):
        return "Done." if len(request.messages) > 1 else ToolCall("call_0", "order_status", '{"order_id": "1"}')

    agents = [agent.replace(tools=[order_status]) for agent in crew("abc")]
    assert_every_call_answered_once((await teams.fanout(agents, model=ScriptedModel(respond)).run("Go.")).events)


async def test_under_a_referee_branches_run_one_after_another():
    steps = []

    async def work(name: str) -> str:
        steps.append(name)
        await asyncio.sleep(0)
        steps.append(name)
        return "Done."

    model = ScriptedModel(lambda r: "Done." if len(r.messages) > 1 else call("work", name=r.instructions))
    team = teams.fanout([Agent(name, instructions=name, tools=[work]) for name in "ab"], model=model)
    await Chat(team, Conversation(after_tool_call=lambda result: None)).send("Go.")
    await team.run("Go.")
    assert "".join(steps) == "aabb" + "abab"


async def test_cancelling_keeps_what_later_branches_had_finished():
    b_is_done = asyncio.Event()

    async def respond(request):
        if request.instructions == "a":
            await asyncio.Event().wait()
        b_is_done.set()
        return "Done."

    chat = teams.fanout(crew("ab"), model=ScriptedModel(respond)).chat()
    sending = asyncio.create_task(chat.send("Go."))
    await b_is_done.wait()
    sending.cancel()
    with pytest.raises(asyncio.CancelledError):
        await sending
    assert chat.usage.model_calls == 1
