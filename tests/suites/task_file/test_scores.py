import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scrimmage import verdict
from scrimmage.suites.task_file.scores import read_score_rows

HEAD = "team;task;trial;score\n"


@pytest.mark.parametrize(
    ("cell", "score"),
    [
        *[("0,25", 0.25), (".25", 0.25), ("25%", 0.25), ("12,5 %", 0.125), ("2.5E-1", 0.25), ("1,000", 1), ("0", 0)],
        *[
            ("TRUE", 1),
            ("False", 0),
            ("Pass", 1),
            ("FAILED", 0),
            ("", None),
            ("NA", None),
            ("#N/A", None),
            ("nan", None),
        ],
    ],
)
def test_scores(saved, cell, score):
    assert read_score_rows(saved(f"{HEAD}a;t;0;{cell}")) == [{"team": "a", "task": "t", "trial": 0, "score": score}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *[
            (f"Title\n\n{HEAD}a;t;0;{cell}", f"row 4: the score is '{cell}'")
            for cell in ("85", "-1", "101%", "inf", "ok")
        ],
        (HEAD + "a;t;0;1\n\na;t;0.0;0", "row 4: team 'a', task 't', trial 0 is also on row 2"),
        (HEAD + "a;t;0;1\na;u;;0", "row 3: no trial"),
        (HEAD + "a;t;0;1\nTotal;;;1", "row 3: no task"),
        (HEAD + "swarm;t;0;1\nSwarm;u;0;1", "row 3: the team 'Swarm' is 'swarm' on row 2"),
        ("team,task,score\na,t,0,5", "row 2: '5' is in column 4"),
        ("team,task,trail,score\na,t,0,1", "misspelling of 'trial'"),
        ("team,task,score,distractors\na,t,1,2.5", "row 2: distractors is '2.5'"),
        ("team,task,score,distractors\na,t,1,2\na,u,1,", "row 3: no distractors"),
        ("task,single,swarm\nt,1,0", "found no team, score"),
    ],
)
def test_refusals_name_the_files_own_row(saved, refusal, text, message):
    assert message in refusal(read_score_rows, saved(text))


def test_without_trials_repeats_are_numbered_and_the_rows_make_a_verdict(saved):
    lines = [f"{team},{task},{score}" for team, score in (("a", "pass"), ("b", "fail")) for task in [*range(30)] * 2]
    rows = read_score_rows(saved("\n".join(["Team,Task ID,Score", *lines])))
    assert [row["trial"] for row in rows[:60]] == [0] * 30 + [1] * 30
    assert [(pair.a, pair.verdict) for pair in verdict(rows).pairs] == [("a", "better")]


def test_escaped_formulas_are_restored(saved):
    text = "team,distractors,task,trial,status,score,scored\n'=a,2,'-1,0,ok,1.0,1\n'tis,0,'@b,0,provider_error,,0"
    assert read_score_rows(saved(text)) == [
        {"team": "=a", "task": "-1", "trial": 0, "score": 1, "distractors": 2},
        {"team": "'tis", "task": "@b", "trial": 0, "score": None, "distractors": 0},
    ]


def test_parquet(saved, refusal, monkeypatch):
    path = saved(b"PAR1", "parquet")
    assert "not a Parquet file" in refusal(read_score_rows, path)
    pq.write_table(pa.table({"Team": ["a"] * 3, "task": [1, 2, 3], "score": [0.5, None, float("nan")]}), path)
    assert [(row["task"], row["score"]) for row in read_score_rows(path)] == [("1", 0.5), ("2", None), ("3", None)]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "scrimmage[parquet]" in refusal(read_score_rows, path)
