import json

import numpy as np
import pytest

from scrimmage import InputError, verdict

PASS, FAIL, GAP = [1] * 200, [0] * 200, [None] * 200


def rows(team, scores, **figures):
    """A figure is one number, or a list with one for each task."""
    return [
        {"team": team, "task": task, "trial": 0, "score": score}
        | {name: value[task] if isinstance(value, list) else value for name, value in figures.items()}
        for task, score in enumerate(scores)
    ]


def solved(count, of=100):
    return [task < count for task in range(of)]


THREE = rows("dear", solved(80), cost=1) + rows("cheap", solved(75), cost=0.1) + rows("poor", solved(74), cost=0.01)


@pytest.mark.parametrize(("margin", "team"), [(0, "dear"), (0.049, "dear"), (0.05, "cheap"), (0.06, "poor")])
def test_the_choice_is_the_cheapest_within_the_margin(margin, team):
    assert verdict(THREE, margin=margin).choice.team == team


def test_a_best_bet_says_why_its_risk_and_the_price_of_settling_it():
    data = rows("dear", solved(8, 10), cost=1) + rows("cheap", solved(8, 10), cost=0.25)
    choice = verdict(data).choice
    assert (choice.team, choice.score, choice["cost"], choice.proven) == ("cheap", 0.8, 0.25, False)
    assert choice.more_cost == pytest.approx(choice.more_tasks * 1.25)
    assert choice.reason == (
        "Best bet is cheap: it is the cheapest of 2 teams within 5 points of the best. It scores 80% for $0.2500 a "
        "task, level with dear, which takes $1.00. Another team could still be up to 32 points better "
        "(95% confidence). Settling that would take about 66 more tasks ($82.50)."
    )
    for total, proven in [(75, False), (76, True)]:
        assert (
            verdict(rows("dear", [1] * total, cost=1) + rows("cheap", [1] * total, cost=0.25)).choice.proven is proven
        )


@pytest.mark.parametrize(
    ("teams", "start", "regret"),
    [
        ({"a": FAIL, "b": PASS}, "Ship b: it beats a by about 100 points.", 0),
        ({"a": PASS, "b": FAIL, "c": FAIL}, "Ship a: it beats b and c.", 0),
        ({"a": PASS, "b": PASS}, "Ship a: it has the best score (100%), and no costs are known. No other team", 0.02),
        ({"a": PASS}, "Best bet is a: it scores 100%, and there is nothing to compare", 0),
        ({"a": FAIL, "b": FAIL}, "Best bet is a:", 0.02),
        ({"a": PASS, "b": FAIL, "c": GAP}, "Best bet is a: it beats b by about 100 points. There is no score for c", 0),
        ({"a": PASS + GAP + FAIL, "b": FAIL + PASS + GAP, "c": GAP + FAIL + PASS}, "Best bet is a:", 1),
    ],
)
def test_ship_is_kept_for_what_is_proven(teams, start, regret):
    result = verdict(row for team, scores in teams.items() for row in rows(team, scores))
    assert result.summary.startswith(start)
    assert result.choice.regret == pytest.approx(regret, abs=0.005)


def test_tokens_stand_in_where_a_price_is_unknown():
    result = verdict(rows("priced", PASS, cost=0.01, tokens=900) + rows("local", PASS, cost=None, tokens=500))
    assert (result.choice.team, result.choice.cost, result.choice.tokens) == ("local", None, 500)
    assert "500 tokens a task" in result.summary


def test_an_unknown_cost_is_not_the_cheapest():
    result = verdict(rows("unknown", PASS, cost="") + rows("priced", PASS, cost=3))
    assert result.choice.team == "priced"
    assert "The cost of unknown is unknown" in result.notes[0]


