"""Each edit is made to a file that is loaded afresh, as a second run of the command would."""

import subprocess
import sys
from pathlib import Path

import pytest

from scrimmage import Agent, InputError, Model, Reply, ScriptedModel, Task, compare, get_model, load
from scrimmage.experiment.code_changes.entries import PYTHON, CodeFingerprint, code_differences
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.resume import OVERLOOKED
from scrimmage.experiment.settings import Experiment

HELPERS = """
RATE = 3
UNUSED = 1
def taxed(price):
    return price * RATE
"""
AGENTS = '''
import dataclasses, datetime, decimal, enum, functools, random, re, sqlite3, tempfile, threading, time
from pathlib import Path
import numpy, pydantic
import shop_helpers
from scrimmage import Agent, ScriptedModel, teams, tool

LIMIT = 10
PRICES = {"tea": [1, 2]}
WORDS = {"red", "green", "blue"}
PATTERN = re.compile("a+")
FEE = decimal.Decimal("0.5")
OPENING = datetime.date(2020, 1, 1)
WEIGHTS = numpy.arange(5000)
DRAW = random.Random(4)
DB = sqlite3.connect(":memory:")
LOCK = threading.Lock()
STARTED = time.time()
LOG = Path(tempfile.gettempdir()) / f"{STARTED}.log"
SPARE = "unused"

class Size(enum.Enum):
    SMALL = "s"

@dataclasses.dataclass
class Rules:
    days: int = 30
    def late(self, day):
        return day > self.days

class Order(pydantic.BaseModel):
    count: int
    @pydantic.field_validator("count")
    @classmethod
    def few(cls, count):
        return min(count, 99)

RULES = Rules(days=14)

@functools.lru_cache
def even(n):
    "Whether it is even."
    return n == 0 or odd(n - 1)

def odd(n, step=1):
    return n != 0 and even(n - step)

def total(order: Order):
    """Add up an order."""
    from shop_lazy import BONUS
    used = [PRICES, WORDS, PATTERN, FEE, OPENING, WEIGHTS, DRAW, DB, LOCK, STARTED, LOG, Size.SMALL, RULES.late(1)]
    return [shop_helpers.taxed(n) for n in range(LIMIT) if even(n)], used, BONUS

def at_least(episode, n):
    return len(episode.output) >= n

def longer(n):
    return lambda episode: len(episode.output) >= n

class Shorter:
    def __init__(self, most):
        self.most = most
    def __call__(self, episode):
        return len(episode.output) < self.most

ROUNDS = 2
def build(agents):
    return teams.group_chat(agents, rounds=ROUNDS)

big, small = ScriptedModel([], name="big"), ScriptedModel([], name="small")
asking = tool(total, approval=lambda arguments: len(arguments) > 5, unattended="run")
agents = [Agent("shop", tools=[asking], model=big), Agent("bank", model=small, memory=teams.BoundedMemory(9000))]
team = teams.sequential(agents, share_input=False)
scorers = [functools.partial(at_least, n=1), longer(2), Shorter(50)]
environment = lambda task: {"stock": STOCK}
STOCK = 7
'''
TOOL = "what the tool total of shop uses"
SCORERS = "what the scorers use"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def entries(files):
    for name, text in files.items():
        Path(name).write_text(text)
        sys.modules.pop(name.removesuffix(".py"), None)
    experiment = Experiment([Task(1, "Hi", expected="ok")], agents="agents.py", teams="agents.py:team,agents.py:build")
    code = CodeFingerprint()
    return code.full(PreparedExperiment(experiment)) | code.causes()


@pytest.fixture
def changed_by(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", sys.path[:])
    files = {"agents.py": AGENTS, "shop_helpers.py": HELPERS, "shop_lazy.py": "BONUS = 5"}

    def edit(old, new):
        assert any(old in text for text in files.values())
        return code_differences(entries(files), entries({name: text.replace(old, new) for name, text in files.items()}))

    return edit


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("LIMIT = 10", "LIMIT = 11", ["the value of LIMIT in agents.py", TOOL]),
        ("RATE = 3", "RATE = 4", ["the value of RATE in shop_helpers.py", TOOL]),
        ("BONUS = 5", "BONUS = 6", ["the value of BONUS in shop_lazy.py", TOOL]),
        ("price * RATE", "price + RATE", [TOOL]),
        ("[1, 2]", "[1, 3]", [TOOL]),
        ('"green"', '"grey"', [TOOL]),
        ("a+", "a*", [TOOL]),
        ('"0.5"', '"0.6"', [TOOL]),
        ("2020", "2021", [TOOL]),
        ("arange(5000)", "arange(5000) + (numpy.arange(5000) == 2500)", [TOOL]),
        ("Random(4)", "Random(5)", [TOOL]),
        ('SMALL = "s"', 'SMALL = "S"', [TOOL]),
        ("days=14", "days=15", [TOOL]),
        ("day > self", "day >= self", [TOOL]),
        ("count, 99", "count, 98", [TOOL]),
        ("step=1", "step=3", [TOOL]),
        ("> 5", "> 6", [TOOL]),
        ("n=1)", "n=2)", [SCORERS]),
        ("longer(2)", "longer(3)", [SCORERS]),
        ("Shorter(50)", "Shorter(51)", [SCORERS]),
        ("< self.most", "<= self.most", [SCORERS]),
        ("STOCK = 7", "STOCK = 8", ["the suite's environment"]),
        ("ROUNDS = 2", "ROUNDS = 3", ["the value of ROUNDS in agents.py", "the team agents.py:build"]),
        ("sequential(agents,", "sequential(agents[::-1],", ["the team agents.py:team"]),
        ("share_input=False", "share_input=True", ["the team agents.py:team"]),
        ("9000", "8000", ["the agent bank", "the team agents.py:team"]),
        ("big, small =", "small, big =", ["the agent shop", "the agent bank", "the team agents.py:team"]),
    ],
)
def test_an_edit_that_can_alter_an_episode_is_named(changed_by, old, new, named):
    changes = changed_by(old, new)
    assert [name for name in changes if name in named] == named


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 10", "# The most.\n\nOTHER = 3\nLIMIT = (\n    10  # Enough.\n)"),
        ("Whether it is even.", "Is it?"),
        ("    return n != 0", "    # Zero is not.\n\n    return n != 0"),
        ('"unused"', '"still unused"'),
        ("UNUSED = 1", "UNUSED = 2\ndef other(): pass"),
        ("class Rules:", 'class Rules:\n    "The rules."'),
    ],
)
def test_comments_layout_and_unused_lines_are_no_change(changed_by, old, new):
    assert changed_by(old, new) == []


