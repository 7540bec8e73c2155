import asyncio

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel
from scrimmage.agents.code.agent import CodeAgent
from scrimmage.agents.on_demand import worker_on_demand
from scrimmage.core.events import Message, ModelCall, ToolResult
from scrimmage.core.usage import total
from scrimmage.util.errors import InputError
from tests.support.clock import LIMIT
from tests.support.sandboxes import coder, last_seen, py, track_workers
from tests.support.scripts import call, everything_in, flight_status, order_status, results, shop


def clerk():
    return shop.replace(model=ScriptedModel([call("order_status", order_id="7"), "It shipped."]))


async def test_both_kinds_manage_each_other_at_depth_with_their_own_models_and_usage_rolls_up():
    bottom = clerk()
    middle = coder("final_answer(shop('Find order 7').upper())", name="Middle", managed_agents=[bottom])
    top = Agent("top", managed_agents=[middle], model=ScriptedModel([call("Middle", task="Chase it"), "Done."]))
    result = await top.run("My secret question")
    assert last_seen(top) == "IT SHIPPED."
    assert everything_in(bottom.model.requests[0]).strip() == "Find order 7"
    assert {name: u.model_calls for name, u in result.usage_by_agent.items()} == {"top": 2, "Middle": 1, "shop": 2}
    assert result.usage == total(result.usage_by_agent.values())


async def test_a_worker_without_a_model_borrows_its_managers_and_the_runs_limit_covers_it():
    model = ScriptedModel([call("shop", task="go"), call("order_status", order_id="1")])
    with pytest.raises(RunError, match="2 model calls"):
        await Agent("top", managed_agents=[shop], model=model).run("go", limits=Limits(model_calls=2))


async def test_two_calls_at_once_have_their_own_history_steps_and_variables(monkeypatch):
    footprints, both = track_workers(monkeypatch), asyncio.Barrier(2)

    async def respond(request):
        await both.wait()
        return py(f"mine = {request.messages[0].text!r}" if len(request.messages) == 1 else "final_answer(mine)")

    def conclude(request):
        assert footprints.processes() == []
        return "Done."

    worker = CodeAgent("worker", model=ScriptedModel(respond), max_steps=2)
    model = ScriptedModel([[call("worker", task="red"), call("worker", task="blue")], conclude])
    result = await Agent("top", managed_agents=[worker], model=model).run("go")
    assert [r.text for r in results(result.events)] == ["red", "blue"]
    assert result.variables == {}


async def test_values_reach_a_code_worker_as_variables_and_a_plain_one_as_text():
    adder = coder("final_answer({'sum': sum(numbers), 'leak': 'secret' in globals()})", name="adder")
    reader = Agent("reader", model=ScriptedModel(["Read."]))
    code = "reader('Read', {'numbers': [1]}); final_answer(adder('Add', additional_args={'numbers': [1, 2]}))"
    result = await coder(code, managed_agents=[adder, reader]).run("go", variables={"secret": 1})
    assert result.output == {"sum": 3, "leak": False}
    assert '{"numbers":[1]}' in last_seen(reader)


async def test_a_bad_variable_name_is_the_managers_mistake_to_put_right():
    model = ScriptedModel([call("coder", task="go", additional_args={"a b": 1}), "Sorry."])
    top = Agent("top", managed_agents=[coder()], model=model)
    await top.run("go")
    assert "identifier" in last_seen(top)


async def test_a_slow_worker_does_not_use_up_the_snippets_time(let_time_pass):
    async def slowly(request):
        await let_time_pass()
        return "At last."

    slow = Agent("slow", model=ScriptedModel(slowly))
    assert (
        await coder("final_answer(slow('go'))", managed_agents=[slow], timeout=LIMIT).run("go")
    ).output == "At last."


@pytest.mark.parametrize(
    ("script", "options", "told"),
    [
        (lambda _: call("order_status", order_id="1"), {}, "Error: shop had no answer after its 2 steps."),
        (lambda _: "No.", {"final_answer_checks": [str.isupper]}, "Error: shop gave no answer that its checks accept."),
    ],
)
async def test_a_worker_that_fails_by_its_own_rules_does_not_end_its_managers_run(script, options, told):
    worker = shop.replace(model=ScriptedModel(script), max_steps=2, **options)
    top = Agent("top", managed_agents=[worker], model=ScriptedModel([call("shop", task="go"), "It could not."]))
    assert (await top.run("go")).output == "It could not."
    assert last_seen(top).startswith(told)


async def test_as_tool_chooses_the_name_the_arguments_and_the_output():
    def brief(number: int) -> str:
        return f"Square {number}"

    worker = coder("square = 9; open('work', 'w').write('3x3'); final_answer('done')")
    tool = worker.as_tool("square", arguments=brief, output=lambda r: [r.variables["square"], r.files["work"].decode()])
    assert (await coder("final_answer(square(3))", name="top", tools=[tool]).run("go")).output == [9, "3x3"]


