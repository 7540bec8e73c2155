import json
from pathlib import Path

import pytest

from tests.support.server import completion

RATINGS = [(1, 1), (2, 2), (3, 2), (4, 4), (5, 5), (2, 1), (4, 5), (3, 3)]


def calibrated(cli, text, *flags):
    Path("labels.csv").write_text(text)
    return cli("calibrate", "labels.csv", *flags)


def test_wide_and_long_tables_give_the_same_figures(cli):
    wide = "id,ann,judge,notes\n" + "".join(f"{n},{a},{b},fine\n" for n, (a, b) in enumerate(RATINGS)) + "9,3,,\n"
    long = "item,rater,label\n" + "".join(f"{n},ann,{a}\n{n},judge,{b}\n" for n, (a, b) in enumerate(RATINGS))
    (aspect,) = calibrated(cli, wide, "--json").json["aspects"]
    assert [aspect] == calibrated(cli, long, "--json").json["aspects"]
    (pair,) = aspect["pairs"]
    assert (aspect["level"], pair["items"], pair["exact"]["value"]) == ("ordinal", 8, 5 / 8)
    assert pair["kappa"]["value"] < pair["linear_kappa"]["value"] < pair["quadratic_kappa"]["value"]
    assert "Spearman" in calibrated(cli, wide).out


def test_words_are_unordered_unless_ranked(cli):
    table = "a,b\n" + "Bad,bad\nfair,good\ngood,good\nbad,fair\nfair,fair\n" * 2
    assert calibrated(cli, table, "--json").json["aspects"][0]["pairs"][0]["spearman"] is None
    assert (
        calibrated(cli, table, "--order", "bad,fair,good", "--json").json["aspects"][0]["pairs"][0]["spearman"]["value"]
        > 0.7
    )


def test_a_judge_never_sees_the_labels_and_an_unreadable_reply_is_no_label(cli, openai_server):
    def judge(body):
        text = body["messages"][1]["content"]
        return completion(
            "Hm." if text == "case 0" else json.dumps({"reason": "", "label": "no" if "1" in text else "yes"})
        )

    server = openai_server(judge)
    table = "text,secret_rater\n" + "".join(f"case {n},{'no' if '1' in str(n) else 'yes'}\n" for n in range(40))
    found = calibrated(cli, table, "--judge-model", "openai:j", "--question", "Is it polite?", "--json").json
    (pair,) = found["aspects"][0]["pairs"]
    assert (pair["items"], pair["kappa"]["value"], pair["verdict"]) == (39, 1, "reliable")
    assert found["judges"][0]["unanswered"] == 1 and "secret_rater" not in str(server.requests)


def test_casino_is_rated_strategy_by_strategy(cli, openai_server, data_folder):
    openai_server(lambda _: completion('{"reason": "", "strategies": ["small-talk"]}'))
    found = cli("calibrate", data_folder / "casino", "--judge-model", "openai:j", "--sample", 30, "--json").json
    talk = found["aspects"][0]["pairs"][0]
    assert len(found["aspects"]) == 9 and 0 < talk["exact"]["value"] < 0.5
    assert talk["kappa"]["value"] == pytest.approx(0)


def test_who_and_when_sets_the_judges_blame_against_peoples(cli, openai_server, data_folder):
    path = min((data_folder / "who-and-when/Hand-Crafted").iterdir(), key=lambda path: path.stat().st_size)
    run = json.loads(path.read_text())
    verdict = {"failures": [], "reason": "", "agent": run["mistake_agent"], "step": int(run["mistake_step"]) - 1}
    server = openai_server(lambda _: completion(json.dumps(verdict)))
    found = cli("calibrate", path, "--judge-model", "openai:j", "--json").json
    assert {a["name"]: a["pairs"][0]["exact"]["value"] for a in found["aspects"]} == {"agent": 1, "step": 0}
    assert run["mistake_reason"][:40] not in str(server.requests)


def blamed_runs(*culprits):
    """Runs in which ann, bob, bob and cy speak, and the step of each culprit is the one to blame."""
    Path("runs").mkdir()
    speakers = ["ann", "bob", "bob", "cy"]
    for number, step in enumerate(culprits):
        history = [
            {"role": "assistant", "name": name, "content": "It is 5." if at == step else f"Thought {at}."}
            for at, name in enumerate(speakers)
        ]
        run = {"history": history, "question": "2+2?", "mistake_agent": speakers[step], "mistake_step": str(step)}
        Path(f"runs/{number}.json").write_text(json.dumps(run))
    return "runs"


