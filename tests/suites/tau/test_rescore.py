import json

import pytest

from scrimmage.harness.scoring.pass_k import pass_k
from scrimmage.suites.tau.rescore import read_runs, rescore
from scrimmage.util.errors import InputError

IDLE_TASK = 12  # In airline, doing nothing passes it.
STOP = {"role": "user", "content": "###STOP###"}
BYE = {"role": "assistant", "content": "Bye"}
CANCEL = ("cancel_reservation", '{"reservation_id": "4WQ150"}')
THINK = ("think", '{"thought": ""}')


def calling(*calls):
    functions = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return {"role": "assistant", "content": None, "tool_calls": functions}


def observed(text):
    return {"role": "tool", "content": text}


def run(traj, task_id=IDLE_TASK, trial=0):
    return {"task_id": task_id, "trial": trial, "reward": 0.0, "traj": traj}


@pytest.fixture
def rescored(tmp_path, data_folder):
    def rescore_runs(*runs, encoding="utf-8"):
        path = tmp_path / "runs.json"
        path.write_text(json.dumps(runs), encoding=encoding)
        return rescore(path, "airline")

    return rescore_runs


@pytest.mark.parametrize(
    ("traj", "reward"),
    [
        pytest.param([], 0, id="crashed"),
        pytest.param([STOP, BYE], 0, id="the opening message cannot stop"),
        pytest.param([{"role": "assistant", "content": None, "tool_calls": None}, STOP], 1, id="null content"),
        pytest.param([calling(("respond", '{"content": "Bye"}')), STOP], 1, id="respond"),
        pytest.param([calling(("respond", "{}")), STOP], 0, id="respond without content"),
        pytest.param([calling(THINK, CANCEL), observed(""), BYE, STOP], 1, id="only the first call runs"),
        pytest.param([calling(("think", "[]")), observed(""), BYE, STOP], 0, id="arguments not an object"),
        pytest.param([calling(("think", "{")), observed(""), BYE, STOP], 0, id="arguments not JSON"),
        pytest.param([calling(("transfer_to_human_agents", "{}"))], 1, id="bad transfer still ends"),
        pytest.param([BYE, STOP, calling(CANCEL)], 1, id="nothing runs after the ending"),
        pytest.param([calling(THINK), observed("")] * 29 + [BYE, STOP], 1, id="ending on step 30"),
        pytest.param([calling(THINK), observed("")] * 30 + [BYE, STOP], 0, id="ending on step 31"),
        pytest.param(
            [calling(("get_order_details", "{}")), observed("Unknown action get_order_details"), BYE, STOP],
            1,
            id="the other domain's tool",
        ),
    ],
)
def test_endings(rescored, traj, reward):
    (row,) = rescored(run(traj))["runs"]
    assert (row["reward"], row["recorded_reward"], row["differences"]) == (reward, 0, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_differences_are_listed_and_do_not_change_the_reward(rescored, encoding):
    traj = [calling(("calculate", '{"expression": "1+1"}')), observed("3.0"), BYE, STOP]
    (row,) = rescored(run(traj), encoding=encoding)["runs"]
    assert (row["reward"], row["differences"]) == (1, [{"index": 1, "replayed": "2.0"}])


def test_actions_written_as_text(rescored):
    action = json.dumps({"name": "calculate", "arguments": {"expression": "1+1"}})
    traj = [
        {"role": "assistant", "content": f"Thought:\nAdd.\nAction:\n{action}"},
        {"role": "user", "content": "API output: 3.0"},
        BYE,
        STOP,
    ]
    (row,) = rescored(run(traj))["runs"]
    assert (row["reward"], row["differences"]) == (1, [{"index": 1, "replayed": "2.0"}])


def test_a_missing_trial_counts_as_a_failure(rescored):
    runs = [run([BYE, STOP]), run([BYE, STOP], trial=5), run([BYE, STOP], task_id=13)]
    assert rescored(*runs)["pass_k"] == {"1": 0.75, "2": 0.5}
    assert rescored() == {"runs": [], "pass_k": {}}


def test_pass_k_stops_at_the_fewest_trials():
    assert pass_k(iter([(2, 2), (2, 4)])) == pytest.approx({"1": 0.75, "2": (1 + 1 / 6) / 2})


@pytest.mark.parametrize("task_id", [-1, 50])
def test_task_out_of_range(rescored, task_id):
    with pytest.raises(InputError, match=f"has task {task_id}, but the airline test split has tasks 0 to 49"):
        rescored(run([], task_id))


@pytest.mark.parametrize(("domain", "other"), [("retail", "airline"), ("airline", "retail")])
@pytest.mark.parametrize("kind", ["noop", "random"])
def test_a_file_of_the_other_domain(oracle_folder, domain, other, kind):
    with pytest.raises(InputError, match=f"Use --suite tau-{other}"):
        rescore(oracle_folder / f"{other}-{kind}.json", domain)


def test_the_policy_alone_shows_the_domain(rescored):
    with pytest.raises(InputError, match="holds retail runs"):
        rescored(run([{"role": "system", "content": "# Retail rules\n..."}, BYE, STOP]))


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xfe\xfd", b"{}", b"[1]", b'[{"task_id": 0}]', pytest.param(b"[" * 5000, id="deep")]
)
def test_not_a_result_file(tmp_path, content):
    (tmp_path / "runs.json").write_bytes(content)
    with pytest.raises(InputError, match="is not a tau-bench result file") as caught:
        read_runs(tmp_path / "runs.json")
    assert len(str(caught.value).splitlines()) == 2


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*nothing\.json"):
        read_runs(tmp_path / "nothing.json")
