import csv
import io
import json
import re

import pyarrow.parquet
import pytest

from scrimmage import Score, ScriptedModel, Suite, Task, compare
from scrimmage.core.errors import ProviderError
from scrimmage.suites.tau.suite import retail
from tests.support.players import RecordedRuns
from tests.support.scripts import call, shop

FORMULAS = ["=1+1", "+1", "-1+A1", "@SUM(A1)", "\t=1", " =1", "\uff1d1", "a;=1", "a\n=1", "\r=1", 'a;"=1']


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two teams on three tasks: one that passes, one that half fails, and an outage."""

    def answer(request):
        return ProviderError("overloaded", "Try later.") if "down" in request.messages[0].text else "Fine."

    def scorer(episode):
        return Score(1.0 if episode.task.id == 7 else 0.5, "half", "é\x1b[2J", {"depth": 3})

    tasks = [Task(7, "go", tags=["a", "b"]), Task("seven", "go"), Task(8, "down")]
    out = tmp_path_factory.mktemp("export")
    suite = Suite("mixed", tasks, [shop], scorers=[scorer])
    compare(suite, teams="single,swarm", model=ScriptedModel(answer), out=out, progress=False)
    return out


def test_jsonl_has_a_line_per_episode_and_missing_stays_missing(cli, folder):
    rows = [json.loads(line) for line in cli("export", folder, "--format", "jsonl").out.splitlines()]
    assert [[row[key] for key in ("team", "distractors", "task", "trial", "status", "score")] for row in rows] == [
        [team, 0, task, 0, status, score]
        for team in ("single", "swarm")
        for task, status, score in [(7, "ok", 1), (8, "provider_error", None), ("seven", "ok", 0.5)]
    ]
    assert [rows[0][key] for key in ("model_calls", "cost", "tags")] == [1, None, ["a", "b"]]
    assert rows[0]["metrics"]["depth"] == 3
    logged = json.loads(cli("export", folder, "--team", "swarm", "--events").out.splitlines()[0])
    assert (logged["team"], logged["events"][0]["text"]) == ("swarm", "go")


def test_csv_and_parquet_hold_the_same_table_which_verdict_reads(cli, folder, tmp_path):
    text = cli("export", folder, "--format", "csv").out
    assert cli("export", folder, "--out", "new/all.parquet").out == ""
    table = pyarrow.parquet.read_table(tmp_path / "new/all.parquet")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert list(rows[0]) == table.column_names
    assert [row["score"] for row in rows[:3]] == ["1.0", "", "0.5"]
    assert table["score"].to_pylist()[:3] == [1, None, 0.5]
    assert table["metrics.depth"].to_pylist()[:3] == [3, None, 3]
    assert (str(table["cost"].type), table["cost"].null_count) == ("double", 6)
    assert "é" in text and "\x1b" not in text
    (tmp_path / "all.csv").write_text(text, "utf-8")
    assert cli("verdict", "all.csv", "--json").json["pairs"][0]["difference"] == 0


def test_formulas_stay_text(cli):
    tasks = [Task(text, "go", tags=[text]) for text in FORMULAS]
    suite = Suite("s", tasks, [shop], scorers=[lambda e: Score(0, e.task.id, e.task.id, {e.task.id: -2})])
    compare(suite, teams={"=team": "single"}, model=ScriptedModel(lambda _: "Hi."), out="out", progress=False)
    text = cli("export", "out", "--format", "csv").out
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert {cell for cell in cells if re.match(r"\s*[=+\-@\uff1d]", cell)} <= {"-2.0"}
    rows = list(csv.DictReader(io.StringIO(text)))
    assert {"team": "'=team", "task": "'=1+1", "metrics.=1+1": "-2.0"}.items() <= rows[5].items()


def test_charts_go_to_standard_output_a_file_or_a_folder(cli, folder, tmp_path):
    assert "Tokens per episode" in cli("export", folder, "--format", "svg", "--chart", "tokens").out
    cli("export", folder, "--out", "score.png")
    assert (tmp_path / "score.png").read_bytes().startswith(b"\x89PNG")
    cli("export", folder, "--format", "svg", "--out", "charts")
    assert {"score.svg", "tokens.svg"} <= {path.name for path in (tmp_path / "charts").iterdir()}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--format", "cvs"], "Did you mean 'csv'"),
        (["--out", "a.xlsx"], "Give --format"),
        (["--team", "swam"], "Did you mean 'swarm'"),
        (["--distractors", 3], "Choose from: 0"),
        (["--format", "svg", "--chart", "cost"], "Choose from: score"),
        (["--format", "csv", "--events"], "Only --format jsonl"),
        (["--chart", "score"], "--format svg"),
        (["--format", "csv", "--out", "."], "another --out"),
        (["--format", "csv", "--out", "runs.sqlite"], "keeps its episodes"),
    ],
)
def test_bad_options_name_the_fix(cli, folder, arguments, advice):
    done = cli("export", folder, *arguments)
    assert (done.code, done.out) == (2, "")
    assert advice in done.err


def test_tau_leaves_out_the_unscored_and_says_when_it_pools_teams(cli, folder):
    done = cli("export", folder, "--format", "tau")
    assert [(run["task_id"], run["trial"]) for run in json.loads(done.out)] == [
        (task, trial) for trial in (0, 1) for task in (7, "seven")
    ]
    assert "failures: 2" in done.err and "--team" in done.err


def rescored(cli, *options):
    cli("export", "out", "--format", "tau", "--out", "runs.json", *options)
    return cli("rescore", "runs.json", "--suite", "tau-retail", "--json").json["runs"]


def test_recorded_runs_under_any_team_rescore_to_the_same_rewards(cli, openai_server, oracle_folder):
    runs = json.loads((oracle_folder / "retail-recorded.json").read_bytes())[:12]
    openai_server(RecordedRuns(runs, retail().tasks))
    teams = ["single", "supervisor-naive", "swarm"]
    compare("tau-retail", tasks=12, teams=teams, distractors=[2], model="openai:gpt-4o", out="out", progress=False)
    rewards = [run["reward"] for run in runs]
    assert set(rewards) == {0, 1}
    assert [(run["reward"], run["recorded_reward"], run["differences"]) for run in rescored(cli)] == [
        (reward, reward, []) for reward in rewards * 3
    ]


@pytest.mark.usefixtures("data_folder")
def test_a_replay_runs_every_call_that_ran_and_no_other(cli):
    suite = retail()
    suite = Suite(**vars(suite) | {"tasks": [suite.tasks[10]]})  # Passed by changing nothing.
    address = dict.fromkeys(("address1", "address2", "city", "state", "country", "zip"), "X")
    write, think = call("modify_user_address", user_id="mia_garcia_4516", **address), call("think", thought="")
    scripts = [
        [write, call("transfer_to_retail"), "Bye."],  # Triage has no such tool.
        [call("transfer_to_retail"), [think, write], "Bye."],
        [call("transfer_to_retail"), *[think] * 30],
    ]
    model = ScriptedModel([step for script in scripts for step in script])
    user = ScriptedModel(lambda request: "Hi." if len(request.messages) == 1 else "###STOP###")
    compare(suite, teams="swarm", trials=3, concurrency=1, model=model, user_model=user, out="out", progress=False)
    assert [(run["reward"], run["recorded_reward"]) for run in rescored(cli)] == [(1, 1), (0, 0), (0, 0)]
