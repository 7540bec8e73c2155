import asyncio
import gc
import json
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest

from scrimmage import Agent, Context, Limits, RunError, ScriptedModel, Suite, Task, ToolError, compare, teams
from scrimmage.core.events import Handoff
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.toolkit import for_langchain, foreign_agent
from scrimmage.util.errors import InputError
from tests.support.peers import clerk
from tests.support.players import HELPDESK, counted
from tests.support.scripts import assert_every_call_answered_once, assert_valid, call, results
from tests.support.server import completion, failure, tool_names

pytestmark = pytest.mark.xdist_group("langgraph")
EXAMPLE = Path(__file__).parents[3] / "examples" / "langgraph_contenders.py"


def order_status(order_id: str) -> str:
    """Look up an order."""
    if order_id == "0":
        raise KeyError("no such order")
    return f"<{order_id}>"


def chat_model(server):
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model="m", base_url=server.url, api_key="sk-the-secret", max_retries=0, use_responses_api=False)


def react(server, **options):
    from langchain.agents import create_agent

    return create_agent(chat_model(server), [order_status], **options)


def one_node(node, **options):
    from langgraph.graph import MessagesState, StateGraph

    graph = StateGraph(MessagesState, context_schema=options.pop("context_schema", None))
    return graph.add_node("only", node).set_entry_point("only").compile(**options)


def saver():
    from langgraph.checkpoint.memory import InMemorySaver

    return InMemorySaver()


@pytest.mark.parametrize("checkpointer", [lambda: None, saver])
async def test_concurrent_chats_each_keep_their_own_tool_results(serve, checkpointer):
    agent = foreign_agent(react(serve(clerk, validate=False), checkpointer=checkpointer()), "shop", price=(1, 2))

    async def talk(number):
        chat = agent.chat()
        await chat.send(f"Order a{number}")
        return await chat.send(f"Order b{number}")

    ended = await asyncio.gather(*map(talk, range(4)))
    assert [result.output for result in ended] == [f"<a{n}> <b{n}>" for n in range(4)]
    usage = ended[0].usage
    assert (usage.model_calls, usage.input_tokens, usage.output_tokens) == (2, 200, 20)
    assert usage.cost == pytest.approx(240e-6)
    assert [(r.tool, r.text) for r in results(ended[0].events)] == [("order_status", "<b0>")]
    assert_every_call_answered_once(ended[0].events)


@pytest.mark.filterwarnings("ignore:.*own state")
async def test_a_restored_chat_keeps_its_thread_and_a_second_copy_does_not_share_it(serve):
    agent = foreign_agent(react(serve(clerk, validate=False), checkpointer=saver()), price=(0, 0))
    async with agent.chat() as chat:
        await chat.send("Order 1")
        saved = chat.save()
    del chat
    gc.collect()
    assert [(await agent.restore(saved).send(f"Order {n}")).output for n in (2, 3)] == ["<1> <2>", "<3>"]


def test_it_runs_on_one_event_loop_after_another(serve):
    agent = foreign_agent(react(serve(clerk, validate=False)), price=(0, 0))
    assert [agent.run_sync(f"Order {n}").output for n in (1, 2, 3)] == ["<1>", "<2>", "<3>"]


async def test_usage_that_the_server_leaves_out_is_unknown(serve):
    result = await foreign_agent(react(serve([completion("Hi.", usage=None)], validate=False))).run("Hi")
    assert (result.usage.model_calls, result.usage.tokens, result.usage.cost) == (1, None, None)


@pytest.mark.parametrize(("limits", "calls"), [(Limits(model_calls=3), 3), (Limits(tokens=200), 2)])
async def test_limits_stop_it_before_the_next_call(serve, limits, calls):
    server = serve(
        lambda body: completion(None, ("order_status", {"order_id": "1"}, f"c{len(body['messages'])}")), validate=False
    )
    with pytest.raises(RunError) as caught:
        await foreign_agent(react(server), price=(0, 0)).run("Go", limits=limits)
    assert (caught.value.result.status, len(server.bodies)) == ("limit", calls)


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_node_that_blocks_is_counted_and_limited_too(serve, is_async):
    server = serve(lambda body: "Again.", validate=False)
    model = chat_model(server)

    def node(state):
        return {"messages": [model.invoke("Hi") for _ in range(5)]}

    async def async_node(state):
        return node(state)

    graph = one_node(async_node if is_async else node)
    with pytest.raises(RunError) as caught:
        await foreign_agent(graph, price=(0, 0)).run("Go", limits=Limits(model_calls=2))
    assert (caught.value.result.usage.input_tokens, len(server.bodies)) == (200, 2)


