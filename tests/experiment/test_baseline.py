from pathlib import Path

import pytest

from scrimmage import Agent, InputError, ProviderError, ScriptedModel, Task, compare, load


def questions(*numbers):
    """Numbered by their place, as the rows of a file without ids are."""
    return [Task(place, f"q{n}", expected="right", tags=["refund"] * (n < 2)) for place, n in enumerate(numbers)]


FORTY = questions(*range(40))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def play(tasks=FORTY, *, wrong=(), down=(), padding=0, **settings):
        def reply(request):
            number = int(request.messages[-1].text[1:])
            if number in down:
                raise ProviderError("server_error", "Down.", retry=False)
            return ("wrong" if number in wrong else "right") + " and so on" * padding

        given = {"agents": [Agent("shop")], "teams": "single", "progress": False, "floor": False, **settings}
        return compare(tasks, model=ScriptedModel(reply), **given)

    return play


def test_a_chance_fall_is_met_and_its_tasks_are_named(run):
    run(out="main", wrong=[9])
    result = run(gate="main", wrong=[3, 4])
    assert (result.gate.met, result.regressions) == (True, [])
    assert result.notes[-3:-1] == ["Tasks that fell, for single: 3 and 4.", "Tasks that rose, for single: 9."]
    assert result.notes[-1].startswith("The gate is met: no team scores significantly less than in main. A fall of up")
    assert result.to_json()["gate"]["teams"][0]["fell"][0]["task"] == "3"


def test_the_gate_corrects_for_the_number_of_teams(run):
    many = dict.fromkeys("abcdefgh", "single")
    run(out="main", teams=many)
    assert [r.team for r in run(gate="main", wrong=range(6), teams={"a": "single"}).regressions] == ["a"]
    assert run(gate="main", wrong=range(6), teams=many).gate.met


@pytest.mark.parametrize("out", [None, "pr"])
def test_stored_episodes_are_kept_but_never_judged(run, out):
    baseline = run().folder
    assert run(gate=baseline, out=out).gate.met
    broken = run(gate=baseline, out=out, wrong=range(40))
    assert broken.gate.failures == ("single fell from 100% to 0% on 40 tasks.",)
    assert load(baseline).cells[0].score == load(broken.folder / "earlier-1").cells[0].score == 1


def test_tasks_are_paired_by_content_when_rows_are_added(run):
    run(out="main", wrong=range(0, 40, 2))
    (team,) = run(questions(99, *range(40)), gate="main", wrong=[1, *range(0, 40, 2)]).gate.teams
    assert ([flip.task for flip in team.fell], team.rose, team.not_compared) == (["2"], (), 1)


def test_a_small_suite_fails_on_any_fall_and_is_never_called_met(run):
    run(FORTY[:5], out="main")
    assert not run(FORTY[:5], gate="main", wrong=[0]).gate.met
    same = run(FORTY[:5], gate="main").gate
    assert (same.met, same.summary[:24]) == (True, "No score fell from main.")


def test_a_gate_that_could_not_fail_is_not_met(run):
    run(out="main", wrong=range(40))
    assert "could not have shown a fall" in run(gate="main", wrong=range(40)).gate.summary
    assert run(gate="main", gate_min_score=0.5).gate.met


def test_a_run_that_stopped_short_is_not_met(run):
    prices = {"scripted": (1000, 1000)}
    spent = run(out="main", prices=prices).cells[0].cost
    assert "unplayed" in run(gate="main", prices=prices, max_cost=spent / 2).gate.failures[0]


@pytest.mark.parametrize(
    ("now", "policy", "failure"),
    [
        ({"down": range(0, 40, 10)}, {}, None),
        ({"down": range(0, 40, 8)}, {}, "single has no score for 5 of 40 episodes, where 10% may lack one."),
        ({"down": range(0, 40, 8)}, {"gate_max_unscored": 0.2}, None),
        ({"wrong": [5, 6]}, {"gate_min_score": 0.95}, None),
        ({"wrong": [5, 6]}, {"gate_min_score": 0.96}, "single scores 95.0%, under the least of 96%."),
        ({}, {"gate_max_cost_rise": 0}, None),
        ({"padding": 9}, {"gate_max_cost_rise": 0.5}, "more, over the most of 50%."),
        ({"wrong": [5]}, {"gate_tags": "refund"}, None),
        ({"wrong": [0], "down": [1]}, {"gate_tags": "refund"}, "does not pass every task tagged refund: 0 and 1."),
    ],
)
def test_the_policy(run, now, policy, failure):
    run(out="main")
    failures = run(gate="main", **now, **policy).gate.failures
    assert [each.endswith(failure) for each in failures] == ([True] if failure else [])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gate": "main", "out": "./main"}, "held against itself"),
        ({"gate": "main", "gate_tags": "refunds"}, "Their tags: refund."),
        ({"gate": "main", "gate_min_score": 80}, "a share from 0 to 1"),
        ({"gate": "main", "gate_summary": "main"}, "another --gate-summary"),
        ({"gate": "main", "tasks": questions(50, 51)}, "no scored task in common"),
        ({"gate_min_score": 0.5}, "Give --gate"),
    ],
)
def test_a_gate_that_cannot_be_judged_is_refused_before_playing(run, settings, message):
    run(FORTY[:2], out="main")
    with pytest.raises(InputError, match=message):
        run(**settings)
    assert not Path("runs").exists()


def test_the_summary_is_markdown_in_which_names_stay_text(run):
    tasks = [Task("<b>|[x](y) @me", "q0", expected="right")]
    run(tasks, out="main")
    run(tasks, gate="main", wrong=[0], gate_summary="ci/gate.md")
    text = Path("ci/gate.md").read_text("utf-8")
    assert text.startswith("## The gate fails\n")
    assert "| single | \\<b\\>\\|\\[x\\](y) @\u2060me | 100% | 0% |" in text