def test_every_architecture_has_the_same_entries_in_another_process(changed_by):
    changed_by("", "")
    program = """
import agents
from scrimmage import Task, teams
from scrimmage.experiment.code_changes.entries import CodeFingerprint
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import Experiment
from scrimmage.teams.base.catalog import ARCHITECTURES
settings = {"suite": [Task(1, "Hi", expected="ok")], "agents": agents.agents}
named = PreparedExperiment(Experiment(**settings, teams=list(ARCHITECTURES)))
built = {label: config.team for (label, _), config in named.configs.items()}
print(CodeFingerprint().full(PreparedExperiment(Experiment(**settings, teams=built))))
"""
    first, second = (
        subprocess.run([sys.executable, "-Bc", program], env={"PYTHONHASHSEED": seed}, capture_output=True, check=True)
        for seed in "12"
    )
    assert first.stdout == second.stdout
    assert b"the team swarm" in first.stdout


def sweep(trials, tools=(), **settings):
    def reply(request):
        return "ok" if request.messages[-1].role == "tool" or not tools else ScriptedModel.call(request.tool_names[0])

    settings = {"suite": [Task(1, "Hi", expected="ok")], "model": ScriptedModel(reply), "out": "out"} | settings
    return compare(agents=[Agent("a", tools=tools)], teams="single", trials=trials, progress=False, **settings)


def test_what_a_sweep_changes_itself_is_no_edit_and_what_the_user_changes_is():
    calls, count, prices = [], 0, {"tea": 1}

    def look():
        nonlocal count
        count += 1
        calls.append(prices["tea"])
        return "Looked."

    sweep(1, [look])
    sweep(2, [look])
    calls.clear()
    assert (sweep(3, [look]).cells[0].scored, count) == (3, 3)
    prices["tea"] = 2
    with pytest.raises(InputError, match=r"Changed: what the tool look of a uses\.\n.*--resume-anyway"):
        sweep(4, [look])
    assert sweep(4, [look], resume_anyway=True).cells[0].scored == 4
    sweep(5, [look])
    assert load("out").plan.setup[OVERLOOKED] == "what the tool look of a uses"


def test_resume_anyway_does_not_pass_a_changed_task():
    sweep(1)
    with pytest.raises(InputError, match="Changed: task 1"):
        sweep(2, suite=[Task(1, "Bye", expected="ok")], resume_anyway=True)


def test_a_tasks_own_objects_count():
    sweep(1, suite=[Task(1, "Hi", expected="ok", data=range(3))])
    with pytest.raises(InputError, match="Changed: task 1's data or agent"):
        sweep(2, suite=[Task(1, "Hi", expected="ok", data=range(4))])


def test_a_model_of_ones_own_counts_with_its_attributes():
    class Mine(Model):
        name = "mine"

        def __init__(self, word):
            self.word, self.calls = word, 0

        async def complete(self, request):
            self.calls += 1
            return Reply(text=self.word)

    sweep(1, model=(model := Mine("ok")))
    sweep(2, model=model)
    sweep(3, model=Mine("ok"))
    with pytest.raises(InputError, match="Changed: what the model mine uses"):
        sweep(4, model=Mine("no"))


def test_another_server_is_a_change_and_another_key_is_not(serve):
    first, second = (serve(lambda body: "ok", validate=False) for _ in "12")
    sweep(1, model=get_model("vllm:m", base_url=first.url, api_key="old"))
    sweep(2, model=get_model("vllm:m", base_url=first.url + "/", api_key="new"))
    with pytest.raises(InputError, match="Changed: the server's address for the model vllm:m"):
        sweep(3, model=get_model("vllm:m", base_url=second.url))
    assert (len(first.bodies), second.bodies) == (2, [])


def test_without_a_folder_a_changed_closure_starts_another():
    def looking(answer):
        def look():
            return answer

        return [look]

    first, same, other = (sweep(1, looking(answer), out=None).folder for answer in "aab")
    assert first == same != other


def test_another_python_is_named_only_when_code_differs():
    stored = {PYTHON: "3.11", TOOL: "#1"}
    assert code_differences(stored, {PYTHON: "3.13", TOOL: "#1"}) == []
    assert "(was 3.11, now 3.13)" in code_differences(stored, {PYTHON: "3.13", TOOL: "#2"})[0]