async def test_an_outage_is_the_providers_even_when_the_graph_answers_with_it(serve):
    from langchain.agents.middleware import ModelRetryMiddleware

    server = serve(lambda body: failure(503, "Down for sk-the-secret."), validate=False)
    for middleware in ([], [ModelRetryMiddleware(max_retries=0, on_failure="continue")]):
        with pytest.raises(RunError) as caught:
            await foreign_agent(react(server, middleware=middleware)).run("Go")
        assert caught.value.result.status == "provider_error"
        assert "503" in str(caught.value) and "sk-the-secret" not in str(caught.value)


async def test_its_own_crash_is_its_own_fault(serve):
    with pytest.raises(RunError, match="no such order") as caught:
        await foreign_agent(react(serve(clerk, validate=False)), price=(0, 0)).run("Order 0")
    assert caught.value.result.status == "agent_error"
    assert [result.failed for result in results(caught.value.result.events)] == [True]


async def test_after_a_failed_turn_it_starts_again_from_the_text(serve):
    server = serve(
        [completion(None, ("order_status", {"order_id": "1"})), "Shipped.", failure(500), "Yes."], validate=False
    )
    chat = foreign_agent(react(server, checkpointer=saver()), price=(0, 0)).chat()
    await chat.send("Order 1", images=[b"\x89PNG"])
    with pytest.raises(RunError):
        await chat.send("Sure?")
    await chat.send("Hello?")
    first, *rest = (message["content"] for message in server.bodies[-1]["messages"])
    assert [part["type"] for part in first] == ["text", "image_url"]
    assert rest == ["Shipped.", "[user]: Sure?\n\n[user]: Hello?"]


def test_no_lent_tool_runs_once_the_stop_condition_has_ended_the_episode(tmp_path):
    from langchain.agents import create_agent

    ran = []

    async def transfer_to_human_agents() -> str:
        """Give up."""
        await asyncio.sleep(0.1)
        ran.append("human")
        return "Done."

    def refund() -> None:
        """Refund."""
        ran.append("refund")

    def theirs(agents, model):
        return create_agent(for_langchain(model), for_langchain(agents[0].tools))

    agents = [Agent("shop", tools=[transfer_to_human_agents, refund])]
    suite = Suite(
        "s", [Task(1, "Hi", expected_calls=["transfer_to_human_agents"])], agents, stop_condition=StopCondition
    )
    model = ScriptedModel([[call("transfer_to_human_agents"), call("refund")]])
    (episode,) = compare(suite, teams=[theirs], model=model, out=tmp_path, progress=False).episodes
    assert (episode.score, ran) == (1, ["human"])


async def test_an_interrupt_is_a_question_and_the_next_message_answers_it():
    from langgraph.types import interrupt

    def confirm(state):
        return {"messages": [("ai", f"You said {interrupt('Sure?')}.")]}

    chat = foreign_agent(one_node(confirm, checkpointer=saver())).chat()
    assert [(await chat.send(text)).output for text in ("Delete it", "yes")] == ["Sure?", "You said yes."]


async def test_the_conversations_context_is_the_graphs():
    @dataclass
    class Customer:
        name: str

    graph = one_node(lambda state, runtime: {"messages": [("ai", runtime.context.name)]}, context_schema=Customer)
    assert (await foreign_agent(graph).run("Who?", context=Customer("Ada"))).output == "Ada"


def test_graphs_that_cannot_chat_are_refused():
    from langgraph.graph import StateGraph

    graph = StateGraph(dict).add_node("only", lambda state: state).set_entry_point("only")
    with pytest.raises(InputError, match="not compiled"):
        foreign_agent(graph)
    with pytest.raises(InputError, match="no `messages`"):
        foreign_agent(graph.compile())


async def test_lent_tools_get_the_context_and_lent_models_get_valid_histories():
    from langchain.agents import create_agent

    def note(context: Context, config: str) -> str:
        """Keep a note."""
        if not config:
            raise ToolError("it is empty")
        context.state.append(config)
        return "Kept."

    model, state = ScriptedModel([[call("note", config="a"), call("note", config="")], "Done."]), []
    graph = create_agent(for_langchain(model), for_langchain([note]), system_prompt="Take notes.")
    result = await foreign_agent(graph).run("Go", context=state, limits=Limits(model_calls=2))
    assert (result.output, state, result.usage.model_calls) == ("Done.", ["a"], 2)
    last = model.requests[-1]
    assert_valid(last)
    assert last.instructions == "Take notes."
    assert [(m.text, m.failed) for m in last.messages[-2:]] == [("Kept.", False), ("Error: it is empty", True)]
    assert len(results(result.events)) == 2
    with pytest.raises(InputError, match="Wrap the graph"):
        await graph.ainvoke({"messages": ["Go"]})


