import random
from functools import partial
from pathlib import Path

import pytest

from scrimmage import Agent, BlindPolicy, Context, InputError, ScriptedModel, Suite, Task, compare, load
from scrimmage.analysis.audit import audit
from scrimmage.analysis.blind_play import MOST_SAID, policies_beyond_nothing
from scrimmage.analysis.plan import Plan
from scrimmage.experiment.floor import update_floor
from scrimmage.report.terminal import print_comparison
from scrimmage.suites.commons.suite import commons
from scrimmage.suites.multiagentbench.werewolf.suite import werewolf
from tests.support.judging import judge

CITIES = ["Paris", "Paris", "Rome", "Oslo", "Rome", "Rome", "Rome", "Bern"]
CALL = ScriptedModel.call


@pytest.fixture
def run(tmp_path):
    model = ScriptedModel(lambda _: "No idea.")
    return partial(compare, teams="single", model=model, out=tmp_path / "out", progress=False)


def quiz(prefix="", **parts):
    tasks = [Task(n, "Which city?", expected=prefix + city) for n, city in enumerate(CITIES)]
    return Suite("quiz", tasks, [Agent("a")], **parts)


def refund(context: Context[list]) -> str:
    """Refund the order."""
    context.state.append("refund")
    return "Refunded."


def shop(*policies):
    tasks = [Task(n, "Help.", data=["refund"] if n % 4 else []) for n in range(40)]
    return Suite(
        "shop",
        tasks,
        [Agent("clerk", tools=[refund])],
        environment=lambda task: [],
        scorers=[lambda episode: episode.state == episode.task.data],
        blind_policies=policies,
    )


def means(found):
    return {name: each.score for name, each in found.blind_policies.items()}


def test_the_floor_is_the_best_policy_and_every_report_names_it(run, tmp_path, cli):
    result = run(quiz())
    assert means(result) == {"do nothing": 0, "give the commonest answer": 0.5, "say everything": 0.75}
    assert (result.floor, result.to_json()["floor_policy"]) == (0.75, "say everything")
    for shown in (repr(load(tmp_path / "out")), " ".join(cli("report", tmp_path / "out").out.split())):
        assert 'Doing nothing scores 0%. The floor is 75%, which the blind policy "say everything" scores.' in shown


def test_the_commonest_answer_is_that_of_the_tasks_played_as_they_grow(run):
    assert run(quiz("equals: "), tasks=3).blind_policies["give the commonest answer"].passes == [0, 1]
    grown = run(quiz("equals: "))
    assert (grown.floor, grown.blind_policies[grown.floor_policy].passes) == (0.5, [2, 4, 5, 6])
    assert grown.blind_policies["say everything"].score == 0


async def test_an_answer_of_one_task_is_known_only_if_its_question_gives_it_away():
    suite = Suite("s", [Task(0, "Red or blue?", expected="blue"), Task(1, "Which colour?", expected="green")])
    assert means(await audit(suite, suite.tasks)) == {"do nothing": 0, "say everything": 0.5}


def test_saying_everything_does_not_grow_with_the_tasks():
    suite = Suite("s", [Task(n, "Well? " * 500, expected=f"answer {n // 2}") for n in range(2000)])
    assert len(policies_beyond_nothing(suite, suite.tasks)[-1].reply(suite.tasks[0])) <= 2 * MOST_SAID


def test_a_suites_own_policy_counts_and_is_played_again_only_when_it_changes(run):
    asked = []

    def refunds(request):
        asked.append(request.trial)
        return CALL("refund") if request.messages[-1].role == "user" else "Done."

    for _ in range(2):
        result = run(shop(BlindPolicy("refund everyone", refunds)))
    assert (result.floor, result.floor_policy, len(asked), len(set(asked))) == (0.75, "refund everyone", 80, 40)
    assert means(run(shop(BlindPolicy("refund everyone", [CALL("refund")] * 2))))["refund everyone"] == 0
    assert means(run(shop())) == {"do nothing": 0.25}


async def test_a_policy_that_never_stops_is_held_to_the_suites_limit():
    suite = shop(BlindPolicy("loop", lambda _: CALL("refund")))
    assert means(await audit(suite, suite.tasks[1:2]))["loop"] == 0


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        (lambda: ["Yes."], "list of BlindPolicy"),
        (lambda: [BlindPolicy("do nothing", "")], "Two blind policies are named 'do nothing'"),
        (lambda: [BlindPolicy("p", 3)], "needs a text, a list of replies or a function"),
        (lambda: [BlindPolicy("p", lambda _: random.choice([]))], "'p' raised IndexError on task"),
    ],
)
def test_a_faulty_policy_is_named(run, policies, message):
    with pytest.raises(InputError, match=message):
        run(shop(*policies()))


