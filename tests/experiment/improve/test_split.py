import pytest

from scrimmage import InputError, Task, verdict
from scrimmage.experiment.improve.split import LEAST_HELD_OUT, TaskSplit


def tasks(*splits):
    return [Task(number, "Hello", split=split) for number, split in enumerate(splits)]


def test_the_least_held_out_is_the_least_that_can_prove_a_gain():
    def outcome(count):
        rows = [{"team": t, "task": n, "trial": 0, "score": t == "new"} for n in range(count) for t in ("new", "old")]
        return verdict(rows).pairs[0].verdict

    assert (outcome(LEAST_HELD_OUT - 1), outcome(LEAST_HELD_OUT)) == ("undecided", "better")


def test_a_third_is_drawn_by_the_seed_and_not_by_the_order():
    given = tasks(*["test"] * 30)
    split = TaskSplit.of(given, 0, 1)
    assert (len(split.held_out), len(split.tuning)) == (10, 20)
    assert TaskSplit.of(given[::-1], 0, 1) == split != TaskSplit.of(given, 1, 1)


def test_splits_that_name_no_held_out_part_are_mentioned(caplog):
    assert len(TaskSplit.of(tasks(*"ab" * 15), 0, 1).held_out) == 10
    assert "Call that part test" in caplog.text


@pytest.mark.parametrize(("train", "test", "message"), [(30, 5, "Mark more as test"), (2, 30, "leaves 2 tasks")])
def test_a_part_that_is_too_small_is_refused(train, test, message):
    with pytest.raises(InputError, match=message):
        TaskSplit.of(tasks(*["train"] * train, *["test"] * test), 0, 1)


@pytest.mark.parametrize("trials", [1, 3])
def test_any_accepted_budget_pays_for_a_rewrite_and_its_verdict(trials):
    split = TaskSplit.of(tasks(*[""] * 72), 0, trials)
    for episodes in range(split.least_episodes, 500):
        shares = split.shares(episodes)
        assert shares.compared >= LEAST_HELD_OUT and shares.tuning_episodes >= 3 * shares.tuning_tasks >= 9
        assert 2 * shares.compared * trials + shares.tuning_episodes == episodes
