import contextlib
import json
import sys
import zlib
from pathlib import Path

import pytest

from scrimmage import Agent, Context, Score, ScriptedModel, Suite, Task, compare, compare_state, teams
from scrimmage.toolkit import foreign_agent
from tests.support.players import coordinate, counted
from tests.support.scripts import call, shop, travel
from tests.support.server import tool_names


@pytest.fixture
def run(tmp_path):
    def compare_quietly(suite, **settings):
        return compare(suite, **{"teams": "single", "out": tmp_path / "out", "progress": False} | settings)

    return compare_quietly


def add(context: Context[list], item: str):
    context.state.append(item)


def shopper(request):
    return "Added." if request.messages[-1].role == "tool" else call("add", item=request.messages[0].text)


def test_each_episode_has_a_fresh_environment_which_is_closed_after_scoring(run):
    closed = []

    @contextlib.asynccontextmanager
    async def basket(task):
        yield (items := [])
        closed.append(items)

    async def half_marks(episode):
        return Score(0.5, "half")

    scorers = [lambda episode: compare_state(["tea"], episode.state), half_marks]
    tasks = [Task("a", "tea"), Task("b", "jam")]
    suite = Suite("baskets", tasks, [Agent("shop", tools=[add])], environment=basket, scorers=scorers)
    result = run(suite, model=ScriptedModel(shopper), trials=2, floor=False)
    assert [(e.score, e.reason) for e in result.episodes] == [(0.5, "half")] * 2 + [(0, "wrong_state")] * 2
    assert sorted(closed) == [["jam"], ["jam"], ["tea"], ["tea"]]


@pytest.mark.parametrize("scorer", [lambda _: 1 / 0, lambda _: 7, lambda _: None, lambda _: float("nan")])
def test_a_scorer_that_fails_leaves_the_episode_unscored(run, scorer):
    (cell,) = run(Suite("s", [Task(0, "go")], [shop], scorers=[scorer]), model=ScriptedModel(["Hi."])).cells
    assert (cell.score, cell.errors) == (None, 1)


@pytest.mark.parametrize(
    ("verdicts", "score"),
    [
        (['{"reason": "Kind.", "verdict": "pass"}'], 1),
        (["Hmm.", '```json\n{"reason": "Rude.", "verdict": "fail"}\n```'], 0),
        (["Hmm.", "pass, I think"], None),
    ],
)
def test_a_judge_is_counted_apart_and_an_unreadable_one_is_no_zero(run, verdicts, score):
    judge, user = ScriptedModel(verdicts), ScriptedModel(["Hello", "###STOP###"])
    tasks = [Task(0, instruction="Say hello.", rubric="Is kind.")]
    settings = {"agents": [shop], "model": ScriptedModel(["Welcome."]), "judge_model": judge, "user_model": user}
    for _ in range(2):
        (cell,) = run(tasks, **settings).cells
    assert cell.score == score
    assert (cell.model_calls, cell.user_usage.model_calls, cell.judge_usage.model_calls) == (1, 2, len(verdicts))
    assert json.loads(judge.requests[0].messages[0].text)["conversation"][1] == {"assistant": "Welcome."}


def test_the_scorer_reads_what_the_user_received_and_routing_is_reported(run):
    model = ScriptedModel([call("transfer_to_shop"), "It is 12.", "Anything else?"])
    tasks = [Task(0, "How much?", expected="12", agent="shop")]
    (cell,) = run(tasks, agents=[shop, travel], teams="supervisor", model=model).cells
    assert (cell.score, cell.routing_accuracy) == (0, 1)


@pytest.mark.parametrize(
    ("settings", "speaker"), [({}, "own"), ({"model": True}, "given"), ({"model": True, "keep_models": True}, "own")]
)
def test_a_given_model_replaces_the_agents_own_unless_they_are_kept(run, settings, speaker):
    own, given = (ScriptedModel(lambda _, name=name: name, name=name) for name in ("own", "given"))
    settings = settings | ({"model": given} if settings else {})
    result = run([Task(0, "Who?", expected=speaker)], agents=[shop.replace(model=own)], **settings)
    assert (result.cells[0].score, result.plan.setup["model"]) == (1, speaker)


