import asyncio
import json

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, teams
from scrimmage.core.errors import AgentError, ProviderError
from scrimmage.core.events import Handoff, ModelCall, Round
from scrimmage.core.log import replies_to_user
from scrimmage.teams.testing.stand_in import example_of
from scrimmage.util.errors import InputError
from tests.support.crews import crew, deciding, notes, order_of_turns, questions, turns_of
from tests.support.scripts import call, everything_in, order_status, results

a, b, c, d = agents = crew("abcd")
DONE = {"done": True, "assignments": []}
LINE = [("a", "b", "negotiates"), (c, b), ("c", "d")]


def plan(**tasks):
    return {"assignments": [{"agent": agent, "task": task} for agent, task in tasks.items()]}


def rounds(result):
    return [event.number for event in result.events if isinstance(event, Round)]


async def test_a_star_plans_in_rounds_and_workers_hear_only_the_planner():
    model = deciding(plan(a="Task A.", c="Task C."), plan(b="Task B."), DONE)
    result = await teams.star(agents, model=model, rounds=5, edges=[("a", "b", "negotiates")]).run("Go.")
    assert (order_of_turns(model), rounds(result), result.output) == ("acb", [1, 2, 3], "Final.")
    assert turns_of(model, "b")[0].strip() == "[user]: Go.\n\n[planner]: Task B."
    assert all(part in questions(model)[1] for part in ("<a>", "<c>", "a: Task A.", "a negotiates b"))
    roles = {event.agent: event.role for event in result.events if isinstance(event, ModelCall)}
    assert (roles["planner"], roles["a"]) == ("coordinator", "worker")


