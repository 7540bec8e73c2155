import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.suites.task_file.calls import read_calls
from scrimmage.suites.task_file.tasks import read_tasks


def table(heading, cell):
    return f'input,rubric,{heading}\na,b,"' + cell.replace('"', '""') + '"'


def test_every_column(saved):
    text = 'ID,Instruction,Expected,Expected tool calls,Rubric,Agent,Tags,Task\nx,Ask,7,"f(n=1)",Kind,shop,"a, b;c",Z'
    [task] = read_tasks(saved(text))
    assert (task.id, task.instruction, task.phrases, task.calls) == ("x", "Ask", ("7",), (("f", {"n": 1}),))
    assert (task.rubric, task.agent, task.tags, task.data) == ("Kind", "shop", ("a", "b", "c"), {"Task": "Z"})


@pytest.mark.parametrize(
    ("written", "ids"),
    [(["3", "10"], [3, 10]), (["007", "8"], ["007", "8"]), (["1", "b"], ["1", "b"]), (["", ""], [0, 1])],
)
def test_ids(saved, written, ids):
    path = saved("id,input,expected\n" + "\n".join(f"{text},a,b" for text in written))
    assert [task.id for task in read_tasks(path)] == ids


@pytest.mark.parametrize(
    ("cell", "phrases"),
    [
        ('["a, b", 12.50]', ("a, b", "12.50")),
        ("['a', 'b']", ("a", "b")),
        ("[]", ()),
        ("a; b | c", ("a; b | c",)),
        ("[1, 2]", ("[1, 2]",)),
        ("[urgent] call [now]", ("[urgent] call [now]",)),
        ('["[\\"a\\"]"]', ('["a"]',)),
    ],
)
def test_several_values_in_a_cell(saved, cell, phrases):
    assert read_tasks(saved(table("expected", cell)))[0].phrases == phrases


def test_structured_formats_give_lists_and_keep_text_literal(saved):
    text = '[{"input": ["a", "[\\"b\\"]"], "expected": [12.50, true, 0], "tags": ["x"], "cart": {"total": 1.5}}]'
    [task] = read_tasks(saved(text, "json"))
    assert (task.messages, task.phrases, task.tags) == (("a", '["b"]'), ("12.50", "true", "0"), ("x",))
    assert json.dumps(task.data) == '{"cart": {"total": 1.5}}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input,expected\na,b\n\nc,", "row 4: nothing would score"),
        ("input,agent\na,shop", "row 2: nothing would score"),
        ("input,expected\n,b", "row 2: no input or instruction"),
        ("input,instruction,expected\na,b,c", "row 2: both"),
        ("id,input,expected\n1,a,b\n1,c,d", "row 3: the id '1' is also on row 2"),
        ("id,input,expected\n1,a,b\n,c,d", "row 3: no id"),
        (table("expcted", "c"), "'expcted' looks like a misspelling of 'expected'"),
        (table("Expected tool cals", "c"), "misspelling of 'expected_calls'"),
        (table("agnet", "c"), "misspelling of 'agent'"),
        ("input,expected,expected 2\na,b,c", "'expected 2' would be ignored"),
        (table("expected", '["a" "b"]'), "looks like a list"),
        (table("expected", '["a", "b"'), "looks like a list"),
        (table("expected", "[\u201ca\u201d]"), "straight quotes"),
        (table("expected_tools", "f(1)"), "row 2: in expected_calls, cannot read 'f(1)'"),
    ],
)
def test_refusals(saved, refusal, text, message):
    assert message in refusal(read_tasks, saved(text))


def test_unscored_tasks_can_be_allowed(saved):
    assert read_tasks(saved("input\nHello"), scored=False)[0].input == "Hello"


@pytest.mark.parametrize(
    "written",
    [
        'f(a="x", b=[1.5, true]); g',
        "f(a=x, b=(1.5, True))\ng()",
        "[f(a='x', b=[1.5, True]), g]",
        '[{"name": "f", "arguments": {"a": "x", "b": [1.5, true]}}, "g"]',
        "[{'name': 'f', 'kwargs': {'a': 'x', 'b': [1.5, True]}}, {'name': 'g'}]",
        [{"f": {"a": "x", "b": [1.5, True]}}, {"g": None}],
        [["f", {"a": "x", "b": [1.5, True]}], ["g", {}]],
        ['f(a="x", b=[1.5, true])', "g"],
    ],
)
def test_ways_to_write_calls(written):
    assert read_calls(written) == [("f", {"a": "x", "b": [1.5, True]}), ("g", {})]


def test_names_alone():
    assert read_calls("get-order, refund") == [("get-order", {}), ("refund", {})]


def test_the_outer_list_holds_calls_and_an_inner_one_is_a_pair():
    assert read_calls([["find", {"name": "Ann"}]]) == [("find", {"name": "Ann"})]
    assert read_calls(["find", {"name": "refund"}]) == [("find", {}), ("refund", {})]


@pytest.mark.parametrize(
    "written",
    [
        "f(a=007)",
        "f(a=2024-10-12)",
        "f(a=g())",
        "f(**a)",
        "f(a=1, a=2)",
        "a.b()",
        "import x",
        "none",
        "n/a",
        "# f",
        7,
        {"f": 1},
    ],
)
def test_unreadable_calls_are_refused(written):
    with pytest.raises(ValueError, match=r"\.$"):
        read_calls(written)


@given(st.text("f(a=1)[]{},:'\"-* \n"))
def test_any_text_gives_calls_or_a_value_error(text):
    with suppress(ValueError):
        json.dumps(read_calls(text))
