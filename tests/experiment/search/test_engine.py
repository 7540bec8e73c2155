import re
from collections import Counter
from random import Random
from statistics import fmean

import pytest

from scrimmage import InputError, search


def player(scores, costs=None, seed=0, calls=None):
    """Each model passes with its own chance, at its own cost."""

    def play(config, task):
        model = config["model"]
        if calls is not None:
            calls.append((model, task))
        if scores[model] is None:
            return None
        passed = Random(f"{seed} {model} {task}").random() < scores[model]
        return {"score": passed, "cost": (costs or {}).get(model, 1), "seconds": 10 * scores[model]}

    return play


def run(scores, costs=None, seed=0, calls=None, tasks=100, **settings):
    return search({"model": list(scores)}, range(tasks), player(scores, costs, seed, calls), seed=seed, **settings)


def test_money_goes_to_the_contenders_and_no_cell_is_played_twice():
    calls = []
    found = run({"a": 0.1, "b": 0.15, "c": 0.8, "d": 0.9, "e": 0.2}, calls=calls, budget=150, margin=0)
    played = Counter(model for model, _ in calls)
    assert found.choice == {"model": "d"}
    assert found.spent == len(calls) == len(set(calls)) <= 150
    assert played["c"] + played["d"] > 100
    assert {each.config["model"]: each.episodes for each in found.tried} == played


def test_the_margin_buys_a_cheaper_team():
    scores, costs = {"dear": 1, "cheap": 0.95, "poor": 0.2}, {"dear": 10, "cheap": 1, "poor": 0.5}
    assert run(scores, costs, budget=800, margin=0.15).choice == {"model": "cheap"}
    assert run(scores, costs, budget=800, margin=0).choice == {"model": "dear"}


def test_the_best_is_found_though_it_is_the_dearest():
    found = run({"a": 0.4, "b": 0.5, "c": 0.9}, {"a": 1, "b": 2, "c": 30}, budget=600, margin=0)
    assert found.choice == {"model": "c"}
    assert found.spent <= 630
    assert "A larger budget" in found.reason


def test_limits_rule_teams_out():
    scores, costs = {"best": 1, "good": 0.7, "poor": 0.1}, {"best": 5, "good": 2, "poor": 1}
    found = run(scores, costs, budget=200, max_task_cost=3)
    assert found.choice == {"model": "good"}
    assert found.tried[0].ruled_out == "too dear"
    assert run(scores, costs, budget=200, max_task_seconds=8).choice == {"model": "good"}
    none = run(scores, costs, budget=200, max_task_cost=0.5)
    assert none.choice is None
    assert "The cheapest is model=poor" in none.reason


def test_a_team_without_results_is_no_zero_and_keeps_the_choice_from_being_proven():
    found = run({"down": None, "up": 1, "poor": 0}, budget=1000)
    assert (found.choice, found.proven, found.tried[-1].score) == ({"model": "up"}, False, None)
    assert "no score for any team with model=down" in found.reason
    assert run({"down": None}, budget=10).choice is None


def test_a_plain_winner_is_proven_and_the_rest_of_the_budget_is_kept():
    found = run({"good": 1, "poor": 0, "bad": 0}, budget=1000)
    assert found.reason.startswith("Ship model=good")
    assert found.spent < 200


def test_the_luckiest_of_equal_teams_is_not_flattered():
    runs = [run(dict.fromkeys("abcdefghijklmnop", 0.5), seed=seed, budget=120, margin=0) for seed in range(12)]
    plain = [next(each.mean_score for each in found.tried if each.config == found.choice) for found in runs]
    assert fmean(plain) > 0.6
    assert fmean(found.score for found in runs) == pytest.approx(0.5, abs=0.04)


def test_regret_covers_a_better_team_that_was_missed():
    scores = dict.fromkeys("abcdefg", 0.5) | {"h": 0.65}
    runs = [run(scores, seed=seed, budget=60, margin=0) for seed in range(10)]
    missed = [found for found in runs if found.choice != {"model": "h"}]
    assert missed
    assert all(found.regret >= 0.15 and not found.proven for found in missed)


def test_a_space_too_large_to_list():
    def play(config, task):
        return {"score": fmean(config.values()) / 7, "cost": 1}

    found = search({f"agent{n}": range(8) for n in range(6)}, range(50), play, budget=400, margin=0)
    assert fmean(found.choice.values()) >= 6.5
    assert "out of 262,144" in found.reason


def test_a_budget_too_small_is_refused_with_one_that_does():
    scores = {"a": 0.5, "b": 0.5, "c": 0.5}
    with pytest.raises(InputError, match="too small") as refusal:
        run(scores, budget=0.1)
    least = float(re.search(r"about ([\d.]+)", str(refusal.value))[1])
    assert len(run(scores, budget=least).tried) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": {}}, "map each factor"),
        ({"space": {"model": "ab"}}, "list of one or more levels"),
        ({"space": {"model": ["a", "a"]}}, "twice"),
        ({"tasks": []}, "no tasks"),
        ({"budget": -1}, "budget cannot be -1"),
        ({"budget": 0}, "buys nothing"),
        ({"margin": 5}, "below 1"),
        ({"play": lambda *_: {"score": 70, "cost": 1}}, "from 0 to 1"),
        ({"play": lambda *_: {"score": 1}}, "no cost"),
        ({"play": lambda *_: 1}, "has no score"),
        ({"max_task_seconds": 1}, "no seconds"),
    ],
)
def test_bad_input_is_named(change, message):
    given = {"space": {"model": ["a", "b"]}, "tasks": [1, 2], "play": lambda *_: {"score": 1, "cost": 1}}
    with pytest.raises(InputError, match=message):
        search(**given | change)