def test_tasks_that_need_the_judge_are_left_out_and_counted_and_no_judge_is_asked(run):
    tasks = [
        Task(0, "Hi.", expected="not-contains: sorry"),
        Task(1, "Hi.", expected="a"),
        Task(2, "Hi.", rubric="Kind"),
    ]
    rater = judge()
    result = run(tasks, agents=[Agent("a")], judge_model=rater)
    assert (result.floor, result.blind_policies["do nothing"].unscored, len(rater.requests)) == (0.5, [2], 1)
    assert 'only a judge could score, or whose scoring failed: 1 for "do nothing"' in result.floor_note


async def test_progress_counts_the_episodes_of_all_policies():
    suite, told = quiz(), []
    await update_floor(Plan(), suite, suite.tasks, lambda *counts: told.append(counts))
    assert told == [(8, 24), (16, 24), (24, 24)]


def test_audit_lists_each_policy_and_those_of_the_agents_file(cli):
    Path("t.csv").write_text("input,expected\nA?,equals: yes\nB?,equals: yes\nC?,equals: no\n")
    source = "from scrimmage import *\nagents = [Agent('a')]\nblind_policies = [BlindPolicy('deny', 'no')]\n"
    Path("a.py").write_text(source)
    lines = cli("audit", "t.csv", "--agents", "a.py").out.splitlines()
    assert [line for line in lines if " passes " in line] == [
        "Doing nothing passes 0 of 3 tasks",
        'The blind policy "give the commonest answer" passes 2 of 3 tasks: 0, 1',
        'The blind policy "say everything" passes 0 of 3 tasks',
        'The blind policy "deny" passes 1 of 3 tasks: 2',
    ]
    assert cli("audit", "t.csv", "--agents", "a.py", "--json").json["floor"] == 2 / 3


async def test_random_votes_set_werewolfs_floor_without_the_wolves_model():
    wolves = ScriptedModel([])
    suite = werewolf(mode="cycle", wolf_model=wolves)
    found = await audit(suite, suite.tasks)
    assert (found.floor, wolves.requests) == (pytest.approx(0.41, abs=0.05), [])


async def test_settlers_who_never_talk_earn_a_little():
    suite = commons(worlds=5)
    found = await audit(suite, suite.tasks)
    assert found.floor_policy == "try every problem alone" and 0 < found.floor < 0.3


@pytest.mark.parametrize(("reply", "score"), [("Paris", "25%"), ("Rome", "50%")])
def test_a_choice_that_does_not_beat_the_floor_has_a_warning_beside_it(run, capsys, reply, score):
    result = run(quiz("equals: "), model=ScriptedModel(lambda _: reply))
    assert f"single scores no more than the floor: {score}, against 50%" in result.to_json()["floor_warning"]
    print_comparison(result)
    assert f"{result.floor_warning}\n{result.summary}" in capsys.readouterr().out
    assert '<p class="note">Warning: single scores no more' in (result.folder / "report.html").read_text()
    assert result.floor_warning in repr(result)


def test_there_is_no_warning_above_the_floor_without_one_or_where_saying_everything_passes(run, tmp_path):
    answers = ScriptedModel(lambda request: request.messages[-1].text[::-1])
    tasks = [Task(n, city[::-1], expected=f"equals: {city}") for n, city in enumerate(CITIES)]
    above = run(Suite("quiz", tasks, [Agent("a")]), model=answers)
    unknown = run(quiz(), out=tmp_path / "b", floor=False)
    shared = [Task(n, "Which city?", expected=city) for n, city in enumerate(["Rome", "Oslo"] * 2)]
    lax = run(Suite("quiz", shared, [Agent("a")]), out=tmp_path / "c")
    assert (above.choice.score, above.floor, unknown.floor, lax.floor_policy) == (1, 0.5, None, "say everything")
    assert above.floor_warning == unknown.floor_warning == lax.floor_warning == ""


def test_the_warning_compares_only_the_tasks_that_both_have_a_score_for(run):
    tasks = [Task(0, "Which?", expected="Oslo"), *(Task(n, "Well?", rubric="Kind.") for n in (1, 2))]
    result = run(Suite("mixed", tasks, [Agent("a")]))
    assert "on the 1 task that both have a score for: 0%, against 0%" in result.floor_warning
