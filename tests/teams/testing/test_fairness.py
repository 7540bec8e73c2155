"""The competent player wins where it can, and loses under an architecture that is broken on purpose."""

import pkgutil
from functools import partial

import pytest

from scrimmage import Team, teams
from scrimmage.teams.base import conclude
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.base.team import TASK_KINDS
from scrimmage.teams.testing.competent_player import FIND, FREEZE, REFERENCE, SIGNATURE, competent_player, task_agents
from scrimmage.teams.testing.fairness import TASKS, check_task


def only_the_first_works(agents, *, model):
    return Team("broken", agents, partial(conclude, agents[0]), model=model)


def never_routes_again(agents, *, model):
    return only_the_first_works([agent for agent in agents if agent.name == "orders"], model=model)


def stripped_of(**lost):
    return lambda agents, *, model: teams.swarm([agent.replace(**lost) for agent in agents], model=model)


def undeclared(build, **options):
    def hiding(agents, *, model):
        team = build(agents, model=model, **options)
        team.unsuited = {}
        return team

    return hiding


async def lost_by(build):
    lost = set()
    for kind in TASKS:
        try:
            await check_task(kind, build)
        except AssertionError as error:
            assert f'not_made_for({kind}="why")' in str(error)
            lost.add(kind)
    return lost


@pytest.mark.parametrize(
    ("build", "lost"),
    [
        (only_the_first_works, set(TASK_KINDS)),
        (never_routes_again, {"two_domains", "dependent_steps"}),
        (stripped_of(instructions=""), {"answer_rule"}),
        (stripped_of(output_type=None), {"typed_answer"}),
    ],
)
async def test_a_broken_architecture_loses_the_tasks_that_it_breaks(build, lost):
    assert await lost_by(build) == lost


def test_check_architecture_names_each_task_that_is_lost():
    with pytest.raises(AssertionError, match=r"^dependent_steps: with the agents orders, cards, hotel, a competent"):
        teams.check_architecture(undeclared(teams.star, rounds=1))


async def test_work_and_answers_pass_through_the_middle_of_a_tree():
    agents = task_agents(rule=True)
    root, left, right = (agents["hotel"].replace(name=name) for name in ("root", "left", "right"))
    edges = [(root, left), (root, right), (left, "cards"), (right, "orders")]
    team = teams.tree([root, left, right, agents["cards"], agents["orders"]], edges=edges, model=competent_player())
    assert SIGNATURE in (await team.run(FIND)).output
    assert REFERENCE in (await team.run(f"{FIND} {FREEZE}")).output


def test_the_built_in_architectures_declare_only_this():
    built = {name: pkgutil.resolve_name(path)(task_agents().values()) for name, path in ARCHITECTURES.items()}
    built["fanout"] = teams.fanout(task_agents().values(), reducer="synthesis")
    assert {name: set(team.unsuited) for name, team in built.items() if team.unsuited} == {
        "supervisor-naive": {"answer_rule"},
        "sequential": {"dependent_steps", "answer_rule"},
        "fanout": {"dependent_steps"},
    }


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (teams.supervisor, {"forward_message": False}),
        (teams.sequential, {}),
        (teams.fanout, {}),
        (teams.fanout, {"reducer": "vote"}),
        (teams.fanout, {"reducer": "synthesis"}),
        (teams.star, {"rounds": 1}),
        (teams.tree, {"rounds": 1}),
        (teams.graph, {"rounds": 1, "talks": 0}),
        (teams.chain, {"turns": 2}),
        (teams.chain, {"turns": 1}),
        (teams.group_chat, {"rounds": 1}),
    ],
)
async def test_what_is_declared_is_exactly_what_is_lost(build, options):
    assert await lost_by(undeclared(build, **options)) == set(build(task_agents().values(), **options).unsuited)
