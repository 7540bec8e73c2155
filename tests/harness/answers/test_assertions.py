import pytest

from scrimmage import InputError, Task
from scrimmage.harness.answers import assertions
from scrimmage.harness.answers.assertions import Assertion, passing_reply

# An expected text, replies that meet it, and replies that do not.
CASES = [
    ("contains: valid", ["invalid"], ["VALID"]),
    ("icontains:valid", ["INVALID"], ["vali"]),
    ("Equals: Paris", [" Paris\n"], ["Paris.", "paris"]),
    ('equals: {"a": 1, "b": 2}', ['{"b":2,"a":1}'], ['{"a": 1}', "no"]),
    ("starts-with: Dear", ["Dear Ann"], ["My Dear"]),
    (r"regex: ^\d{3}-[A-Z]$", ["123-A\n"], ["123-a", "x123-A"]),
    ('contains-any: tea, "jam, toast"', ["teapot", "jam, toast"], ["jam"]),
    ("icontains-all: tea,jam", ["Jam and TEA"], ["tea"]),
    ("not-contains: sorry", ["Here it is."], ["I am sorry"]),
    ("says-any: 5, five", ["5.0", "Five"], ["55", "fives"]),
    ("not-says: valid", ["invalid"], ["Valid."]),
    ("says: contains: nuts", ["It contains: nuts"], ["nuts"]),
    ("Note: late", ["note: LATE"], ["late"]),
]


@pytest.mark.parametrize(("text", "right", "wrong"), CASES)
def test_replies_that_meet_an_assertion_and_replies_that_do_not(text, right, wrong):
    assert [reply for reply in [*right, *wrong] if Assertion.of(text).holds([reply])] == right


def test_one_reply_is_enough_to_meet_an_assertion_or_to_break_a_negated_one():
    assert [Assertion.of(text).holds(["a", "b"]) for text in ("equals: a", "not-equals: a")] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [("regex: (a", "not a valid pattern"), ("contains:", "nothing follows"), ("similar(0.8): a", "not an assertion")],
)
def test_an_assertion_that_cannot_be_checked_is_refused_with_its_task(text, message):
    with pytest.raises(InputError, match=f"Task 7: .*{message}"):
        Task(7, "Go.", expected=text)


def test_a_pattern_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(assertions, "REGEX_SECONDS", 0.01)
    with pytest.raises(ValueError, match="Simplify it"):
        Assertion.of("regex: (a|aa)+$").holds(["a" * 80 + "b"])


def test_audit_gets_a_passing_reply_where_the_words_make_one():
    assert passing_reply(["tea", "starts-with: Dear", "not-says: jam"]) == "Dear\ntea"
    assert passing_reply([r"regex: \d+"]) is None