def test_teams_may_be_functions_and_one_that_crashes_scores_zero(run):
    def start_at_travel(agents, model):
        return teams.swarm(agents, start="travel", model=model)

    def broken(agents):
        return Agent("broken", model=ScriptedModel([RuntimeError("Bug.")]))

    model = ScriptedModel(lambda request: request.instructions)
    result = run(
        [Task(0, "go", expected="travel")],
        agents=[shop, travel],
        teams=[start_at_travel, broken],
        model=model,
        keep_models=True,
    )
    assert [(e.team, e.score, e.status) for e in result.episodes] == [
        ("start_at_travel", 1, "ok"),
        ("broken", 0, "agent_error"),
    ]


def test_foreign_contenders_need_no_model_of_ours_and_may_be_given_prices(run, monkeypatch):
    monkeypatch.delattr("scrimmage.models.local.model.running_server")
    one, two = (foreign_agent(lambda _: "right", name) for name in ("one", "two"))
    result = run(MANY[:1], teams=[one, teams.sequential([one, two])], prices={"their-model": [1, 1]})
    assert [cell.score for cell in result.cells] == [1, 1]
    assert (result.plan.setup["model"], result.plan.tiny_model) == ("the agents' own", False)


def strong_and_weak(weak_share):
    def solver(share):
        def answer(request):
            text = request.messages[0].text
            return "right" if zlib.crc32(f"{text} {request.trial} {share}".encode()) % 100 < share else "wrong"

        return lambda agents: Agent("a", model=ScriptedModel(answer))

    return {
        "teams": {"strong": solver(90), "weak": solver(weak_share)},
        "agents": [shop],
        "model": ScriptedModel([]),
        "keep_models": True,
    }


MANY = [Task(n, f"question {n}", expected="right") for n in range(100)]


def test_stop_early_drops_a_beaten_team_and_stays_stopped(run):
    first, again = (run(MANY, trials=2, stop_early=True, **strong_and_weak(40)) for _ in range(2))
    assert len(first.episodes) == len(again.episodes) < 200
    assert (first.pairs[0].verdict, first.remaining, first.summary[:11]) == ("better", 0, "Ship strong")
    assert len(run(MANY, trials=2, **strong_and_weak(40)).episodes) == 400


def test_the_gate_names_a_significant_regression(run, tmp_path):
    run(MANY, out=tmp_path / "baseline", **strong_and_weak(80))
    worse = run(MANY, gate=tmp_path / "baseline", **strong_and_weak(30)).regressions
    assert [regression.team for regression in worse] == ["weak"]


def starter_player(body):
    question = next(message["content"] for message in body["messages"] if message["role"] == "user")
    key = next(word.strip("?.") for word in question.split() if word[1:2].isdigit())
    agent, tool = ("shipping", "track_parcel") if key[0] == "P" else ("billing", "invoice_total")
    tool = "refund_invoice" if "refund" in question else tool
    if tool not in tool_names(body):
        return coordinate(body, agent)
    if body["messages"][-1]["role"] == "tool" and "Transferred" not in body["messages"][-1]["content"]:
        return counted(body, body["messages"][-1]["content"])
    return counted(body, None, (tool, {"parcel_id" if key[0] == "P" else "invoice_id": key}))


def test_init_writes_an_experiment_that_reaches_a_verdict_and_can_be_gated(cli, openai_server):
    openai_server(starter_player)
    assert cli("init", "demo").code == 0
    command = ("compare", "demo/experiment.toml", "--model", "openai:gpt-4o", "--json")
    result = cli(*command, "--out", "baseline").json
    assert {cell["team"]: cell["score"] for cell in result["cells"]} == dict.fromkeys(
        ["single", "swarm", "supervisor", "supervisor-relaying"], 1
    )
    assert (result["floor"], {pair["verdict"] for pair in result["pairs"]}) == (0, {"undecided"})
    audited = cli("audit", "demo/experiment.toml", "--json").json
    assert (audited["do_nothing_passes"], audited["reference_failures"], audited["unchecked"]) == ([], [], ["track-41"])
    assert cli("init", "demo").code == 2
    same = cli(*command, "--out", "same", "--gate", "baseline")
    assert (same.code, "No score fell" in same.out) == (0, True)


