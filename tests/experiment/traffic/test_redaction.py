import json

import pytest

from scrimmage.experiment.traffic.redaction import Redactor
from tests.support.logs import assistant, used, user, write

PHONES = [
    *("(415) 555-0132", "415-555-0132", "415.555.0132", "1-415-555-0132", "+14155550132", "+1 (415) 555-0132"),
    *("+44 20 7946 0958", "+44 (0)20 7946 0958", "020 7946 0958", "07700 900123", "06 12 34 56 78", "030/1234567"),
]
CARDS = ["4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111", "3782 822463 10005", "378282246310005"]
MAILS = ["ann@shop.test", "Ann.O'Neil+x@mail.shop.co.uk", "zoë@bücher.test", "ann%40shop.test"]


def redacted(value, *patterns):
    return Redactor(built_in=True, patterns=patterns).redacted(value)


@pytest.mark.parametrize(
    ("detail", "placeholder"),
    [(each, "[PHONE_1]") for each in PHONES]
    + [(each, "[CARD_1]") for each in CARDS]
    + [(each, "person1@example.com") for each in MAILS],
)
def test_a_detail_is_replaced_whole(detail, placeholder):
    for sentence in ("Use {}.", "{}", "'{}', 12 times", "是{}，"):  # noqa: RUF001
        assert redacted(sentence.format(detail)) == sentence.format(placeholder)


@pytest.mark.parametrize(
    "value",
    [
        *("Order #W2378156, item 6342039236", "2026-05-01 10:30:00", "01-05-2026 10:30", "$1,234,567.89", "v1.2.3"),
        *("192.168.100.200", "credit_card_9513926", "4111111111111112", "0.4111111111111111", "2 @ 3.50"),
        *("My phone is broken, order 1234567890", {"Headphones": "6992792935", "hotel": 1234567, "time": 1767225600}),
    ],
)
def test_other_numbers_stay(value):
    assert redacted(value) == value


def test_bare_digits_are_a_phone_number_where_something_says_so():
    assert redacted("Call me on 4155550132") == "Call me on [PHONE_1]"
    assert redacted([{"homePhone": 4155550132}, "4155550132"]) == [{"homePhone": "[PHONE_1]"}, "[PHONE_1]"]
    assert redacted(["4155550132 4155550199", "(415) 555-0132"])[1] == "[PHONE_1]"
    assert "4155550132" not in redacted(["4155550132 4155550199", "(415) 555-0132"])[0]
    assert redacted("4111 1111 1111 1111 12/29") == "[CARD_1] 12/29"


def test_details_are_replaced_alike_in_words_calls_results_ids_and_metadata(cli):
    result = json.dumps({"note": "Hi\nbob@shop.test", "ann@shop.test": {"tel": "+1 415 555 0132", "no": "C-77"}})
    use = used("find_C-1", {"mail": "ann@shop.test", "phone": "4155550132"}, result)
    messages = [user("I am Ann@Shop.test, (415) 555-0132, C-77"), *use, assistant("Hello ann@shop.test")]
    write("log.json", {"id": "ann@shop.test", "messages": messages, "owner": "bob@shop.test"})
    done = cli("task", "log.json", "--all", "--redact", "--redact-pattern", r"C-\d+", "--keep", "owner")
    row, ann, bob = json.loads(done.out), "person1@example.com", "person2@example.com"
    assert (row["id"], row["owner"], row["input"]) == (ann, bob, [f"I am {ann}, [PHONE_1], [REDACTED_1]"])
    assert row["expected_calls"] == [{"name": "find_C-1", "arguments": {"mail": ann, "phone": "[PHONE_1]"}}]
    assert json.loads(row["recorded"][1]["result"]) == {
        "note": f"Hi\n{bob}",
        ann: {"tel": "[PHONE_1]", "no": "[REDACTED_1]"},
    }
    assert "shop.test" not in done.out.lower() and "mail address (2)" in done.err