def last_step_judge(body):
    last = body["messages"][1]["content"].partition("The last step:")[2]
    return completion(json.dumps({"reason": "Bad sum.", "decisive": "It is 5." in last}))


def test_blind_baselines_need_no_judge(cli):
    runs = blamed_runs(0, 0, 0, 0, 0, 1, 2, 3)
    aspects = cli("calibrate", runs, "--json").json["aspects"]
    agent, step = ({each["name"]: each["exact"]["value"] for each in aspect["baselines"]} for aspect in aspects)
    shares = {"the first speaker": 5 / 8, "the last speaker": 1 / 8, "the commonest label": 5 / 8}
    assert agent == pytest.approx(shares | {"the busiest speaker": 2 / 8, "a random choice": 1 / 3})
    assert step == pytest.approx(shares | {"the busiest speaker": 1 / 8, "a random choice": 1 / 4})
    assert "people and the first speaker" in cli("calibrate", runs).out


def test_a_judge_no_better_than_a_baseline_is_said_to_be_so(cli, openai_server):
    openai_server(lambda _: completion('{"failures": [], "reason": "", "agent": "ann", "step": 0}'))
    shown = " ".join(cli("calibrate", blamed_runs(0, 0, 0, 0, 0, 1, 2, 3), "--judge-model", "openai:j").out.split())
    assert "agent, openai:j is not shown to beat the first speaker: a lead of 0.00." in shown


def test_a_judge_is_set_against_the_commonest_label_on_the_items_that_it_answered(cli):
    table = "ann,judge\n" + "yes,yes\n" * 6 + "no,no\n" * 2 + "no,\n" * 2
    (aspect,) = calibrated(cli, table, "--json").json["aspects"]
    assert [(each["rater"], each["exact"]["value"]) for each in aspect["baselines"]] == [("ann", 0.75)]
    assert aspect["pairs"][0]["over_baseline"]["value"] == 0.25


def test_a_judge_that_reads_step_by_step_sees_no_later_step_and_stops_at_the_first_mistake(cli, openai_server):
    server, runs = openai_server(last_step_judge), blamed_runs(0, 1, 2, 2, 1, 1, 2, 0)
    found = cli("calibrate", runs, "--judge-model", "openai:j", "--step-by-step", "--json").json
    agent, step = (aspect["pairs"][0] for aspect in found["aspects"])
    assert (agent["b"], agent["exact"]["value"], step["exact"]["value"]) == ("openai:j step by step", 1, 1)
    assert (agent["baseline"], agent["over_baseline"]["value"]) == ("the busiest speaker", 0.25)
    assert found["judges"][0]["usage"]["model_calls"] == 17 and "Thought 3" not in str(server.requests)


def test_analyze_keeps_the_blame_of_a_judge_that_reads_step_by_step(cli, openai_server):
    openai_server(last_step_judge)
    found = cli("analyze", blamed_runs(2), "--judge-model", "openai:j", "--step-by-step", "--json").json
    assert [(f["kind"], f["agent"], f["event"]) for f in found["episodes"][0]["flags"]] == [("blame", "bob", 2)]


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        ("a,b\n1,2\n", ["--step-by-step"], "Who&When"),
        ("a\n1\n", [], "only one rater"),
        ("a,b\n1,2\n2,fuor\n", [], "'fuor' is not a number"),
        ("a,b\nx,y\n", ["--order", "x,z"], "not in --order"),
        ("ann,b\n1,2\n", ["--raters", "anne,b"], "Did you mean 'ann'"),
        ("item,rater,label\n1,a,x\n1,a,y\n", [], "also rated"),
        ("a,b\n1,2\n", ["--question", "Good?"], "needs both"),
        ("a,b\n1,2\n", ["--question", "Good?", "--judge-model", "local"], "no text"),
        ("a,b\n1,\n,2\n", [], "No item"),
    ],
)
def test_bad_input_is_named(cli, table, flags, message):
    done = calibrated(cli, table, *flags)
    assert done.code == 2 and message in done.err
