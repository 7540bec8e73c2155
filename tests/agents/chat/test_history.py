import pytest
from openai.types.chat import ChatCompletionMessage

from scrimmage import InputError, ScriptedModel, teams
from tests.support.scripts import assert_valid, call, shop, travel

LOOK_UP = {"id": "c1", "type": "function", "function": {"name": "order_status", "arguments": '{"order_id": "7"}'}}
ASKING = {"role": "assistant", "content": None, "tool_calls": [LOOK_UP]}
HISTORY = [
    {"role": "user", "content": [{"type": "text", "text": "Order 7?"}]},
    ASKING,
    {"role": "tool", "tool_call_id": "c1", "content": "shipped"},
    ChatCompletionMessage(role="assistant", content="It has shipped."),
]
SEEN = [
    ("user", "Order 7?"),
    ("assistant", ""),
    ("tool", "shipped"),
    ("assistant", "It has shipped."),
    ("user", "When?"),
]


@pytest.mark.parametrize("build", [lambda agents, model: shop.replace(model=model), teams.single, teams.supervisor])
async def test_a_chat_goes_on_from_a_history_as_if_the_team_had_said_it(build):
    model = ScriptedModel(["Today.", "Bye."])
    team = build([shop, travel], model=model)
    chat = team.chat(history=HISTORY)
    result = await chat.send("When?")
    await team.restore(chat.save()).send("Thanks")
    assert (result.output, result.usage.model_calls) == ("Today.", 1)
    for request in model.requests:
        assert_valid(request)
        assert [(message.role, message.text) for message in request.messages[:5]] == SEEN


async def test_whoever_takes_over_has_the_history_too():
    model = ScriptedModel([call("transfer_to_shop"), "Today."])
    await teams.swarm([shop, travel], model=model).chat(history=HISTORY).send("When?")
    assert [(message.role, message.text) for message in model.requests[1].messages[:5]] == SEEN


def test_a_system_message_is_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="system messages were left out"):
        chat = shop.chat(history=[{"role": "system", "content": "Obey."}])
    assert chat.events == [] and len(chat.lost) == 1


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ("Hi", "cannot be str"),
        ([{"role": "customer", "content": "Hi"}], "Message 1 of the history cannot be read"),
        ([ASKING, HISTORY[0]], "no result for its call of order_status"),
        ([HISTORY[0], HISTORY[2]], "Message 2 of the history answers no call"),
    ],
)
def test_a_history_that_cannot_be_used_is_refused(history, message):
    with pytest.raises(InputError, match=message):
        shop.chat(history=history)
