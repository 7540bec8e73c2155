import json

import pytest

from scrimmage import ScriptedModel
from scrimmage.harness.reassessment import judge_again
from scrimmage.sandbox.settings import Sandbox
from scrimmage.suites.multiagentbench.coding.project import CodeRunner
from scrimmage.suites.multiagentbench.coding.suite import coding
from scrimmage.teams.base.catalog import ARCHITECTURES
from tests.support.judging import babbler, judge, notes, only, own_calls, played, team_model
from tests.support.scripts import call, results

TESTS = (
    "import unittest, solution\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(solution.two(), 2)\n"
)


@pytest.fixture(scope="module")
def suite(data_folder):
    return only(coding(), 23)


def writers(code):
    def work(request):
        return "Done." if "create_code" in own_calls(request) else call("create_code", code=code)

    return team_model(work, "create_code")


@pytest.mark.parametrize("team", ARCHITECTURES)
async def test_every_architecture_reaches_a_judged_score(suite, team):
    snippet = ScriptedModel(["```python\nfinal_answer(create_code(code='print(1)'))\n```"])
    summary = (await played(suite, team, snippet if team == "code" else writers("print(1)"))).summary
    assert (summary.score, summary.metrics["runs"], summary.metrics["paper_score"]) == (0.75, 1, 80)


async def test_write_review_test_and_run(suite):
    steps = [
        call("run_code"),
        call("create_code", code="def two():\n    return 1\n"),
        call("write_tests", code=TESTS),
        call("run_tests"),
        call("give_advice_and_revise_code", advice="Lost.", old="absent", new=""),
        call("give_advice_and_revise_code", advice="Off by one.", old="1", new="2"),
        call("run_tests"),
        call("give_advice_and_revise_code", advice="Greet.", new="print('Hi', input())"),
        call("run_code", typed="Ann\n"),
        call("run_tests"),
        call("read_code"),
    ]
    record = await played(suite, "single", ScriptedModel([*steps, "Done."]))
    texts = [result.text for result in results(record.events)]
    expected = {0: "no solution.py", 3: "1 != 2", 4: "stands 0 times", 6: "They passed", 8: "Hi Ann", 10: "Off by one"}
    assert all(text in texts[place] for place, text in expected.items()), texts
    tests = [note["undone"] for note in notes(record, "milestone") if "tests pass" in note["text"]]
    assert (tests, record.summary.metrics["milestones"], record.summary.score) == ([False, True], 3, 0.75)


async def test_code_that_does_not_run_scores_nothing_whatever_the_judge_says(suite, monkeypatch):
    record = await played(suite, "single", writers("import no_such_module"), babbler())
    assert (record.summary.score, record.summary.reason) == (0, "does_not_run")
    assert "no_such_module" in record.summary.detail
    monkeypatch.delattr(CodeRunner, "run")  # Stored code is not run again.
    again = (await judge_again(suite, suite.tasks[0], record, judge(5))).summary
    assert (again.score, again.metrics["runs"], again.metrics["paper_score"]) == (0, 0, 100)


@pytest.mark.parametrize(
    ("answer", "rater", "score"),
    [("Done.", judge, 0), ("Here:\n```python\nprint(1)\n```", judge, 0.75), ("```py\nprint(1)\n```", babbler, None)],
)
async def test_without_a_file_the_answers_code_is_taken(suite, answer, rater, score):
    assert (await played(suite, "single", ScriptedModel([answer]), rater())).summary.score == score


@pytest.mark.parametrize(
    ("code", "what", "fine"),
    [
        ("import sys; sys.exit(3)", "program", False),
        ("def broken(:", "program", False),
        ("while True:\n try: input('> ')\n except Exception: pass", "program", True),
        ("import time; time.sleep(99)", "program", True),
        ("while True: pass", "program", False),
        ("x = 1", "tests", False),
    ],
)
async def test_what_counts_as_running(code, what, fine):
    went_well, output = await CodeRunner(Sandbox(), 2).run({"solution.py": code, "test_solution.py": code}, what)
    assert went_well == fine, output


@pytest.mark.parametrize("code", ["pass", "# TODO", '"""A game."""\n...'])
async def test_an_empty_program_has_not_run_whatever_the_judge_says(suite, code):
    summary = (await played(suite, "single", writers(code), judge(5), coordination=False)).summary
    assert (summary.score, summary.reason, summary.metrics["runs"]) == (0, "no_solution", 0)


@pytest.mark.parametrize(("follows", "score", "paper_score"), [(1, 0, 80), (2, 0.25, 85), (5, 1, 100)])
async def test_a_tidy_stub_scores_no_more_than_it_implements(suite, follows, score, paper_score):
    review = {"reason": "", "instruction_following": follows, "executability": 5, "consistency": 5, "quality": 5}
    rater = ScriptedModel([json.dumps(review)])
    summary = (await played(suite, "single", writers("def main(): pass"), rater, coordination=False)).summary
    assert (summary.score, summary.metrics["paper_score"]) == (score, paper_score)
