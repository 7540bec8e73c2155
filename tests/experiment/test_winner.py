import io
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from scrimmage import Agent, InputError, ScriptedModel, Task, compare, get_model, load, teams
from scrimmage.experiment.measured_team import load_team

AGENTS = """
import json
from scrimmage import Agent, ScriptedModel, teams

def model_named(name):
    def reply(request):
        if request.prompt.output_schema:
            return json.dumps({"agent": "shop"})
        return f"{name} {request.instructions} {request.settings.get('temperature')}"
    return ScriptedModel(reply, name=name)

big, small = model_named("big"), model_named("small")
agents = [Agent("shop", "Orders", "SELL", model=model_named("own")), Agent("travel", "Flights", "FLY")]

def routed(agents, model, name="routed"):
    return teams.switchboard(agents, model=model, router_model=small, name=name)

built = teams.switchboard(agents, router_model=small)
"""
EXPERIMENT = """
suite = "tasks.csv"
agents = "agents.py"
teams = ["switchboard", "mixed"]
model = "agents.py:big"
temperature = 0.5
distractors = [0, 2]
seed = 3
prices = {big = [1, 1], small = [0.5, 0.5]}

[variants.mixed]
team = "switchboard"
name = "desk"
models = {shop = "agents.py:small"}
agents.shop.instructions = "SMILE"
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("agents.py").write_text(AGENTS)
    Path("tasks.csv").write_text("input,expected\nMy order?,small\n")
    Path("experiment.toml").write_text(EXPERIMENT)
    return folder


def run(*suite, **settings):
    return compare(*suite, **{"out": "runs/a", "progress": False, **settings})


def calls(result):
    return [
        (event.sender, event.model) for event in result.events if hasattr(event, "purpose") and hasattr(event, "model")
    ]


def test_the_winner_is_the_measured_team_wherever_the_project_goes(project, monkeypatch, caplog):
    result = run("experiment.toml")
    assert result.winner == load("runs/a").winner == Path("runs/a/winner.toml")
    monkeypatch.chdir(project.parent)
    shutil.move(project, "moved")
    Path("moved/tasks.csv").unlink()
    team = load_team("moved/runs/a/winner.toml")
    answer = team.run_sync("My order?")
    assert answer.output == "small SMILE 0.5"
    assert calls(answer) == [("desk/reception", "big"), ("desk/shop", "small")]
    assert (len(team.members), bool(answer.usage.cost), caplog.text) == (4, True, "")
    changed = team.with_agents({"shop": {"model": ScriptedModel(["other"])}})
    assert changed.run_sync("My order?").output == "other"


def test_compare_takes_the_winner_as_the_same_set_up(project, monkeypatch):
    first = run("experiment.toml")
    monkeypatch.chdir(project.parent)
    again = run("project/runs/a/winner.toml", out="project/runs/a")  # Any difference would be refused.
    assert again.episodes == [e for e in first.episodes if (e.team, e.distractors) == ("mixed", 2)]


def test_chat_takes_the_winner_and_model_replaces_all_its_models(cli, project, monkeypatch):
    ending = "Next: scrimmage why a shows what goes wrong, and scrimmage serve a/winner.toml serves the chosen team.\n"
    assert cli("compare", "experiment.toml", "--out", "a").err.endswith(ending)
    for flags, answer in (((), "small SMILE 0.5"), (("--model", "agents.py:big"), "big SMILE 0.5")):
        monkeypatch.setattr("sys.stdin", io.StringIO("My order?\n"))
        assert answer in cli("chat", "a/winner.toml", *flags).out


def test_a_changed_agent_is_warned_of(project, caplog):
    run("experiment.toml")
    Path("agents.py").write_text(AGENTS.replace("FLY", "SAIL"))
    load_team("runs/a")
    assert "has changed since it was measured" in caplog.text


@pytest.mark.parametrize(("team", "router"), [("agents.py:routed", "small"), ("agents.py:built", "big")])
def test_a_team_of_the_users_own_is_named_by_its_file(project, monkeypatch, team, router):
    run("tasks.csv", agents="agents.py", teams=[team], model="agents.py:big")
    monkeypatch.chdir(project.parent)
    assert load("project/runs/a").winner
    assert [model for _, model in calls(load_team("project/runs/a").run_sync("Hi"))] == [router, "big"]


def test_a_default_model_that_came_from_another_team_is_written_down(project):
    Path("tasks.csv").write_text("input,expected\nMy order?,big\n")
    Path("agents.py").write_text(AGENTS.replace(', model=model_named("own")', ""))
    variants = {"other": {"team": "switchboard", "model": "agents.py:big", "models": {"shop": "agents.py:small"}}}
    result = run("tasks.csv", agents="agents.py", teams=["other", "switchboard"], variants=variants)
    assert load_team(result.winner).run_sync("Hi").output == "big SELL None"


def test_objects_from_a_package_are_found_from_any_directory(project, monkeypatch):
    Path("shop_app").mkdir()
    Path("agents.py").rename("shop_app/desk.py")
    sys.path.append(str(project))
    from shop_app import desk

    run([Task(1, "Hi", expected="big")], agents=desk.agents, teams=[teams.switchboard], model=desk.big)
    sys.path.remove(str(project))
    del sys.modules["shop_app"], sys.modules["shop_app.desk"]
    monkeypatch.chdir(project.parent)
    assert load_team("project/runs/a").run_sync("Hi").output == "big SELL None"
    with pytest.raises(InputError, match="names no tasks"):
        compare("project/runs/a/winner.toml")


def test_what_cannot_be_written_down_is_said_and_leaves_no_earlier_winner(project):
    run("experiment.toml")
    variants = {"picky": {"team": "switchboard", "router": lambda text, members: "shop"}}
    result = run("tasks.csv", agents="agents.py", variants=variants, out="b")
    assert result.winner is None
    assert "No winner.toml was written, as the option router is a function" in result.notes[-1]
    assert run("experiment.toml", max_task_cost=0).choice is None
    assert not Path("runs/a/winner.toml").exists()
    result = run("tasks.csv", agents=[Agent("a")], teams="single", model=ScriptedModel(["no"]), out="c")
    assert "no file that can be imported defines" in result.notes[-1]


def test_settings_are_kept_and_keys_are_not(project, openai_server):
    server = openai_server(lambda body: "small")
    model = get_model("openai:x", api_key="hunter2hunter2", headers={"X-Team": "swordfish"}, top_p=0.25)
    winner = run("tasks.csv", agents="agents.py", teams="single", model=model).winner
    assert "hunter2" not in winner.read_text()
    assert tomllib.loads(winner.read_text())["model_settings"] == {"top_p": 0.25, "headers": {"X-Team": "[hidden]"}}
    with pytest.raises(InputError, match=r"lacks model_settings\.headers\.X-Team"):
        load_team(winner)
    load_team(winner, model_settings={"headers": {"X-Team": "swordfish"}}).run_sync("Hi")
    assert server.bodies[1]["top_p"] == 0.25


def test_a_file_of_several_teams_is_refused(project):
    with pytest.raises(InputError, match="more than one team"):
        load_team("experiment.toml")


def test_the_demos_winner_has_records_to_work_on(project):
    Path("demo.py").write_text("from scrimmage import ScriptedModel\nmodel = ScriptedModel(lambda request: 'Hi')")
    state = {}
    load_team(run("helpdesk", tasks=1, teams="single", model="demo.py:model").winner).run_sync("Hi", context=state)
    assert state
