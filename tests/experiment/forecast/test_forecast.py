import json
import sys

import pytest

from scrimmage import Agent, ScriptedModel, Task, Tool, compare
from tests.support.scripts import call

AGENTS = '''
from scrimmage import Agent

def order(id: str) -> str:
    """Look up an order."""
    raise SystemExit("a forecast must run no tool")

def flight(id: str) -> str:
    """Look up a flight."""
    raise SystemExit("a forecast must run no tool")

shop = Agent("shop", "Orders", "Help with orders.", [order])
agents = [shop, Agent("travel", "Flights", "Help with flights.", [flight])]
'''


@pytest.fixture
def retail(cli, oracle_folder):
    def run(*flags):
        return cli("forecast", oracle_folder / "retail-recorded.json", "--suite", "tau-retail", "--tasks", 6, *flags)

    return run


@pytest.fixture
def earlier_run(tmp_path):
    """Two turns, of which the first needs both agents."""

    def lookup(name):
        return Agent(name, tools=[Tool(lambda id: f"found {id}", name=name)])

    script = [call("order", id="1"), call("flight", id="2"), "Both are fine.", call("order", id="3"), "So is that."]
    task = Task(0, ["My order and my flight?", "And order 3?"], expected="fine")
    agents = [lookup("order"), lookup("flight")]
    compare([task], agents=agents, teams="single", model=ScriptedModel(script), out=tmp_path / "run", progress=False)
    (tmp_path / "agents.py").write_text(AGENTS)
    return tmp_path / "run"


def by_cell(done):
    assert done.code == 0, done.err
    return {(cell["team"], cell["distractors"]): cell for cell in done.json["cells"]}


def test_single_grows_and_the_teams_stay_flat(retail, oracle_folder):
    cells = by_cell(retail("--teams", "single,swarm,supervisor,supervisor-naive", "--distractors", "0,6", "--json"))
    runs = json.loads((oracle_folder / "retail-recorded.json").read_text())[:6]
    recorded = sum(message["role"] == "assistant" for run in runs for message in run["traj"])
    tokens = {key: cell["input_tokens"] for key, cell in cells.items()}
    assert cells["single", 0]["model_calls"] == cells["single", 6]["model_calls"] == recorded
    assert cells["swarm", 6]["model_calls"] == recorded + 6
    assert tokens["single", 6] > 4 * tokens["single", 0]
    assert tokens["single", 0] < tokens["swarm", 6] < 1.1 * tokens["single", 0]
    assert tokens["swarm", 6] < tokens["supervisor", 6] < tokens["supervisor-naive", 6]
    assert not any("score" in cell or cell["lower_bound"] or cell["cost"] is not None for cell in cells.values())


def test_workers_that_forget_give_a_lower_bound(retail, tmp_path):
    (tmp_path / "e.toml").write_text(
        'suite = "tau-retail"\nteams = "as-tools,forgetful"\n'
        '[variants.forgetful]\nteam = "supervisor"\nworker_memory = false\n'
    )
    done = retail("--suite", "e.toml")
    assert "as-tools (at least)" in done.out
    assert "would repeat them: as-tools, forgetful." in done.out


def test_dollars_follow_the_price(retail):
    (cell,) = by_cell(retail("--teams", "single", "--price", "openai:mine=2,10", "--json")).values()
    assert cell["cost"] == pytest.approx((2 * cell["input_tokens"] + 10 * cell["output_tokens"]) / 1e6)


def test_without_a_vocabulary_it_estimates_and_says_so(retail, monkeypatch, tmp_path):
    counted = retail("--teams", "single", "--json")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    estimated = retail("--teams", "single", "--json")
    assert (counted.json["estimated"], estimated.json["estimated"]) == (False, True)
    assert "an estimate" in " ".join(estimated.json["assumptions"])
    exact, rough = (done.json["cells"][0]["input_tokens"] for done in (counted, estimated))
    assert exact != rough == pytest.approx(exact, rel=0.25)


def test_without_tiktoken_it_estimates_and_names_the_extra(retail, monkeypatch):
    monkeypatch.setitem(sys.modules, "tiktoken", None)
    found = retail("--teams", "single", "--json").json
    assert found["estimated"] and "scrimmage[tiktoken]" in " ".join(found["assumptions"])


def test_an_earlier_run_is_routed_between_agents_and_no_tool_runs(cli, earlier_run):
    teams = "single,swarm,supervisor,as-tools,switchboard,skills,retrieval"
    cells = by_cell(cli("forecast", earlier_run, "--agents", "agents.py", "--teams", teams, "--json"))
    calls = {team: cell["model_calls"] for (team, _), cell in cells.items()}
    assert calls == {
        "single": 5,
        "swarm": 8,
        "supervisor": 11,
        "as-tools": 11,
        "switchboard": 9,
        "skills": 7,
        "retrieval": 7,
    }


def test_the_chart_is_drawn(retail, tmp_path):
    assert retail("--distractors", "0,1", "--chart", "tokens.svg").code == 0
    assert "supervisor" in (tmp_path / "tokens.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--teams", "group-chat", "--distractors", "1"], "group-chat cannot be forecast"),
        (["--teams", "star"], "star cannot be forecast"),
        (["--suite", "tau-airline"], "Use --suite tau-retail"),
        (["--suite", "helpdesk"], "calls tools that these agents lack"),
        (["--chart", "a.pdf"], ".svg or .png"),
    ],
)
def test_what_cannot_be_forecast_is_refused(retail, flags, message):
    done = retail(*flags)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_a_run_of_ones_own_agents_needs_them_named(cli, earlier_run):
    assert "--agents FILE.py" in cli("forecast", earlier_run).err
