import pytest

from scrimmage import Agent, Episode, ScriptedModel, Task, compare_state
from scrimmage.harness.scoring.checks import expected_calls, expected_text
from tests.support.scripts import call


async def episode(task, *script):
    def book(room: int | str, extras: list[str] | None = None):
        if room == 0:
            raise ValueError

    result = await Agent("a", tools=[book], model=ScriptedModel(script)).run("go")
    return Episode(task, result.events, None, result.output)


@pytest.mark.parametrize(
    ("expected", "reply", "passes"),
    [
        ("new york", "In New\nYork.", True),
        ("1200", "It is $1,200.00.", True),
        ("12.5", "It is 12.50", True),
        ("12", "It is 120.", False),
        ("12", "It is 3.12.", False),
        ("12", "It is 12.5.", False),
        ("can't", "I can\u2019t.", True),
        ("a.c", "abc", False),
        (["tea", "jam"], "tea", False),
    ],
)
async def test_expected_text(expected, reply, passes):
    assert (await expected_text(await episode(Task(0, "go", expected=expected), reply))).value == passes


@pytest.mark.parametrize(
    ("wanted", "made", "passes"),
    [
        (["book"], [{"room": 1}], True),
        ([("book", {"room": "17"})], [{"room": 17, "extras": []}], True),
        ([("book", {"room": 17})], [{"room": 18}], False),
        (["book", "book"], [{"room": 1}], False),
        (["book", ("book", {"room": 1})], [{"room": 1}, {"room": 2}], True),
        (["book"], [{"room": 0}], False),
    ],
)
async def test_expected_calls(wanted, made, passes):
    played = await episode(Task(0, "go", expected_calls=wanted), [call("book", **each) for each in made], "Done.")
    assert (await expected_calls(played)).value == passes


def test_a_difference_of_order_alone_is_flagged_and_can_be_allowed():
    expected, actual = (
        {"orders": {"a": {"items": items}}} for items in ([{"id": 1}, {"id": 2}], [{"id": 2}, {"id": 1}])
    )
    assert compare_state(expected, actual)[:3] == (0, "order_only", "orders.a.items: the same items in another order")
    assert compare_state(expected, actual, unordered=["orders.*.items"]).value == 1
    assert (
        compare_state({"a": [1, 2], "b": 1}, {"a": [1, 3]}).detail
        == "a.1: expected 2, found 3\nb: expected 1, found nothing"
    )
