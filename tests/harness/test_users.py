"""Simulated users with tools of their own."""

import pytest

from scrimmage import Agent, Context, InputError, ScriptedModel, Suite, Task, UserRules, compare
from scrimmage.core.events import ModelCall
from scrimmage.harness.store import Store
from scrimmage.report.viewer.lanes import in_lanes
from scrimmage.report.viewer.requests import request_of
from tests.support.scripts import assert_valid, call, everything_in


def restart_router(context: Context[dict]) -> str:
    """Switch the router off and on."""
    context.state["online"] = True
    return "The light is green."


def is_online(episode):
    return episode.state["online"] and not episode.calls and episode.user_calls[0].name == "restart_router"


def router_suite(**fields):
    tasks, agents = [Task(1, instruction="Your internet is down.")], [Agent("support", "Internet faults")]
    fields = {"user_tools": [restart_router]} | fields
    return Suite("router", tasks, agents, environment=lambda task: {"online": False}, scorers=[is_online], **fields)


def play(tmp_path, user_script, **fields):
    model, user = ScriptedModel(lambda request: "Restart it."), ScriptedModel(user_script)
    result = compare(router_suite(**fields), teams="single", model=model, user_model=user, out=tmp_path, progress=False)
    return result.episodes[0], model, user


def test_the_users_calls_change_the_state_and_stay_out_of_the_teams_view_and_usage(tmp_path):
    script = ["No internet.", ["Let me see.", call("restart_router")], "It works.", "###STOP###"]
    episode, model, user = play(tmp_path, script)
    assert (episode.score, episode.usage.model_calls, episode.user_usage.model_calls) == (1, 2, 4)
    assert everything_in(model.requests[-1]).split() == ["No", "internet.", "Restart", "it.", "It", "works."]
    assert (model.requests[0].tool_names, user.requests[0].tool_names) == ([], ["restart_router"])
    assert user.requests[2].messages[-1].text == "The light is green."
    for request in user.requests:
        assert_valid(request)
    with Store(tmp_path) as store:
        events = store.events(episode.key)
        calls = [event for event in events if isinstance(event, ModelCall) and event.role == "user"]
        shown = [request_of(events, each, store.prompt(each.prompt))["messages"] for each in calls]
    assert shown == [request.messages for request in user.requests]
    drawn = in_lanes(events)
    assert drawn["lanes"] == ["user", "support"]
    assert {event["sender"] for event in drawn["events"] if event["who"] == "user"} == {"@user"}


def test_a_user_that_only_calls_tools_leaves_the_episode_unscored(tmp_path):
    episode, *_ = play(tmp_path, lambda request: call("restart_router"))
    assert (episode.score, episode.reason) == (None, "simulator_loop")


def test_a_suite_chooses_the_stop_words_and_the_number_of_turns(tmp_path):
    rules = UserRules(stop_words=("BYE",), max_turns=2)
    ended, *_ = play(tmp_path / "a", [call("restart_router"), "Hi.", "BYE"], user_rules=rules)
    endless, *_ = play(tmp_path / "b", ["Hi.", "###STOP###"], user_rules=rules)
    assert (ended.score, endless.reason) == (1, "turn_limit")


def test_a_folder_is_not_resumed_with_other_tools_for_the_user(tmp_path):
    play(tmp_path, [call("restart_router"), "Hi.", "###STOP###"])
    with pytest.raises(InputError, match="user_tools"):
        play(tmp_path, [], user_tools=[])


def test_mistakes_are_named():
    with pytest.raises(InputError, match="takes a list of tools"):
        router_suite(user_tools=restart_router)
    with pytest.raises(InputError, match="named 'restart_router'"):
        router_suite(user_tools=[restart_router, restart_router])
    with pytest.raises(InputError, match="tuple of texts"):
        UserRules(stop_words="BYE")
