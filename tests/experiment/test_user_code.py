import sys
from pathlib import Path

import pytest

FILES = {
    "__init__.py": "ANSWER = 'shipped'",
    "desks/__init__.py": "",
    "desks/tools.py": "def status(id: str) -> str:\n    'Look up.'",
    "desks/team.py": """
from scrimmage import Agent, ScriptedModel, teams
from .. import ANSWER
from .tools import status

agents = others = [Agent("mart", tools=[status], model=ScriptedModel(lambda _: ANSWER))]
metrics = [lambda episode: {"seen": 1}]

def build(agents):
    return teams.swarm(agents)
""",
    "models.py": """
import threading
from scrimmage import Model, Reply, Usage

class Mine(Model):
    name = "mine"

    def __init__(self):
        self.client = threading.Lock()

    async def complete(self, request):
        return Reply(text="shipped", usage=Usage(model_calls=1, input_tokens=1000, output_tokens=10))

model = Mine()
""",
}


@pytest.fixture
def compare_in(cli, monkeypatch):
    """Writes the package under a name, and gives a function that runs compare beside it."""
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda _: None)
    monkeypatch.setattr(sys, "path", sys.path[:])

    def write(package):
        for name, text in FILES.items():
            Path(package, name).parent.mkdir(parents=True, exist_ok=True)
            Path(package, name).write_text(text)
        Path(package).with_name("tasks.csv").write_text("input,expected\nWhere is it?,shipped\n")
        return lambda *flags, suite="tasks.csv": cli("compare", suite, *flags, "--json")

    yield write
    for name in [name for name in sys.modules if name.partition(".")[0] == "mart"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("package", "agents", "team"),
    [
        ("mart", "mart/desks/team.py", "mart/desks/team.py:build"),
        ("mart", "mart/desks/team.py:others", "mart.desks.team:build"),
        ("mart", "mart.desks.team", "mart.desks.team.build"),
        ("mart", "mart.desks.team:others", "single"),
        ("mart", "mart.desks.team.others", "single"),
        ("json", "json/desks/team.py", "single"),
        ("my-mart", "my-mart/desks/team.py", "single"),
    ],
)
def test_agents_and_teams_load_from_inside_a_package(compare_in, package, agents, team):
    (cell,) = compare_in(package)("--agents", agents, "--teams", team).json["cells"]
    assert (cell["score"], cell["metrics"]["seen"]["mean"]) == (1, 1)


def test_an_experiment_file_finds_code_beside_itself(compare_in):
    compare = compare_in("project/mart")
    settings = 'suite = "tasks.csv"\nagents = "mart.desks.team"\nteams = "single"\nmodel = "mart/models.py:model"'
    Path("project/experiment.toml").write_text(settings)
    found = compare(suite="project/experiment.toml").json
    assert (found["setup"]["model"], found["cells"][0]["score"]) == ("mine", 1)


@pytest.mark.parametrize("flags", [["mart.models:model"], ["mart/models.py:model", "--workers", 1]])
def test_a_model_of_ones_own_is_priced_under_its_name(compare_in, flags):
    priced = "--price", "mine=1000,100", "--max-cost", 5
    done = compare_in("mart")("--agents", "mart/desks/team.py", "--teams", "single", *priced, "--model", *flags)
    assert done.json["cells"][0]["cost"] == pytest.approx(1.001)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--agents", "mart.nowhere"], "Cannot load mart.nowhere"),
        (["--agents", "mart.models"], "defines no `agents`"),
        (["--agents", "mart/gone.py"], "Cannot read mart/gone.py"),
        (["--agents", "mart.desks.team", "--model", "mart/models.py:Mine"], "not a Model. Name an instance"),
        (["--agents", "mart.desks.team", "--model", "mart/models.py"], "mart/models.py:model"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(compare_in, flags, message):
    done = compare_in("mart")(*flags)
    assert (done.code, message in done.err) == (2, True), done.err