async def test_langchain_tools_work_as_they_are():
    from langchain_core.tools import InjectedToolCallId, StructuredTool, Tool, ToolException, tool

    @tool("shop.add", parse_docstring=True)
    async def add(a: int, tool_call_id: Annotated[str, InjectedToolCallId], b: int = 1) -> int:
        """Add.

        Args:
            a: The first.
        """
        return a + b

    def refuse() -> str:
        """Refuse."""
        raise ToolException("Closed.")

    tools = [add, StructuredTool.from_function(refuse, handle_tool_error=True), Tool("shout", str.upper, "Shout.")]
    calls = [call("shop_add", a=2), call("shop_add", a="x"), call("refuse"), call("shout", tool_input="hi")]
    model = ScriptedModel([calls, "Done."])
    result = await Agent("a", tools=tools, model=model).run("Go")
    texts = [each.text for each in results(result.events)]
    assert texts[1].startswith("Error: invalid arguments. a:")
    assert texts[:1] + texts[2:] == ["3", "Error: Closed.", "HI"]
    schemas = [schema.parameters for schema in model.requests[0].prompt.tools]
    assert schemas[0]["properties"] == {
        "a": {"type": "integer", "description": "The first."},
        "b": {"type": "integer", "default": 1},
    }
    assert list(schemas[2]["properties"]) == ["tool_input"]

    merged = ScriptedModel(["Done."])
    await teams.single([Agent(name, tools=[add]) for name in "ab"], model=merged).run("Go")
    assert merged.requests[0].tool_names == ["shop_add"]


def test_a_tool_that_needs_its_graph_is_refused():
    from langgraph_swarm import create_handoff_tool

    with pytest.raises(InputError, match="needs state from a graph"):
        Agent("a", tools=[create_handoff_tool(agent_name="other")])


def test_a_raw_graph_is_a_contender(cli, tmp_path, openai_server):
    openai_server([])
    (tmp_path / "mine.py").write_text(
        "from langgraph.graph import MessagesState, StateGraph\n"
        "graph = StateGraph(MessagesState).add_node('n', lambda state: {'messages': [('ai', 'Paris')]})\n"
        "graph = graph.set_entry_point('n').compile()\n"
    )
    (tmp_path / "tasks.csv").write_text("input,expected\nCapital of France?,Paris\nCapital of Peru?,Lima\n")
    done = cli("compare", "tasks.csv", "--teams", "mine.py:graph", "--model", "openai:m", "--json")
    assert done.code == 0, done.err
    (cell,) = done.json["cells"]
    assert (cell["score"], cell["input_tokens"], cell["cost"]) == (0.5, None, None)


def desk_clerk(body):
    """Routes and solves any helpdesk task, except those of the hotel."""
    messages = body["messages"]
    task = HELPDESK[messages[1]["content"].removeprefix("[user]: ").partition("\n\n")[0]]
    steps, call_id = task.data.solution, f"call_{len(messages)}"
    if steps[0][0] in tool_names(body):
        done = sum(c["function"]["name"] in dict(steps) for m in messages for c in m.get("tool_calls", ()))
        gives_up = task.agent == "hotel" or done == len(steps)
        return counted(body, "Done.") if gives_up else counted(body, None, (*steps[done], call_id))
    last = json.dumps(messages[-1])
    if "answered" in last or "transferred back" in last:
        return counted(body, "All done.")
    return counted(body, None, (f"transfer_to_{task.agent}", {}, call_id))


def test_the_example_plays_langgraphs_teams_beside_ours(openai_server, tmp_path, monkeypatch, capsys):
    openai_server(desk_clerk)
    monkeypatch.setattr(sys, "argv", ["example", "--model", "openai:m", "--tasks", "6", "--out", str(tmp_path / "out")])
    example = runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "langgraph_supervisor: score" in capsys.readouterr().out
    cells = compare("helpdesk", teams=example["teams"], model="openai:m", tasks=6, out=tmp_path / "out").cells
    solvable = [task.agent != "hotel" for task in list(HELPDESK.values())[:6]]
    assert 0 < sum(solvable) < 6
    assert {cell.team: (cell.scored, cell.score) for cell in cells} == dict.fromkeys(
        ["supervisor", "swarm", "langgraph_supervisor", "langgraph_swarm"], (6, pytest.approx(sum(solvable) / 6))
    )
    calls = {cell.team: cell.model_calls for cell in cells}
    assert calls["langgraph_swarm"] == calls["swarm"]  # So its active agent lasts from turn to turn.


async def test_the_agents_inside_a_graph_are_told_apart():
    swarm = runpy.run_path(str(EXAMPLE))["langgraph_swarm"]
    model = ScriptedModel([call("transfer_to_shop"), call("order_status", order_id="7"), "Shipped."])
    result = await foreign_agent(swarm([Agent("shop", tools=[order_status])], model), "theirs").run("Order 7")
    assert {name: usage.model_calls for name, usage in result.usage_by_agent.items()} == {"triage": 1, "shop": 2}
    assert [(r.sender, r.routing) for r in results(result.events)] == [("theirs/triage", True), ("theirs/shop", False)]
    assert [event.to for event in result.events if isinstance(event, Handoff)] == ["theirs/shop"]
