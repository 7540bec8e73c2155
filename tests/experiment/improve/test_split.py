import pytest

from scrimmage import InputError, Task, verdict
from scrimmage.experiment.improve.split import LEAST_HELD_OUT, TaskSplit


def tasks(*splits):
    return [Task(number, f"Hello {number}", split=split) for number, split in enumerate(splits)]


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


@pytest.mark.parametrize("seed", range(5))
def test_tasks_with_the_same_input_stay_on_one_side(seed, caplog):
    given = [Task(n, f"Order {n % 12}" if n < 20 else f" order  {n % 12}") for n in range(36)]
    split = TaskSplit.of([*given, *(Task(n, "Hello") for n in range(100, 130))], seed, 1)
    assert not {task.id % 12 for task in split.tuning if task.id < 100} & {task.id % 12 for task in split.held_out}
    assert (len(split.held_out), len(split.tuning), caplog.text) == (24, 42, "")


def test_a_duplicate_across_the_files_own_split_is_left_out_of_tuning_and_named(caplog):
    split = TaskSplit.of([*tasks(*["test"] * 6, *["train"] * 3), Task("copy", "Hello 0", split="train")], 0, 1)
    assert sorted(task.id for task in split.tuning) == [6, 7, 8] and len(split.held_out) == 6
    assert "same input on both sides" in caplog.text and "1 task (copy)" in caplog.text


def test_tasks_of_one_input_are_told_apart_by_their_data_or_refused(caplog):
    assert len(TaskSplit.of([Task(n, "Help.", data=[n]) for n in range(30)], 0, 1).held_out) == 10
    assert "told apart by their data" in caplog.text
    with pytest.raises(InputError, match="same input as a held-out task"):
        TaskSplit.of([Task(n, "Help.") for n in range(30)], 0, 1)
