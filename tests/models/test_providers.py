import json
import pickle
import re

import pytest

from scrimmage import Agent, RunError, get_model, teams
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from scrimmage.models.providers import PROVIDERS
from tests.support.scripts import shop, travel
from tests.support.server import chunk, completion, event_stream, failure

pytestmark = pytest.mark.usefixtures("quick_retries")
LOOK_UP = ("order_status", {"order_id": "1"})
SIGNATURE = {"google": {"thought_signature": "abc"}}


def calls_in(body):
    return [call for message in body["messages"] for call in message.get("tool_calls", ())]


@pytest.mark.parametrize("name", [name for name, row in PROVIDERS.items() if row.wire == "chat" or name == "openai"])
async def test_each_provider_reads_its_own_variables(serve, monkeypatch, name):
    server, row = serve(["Hi."]), PROVIDERS[name]
    monkeypatch.setenv(row.url_variable, server.url)
    monkeypatch.setenv(row.key_variable, "the-key")
    await shop.replace(model=get_model(f"{name}:org/model:tag", price=(1, 1))).run("go")
    request = server.requests[0]
    assert server.bodies[0]["model"] == "org/model:tag"
    assert request.headers["Authorization"] == "Bearer the-key"


@pytest.mark.parametrize(
    ("name", "message"),
    [("opnai:x", "Did you mean 'openai'"), ("gpt-4o", "openai:gpt-4o"), ("openai:", "no model"), (3, "not 3")],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(ValueError, match=message):
        get_model(name)


async def test_a_missing_key_is_named_when_the_model_is_first_used(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", serve([]).url)
    with pytest.raises(RunError, match="Set OPENAI_API_KEY"):
        await Agent("a", model="openai:gpt-4o").run("go")


async def test_a_pickled_model_carries_the_address_but_not_the_environments_key(serve, monkeypatch):
    server = serve(["Hi."])
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    model = get_model("openai:x")
    await Agent("a", model=model).run("go")
    assert server.url.encode() in pickle.dumps(model)
    assert b"sk-secret" not in pickle.dumps(model)


async def test_a_thought_signature_survives_streaming_and_a_handoff_and_goes_nowhere_else(serve):
    def streamed(name):
        entry = {"id": name, "function": {"name": name, "arguments": "{}"}, "extra_content": SIGNATURE}
        return event_stream(chunk(tool_calls=[entry]), chunk("stop"))

    gemini = serve([streamed("transfer_to_shop"), streamed("transfer_to_travel"), "Done."], validate=False)
    other = serve([completion(None, ("transfer_to_shop", {}))])
    members = [shop, travel.replace(model=get_model("openai:x", base_url=other.url))]
    await teams.swarm(members, model=get_model("gemini:x", base_url=gemini.url, stream=True)).run("go")
    signatures = [call["extra_content"]["google"]["thought_signature"] for call in calls_in(gemini.bodies[2])]
    assert signatures == ["abc", "abc", "skip_thought_signature_validator"]
    assert "extra_content" not in json.dumps(other.bodies)


async def test_openrouters_reasoning_details_are_joined_and_returned_and_its_cost_is_used(serve):
    pieces = [{"text": "a"}, {"text": "b"}, {"signature": "s"}]
    details = [chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, **piece}]) for piece in pieces]
    call = chunk("tool_calls", tool_calls=[{"id": "a", "function": {"name": "order_status", "arguments": "{}"}}])
    usage = {"prompt_tokens": 9, "completion_tokens": 1, "cost": 0.25}
    server = serve([event_stream(*details, call, {"usage": usage}), completion("Done.", usage=usage)], validate=False)
    result = await shop.replace(model=get_model("openrouter:anthropic/x", base_url=server.url)).run("go")
    (returned,) = server.bodies[1]["messages"][2]["reasoning_details"]
    assert (returned["text"], returned["signature"], result.usage.cost) == ("ab", "s", 0.5)
    assert server.bodies[0]["messages"][0]["content"][0]["cache_control"] == {"type": "ephemeral"}


async def test_mistral_gets_its_own_kind_of_ids_and_turns_and_the_log_keeps_ours(serve):
    script = [completion(None, ("transfer_to_shop", {})), completion(None, LOOK_UP), "Shipped.", "It shipped."]
    server = serve(script)
    team = teams.supervisor([shop], model=get_model("mistral:x", base_url=server.url), handoff_messages=True)
    result = await team.run("go")
    ids = [[call["id"] for call in calls_in(body)] for body in server.bodies]
    assert all(re.fullmatch(r"[A-Za-z0-9]{9}", call_id) for sent in ids for call_id in sent)
    assert ids[1][0] == ids[2][0] == ids[3][0]
    assert "tool user" not in " ".join(message["role"] for message in server.bodies[3]["messages"])
    assert "call_0" in repr(result.events)


@pytest.mark.parametrize(
    ("refusal", "is_refused"),
    [
        ("Use 'max_completion_tokens' instead.", lambda body: "max_tokens" in body),
        ("Extra inputs are not permitted: stream_options", lambda body: "stream_options" in body),
        ("Unsupported value: 'temperature' does not support 0", lambda body: "temperature" in body),
        ("System role not supported", lambda body: body["messages"][0]["role"] == "system"),
        ("This response_format type is unavailable", lambda body: "response_format" in body),
    ],
)
async def test_a_quirk_is_learned_from_one_refusal(serve, refusal, is_refused):
    server = serve(lambda body: failure(400, refusal) if is_refused(body) else "Hi.")
    model = get_model("openai:x", base_url=server.url, stream=True, max_tokens=9, retries=0)
    request = Request(
        Prompt("Be brief.", output_schema={"type": "object"}), [ChatMessage("user", "go")], {"temperature": 0}
    )
    assert [(await model.complete(request)).text for _ in range(2)] == ["Hi.", "Hi."]
    assert len(server.bodies) == 3


async def test_a_server_that_misses_its_reasoning_gets_it(serve):
    def deepseek(body):
        if len(body["messages"]) == 2:
            return completion(None, LOOK_UP, reasoning_content="hm")
        has_it = body["messages"][2].get("reasoning_content") == "hm"
        return "Done." if has_it else failure(400, "The reasoning_content in the thinking mode must be passed back")

    model = get_model("openai:x", base_url=serve(deepseek, validate=False).url)
    assert (await shop.replace(model=model).run("go")).output == "Done."


async def test_a_temperature_that_the_user_set_is_never_dropped(serve):
    model = get_model("openai:x", base_url=serve(lambda _: failure(400, "Bad temperature")).url, temperature=0)
    with pytest.raises(RunError, match="Bad temperature"):
        await Agent("a", model=model).run("go")
