import pytest

from tests.support.logs import assistant, transcripts, used, user, write

pytestmark = pytest.mark.usefixtures("cli")
ASK, REPLY, USE = user("Where?"), assistant("Here."), used("find", {"n": 8}, "depot")
PLAIN = ["user: Where?", "assistant: Here."]
WITH_CALL = ["user: Where?", "assistant calls find {'n': 8}", "find gave depot", "assistant: Here."]
CHOICES = {"choices": [{"message": REPLY}]}


@pytest.mark.parametrize(
    "log",
    [
        [user([{"type": "text", "value": "Where?"}]), assistant([{"type": "text", "text": {"value": "Here."}}])],
        [{"role": "User", "text": "Where?"}, {"role": "ASSISTANT", "message": "Here."}],
        [{"from": "human", "value": "Where?"}, {"from": "gpt", "value": "Here."}],
        [ASK, assistant(None, refusal="Here.")],
        [ASK, {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"text": "Here"}, {"text": "."}]}],
        {"messages": [ASK], **CHOICES},
        {"messages": [ASK, REPLY], **CHOICES},
        {"messages": [ASK, REPLY], "answer": "a label"},
        {"messages": [ASK], "response": "Here."},
        {"body": {"messages": [ASK]}, "response": {"status_code": 200, "body": CHOICES}},
        {"request": '{"messages": [{"role": "user", "content": "Where?"}]}', "response": CHOICES},
        {"input": "Where?", "output": [{"type": "message", **assistant([{"type": "output_text", "text": "Here."}])}]},
        {"messages": [ASK], "role": "assistant", "content": [{"type": "text", "text": "Here."}]},
        {"messages": [ASK], "message": REPLY},
        {"messages": [ASK], "raw": CHOICES},
        {"input": "Where?", "output_text": "Here."},
        {"prompt": "Where?", "completion": "Here."},
        {"conversations": [{"messages": [ASK, REPLY]}]},
    ],
)
def test_words_are_found_wherever_they_are_kept(log, caplog):
    assert (transcripts(write("log.json", log)), caplog.messages) == ([PLAIN], [])


@pytest.mark.parametrize(
    "use",
    [
        USE,
        [
            {"role": "assistant", "type": "function_call", "call_id": "a", "name": "find", "arguments": '{"n": 8}'},
            {"role": "tool", "type": "function_call_output", "call_id": "a", "output": "depot"},
        ],
        [{"type": "mcp_call", "id": "a", "name": "find", "arguments": '{"n": 8}', "output": "depot"}],
        [
            assistant([{"type": "tool_use", "id": "a", "name": "find", "input": {"n": 8}}]),
            user([{"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "depot"}]}]),
        ],
        [
            assistant([{"toolUse": {"toolUseId": "a", "name": "find", "input": {"n": 8}}}]),
            user([{"toolResult": {"toolUseId": "a", "content": [{"text": "depot"}]}}]),
        ],
        [
            assistant(None, function_call={"name": "find", "arguments": '{"n": 8}'}),
            {"role": "function", "name": "find", "content": "depot"},
        ],
    ],
)
@pytest.mark.parametrize("key", ["messages", "history"])
def test_calls_are_kept(use, key, caplog):
    assert (transcripts(write("log.json", {key: [ASK, *use, REPLY]})), caplog.messages) == ([WITH_CALL], [])


def test_results_find_their_calls_by_id_or_name_in_any_order():
    calls = [{"functionCall": {"name": name, "args": {}}} for name in "ab"]
    results = [{"functionResponse": {"name": n, "response": r}} for n, r in [("b", {"error": "no"}), ("a", {"x": 1})]]
    gemini = [{"role": "model", "parts": calls}, {"role": "user", "parts": results}]
    (first, one), (second, two) = used("a", {}, '{"x": 1}', "7"), used("b", {}, '{"error": "no"}', "8")
    for lines in transcripts(write("log.jsonl", gemini, [first, second, two, one])):
        assert lines[2:] == ['b failed {"error": "no"}', 'a gave {"x": 1}']


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ({"content": "no such order", "is_error": True}, True),
        ({"content": "no such order", "status": "error"}, True),
        ({"content": "KeyError: 'A1'"}, True),
        ({"content": '{"success": false}'}, True),
        ({"content": '{"error": null, "id": 1}'}, False),
        ({"content": '{"error": ""}'}, False),
        ({"content": "Errors: 0"}, False),
    ],
)
def test_a_failed_call_is_known(result, failed):
    ((_, line),) = transcripts(write("log.json", [USE[0], USE[1] | result]))
    assert line.startswith("find failed") == failed


@pytest.mark.parametrize("asker", [{}, {"name": "ann"}])
def test_agents_logged_as_users_stay_apart(asker):
    log = [
        user("Plan.", **asker),
        user("Cook!", name="planner"),
        user("Plums.", name="cook"),
        REPLY,
        user("Ta", **asker),
    ]
    assert transcripts(write("log.json", log)) == [
        ["user: Plan.", "planner: Cook!", "cook: Plums.", "assistant: Here.", "user: Ta"]
    ]


@pytest.mark.parametrize(("beside", "name"), [({"bot": "Here."}, "bot"), ({"choices": [{"delta": REPLY}]}, "delta")])
def test_a_reply_that_is_not_found_is_named(beside, name, caplog):
    assert transcripts(write("log.json", {"messages": [ASK], **beside})) == [PLAIN[:1]]
    assert f"with the keys {name}" in caplog.text


def test_what_is_not_understood_is_counted_and_named(caplog):
    sound = user([{"type": "text", "text": "Where?"}, {"type": "input_audio", "input_audio": {}}])
    odd = [sound, {"type": "web_search_call"}, USE[1], REPLY | {"toolInvocations": [{"toolName": "find"}]}]
    assert transcripts(write("log.jsonl", [ASK, REPLY], odd, [sound, REPLY], {"level": "info"})) == [PLAIN] * 3
    assert caplog.messages == [
        "Not read: a part of a message of type 'input_audio' on line 2 of log.jsonl (2 in all).",
        "Not read: a message of type 'web_search_call' and no speaker's role on line 2 of log.jsonl.",
        "Not read: a message's 'toolInvocations' on line 2 of log.jsonl.",
        "Not read: a tool's result that answers no call on line 2 of log.jsonl.",
        "Not read: a record with the keys level on line 4 of log.jsonl.",
    ]