@pytest.mark.parametrize("second", [plan(b="More.") | {"done": True}, plan(a="Once."), plan()])
async def test_the_stop_flag_a_repeated_plan_and_an_empty_one_end_the_rounds(second):
    model = deciding(plan(a="Once."), second)
    await teams.star(agents, model=model, rounds=5).run("Go.")
    assert order_of_turns(model) == "a"


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"assignments": [{"agent": "b", "task": "Do {it}."}]}\n```',
        'My plan is {roughly} this:\n```\n{"assignments": {"B": "Do {it}."}}\n```',
        'Sure! {"assignments": [{"agent": "b", "task": "Do {it}.",},]} Anything else?',
        "{'assignments': {'agent': 'b', 'task': 'Do {it}.'}}",
    ],
)
async def test_a_malformed_plan_is_repaired_without_another_call(text):
    model = deciding(text)
    await teams.star(agents, model=model, rounds=1).run("Go.")
    assert "[planner]: Do {it}." in turns_of(model, "b")[0]


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (plan(a="Fine.", zed="Who?"), "'zed' is not one of: a, b, c, d"),
        ('{"assignments": [{"agent": "a", "ta', "not one whole JSON object"),
        ({"assignments": "a"}, "must be a list"),
        (plan(), "gives nobody a task"),
        ('{"a":' * 5000 + "}", "not one whole JSON object"),
    ],
    ids=["unknown", "cut", "shape", "empty", "deep"],
)
async def test_an_unusable_plan_goes_back_to_the_planner(bad, problem):
    model = deciding(bad, plan(b="Better."))
    await teams.star(agents, model=model, rounds=1).run("Go.")
    assert problem in questions(model)[1]
    assert order_of_turns(model) == "b"


@pytest.mark.parametrize("build", [teams.star, teams.tree])
async def test_independent_subtasks_run_at_the_same_time(build):
    both = asyncio.Barrier(2)

    async def respond(request):
        if request.prompt.output_schema:
            return json.dumps(plan(c="x", b="y"))
        if request.instructions in ("b", "c"):
            await both.wait()
        return "Done."

    result = await build(agents, model=ScriptedModel(respond), rounds=1).run("Go.", limits=Limits(seconds=20))
    assert list(result.usage_by_agent)[1:] == ["b", "c"]


async def test_a_workers_own_failure_is_reported_and_a_providers_ends_the_run():
    def failing(error):
        model = deciding(plan(a="x", b="y"), DONE)
        return model, teams.star([a.replace(model=ScriptedModel([error])), b], model=model)

    model, team = failing(AgentError("context_overflow", "Too long."))
    result = await team.run("Go.")
    assert "a failed: Too long." in questions(model)[1] and "<b>" in questions(model)[1]
    assert notes(result.events, "failure")[0].data["reason"] == "context_overflow"
    with pytest.raises(RunError) as caught:
        await failing(ProviderError("down", "Down."))[1].run("Go.")
    assert (caught.value.result.status, list(caught.value.result.usage_by_agent)) == (
        "provider_error",
        ["planner", "b"],
    )


async def test_a_worker_whose_answers_are_rejected_does_not_end_the_run():
    model = deciding(plan(a="x"))
    strict = a.replace(final_answer_checks=[lambda answer: False], max_steps=1)
    result = await teams.star([strict, b], model=model, rounds=1).run("Go.")
    assert (result.output, notes(result.events, "failure")[0].data["status"]) == ("Final.", "rejected")


async def test_chain_of_thought_reasons_before_it_assigns_and_workers_do_not_see_it():
    model = deciding({"reasoning": "Only b can."} | plan(b="x"))
    result = await teams.star(agents, model=model, planner="cot", rounds=1).run("Go.")
    assert list(model.requests[0].prompt.output_schema["properties"]) == ["reasoning", "assignments"]
    assert notes(result.events, "assignments")[0].data == {"reasoning": "Only b can.", "assignments": {"b": "x"}}
    assert "Only b can." not in turns_of(model, "b")[0]


async def test_in_a_group_discussion_each_proposes_unheard_by_the_others():
    model = deciding(plan(b="x"))
    await teams.star([a, b], model=model, planner="group_discussion", rounds=1).run("Go.")
    assert "<a>" in questions(model)[0] and "<b>" in questions(model)[0]
    assert order_of_turns(model) == "abb"
    assert not any("<a>" in seen for seen in turns_of(model, "b"))


async def test_the_cognitive_planner_checks_its_expectations_and_keeps_its_lessons():
    first = {"progress": "", "lesson": "Ask a first.", "expected": "An id."} | plan(a="x")
    second = {"progress": "No id.", "lesson": "Be exact.", "expected": "Nothing."} | DONE
    model = deciding(first, second, first, second)
    chat = teams.star(agents, model=model, planner="cognitive").chat()
    await chat.send("One.")
    await chat.send("Two.")
    assert "Last time you expected: An id." in questions(model)[1]
    assert "- Ask a first.\n- Be exact." in questions(model)[2]


async def test_a_tree_recurses_skips_idle_children_and_runs_each_child_once():
    edges = [("a", "b", "parent"), ("a", "b", "parent"), ("a", "b"), (b, c), (a, d)]
    model = deciding(plan(b="For b."), plan(c="For c."), DONE)
    result = await teams.tree(agents, model=model, edges=edges).run("Go.")
    assert (order_of_turns(model), result.output) == ("cba", "<a>")
    assert "Knows c." in questions(model)[0]
    assert "<c>" in turns_of(model, "b")[0] and "<c>" not in turns_of(model, "a")[0]


async def test_a_plain_list_makes_a_tree_in_which_everyone_has_a_place():
    model = ScriptedModel(lambda request: json.dumps(example_of(request.prompt.output_schema or {})))
    result = await teams.tree(crew("abcdef"), model=model).run("Go.")
    assert ["".join(edge[:2]) for edge in notes(result.events, "graph")[0].data["edges"]] == [
        "ab",
        "ac",
        "ad",
        "be",
        "bf",
    ]
    assert set(order_of_turns(model)) == set("abcdef")


async def test_a_parent_may_keep_the_work():
    model = deciding(plan(a="Mine."), {"done": True, "assignments": []})
    assert (await teams.tree(agents, model=model).run("Go.")).output == "<a>"
    assert order_of_turns(model) == "a"


async def test_a_parent_does_its_own_part_before_its_children_start():
    model = deciding(plan(b="Review it.", a="Write it."))
    await teams.tree(agents, model=model, rounds=1).run("Go.")
    assert order_of_turns(model) == "aba"
    assert "Your task: Write it." in turns_of(model, "a")[0]


async def test_the_first_in_a_chain_is_told_of_its_colleagues():
    model = deciding({"next": "nobody"})
    await teams.chain([a, b], model=model).run("Go.")
    assert "Knows b." in turns_of(model, "a")[0]


async def test_a_tree_may_be_as_deep_as_the_limit():
    line = crew(f"n{level}" for level in range(33))
    edges = [(line[index], line[index + 1]) for index in range(32)]
    model = deciding(*(plan(**{child.name: "Down."}) for child in line[1:32]))
    result = await teams.tree(line[:32], edges=edges[:31], model=model, rounds=1).run("Go.")
    assert len(result.usage_by_agent) == 32
    with pytest.raises(InputError, match="at most 32 levels"):
        teams.tree(line, edges=edges)


async def test_in_a_graph_each_side_speaks_for_itself_and_both_remember():
    script = iter([call("talk_to", agent="a", message="Ten?"), "Deal at twelve."])

    def speak(request):
        if request.instructions == "b":
            return next(script, None)
        return "Twelve." if "Ten?" in request.messages[-1].text else None

    model = deciding({"done": False}, speak=speak)
    result = await teams.graph(agents, edges=LINE, model=model).run("Go.")
    assert (order_of_turns(model), rounds(result)) == ("ababcd" + "abcd", [1, 2])
    for name in "ab":
        assert "Ten?" in turns_of(model, name)[-1] and "Twelve." in turns_of(model, name)[-1]
    assert "Deal at twelve." in turns_of(model, "c")[0] and "Twelve." not in turns_of(model, "c")[-1]
    assert "a negotiates b" in turns_of(model, "a")[0] and "Knows c." not in turns_of(model, "a")[0]


async def test_having_some_edge_does_not_let_an_agent_talk_to_anyone():
    script = iter([call("talk_to", agent="d", message="Psst.")])
    model = deciding(speak=lambda request: next(script, None))
    result = await teams.graph(agents, edges=LINE, model=model, rounds=1).run("Go.")
    assert "only to your neighbours" in results(result.events)[0].text
    assert "Psst." not in turns_of(model, "d")[0]


async def test_talk_is_bounded_and_a_tool_call_beside_it_is_kept():
    both = [call("talk_to", agent="b", message="Well?"), call("order_status", order_id="1")]
    model = deciding(speak=lambda request: both if len(request.tool_names) == 2 else None)
    await teams.graph([a.replace(tools=[order_status]), b], model=model, rounds=1, talks=3).run("Go.")
    assert order_of_turns(model) == "ab" * 4
    assert turns_of(model, "a")[-1].count("shipped") == 3


async def test_the_coordinator_ends_a_graph_that_is_done():
    assert rounds(await teams.graph(agents, model=deciding({"done": True}), rounds=5).run("Go.")) == [1]


async def test_a_chain_follows_its_holders_choices_along_edges():
    choices = [{"next": "d", "task": "Far."}, {"next": "c", "task": "Near."}, {"next": "nobody", "task": ""}]
    model = deciding(*choices)
    result = await teams.chain(agents, edges=LINE, start=b, model=model).run("Go.")
    assert (order_of_turns(model), rounds(result), result.output) == ("bc", [1, 2], "Final.")
    assert "'d' is not one of: a, c" in questions(model)[1]
    assert "[b]: <b>\n\nYour task: Near." in turns_of(model, "c")[0]
    assert [(event.agent, event.to) for event in result.events if isinstance(event, Handoff)] == [("b", "chain/c")]


async def test_a_chain_that_goes_in_circles_ends_in_an_answer():
    model = deciding(*[{"next": "b"}, {"next": "a"}] * 3)
    result = await teams.chain(agents, model=model, rounds=5).run("Go.")
    assert (order_of_turns(model), result.output) == ("ababa", "Final.")


PROTOCOLS = [teams.star, teams.tree, teams.graph, teams.chain, teams.group_chat]


@pytest.mark.parametrize("build", PROTOCOLS)
async def test_nothing_is_cut_on_the_way_to_the_answer(build):
    long = "x" * 30_000 + " {the end}"
    model = ScriptedModel(lambda request: long if request.instructions == "b" else "Short.")
    await build([a, b], model=model).run("A task with {braces} and \x00.")
    assert long in everything_in(model.requests[-1])


@pytest.mark.parametrize("build", PROTOCOLS)
@pytest.mark.parametrize("size", [1, 3, 9])
@pytest.mark.parametrize("follows_schemas", [False, True])
async def test_three_turns_fit_in_sixty_calls_whatever_the_model_says(build, size, follows_schemas):
    def respond(request):
        schema = request.prompt.output_schema
        return json.dumps(example_of(schema)) if schema and follows_schemas else "Plain text."

    chat = build(crew("abcdefghi"[:size]), model=ScriptedModel(respond)).chat(limits=Limits(model_calls=60))
    for _ in range(3):
        result = await chat.send("Go.")
    assert replies_to_user(chat.events) == ["Plain text."] * 3
    assert len(result.usage_by_agent) >= min(size, 3)


@pytest.mark.parametrize(
    ("build", "options", "message"),
    [
        (teams.graph, {"edges": [("a", "bb")]}, "Unknown agent 'bb'. Did you mean 'b'"),
        (teams.graph, {"edges": [("a", "b")]}, "No path leads from 'a' to c, d"),
        (teams.graph, {"edges": [("a", "a")]}, "to itself"),
        (teams.graph, {"edges": ["ab"]}, "'ab' is not an edge"),
        (teams.graph, {"edges": 3}, "edges must be a list"),
        (teams.graph, {"talks": -1}, "talks=-1"),
        (teams.chain, {"edges": [("a", "b"), ("c", "d")], "start": "c"}, "No path leads from 'c' to a, b"),
        (teams.chain, {"start": "z"}, "Unknown start agent"),
        (teams.tree, {"edges": [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")]}, "cycle a -> b -> c -> a"),
        (teams.tree, {"edges": [("a", "b"), ("a", "c"), ("b", "c")]}, "Both 'a' and 'b' supervise 'c'"),
        (teams.tree, {"edges": [("a", "b"), ("a", "c"), ("a", "d", "collaborates")]}, "down from 'a' to d"),
        (teams.star, {"planner": "cognitiv"}, "Did you mean 'cognitive'"),
        (teams.star, {"rounds": "2"}, "not a count"),
    ],
)
def test_a_bad_graph_or_option_is_refused_when_the_team_is_built(build, options, message):
    with pytest.raises(InputError, match=message):
        build(agents, **options)


def test_a_tree_of_one_still_refuses_an_unknown_planner():
    with pytest.raises(InputError, match="planner"):
        teams.tree([Agent("alone")], planner="wise")