def test_cost_rules_out_by_the_mean_and_time_by_the_95th_percentile():
    rare, often = [60] * 8 + [1] * 192, [9] * 12 + [1] * 188
    data = rows("a", PASS, cost=[0, 2] * 100, seconds=often) + rows("b", solved(100, 200), cost=0.5, seconds=rare)
    assert verdict(data, max_task_cost=1).choice.team == "a"
    for limit in ({"max_task_cost": 0.9}, {"max_task_seconds": 5}):
        result = verdict(data, **limit)
        assert (result.choice.team, result.choice.regret) == ("b", 0)
        assert result.notes[0].startswith("Ruled out: a (")
    nothing = verdict(data, max_task_cost=0.1)
    assert (nothing.choice, nothing.summary[:30]) == (None, "No team meets the requirements")
    assert "its time is unknown" in verdict(rows("a", PASS), max_task_seconds=5).summary


def test_teams_are_compared_on_shared_tasks():
    # The second has the higher mean and the lower mean cost, only because it missed the hard, long tasks.
    steady = rows("steady", [1] * 50 + [0] * 50, cost=[1] * 50 + [9] * 50)
    assert verdict(steady + rows("partial", [1] * 40 + [0] * 10, cost=0.5)).choice.team == "steady"
    assert verdict(steady + rows("partial", [1] * 50, cost=2)).choice.team == "steady"


@pytest.mark.parametrize("rest", [[None] * 70, []])
def test_a_choice_that_rests_on_missing_scores_is_not_shipped(rest):
    result = verdict(rows("steady", [0] * 30 + [1] * 70) + rows("crashy", [1] * 30 + rest))
    assert (result.choice.team, result.choice.proven, "Ship" in result.summary) == ("crashy", False, False)
    assert result.summary.endswith("counted as failures, the choice would be steady.")
    assert "crashy (70)" in result.notes[0]


def test_missing_trials_count_too():
    lost = [row | {"trial": 1, "score": None} for row in rows("a", PASS)]
    result = verdict(rows("a", PASS) + lost + rows("b", solved(150, 200)))
    assert (result.choice.team, result.choice.proven) == ("a", False)
    assert "a 200" in result.notes[0]


def test_teams_with_no_task_in_common_still_get_a_bound():
    result = verdict(rows("a", solved(150, 200) + GAP) + rows("b", GAP + solved(140, 200)))
    assert (result.choice.team, result.choice.more_tasks) == ("a", None)
    assert 0.05 < result.choice.regret < 0.15
    assert "no scored task in common with b" in result.summary


def test_a_tie_without_a_margin_is_never_settled():
    choice = verdict(rows("a", PASS) + rows("b", PASS), margin=0).choice
    assert choice.more_tasks is None
    assert "would narrow it" in choice.reason


def test_no_scores_give_no_choice():
    assert verdict([]).choice is verdict(rows("a", GAP)).choice is None


def test_the_frontier_leaves_out_dominated_teams():
    frontier = verdict(THREE + rows("wasteful", solved(75), cost=0.5)).frontier
    assert [each.team for each in frontier] == ["poor", "cheap", "dear"]


@pytest.mark.parametrize("figure", [{"cost": -1}, {"cost": "cheap"}, {"seconds": float("inf")}])
def test_a_bad_figure_is_named(figure):
    with pytest.raises(InputError, match=f"Row 1 has {next(iter(figure))}"):
        verdict(rows("a", [1], **figure))


@pytest.mark.parametrize("teams", [3, 40, 1000])
def test_the_terminal_stays_within_60_lines_and_ends_with_the_choice(cli, tmp_path, teams):
    rng = np.random.default_rng(0)
    lines = [
        f"{'long name ' * 20}{team};{task};{team / teams:.4f};${team + 1},50;{rng.integers(9)} s"
        for team in range(teams)
        for task in range(4)
    ]
    (tmp_path / "scores.csv").write_text("\n".join(["Team;Task;Score;Cost (USD);Seconds", *lines]))
    shown = cli("verdict", tmp_path / "scores.csv", "--margin", "0").out.splitlines()
    assert len(shown) <= 60
    assert shown[-1].startswith(f"Best bet is {'long name ' * 20}{teams - 1}:")
    found = json.loads(cli("verdict", tmp_path / "scores.csv", "--json", "--max-task-cost", "2.5").out)
    assert (found["choice"]["cost"], len(found["frontier"])) == (2.5 if teams < 20 else 1.5, teams)
    assert len(found["pairs"]) == (999 if teams == 1000 else teams * (teams - 1) // 2)
