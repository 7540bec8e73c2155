import json

import pytest

from scrimmage.util.errors import InputError
from tests.support.logs import assistant, transcripts, used, user, write

pytestmark = pytest.mark.usefixtures("cli")
ASK, REPLY = user("Where?"), assistant("Here.")


def trace(*attributes):
    spans = [{"name": "s", "trace_id": "t", "span_id": n + 1, "attributes": a} for n, a in enumerate(attributes)]
    return write("log.jsonl", *spans)


def chat(*messages, agent=None):
    content = {"gen_ai.input.messages": json.dumps(messages[:-1]), "gen_ai.output.messages": json.dumps(messages[-1:])}
    return {"gen_ai.operation.name": "chat", "gen_ai.agent.name": agent, **content}


def test_a_subagents_calls_are_kept_and_a_classifier_is_not_the_conversation(caplog):
    ask, find, job = used("ask", {}, "depot"), used("find", {}, "x", "2"), user("Look it up")
    log = trace(
        chat(user("Classify: Where?"), assistant("parcels")),
        chat(ASK, ask[0], agent="boss"),
        chat(job, find[0], agent="clerk"),
        chat(job, *find, assistant("depot"), agent="clerk"),
        chat(ASK, *ask, REPLY, agent="boss"),
        chat(user("Write a title"), assistant("A parcel")),
    )
    assert transcripts(log) == [
        ["user: Where?", "boss calls ask {}", "ask gave depot", "clerk calls find {}", "find gave x", "boss: Here."]
    ]
    assert (
        "beside the conversation, such as a classifier's or a subagent's on line 1 of log.jsonl (3 in all)"
        in caplog.text
    )


def test_a_tools_span_says_that_it_failed():
    use = used("find", {}, "no such parcel")
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find", "error.type": "KeyError"}
    ((*_, result, _),) = transcripts(trace(chat(ASK, use[0]), tool, chat(ASK, *use, REPLY)))
    assert result == "find failed no such parcel"


def test_numbered_attributes_are_read_in_their_order():
    said = [("user", "assistant")[number % 2] for number in range(11)]
    attributes = {"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.tool_calls.0.name": "find"}
    for number, role in sorted(enumerate(said), key=str):
        attributes |= {f"gen_ai.prompt.{number}.role": role, f"gen_ai.prompt.{number}.content": str(number)}
    lines = [f"{role}: {number}" for number, role in enumerate(said)]
    assert transcripts(trace(attributes)) == [[*lines, "assistant calls find {}"]]


def test_spans_without_content_are_refused_with_the_cause():
    with pytest.raises(InputError, match="traced without its messages"):
        transcripts(trace({"gen_ai.operation.name": "chat"}))
