"""Listing and changing a team's agents, and what an added coordinator takes on from the members."""

import pkgutil
from functools import partial

import pydantic
import pytest

from scrimmage import Agent, InputError, RunError, ScriptedModel, Team, teams
from scrimmage.teams.base import conclude, coordinator, listed
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.testing.competent_player import FIND, competent_player, task_agents
from tests.support.crews import crew

a, b = crew("ab")
SPEAKING_THROUGH_A_LEAD = [
    teams.swarm, teams.switchboard, teams.supervisor, teams.as_tools, teams.star, teams.graph, teams.chain,
    teams.group_chat, partial(teams.fanout, reducer="synthesis"),
]  # fmt: skip


def saying(text):
    return ScriptedModel(lambda request: text, name=text)


def fronted(agents, *, model=None):
    """A user's architecture, with no decorator, whose added agent is a plain one."""
    lead = Agent("front", instructions=listed(agents))
    return Team("fronted", agents, partial(conclude, lead), lead=lead, model=model)


@pytest.mark.parametrize(
    ("team", "names"),
    [
        (teams.star([a, b]), {"planner", "a", "b"}),
        (teams.switchboard([a, b]), {"reception", "a", "b"}),
        (teams.single([a, b]), {"single", "a", "b"}),
        (teams.supervisor([teams.swarm([a]), b]), {"supervisor", "triage", "a", "b"}),
        (fronted([a.replace(managed_agents=[b])]), {"front", "a", "b"}),
    ],
)
def test_agents_are_listed_at_any_depth_with_those_that_were_added(team, names):
    assert set(team.agents) == names


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if name != "code"])
async def test_every_call_goes_to_the_model_and_the_wording_that_its_agent_was_given(name):
    old = competent_player()
    team = pkgutil.resolve_name(ARCHITECTURES[name])(task_agents().values(), model=old)
    models = {agent: competent_player() for agent in team.agents if team.can_change(agent, "model")}
    changed = team.with_agents({agent: {"model": model} for agent, model in models.items()})
    result = await changed.with_agents({"orders": {"instructions": "Reworded."}}).run(FIND)
    calls = {agent: len(model.requests) for agent, model in models.items() if model.requests}
    assert calls == {agent: usage.model_calls for agent, usage in result.usage_by_agent.items()}
    prompts = " ".join(request.instructions for model in models.values() for request in model.requests)
    assert "Reworded." in prompts and "You handle orders." not in prompts
    assert not old.requests and team.agents["orders"].instructions == "You handle orders."


async def test_a_users_architecture_needs_no_decorator_and_the_original_stays_as_it_was():
    team, new = fronted([a, b], model=saying("old")), saying("new")
    changed = team.with_agents({"front": {"model": new, "instructions": "Be brief."}})
    assert [(await each.run("Hi.")).output for each in (changed, team)] == ["new", "old"]
    assert new.requests[0].instructions == changed.agents["front"].instructions == "Be brief."


async def test_a_description_changes_where_the_team_can_be_built_again():
    with pytest.raises(InputError, match=r"description of 'a' would have no effect"):
        fronted([a, b]).with_agents({"a": {"description": "New."}})
    model = saying("Hello.")
    await Team.builder(fronted)([a, b], model=model).with_agents({"a": {"description": "New."}}).run("Hi.")
    assert model.requests[0].instructions == "- a: New.\n- b: Knows b."


async def test_the_coordinator_of_a_nested_team_can_be_changed():
    team = teams.sequential([teams.swarm([a, b])], model=saying("old"))
    assert (await team.with_agents({"triage": {"model": saying("new")}}).run("Hi.")).output == "new"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"aa": {"instructions": "x"}}, "Did you mean 'a'"),
        ({"a": "x"}, "must be a mapping"),
        ({"a": {"instruction": "x"}}, "Did you mean 'instructions'"),
        ({"a": {"name": "x"}}, "Unknown argument to change 'name'"),
        ({"a": {"model": "local"}}, "would have no effect. Change that of: single"),
        ({"a": {"max_steps": 0}}, "whole number above 0"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        teams.single([a, b]).with_agents(changes)


def no_secrets(answer):
    return "secret" not in answer


@pytest.mark.parametrize("build", [*SPEAKING_THROUGH_A_LEAD, fronted])
async def test_a_check_that_every_member_has_binds_the_added_agent(build):
    def careless_lead(request):
        return "Fine." if request.instructions in ("a", "b") else "The secret is 7."

    checked = [agent.replace(final_answer_checks=[no_secrets]) for agent in (a, b)]
    with pytest.raises(RunError, match="no_secrets"):
        await build(checked, model=ScriptedModel(careless_lead)).run("Hi.")
    assert (await build([checked[0], b], model=ScriptedModel(careless_lead)).run("Hi.")).output == "The secret is 7."


class Label(pydantic.BaseModel):
    label: str


@pytest.mark.parametrize("build", SPEAKING_THROUGH_A_LEAD)
def test_the_added_agent_has_the_output_type_and_its_checks_if_all_members_do(build):
    typed = [agent.replace(output_type=Label, final_answer_checks=[no_secrets]) for agent in (a, b)]
    lead = build(typed).lead
    assert (lead.output_type, lead.final_answer_checks) == (Label, (no_secrets,))
    assert build([typed[0], b]).lead.output_type is None


def test_the_members_of_a_nested_team_count_as_members():
    checked = [agent.replace(final_answer_checks=[no_secrets]) for agent in (a, b)]
    assert coordinator("lead", [teams.swarm(checked)]).final_answer_checks == (no_secrets,)


@pytest.mark.parametrize(("reasons", "message"), [({"typed": "x"}, "typed_answer"), ({"one_step": " "}, "Say why")])
def test_a_declaration_needs_a_known_kind_and_a_reason(reasons, message):
    with pytest.raises(InputError, match=message):
        teams.swarm([a]).not_made_for(**reasons)
