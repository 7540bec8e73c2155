import pytest

from tests.support.logs import assistant, transcripts, used, user, write

pytestmark = pytest.mark.usefixtures("cli")
HI, HELLO = user("Hi"), assistant("Hello")


def request(*messages, **more):
    return {"messages": messages[:-1], "choices": [{"message": messages[-1]}], **more}


def test_users_who_begin_alike_stay_apart():
    later = [request(HI, HELLO, user(text), assistant(text.upper())) for text in "ab"]
    found = transcripts(write("log.jsonl", *[request(HI, HELLO)] * 3, *later))
    assert [lines[2:] for lines in found] == [["user: a", "assistant: A"], ["user: b", "assistant: B"], []]


def test_a_history_of_texts_alone_keeps_the_calls_of_earlier_requests():
    use = used("find", {}, "x")
    log = [request(HI, use[0]), request(HI, *use, HELLO), request(HI, HELLO, user("Bye"), assistant("Bye"))]
    assert transcripts(write("log.jsonl", *log)) == [
        ["user: Hi", "assistant calls find {}", "find gave x", "assistant: Hello", "user: Bye", "assistant: Bye"]
    ]


def test_whole_conversations_are_never_joined_and_keep_their_order():
    log = [[HI, HELLO], request(user("a"), HELLO), [HI, HELLO, user("b"), HELLO]]
    log += [{"id": number, "session_id": "s", "messages": [user("c"), HELLO]} for number in (1, 2)]
    assert [lines[-2][-1] for lines in transcripts(write("log.jsonl", *log))] == list("iabcc")


@pytest.mark.parametrize("as_list", [False, True])
def test_a_row_for_each_message_is_grouped_and_sorted(as_list):
    rows = [
        {"conversation_id": who, "timestamp": f"2026-01-01T00:00:0{second}Z", **message}
        for second, message in [(2, HELLO), (1, HI), (3, HI)]
        for who in "ab"
    ]
    found = transcripts(write("log.json", *([rows] if as_list else rows)))
    assert found == [["user: Hi", "assistant: Hello", "user: Hi"]] * 2


@pytest.mark.parametrize("window", [1, 3, 9])
def test_a_session_is_one_conversation_however_much_history_is_sent(window):
    said = [each for number in "123" for each in (user(number), assistant(f"{number}!"))]
    log = [request(*said[:end][-window - 1 :], session_id="s") for end in (2, 4, 6)]
    assert transcripts(write("log.jsonl", *log)) == [[f"{each['role']}: {each['content']}" for each in said]]


def test_a_missing_start_is_named(caplog):
    assert len(transcripts(write("log.jsonl", {"input": "Hi", "output": "Hello", "previous_response_id": "r"}))) == 1
    assert "previous_response_id is not in the log" in caplog.text
