import re
import tomllib
from pathlib import Path

import pytest

from scrimmage import load, load_team

AGENTS = '''
import asyncio
from pathlib import Path

from scrimmage import Agent, Model, ProviderError, Reply, Usage, teams


class Stand(Model):
    """Only a model that `knows` gets the writer's part right. Any can do the drafter's."""

    busy = 0

    def __init__(self, name, price, knows=False, fails=False):
        self.name, self.price, self.knows, self.fails = name, price, knows, fails

    async def complete(self, request):
        Stand.busy += 1
        with Path("calls").open("a") as calls:
            print(self.name, Stand.busy, file=calls)
        await asyncio.sleep(0.001)
        Stand.busy -= 1
        if self.fails and Path("outage").exists():
            raise ProviderError("server_error", "down", retry=False)
        right = self.knows and "Write" in request.instructions
        return Reply(text="yes" if right else "no", usage=Usage(input_tokens=1000, output_tokens=0))


small, large = Stand("small", (1, 1)), Stand("large", (10, 10), knows=True)
flaky, unpriced = Stand("flaky", (1, 1), knows=True, fails=True), Stand("unpriced", None)
agents = [Agent("drafter", instructions="Draft."), Agent("writer", instructions="Write.")]


def pinned(agents):
    return teams.sequential([agents[0].replace(model=small), agents[1]])
'''
BOTH = "agents.py:small,agents.py:large"


@pytest.fixture
def search(cli, monkeypatch):
    monkeypatch.setattr("scrimmage.report.html.charts", lambda _: {})  # Drawing them takes most of the time.
    Path("agents.py").write_text(AGENTS)
    Path("tasks.csv").write_text("input,expected\n" + "".join(f"Is {n} a number?,yes\n" for n in range(20)))

    def run(*more, teams="sequential", models=BOTH, budget=0.3):
        flags = ["--agents", "agents.py", "--teams", teams, "--models", models, "--budget", budget]
        return cli("search", "tasks.csv", *flags, "--out", "out", "--no-floor", *more)

    return run


def calls():
    return [line.split() for line in Path("calls").read_text().splitlines()] if Path("calls").exists() else []


def test_each_agent_gets_the_cheapest_model_that_does_and_the_folder_keeps_the_choice(search, cli):
    done = search("--json")
    choice = done.json["choice"]
    assert (done.code, choice["models"]) == (0, {"drafter": "small", "writer": "large"})
    assert choice["cost"] == pytest.approx(0.011, rel=0.02)
    assert done.json["spent"] == pytest.approx(sum({"small": 0.001, "large": 0.01}[name] for name, _ in calls()))
    assert 0.2 < done.json["spent"] <= 0.315
    assert max(int(busy) for _, busy in calls()) > 1
    assert "4 teams to choose from for $0.3000" in done.err

    assert cli("report", "out", "--json").json["choice"] == choice
    shown = cli("report", "out").out
    assert "corrected" in shown
    assert shown.strip().endswith(choice["reason"])
    assert cli("report", "out", "--max-task-cost", 0.005, "--json").json["choice"]["models"]["writer"] == "small"
    story = load("out").search
    assert story.steps[-1].spent == pytest.approx(done.json["spent"])
    assert sum(each.spent for each in story.tried) == pytest.approx(done.json["spent"])
    served = load_team("out/winner.toml")
    assert {name: agent.model.name for name, agent in served.agents.items()} == choice["models"]


def test_the_same_command_plays_nothing_and_a_larger_budget_goes_on(search):
    first, paid = search("--json", budget=0.1).json, len(calls())
    assert search("--json", budget=0.1).json["choice"] == first["choice"]
    assert len(calls()) == paid
    more = search("--json", budget=0.2)
    assert "Resuming after" in more.err
    assert first["spent"] < more.json["spent"] <= 0.21
    assert len(calls()) == 2 * more.json["search"]["episodes"]
    changed = search("--price", "large=20,20")
    assert (changed.code, "other terms" in changed.err) == (2, True)


def test_added_coordinators_get_a_model_and_fixed_models_stay(search):
    tried = search("--json", teams="supervisor,single,agents.py:pinned", models="agents.py:large,agents.py:flaky").json
    models = [(each["architecture"], each["models"]) for each in tried["search"]["tried"]]
    assert {team: len(each) for team, each in models} == {"supervisor": 3, "single": 1, "agents.py:pinned": 2}
    assert {each["drafter"] for team, each in models if team == "agents.py:pinned"} == {"small"}
    assert tried["search"]["teams"] == 8 + 2 + 2


def test_an_experiment_file_holds_the_settings(search, cli):
    Path("sub").mkdir()
    Path("sub/experiment.toml").write_text(
        'suite = "../tasks.csv"\nagents = "../agents.py"\nmodels = ["../agents.py:small", "../agents.py:large"]\n'
        'budget = 0.1\n[variants.fixed]\nteam = "sequential"\nmodels = {drafter = "../agents.py:flaky"}\n'
    )
    found = cli("search", "sub/experiment.toml", "--json").json
    assert found["choice"]["models"] == {"drafter": "flaky", "writer": "large"}
    assert found["folder"].endswith("-search")
    assert tomllib.loads(Path(found["winner"]).read_text())["teams"] == ["fixed (large)"]


def test_a_model_that_is_down_scores_no_zero(search):
    Path("outage").touch()
    done = search("--json", models="agents.py:large,agents.py:flaky")
    assert (done.code, set(done.json["choice"]["models"].values())) == (0, {"large"})
    assert {each["score"] for each in done.json["search"]["tried"] if "flaky" in each["team"]} == {None}
    assert not done.json["choice"]["proven"]


@pytest.mark.parametrize(("budget", "most_calls"), [(0, 0), (1e-9, 0), (0.001, 2)])
def test_a_budget_too_small_is_refused_with_one_that_does(search, budget, most_calls):
    refused = search(budget=budget)
    assert (refused.code, len(calls()) <= most_calls) == (2, True)
    least = re.search(r"Give --budget ([\d.]+)", refused.err)[1]
    assert len(search("--json", budget=least).json["search"]["tried"]) > 1


@pytest.mark.parametrize(
    ("flags", "settings", "message"),
    [
        ((), {"models": "agents.py:small,agents.py:unpriced"}, "--price unpriced=INPUT,OUTPUT"),
        ((), {"models": "agents.py:small,agents.py:small"}, "two models named small"),
        ((), {"budget": -1}, "--budget cannot be -1"),
        (("--distractors", "0,2"), {}, "one level of distractors"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_spent(search, flags, settings, message):
    refused = search(*flags, **settings)
    assert (refused.code, message in refused.err, calls(), Path("out").exists()) == (2, True, [], False)


def test_a_search_and_a_comparison_share_no_folder(search, cli):
    same = ["tasks.csv", "--agents", "agents.py", "--teams", "sequential", "--model", "agents.py:small", "--out"]
    search(budget=0.05)
    assert "holds a search" in cli("compare", *same, "out").err
    cli("compare", *same, "compared")
    assert "holds a comparison" in cli("search", *same, "compared", "--budget", 1).err


def test_workers_play_the_teams_that_are_added(search):
    assert search("--workers", 1, "--json", budget=0.15).json["choice"]["models"]["writer"] == "large"
