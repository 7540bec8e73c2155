import json

import pytest

from scrimmage import Agent, RunError, get_model
from scrimmage.core.events import Retry, TextDelta
from scrimmage.models.wires.openai_chat.markup import safe_to_show, split_calls, split_thinking
from tests.support.scripts import shop
from tests.support.server import chunk, completion, event_stream, failure

TOOLS = {"find": {"properties": {"code": {"type": "string"}, "n": {"type": "integer"}}}}
ARGS = '{"code": "7", "n": 8}'
CALL = f'{{"name": "find", "arguments": {ARGS}}}'
BAR, LOW = "\uff5c", "\u2581"
BARE = [
    CALL,
    f"[{CALL}]",
    f"```json\n{CALL}\n```",
    f'{{"name": "find", "parameters": {ARGS}}}',
    f'{{"type": "function", "function": {CALL}}}',
    f'{{"tool_calls": [{CALL}]}}',
    '[find(code="7", n=8)]',
]
TAGGED = [
    f"<tool_call>\n{CALL}\n</tool_call>",
    f"<|tool_call|>[{CALL}]",
    f"<|python_tag|>{CALL}<|eom_id|>",
    f"[TOOL_CALLS][{CALL}]",
    f"[TOOL_CALLS]find[ARGS]{ARGS}",
    f"<function=find>{ARGS}</function>",
    "<tool_call>\n<function=find>\n<parameter=code>\n7\n</parameter>\n<parameter=n>\n8\n</parameter>\n</function>",
    "<tool_call>find\n<arg_key>code</arg_key><arg_value>7</arg_value>"
    "<arg_key>n</arg_key><arg_value>8</arg_value></tool_call>",
    '<function_calls><invoke name="find"><parameter name="code">7</parameter>'
    '<parameter name="n">8</parameter></invoke>',
    f"<|channel|>commentary to=functions.find <|constrain|>json<|message|>{ARGS}<|call|>",
    f"<|tool_calls_section_begin|><|tool_call_begin|>functions.find:0<|tool_call_argument_begin|>{ARGS}",
    f"<{BAR}tool{LOW}calls{LOW}begin{BAR}><{BAR}tool{LOW}call{LOW}begin{BAR}>function<{BAR}tool{LOW}sep{BAR}>find\n{ARGS}",
    f"<{BAR}tool{LOW}calls{LOW}begin{BAR}><{BAR}tool{LOW}call{LOW}begin{BAR}>find<{BAR}tool{LOW}sep{BAR}>{ARGS}",
    '```tool_code\nfind(code="7", n=8)\n```',
    '<|tool_call_start|>[find(code="7", n=8)]<|tool_call_end|>',
]


def arguments_of(call):
    written = call["arguments"]
    try:
        return json.loads(written) if isinstance(written, str) else written
    except ValueError:
        return None


@pytest.mark.parametrize(
    ("words", "written"), [*(("", w) for w in BARE + TAGGED), *(("I will look.", w) for w in TAGGED)]
)
def test_a_call_in_the_text_is_read_and_never_shown(words, written):
    text = f"{words}\n{written}".strip()
    before, (call,) = split_calls(text, TOOLS)
    assert (before, call["name"], arguments_of(call)) == (words, "find", {"code": "7", "n": 8})
    assert all(words.startswith(safe_to_show(text[:end]).strip()) for end in range(len(text) + 1))


@pytest.mark.parametrize("written", TAGGED)
def test_half_a_call_neither_runs_nor_is_an_answer(written):
    before, calls = split_calls(written[: written.rindex("8")], TOOLS)
    assert (before, [arguments_of(call) for call in calls]) == ("", [None])


@pytest.mark.parametrize("written", [TAGGED[0], TAGGED[4], TAGGED[6]])
def test_several_calls_are_all_read(written):
    assert len(split_calls(f"{written}\n{written}", TOOLS)[1]) == 2


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ada", "arguments": {}}',
        '{"name": "find", "description": "Finds.", "parameters": {}}',
        '{"name": "find"}',
        "[1, 2]",
        "[]",
        f"A call looks like this:\n```json\n{CALL}\n```",
        f"A call looks like this: {CALL}",
        f"Qwen writes `<tool_call>`, as in\n```\n<tool_call>{CALL}</tool_call>\n```",
        "It ends with `</think>`, or is <think>wrapped</think>.",
    ],
)
def test_an_answer_that_only_looks_like_markup_is_left_alone(text):
    assert (split_calls(text, TOOLS), split_thinking(text)) == ((text, []), ("", text))


def test_json_that_ends_a_reply_on_a_line_of_its_own_is_a_call():
    assert split_calls(f"I will look.\n{CALL}", TOOLS) == ("I will look.", [json.loads(CALL)])


@pytest.mark.parametrize(
    "text",
    [
        "hm\n</think>\n\nHi.",
        "[THINK]hm[/THINK]Hi.",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Hi.",
    ],
)
def test_thinking_is_split_from_the_answer(text):
    assert split_thinking(text) == ("hm", "Hi.")


async def test_a_call_is_no_last_answer_either(serve):
    server = serve(lambda _: '<tool_call>{"name": "order_status", "arguments": {"order_id": "1"}}</tool_call>')
    with pytest.raises(RunError, match="no answer"):
        await shop.replace(model=get_model("vllm:x", base_url=server.url), max_steps=1).run("go")


async def shown_by(chat):
    events = [event async for event in chat.stream("go")]
    return "".join(e.text if isinstance(e, TextDelta) else "|" for e in events if isinstance(e, TextDelta | Retry))


async def test_unopened_thinking_is_taken_back_once_and_then_held_back(serve):
    server = serve(
        lambda _: event_stream(*(chunk(content=c) for c in ["hm", "</th", "ink>\n", "Hi", "."]), chunk("stop"))
    )
    agent = Agent("a", model=get_model("vllm:x", base_url=server.url))
    assert [await shown_by(agent.chat()) for _ in range(2)] == ["hm|Hi.", "Hi."]


async def test_text_that_was_held_back_is_shown_in_the_end(serve):
    server = serve([event_stream(*(chunk(content=c) for c in '{"name": "Ada"}'), chunk("stop"))])
    assert await shown_by(shop.replace(model=get_model("vllm:x", base_url=server.url)).chat()) == '{"name": "Ada"}'


THINKING_CHUNK = [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]
LOOK_UP = completion(None, ("order_status", {"order_id": "1"}))["choices"][0]["message"]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning": "hm"},
        {"reasoning_content": "hm"},
        {"content": THINKING_CHUNK},
        {"content": "<think>\nhm\n</think>\n\n"},
    ],
)
async def test_reasoning_goes_back_where_it_came(serve, fields, streamed):
    first = (
        event_stream(chunk("stop", **LOOK_UP | fields)) if streamed else {"choices": [{"message": LOOK_UP | fields}]}
    )
    server = serve([first, "Done."], validate=False)
    await shop.replace(model=get_model("ollama:x", base_url=server.url)).run("go")
    assert server.bodies[1]["messages"][2] == LOOK_UP | fields


async def test_a_server_that_refuses_its_own_reasoning_gets_none(serve):
    refusal = failure(400, "'messages.2': property 'reasoning' is unsupported")
    server = serve([{"choices": [{"message": LOOK_UP | {"reasoning": "hm"}}]}, refusal, "Done."], validate=False)
    await shop.replace(model=get_model("groq:x", base_url=server.url, price=(1, 1))).run("go")
    assert server.bodies[2]["messages"][2] == LOOK_UP
