import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.harness.answers.phrases import ambiguous_number, says

# A phrase, replies that say it, and replies that do not.
CASES = [
    (
        "valid",
        ["VALID!", "**valid**", "_valid_", "`valid`", '{"a": "x\\nvalid"}'],
        ["invalid", "**in**valid", "is_valid"],
    ),
    ("refundable", ["refundable-ish"], ["non-refundable", "non\u2011refundable"]),
    ("can", ["I can."], ["I can't", "I can\u2019t", "cannot"]),
    ("Oslo", ["Oslo's port", "Oslo-based", "Oslo¹", "首都是Oslo。", "[Oslo](http://a.example)"], ["Osloer"]),
    ("Yes.", ["yes, it is"], ["eyes."]),
    ("new york", ["New\nYork", "**New** York", "New&nbsp;York"], ["newyork"]),
    ("café", ["CAFE\u0301"], ["cafés"]),
    ("cafe", [], ["cafe\u0301"]),
    ("istanbul", ["İstanbul"], []),
    ("C", ["In C.", "(c)"], ["C++", "C#"]),
    ("C++", ["c++17 or C++"], ["C"]),
    ("A", ["A", "Answer: a", "(A) is it", "A is right"], ["It is a cat, so B", "A cat, so B", "A+"]),
    ("*", ["use * here"], ["none"]),
    ("東京", ["首都は東京です"], ["京都"]),
    ("서울", ["서울입니다"], []),
    ("กรุงเทพ", ["เมืองหลวงคือกรุงเทพมหานคร"], []),
    ("कम", ["यह कम है"], ["कमी", "कमल"]),
    ("五", ["有五个"], ["有十五个"]),
    ("dollars", ["5 dollars"], ["5 euros"]),
    (
        "5",
        ["5.", "+5", "5.00", "5,0", "$5", "5%", "5kg"],
        ["-5", "\u22125", "\u20135", "\u2212 5", "minus 5", "-$5", "$-5"],
    ),
    ("5", ["5 km", "5th", "3-5", "9 - 5", "- 5", "#5", "No.5"], ["-**5**", "是-5", "15", "5.5", "0.5", ".5", "5,5"]),
    ("5", ["有5个", "\uff15", "\u0665", "५"], []),
    (
        "5",
        ["9 minus 5", "3元-5元", "[3,5]", "(3,5)", "1,3,5", "1,5,7", "2*5"],
        ["A5", "5B", "5f3a", "5k", "5 million", "5万", "1/5"],
    ),
    ("5", ["x=5", "\\boxed{5}", "it—5", "ORD-5", "5千克"], ["5/8", "5:30", "5²", "2^5", "1.5.2", "5.1.2", "5½"]),
    ("5", [], ["5 000"]),
    ("2", ["1. a\n2. It is 2"], ["1. a\n2. b", "H2O", "m²", "2024-01-2"]),
    ("-5", ["\u22125", "\u20135", "(-5)", "x=-5", "-5.0", "negative 5", "余额是-5元"], ["5", "3-5", "A-5"]),
    ("-5", ["-$5", "$-5$", "-5°C"], []),
    (
        "1234.5",
        ["1,234.50", "1.234,5", "1 234,50", "1\xa0234.5", "1'234.50", "1{,}234.5", "1\\,234.5"],
        ["1,234", "11,234.5", "1,234.55"],
    ),
    ("1234.5", ["1234,5", "1.2345e3", "\u0661٬٢٣٤\u066b\u0665"], []),
    ("1000", ["1,000", "1.000 €", "1.000 und 2,50", "1k", "1 000", "1,000.", "$1,\\!000$"], ["1.000", "1,000,000"]),
    ("1000", ["1\uff0c000元", "1_000"], []),
    ("250", ["100 250 300", "7, 250", "7\n250"], ["7,250", "7 250", "7\\,250", "7.250"]),
    (
        "1,500,000",
        ["1.500.000", "15,00,000", "1.5 million", "150万", "1.5 \\times 10^{6}", "1 500 000"],
        ["1.5", "1,500"],
    ),
    ("120000000", ["1億2千万", "1.2亿"], []),
    ("35000", ["3万5000円", "3万5千"], []),
    ("0.5", [".5", "0,500", "1/2", "½", "\\frac{1}{2}", "\\boxed{\\dfrac12}"], ["5", "-0.5", "1½", "50%"]),
    ("3/4", ["\\frac{3}{4}", "0.75", "¾"], ["6/8", "3/4/2024", "13/4"]),
    ("12.50", ["12.5", "12,50 €", "12.500"], ["12.55", "125", "12"]),
    ("15%", ["15 %", "15.0 percent", "15\\%", "\uff11\uff15\uff05", "15\u202f%"], ["15", "115%", "$15", "-15%"]),
    (
        "$20",
        ["$20.00", "20 dollars", "USD 20", "US$20", "\\$20", "20$", "$5 or $20"],
        ["€20", "20", "$200", "$20k", "-$20"],
    ),
    ("20 euros", ["€20", "20,00 €", "EUR20", "20 EUR 5 times"], ["$20", "20 europeans"]),
    ("5 kg", ["5kg", "5.0 KG", "5\\,\\text{kg}", "\\boxed{5 \\text{ kg}}"], ["5 g", "15 kg", "5 kgf"]),
    ("20°C", ["20 °C", "20℃", "20^\\circ C"], ["-20°C", "20°F"]),
    ("x^2", ["x²", "$x^{2}$"], ["x^3", "x^23"]),
    ("007", ["agent 007"], ["7", "0007"]),
    ("7", ["May 07"], ["007"]),
    (
        "ORD-17",
        ["ord\u201117.", "#ORD-17,", "订单ORD-17已发货"],
        ["ORD-170", "ORD-017", "ORD-17-B", "X-ORD-17", "ORD-17A", "ORD-17.5"],
    ),
    ("#W123", ["order #W123."], ["#W1234"]),
    ("user_1", ["user\\_1", "`user_1`"], ["user_12", "user_1_b"]),
    ("ann@x.org", ["<ann@x.org>."], ["jo.ann@x.org", "joann@x.org", "ann@x.org.uk"]),
    ("1.2.3", ["is 1.2.3.", "v1.2.3"], ["1.2.30", "1.2.3.4", "11.2.3"]),
    ("2024-03-05", ["2024-03-05T10:00", "2024\u201103\u201105"], ["2024-03-050", "2024-05-03"]),
    ("2024", ["2024-03-05", "05/03/2024", "2023-2024", "2024年"], ["20245"]),
    ("9:30", ["09:30", "9:30:00", "9:30am"], ["19:30", "9:30:15"]),
    ("555-1234", ["call 555-1234."], ["555-12345", "555-1234-9"]),
]


@pytest.mark.parametrize(("phrase", "right", "wrong"), CASES)
def test_replies_that_say_a_phrase_and_replies_that_do_not(phrase, right, wrong):
    assert [reply for reply in [*right, *wrong] if says(reply, phrase)] == right


def test_a_number_with_two_readings_is_named():
    assert [ambiguous_number(reply, "1234") for reply in ("Es sind 1.234.", "It is 1.235")] == ["1.234", ""]


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "\u202f,", "'."]), st.integers(1, 10**6))
def test_an_amount_is_found_by_value_under_any_separators(cents, marks, gap):
    def plain(cents):
        return f"{cents / 100:.2f}".rstrip("0").rstrip(".") or "0"

    reply = f"It is {f'{cents / 100:,.2f}'.translate(str.maketrans(',.', marks))} in all."
    assert says(reply, plain(cents))
    assert not says(reply, plain(cents + gap))
    assert says(reply, plain(-cents)) == (cents == 0)


@given(st.text("ab5 01.,-/:^$%*_\\{}[]()万€é\n", min_size=1, max_size=12).filter(str.strip))
def test_any_text_says_itself(text):
    assert says(text, text)
