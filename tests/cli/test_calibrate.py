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


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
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
