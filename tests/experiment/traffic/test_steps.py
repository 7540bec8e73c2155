import json

import pytest

from tests.support.logs import assistant, used, user, write

RULES = {"role": "system", "content": "A reason is 'no longer needed' or 'ordered by mistake'."}
ASK = user("Order A17 arrived broken. I live at 12 Elm Street in New York. What is your return policy?")


def expected(cli, *uses):
    log = [RULES, ASK, *(message for use in uses for message in used(*use)), assistant("Done")]
    row = json.loads(cli("task", write("log.json", log), "--all").out)
    return [(call["name"], call["arguments"]) for call in row.get("expected_calls", [])]


@pytest.mark.parametrize(
    ("name", "value", "is_kept"),
    [
        ("order", "A17", True),
        ("date", "2026-05-01", True),
        ("count", 2, True),
        ("address", {"street": "12 Elm Street", "city": "New York"}, True),
        ("reason", "no longer needed", True),
        ("query", "A17", True),
        ("reason", "arrived broken", False),
        ("query", "return policy", False),
        ("query", "returns", False),
        ("why", "The customer says that it is damaged", False),
        ("why", "商品が壊れて届いたそうです", False),
        ("ticket", {"order": "A17", "note": "Broken on arrival"}, False),
    ],
)
def test_only_arguments_that_a_rerun_would_repeat_are_expected(cli, name, value, is_kept):
    assert expected(cli, ("act", {name: value}, "ok")) == [("act", {name: value} if is_kept else {})]


def test_lookups_are_expected_once_changes_each_time_and_the_rest_never(cli):
    never = [("pay", {}, "Error: declined"), ("transfer_to_billing", {}, "ok"), ("think", {"thought": "Hm, so"}, "")]
    twice = [("get_cart", {}, "empty"), ("add", {"item": "tea"}, "ok")] * 2
    assert expected(cli, *never, *twice) == [("get_cart", {}), *[("add", {"item": "tea"})] * 2]