async def test_a_workers_progress_is_streamed_and_a_filter_decides_what_the_master_sees():
    def master(progress):
        model = ScriptedModel([call("shop", task="Find 7"), "Done."])
        return Agent("top", tools=[clerk().as_tool(progress=progress)], model=model)

    blind, results_only, everything = map(master, (None, lambda e: isinstance(e, ToolResult), lambda e: True))
    streamed = [event async for event in blind.stream("go")]
    await results_only.run("go")
    await everything.run("go")
    assert [r.tool for r in results(streamed)] == ["order_status", "shop"]
    assert last_seen(blind) == "It shipped."
    shown = 'order_status returned: {"order":"7","status":"shipped"}\nshop answered: It shipped.'
    assert last_seen(results_only) == shown
    assert last_seen(everything) == f'shop called order_status({{"order_id": "7"}})\n{shown}'


async def test_a_master_creates_a_worker_with_its_own_instructions_and_only_allowed_tools():
    template = Agent("worker", instructions="Be honest.", tools=[order_status, flight_status])
    model = ScriptedModel(
        [
            call("create_worker", instructions="", tools=["wire_money"], task="Pay"),
            call("create_worker", instructions="Track flights.", tools=["flight_status"], task="Check AB1"),
            call("flight_status", number="AB1"),
            "On time.",
            "It is on time.",
        ]
    )
    result = await Agent("master", tools=[worker_on_demand(template)], model=model).run("go")
    assert "Choose from: order_status, flight_status" in model.requests[1].messages[-1].text
    created = model.requests[2]
    assert (created.instructions, created.tool_names) == ("Be honest.\n\nTrack flights.", ["flight_status"])
    assert [r.tool for r in results(result.events) if not r.routing] == ["flight_status"]
    assert [e.agent for e in result.events if isinstance(e, ModelCall)].count("worker") == 2
    assert [e.text for e in result.events if isinstance(e, Message) and e.to_user] == ["It is on time."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"managed_agents": shop}, "must be a list"),
        ({"managed_agents": [order_status]}, "tools="),
        ({"managed_agents": [Agent("a b"), Agent("a-b")]}, "Rename 'a-b'"),
        ({"managed_agents": [Agent("order_status")], "tools": [order_status]}, "Rename 'order_status'"),
    ],
)
def test_workers_that_could_not_be_called_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Agent("top", **options)


async def test_depth_has_a_stated_limit_and_works_up_to_it():
    agent = Agent("w")
    for _ in range(31):
        agent = Agent("w", managed_agents=[agent])
    model = ScriptedModel(lambda r: call("w", task="go") if r.tool_names and len(r.messages) == 1 else "Done.")
    assert (await agent.replace(model=model).run("go")).usage.model_calls == 63
    with pytest.raises(InputError, match="32 deep"):
        Agent("w", managed_agents=[agent])


def test_visualize_shows_models_imports_tools_and_workers_as_text_and_as_mermaid():
    top = coder(name='The "top"', managed_agents=[shop], additional_authorized_imports=["os"], planning_interval=2)
    assert top.visualize().splitlines() == [
        'The "top" (code agent, scripted)',
        "├── imports: os",
        "├── plans every 2 steps",
        "└── shop(task, additional_args) runs shop (agent): Orders and returns",
        "    └── order_status(order_id): Look up an order.",
    ]
    chart = top.visualize("mermaid").splitlines()
    assert chart[:2] == ["flowchart TD", '    n0["The #34;top#34; (code agent, scripted)"]']
    assert chart[-1] == '    n3 --> n4(["order_status(order_id)"])'
    assert not top.model.requests
    with pytest.raises(InputError, match="mermaid"):
        top.visualize("dot")


async def test_the_output_function_may_be_async():
    async def shout(result):
        return result.output.upper()

    model = ScriptedModel([call("shop", task="Find 7"), "Done."])
    await Agent("top", tools=[clerk().as_tool(output=shout)], model=model).run("Go.")
    assert model.requests[-1].messages[-1].text == "IT SHIPPED."


async def test_a_limit_in_one_worker_does_not_lose_the_reply_that_another_is_waiting_for():
    async def slowly(request):
        for _ in range(1000):  # Turns of the loop: far more than the other worker needs to reach the limit.
            await asyncio.sleep(0)
        return "Late."

    workers = [clerk(), Agent("slow", model=ScriptedModel(slowly))]
    model = ScriptedModel([[call("shop", task="Find 7"), call("slow", task="Think")]])
    with pytest.raises(RunError) as caught:
        await Agent("top", managed_agents=workers, model=model).run("Go.", limits=Limits(model_calls=3))
    assert caught.value.result.usage.model_calls == 3
