import json
from itertools import count

import pytest

from scrimmage import Agent, get_model, teams
from scrimmage.teams import BoundedMemory
from tests.support.claude import binding, message
from tests.support.scripts import shop, travel
from tests.support.server import completion

pytestmark = pytest.mark.usefixtures("quick_retries")
IDS = count()


def look_up_then_answer(body):
    offered = {} if "tool_choice" in body else {tool["name"]: tool for tool in body.get("tools", ())}
    useful = [name for name in ("order_status", "transfer_to_shop", "load_skill", "search_tools") if name in offered]
    if not useful or "shipped" in json.dumps(body["messages"][-1]):
        return message("It has shipped. " * 20)
    arguments = dict.fromkeys(offered[useful[0]]["input_schema"].get("required", ()), "shop")
    return message({"type": "tool_use", "id": f"toolu_{next(IDS)}", "name": useful[0], "input": arguments})


def claude(server, name="claude-sonnet-5-5"):
    return get_model(f"anthropic:{name}", base_url=server.origin, api_key="k", price=(1, 1))


def thinking_in(body):
    return [block for entry in body["messages"] for block in entry["content"] if block["type"] == "thinking"]


async def talk(member):
    chat = member.chat()
    for order in range(3):
        await chat.send(f"Where is order {order}?")


@pytest.mark.parametrize(
    "build",
    [
        lambda model: teams.skills([shop, travel], model=model),
        lambda model: teams.retrieval([shop, travel], model=model),
        lambda model: teams.swarm([travel, shop], model=model),
        lambda model: shop.replace(model=model, max_steps=1),
        lambda model: shop.replace(model=model, planning_interval=2),
        lambda model: shop.replace(model=model, memory=BoundedMemory(400)),
    ],
)
async def test_thinking_goes_back_only_after_the_prefix_that_it_was_signed_over(serve, build):
    statuses = []
    strict = binding(look_up_then_answer)

    def respond(body):
        statuses.append(getattr(reply := strict(body), "status", 200))
        return reply

    server = serve(respond)
    await talk(build(claude(server)))
    assert set(statuses) == {200}
    assert any(map(thinking_in, server.bodies))


async def test_all_thinking_goes_back_while_nothing_changes(serve):
    server = serve(binding(look_up_then_answer))
    await talk(shop.replace(model=claude(server)))
    assert [len(thinking_in(body)) for body in server.bodies] == [0, 1, 2, 3, 4, 5]


async def test_a_model_that_is_not_known_to_bind_is_refused_once(serve):
    server = serve(binding(look_up_then_answer))
    await talk(shop.replace(model=claude(server, "new"), max_steps=1))
    assert len(server.bodies) == 6 + 1


async def test_a_model_that_does_not_bind_keeps_its_thinking_when_the_tools_change(serve):
    thinking = {"type": "thinking", "thinking": "hm", "signature": "s"}
    server = serve(lambda body: message(thinking, *look_up_then_answer(body)["content"]))
    await shop.replace(model=claude(server, "claude-sonnet-4-6"), max_steps=1).run("go")
    assert thinking_in(server.bodies[1]) == [thinking]


@pytest.mark.parametrize(("max_steps", "is_returned"), [(None, True), (1, False)])
async def test_the_same_holds_behind_a_gateway(serve, max_steps, is_returned):
    details = [{"type": "reasoning.text", "text": "hm", "signature": "s"}]
    script = [completion(None, ("order_status", {"order_id": "1"}), reasoning_details=details), "Done."]
    server = serve(script, validate=False)
    model = get_model("openrouter:anthropic/claude-opus-5.5", base_url=server.url, price=(1, 1))
    await shop.replace(model=model, max_steps=max_steps).run("go")
    assert ("reasoning_details" in server.bodies[1]["messages"][2]) == is_returned


async def test_blocks_go_back_in_the_order_in_which_they_came(serve):
    first, second = ({"type": "thinking", "thinking": word, "signature": word} for word in "ab")
    one, two = ({"type": "tool_use", "id": f"t{n}", "name": "order_status", "input": {"order_id": n}} for n in "12")
    reply = message(first, "One.", one, {"type": "redacted_thinking", "data": "x"}, second, "And two.", two)
    server = serve([reply, message("Done.")])
    await Agent("a", tools=shop.tools, model=claude(server)).run("go")
    assert server.bodies[1]["messages"][1]["content"] == reply["content"]
