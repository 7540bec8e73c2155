import json

import pytest

from scrimmage.suites.tau2.rescore import rescore

pytestmark = pytest.mark.usefixtures("vectors")
HELLO = [{"role": "assistant", "content": "Hi!"}, {"role": "user", "content": "Hi."}]
STOPPED = [*HELLO, {"role": "assistant", "content": "No."}, {"role": "user", "content": "###STOP###"}]


def simulation(task_id, messages, **fields):
    return {"task_id": task_id, "messages": messages, **fields}


def rescored(tmp_path, domain, *simulations):
    (tmp_path / "runs.json").write_text(json.dumps({"simulations": simulations}), encoding="utf-8-sig")
    return rescore(tmp_path / "runs.json", domain)


def test_upstreams_own_file_is_rescored_forecast_and_analysed(cli, vectors):
    file = vectors / "upstream-results-sample.json"
    recorded = json.loads(file.read_bytes())["simulations"]
    runs = cli("rescore", file, "--suite", "tau2-telecom", "--json").json["runs"]
    assert [(run["reward"], run["ending"], run["differences"]) for run in runs] == [
        (run["reward_info"]["reward"], "user_stop", []) for run in recorded
    ]
    answers = sum(message["role"] == "assistant" for run in recorded for message in run["messages"][1:])
    forecast = cli("forecast", file, "--suite", "tau2-telecom", "--teams", "single", "--json").json
    assert forecast["cells"][0]["model_calls"] == answers
    assert cli("analyze", file).code == 0


@pytest.mark.parametrize(
    ("file", "flags", "message"),
    [
        ("upstream-results-sample.json", ["tau2-retail"], "Use --suite tau2-telecom"),
        ("telecom-recorded.json", ["tau2-airline"], "Use --suite tau2-telecom"),
        ("airline-recorded.json", ["tau2-retail"], "Use --suite tau2-airline"),
        ("airline-gold.json", ["tau2-airline", "--split", "test"], "not in the test split"),
        ("airline-gold.json", ["tau-airline"], "such as tau2-retail"),
        ("README.md", ["tau2-airline"], "is not a tau2-bench result file"),
    ],
)
def test_a_file_of_another_suite_is_refused(cli, vectors, file, flags, message):
    refused = cli("rescore", vectors / file, "--suite", *flags)
    assert refused.code == 2
    assert message in refused.err


def test_crashed_runs_are_counted_and_left_out_of_pass_k(tmp_path):
    result = rescored(
        tmp_path,
        "airline",
        simulation("0", STOPPED),
        simulation("0", [], termination_reason="infrastructure_error"),
        simulation("0", [*HELLO, {"role": "assistant", "content": " "}]),
        simulation("1", STOPPED),
        simulation("1", HELLO),
    )
    crash = (None, "infrastructure_error")
    endings = [(run["reward"], run["ending"]) for run in result["runs"]]
    assert endings == [(1, "user_stop"), crash, crash, (1, "user_stop"), (0, None)]
    assert (result["pass_k"], result["crashed"]) == ({"1": 0.75}, 2)


def test_a_recorded_verdict_counts_and_an_assumed_one_is_reported(tmp_path):
    def judged(part, checks):
        return simulation(
            "24", STOPPED, reward_info={"reward_breakdown": {"NL_ASSERTION": part}, "nl_assertions": checks}
        )

    result = rescored(tmp_path, "retail", judged(1, [{}]), judged(0, [{}]), judged(1, []), simulation("24", STOPPED))
    assert [(run["reward"], run["unjudged"]) for run in result["runs"]] == [
        (1, False),
        (0, False),
        (1, True),
        (1, True),
    ]
    assert result["unjudged"] == 2