def test_a_regression_exits_1(cli, openai_server):
    Path("agents.py").write_text("from scrimmage import Agent\nagents = [Agent('a')]")
    Path("tasks.csv").write_text("input,expected\n" + "".join(f"q{n},right\n" for n in range(20)))
    command = ("compare", "tasks.csv", "--agents", "agents.py", "--teams", "single", "--model", "openai:x")
    openai_server(lambda _: "right")
    cli(*command, "--out", "baseline")
    openai_server(lambda _: "wrong")
    gated = cli(*command, "--out", "now", "--gate", "baseline")
    assert (gated.code, "Regression: single" in gated.out) == (1, True)
    server = openai_server([])
    unrelated = cli(*command, "--distractors", 1, "--out", "other", "--gate", "baseline")
    assert (unrelated.code, "in common" in unrelated.err, server.bodies) == (2, True, [])


def test_a_variant_has_its_own_options_model_and_price(cli, openai_server):
    server = openai_server(lambda body: counted(body, "No."))
    Path("e.toml").write_text(
        'tasks = 1\nmodel = "openai:big"\n[prices]\n"openai:big" = [10, 10]\n'
        '[variants.plain]\nteam = "supervisor"\n'
        '[variants.cheap]\nteam = "supervisor"\nhandoff_prefix = "ask_"\nmodel = "openai:small"\nprice = [1, 1]\n'
    )
    plain, cheap = cli("compare", "e.toml", "--json").json["cells"]
    assert {body["model"]: tool_names(body)[0] for body in server.bodies} == {
        "big": "transfer_to_orders",
        "small": "ask_orders",
    }
    assert (plain["cost"] > 9 * cheap["cost"], plain["frontier"], cheap["frontier"]) == (True, False, True)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("e.toml", "trails = 2", "Did you mean 'trials'"),
        ("e.toml", 'trials = "two"', "whole number"),
        ("e.toml", "trials = ", "not valid TOML"),
        ("e.toml", '[variants.x]\nteam = "swarm"\nstrat = "orders"', "Did you mean 'start'"),
        ("e.toml", '[variants.x]\nmodel = "local"', "which team"),
        ("e.toml", '[variants.swarm]\nmodel = "vllm:x"\nsettings = 3', "must be a table"),
        ("e.toml", '[variants.swarm]\nmodel = "vllm:x"\nsettings = {timeout = "9"}', "number of seconds"),
        ("a.py", "agents = 3", "must be a list"),
        ("a.py", "team = []", "defines no `agents`"),
        ("a.py", "\nimport no_such_package", "a.py, line 2: ModuleNotFoundError"),
        ("a.py", "def (", "a.py, line 1"),
    ],
)
def test_mistakes_in_a_users_files_are_located(cli, file, content, message):
    Path(file).write_text(content)
    done = cli("compare", *([file] if file.endswith("toml") else ["--agents", file]))
    assert (done.code, len(done.err.splitlines())) == (2, 1)
    assert message in done.err


def test_a_task_may_hold_any_keys_and_a_tool_that_exits_ends_no_sweep(tmp_path):
    def give_up() -> str:
        """Stop."""
        sys.exit(3)

    task = Task(0, "Go.", expected="exit(3)", data={(0, 1): "stone", 2: "wood"})
    model = ScriptedModel([ScriptedModel.call("give_up"), lambda request: request.messages[-1].text])
    done = compare([task], agents=[Agent("a", tools=[give_up])], teams="single", model=model, out=tmp_path)
    assert done.cells[0].score == 1
