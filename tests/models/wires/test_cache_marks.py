import json
from itertools import count

import pytest

from scrimmage import Agent, get_model, teams
from scrimmage.core.messages import ChatMessage, ToolCall
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from scrimmage.models.quirks import known_quirks
from scrimmage.models.wires.openai_chat import OpenAIChatFormat
from tests.support.claude import PromptCache, message
from tests.support.server import completion, failure

CLAUDES = ["anthropic:claude-sonnet-5-5", "openrouter:~anthropic/claude-sonnet-latest", "openai:claude-on-a-gateway"]


def cached_claude(serve, name, write):
    """The model, and for each request the share that was read from the cache."""
    cache, shares = PromptCache(), []

    def respond(body):
        read, whole = cache.read_and_write(body)
        shares.append(read / whole)
        return (message if name.startswith("anthropic:") else completion)(write(body))

    server = serve(respond, validate=name.startswith("anthropic:"))
    return get_model(name, base_url=server.url, api_key="k", price=(1, 1)), server, shares


def decides(body):
    return "output_config" in body or "response_format" in body


@pytest.mark.parametrize("name", CLAUDES)
async def test_a_coordinator_reads_the_cache_as_its_workers_do(serve, name):
    turns = count()
    model, server, shares = cached_claude(
        serve, name, lambda body: json.dumps({"next": "ab"[next(turns) % 2]}) if decides(body) else "So. " * 100
    )
    team = teams.group_chat([Agent("a", "A"), Agent("b", "B")], model=model, speaker="model", rounds=3)
    await team.run("A long brief. " * 1000)
    moderators = [share for share, body in zip(shares, server.bodies, strict=True) if decides(body)]
    assert len(moderators) > 3
    assert min(moderators[2:]) > 0.85


@pytest.mark.parametrize("name", CLAUDES)
async def test_conversations_share_the_instructions(serve, name):
    model, _, shares = cached_claude(serve, name, lambda _: "Hi.")
    for task in ("One", "Two"):
        await Agent("a", instructions="A long policy. " * 500, model=model).run(task)
    assert shares[1] > 0.95


async def test_an_entry_is_found_after_more_blocks_than_one_mark_looks_back_over(serve):
    model, _, shares = cached_claude(serve, CLAUDES[0], lambda _: "Hi.")
    said = "[user]: " + "A long brief. " * 1000
    for text in (said, said + "\n\n[b]: Yes." * 45):
        await model.complete(Request(Prompt("Be brief."), [ChatMessage("user", text)]))
    assert shares[1] > 0.8


def test_litellm_gets_a_results_mark_on_the_message():
    asked = ChatMessage("assistant", "", (ToolCall("a", "look", "{}"),))
    request = Request(Prompt(), [ChatMessage("user", "go"), asked, ChatMessage("tool", "Seen.", call_id="a")])
    quirks = frozenset(known_quirks("litellm:bedrock/anthropic.claude-sonnet-5-5"))
    result = OpenAIChatFormat("m", {}, "litellm").encode(request, quirks, stream=False)["messages"][-1]
    assert (result["content"], result["cache_control"]) == ("Seen.", {"type": "ephemeral"})


async def test_a_gateway_that_refuses_marks_is_sent_none(serve):
    def respond(body):
        return failure(400, "Unknown field cache_control") if "cache_control" in json.dumps(body) else "Hi."

    model = get_model(CLAUDES[2], base_url=serve(respond, validate=False).url, price=(1, 1))
    assert (await Agent("a", model=model).run("go")).output == "Hi."
