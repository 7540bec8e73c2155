from scrimmage import Suite, Task
from scrimmage.analysis.audit import audit, do_nothing_scores


async def test_tasks_are_checked_as_often_however_many_there_are(monkeypatch):
    checks, check = [], Suite.__post_init__
    monkeypatch.setattr(Suite, "__post_init__", lambda suite: checks.append(len(suite.tasks)) or check(suite))
    for count in (2, 40):
        suite = Suite("s", [Task(n, "Well?", expected="done") for n in range(count)])
        await audit(suite, suite.tasks)
    assert checks.count(2) == checks.count(40)


async def test_progress_is_told_as_the_floor_is_found():
    suite, told = Suite("s", [Task(n, "Well?", expected="done") for n in range(40)]), []
    scores = await do_nothing_scores(suite, suite.tasks, lambda *counts: told.append(counts))
    assert (list(scores.values()), told) == ([0] * 40, [(16, 40), (32, 40), (40, 40)])
