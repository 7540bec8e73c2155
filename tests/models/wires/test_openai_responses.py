import json
import pickle

import pytest
from pydantic import BaseModel

from scrimmage import Agent, RunError, get_model, teams
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from tests.support.responses import called, reasoning, response, response_events, said
from tests.support.scripts import results, shop, travel
from tests.support.server import completion, event_stream, failure

pytestmark = pytest.mark.usefixtures("quick_retries")
LOOK_UP = ("order_status", {"order_id": "1"})
GO = ChatMessage("user", "go")
USE_RESPONSES = "Function tools with reasoning_effort are not supported here. To use function tools, use /v1/responses."


def model_on(server, name="openai:x", **settings):
    return get_model(name, base_url=server.url, **{"wire": "responses"} | settings)


def streamed(whole):
    return event_stream(*response_events(whole), done=False)


def kinds(body):
    return [item.get("type") or item["role"] for item in body["input"]]


@pytest.fixture(params=[lambda whole: whole, streamed], ids=["whole", "streamed"])
def sent(request):
    return request.param


async def test_reasoning_and_phases_go_back_in_their_order_and_nothing_is_stored(serve, sent):
    first = response(reasoning("a", "Hm."), said("Looking.", "commentary"), reasoning("b"), called(*LOOK_UP))
    server = serve([sent(first), sent(response(said("One moment.", "commentary"), said("Shipped.", "final_answer")))])
    result = await shop.replace(model=model_on(server, price=(1, 10, 0.1, 2))).run("go")
    assert result.output == "Shipped."
    assert server.bodies[1]["input"][1:-1] == first["output"]
    assert (server.bodies[0]["store"], server.bodies[0]["include"]) == (False, ["reasoning.encrypted_content"])
    assert server.bodies[0]["tools"][0]["strict"] is False
    assert result.usage.cost == pytest.approx(2 * (10 * 1 + 60 * 0.1 + 30 * 2 + 10 * 10) / 1e6)


async def test_reasoning_goes_to_its_author_only(serve):
    script = [
        response(reasoning("shop's"), called("transfer_to_travel", {})),
        response(reasoning("travel's"), called("transfer_to_shop", {})),
        response(said("Done.")),
    ]
    server = serve(script)
    await teams.swarm([shop, travel], start=shop, model=model_on(server)).run("go")
    returned = [[item["encrypted_content"] for item in body["input"] if "summary" in item] for body in server.bodies]
    assert returned == [[], [], ["shop's"]]


async def history_after(model, *, text=None, calls=slice(None)):
    reply = await model.complete(Request(Prompt(), [GO]))
    kept = reply.calls[calls]
    own = ChatMessage("assistant", text or reply.text, kept, private=reply.private, origin=reply.origin)
    return Request(Prompt(), [GO, own, *(ChatMessage("tool", "ok", call_id=call.id) for call in kept), GO])


@pytest.mark.parametrize("other", [{"name": "openai:y"}, {"wire": "chat"}])
async def test_reasoning_goes_to_no_other_model_or_format(serve, other):
    answer = "Hi." if "wire" in other else response(said("Hi."))
    server = serve([response(reasoning(), called(*LOOK_UP)), answer])
    await model_on(server, **other).complete(await history_after(model_on(server)))
    assert "sealed" not in json.dumps(server.bodies[1])


@pytest.mark.parametrize(
    ("output", "change", "expected"),
    [
        ("r c r c", {"calls": slice(1)}, "reasoning function_call function_call_output"),
        ("r m r c", {"calls": slice(0)}, "reasoning message"),
        ("r c", {"text": "Merged."}, "assistant reasoning function_call function_call_output"),
        ("r m", {"text": "Merged."}, "reasoning message"),
        ("m r", {}, "message"),
        ("unstored c", {}, "function_call function_call_output"),
    ],
)
async def test_a_history_that_was_edited_stays_valid(serve, output, change, expected):
    make = {
        "r": reasoning,
        "unstored": lambda: reasoning(None),
        "m": lambda: said("Hi."),
        "c": lambda: called(*LOOK_UP),
    }
    server = serve([response(*(make[kind]() for kind in output.split())), response(said("Hi."))])
    model = model_on(server)
    await model.complete(await history_after(model, **change))
    assert kinds(server.bodies[1])[1:-1] == expected.split()
    assert change.get("text", "") in json.dumps(server.bodies[1])


async def test_reasoning_that_cannot_be_decrypted_is_left_out_and_later_reasoning_is_not(serve):
    unreadable = failure(400, "The encrypted content could not be verified.", code="invalid_encrypted_content")
    script = [response(reasoning("old"), called(*LOOK_UP)), unreadable, response(reasoning("new"), called(*LOOK_UP))]
    server = serve([*script, response(said("Done."))])
    assert (await shop.replace(model=model_on(server)).run("go")).output == "Done."
    assert [item["encrypted_content"] for item in server.bodies[3]["input"] if "summary" in item] == ["new"]


@pytest.mark.parametrize(
    "output", [[("Hello.", None)], [("Hm.", "commentary")], [("Hm.", "commentary"), ("One.", None), ("Two.", None)]]
)
async def test_a_reader_is_shown_exactly_the_reply(serve, output):
    server, request, shown = serve([streamed(response(*(said(*each) for each in output)))]), Request(Prompt(), [GO]), []
    request.watcher.on_text = shown.append
    reply = await model_on(server).complete(request)
    assert "".join(shown) == reply.text != ""


async def test_images_a_typed_answer_and_settings_written_for_chat(serve):
    class Answer(BaseModel):
        total: int

    server = serve([response(said('{"total": 3}'))])
    model = model_on(server, reasoning_effort="low", reasoning={"summary": "auto"}, verbosity="low", max_tokens=99)
    result = await Agent("a", model=model, output_type=Answer).run("go", images=[b"\x89PNG"])
    body = server.bodies[0]
    assert result.output == Answer(total=3)
    assert (body["reasoning"], body["max_output_tokens"]) == ({"summary": "auto", "effort": "low"}, 99)
    assert (body["text"]["verbosity"], body["text"]["format"]["schema"]["required"]) == ("low", ["total"])
    assert body["input"][0]["content"][1]["image_url"].startswith("data:image/png;base64,")


@pytest.mark.parametrize(
    ("whole", "finish"),
    [
        (response(reasoning(), incomplete="max_output_tokens"), "length"),
        (response(said("Hal"), incomplete="content_filter"), "content_filter"),
        (response(status="failed", error={"code": "invalid_prompt", "message": "Flagged."}), "content_filter"),
        (response(said("") | {"content": [{"type": "refusal", "refusal": "No."}]}), "refusal"),
    ],
)
async def test_why_a_reply_stopped(serve, sent, whole, finish):
    reply = await model_on(serve([sent(whole)])).complete(Request(Prompt(), [GO]))
    assert (reply.finish, reply.usage.tokens) == (finish, 110)


async def test_cut_arguments_run_nothing_and_the_model_tries_again(serve, sent):
    cut = response(reasoning(), called("order_status", '{"order_id": "1'), incomplete="max_output_tokens")
    server = serve([sent(cut), response(called(*LOOK_UP)), response(said("Done."))])
    result = await shop.replace(model=model_on(server)).run("go")
    assert [each.failed for each in results(result.events)] == [True, False]


async def test_failures_inside_a_200_are_retried_and_what_they_billed_is_counted(serve):
    failed = response(status="failed", error={"code": "server_error", "message": "Oops."})
    broken = event_stream(*response_events(response(said("Hal")))[:-1], done=False)
    error = event_stream({"type": "error", "code": "rate_limit_exceeded", "message": "Slow down."}, done=False)
    server = serve([streamed(failed), broken, error, response(said("Hi."))])
    result = await Agent("a", model=model_on(server)).run("go")
    assert (result.output, result.usage.model_calls) == ("Hi.", 2)


async def test_an_overflow_in_a_stream_is_the_teams_failure(serve):
    error = {"type": "error", "error": {"code": "context_length_exceeded", "message": "Too long."}}
    with pytest.raises(RunError) as caught:
        await Agent("a", model=model_on(serve([event_stream(error, done=False)]))).run("go")
    assert caught.value.result.reason == "context_overflow"


async def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning_again(serve):
    refusal = "Encrypted content is not supported with this model."
    server = serve(lambda body: failure(400, refusal) if "include" in body else response(said("Hi.")))
    agent = Agent("a", model=model_on(server))
    assert [(await agent.run("go")).output for _ in range(2)] == ["Hi.", "Hi."]
    assert len(server.bodies) == 3


async def test_a_suggested_seed_is_left_out(serve):
    server = serve([response(said("Hi."))])
    await model_on(server).complete(Request(Prompt(), [GO], {"seed": 1}))
    assert "seed" not in server.bodies[0]


@pytest.mark.parametrize(
    ("name", "settings", "wire"),
    [
        ("openai:x", {}, "responses"),
        ("openai:x", {"base_url": "https://eu.api.openai.com/v1"}, "responses"),
        ("openai:x", {"base_url": "https://mine.openai.azure.com/openai/v1/"}, "responses"),
        ("openai:x", {"wire": "chat"}, "chat"),
        ("openai:x", {"stop": ["END"]}, "chat"),
        ("openai:x", {"base_url": "http://127.0.0.1:1/v1"}, "chat"),
        ("vllm:x", {"base_url": "http://127.0.0.1:1/v1/responses"}, "responses"),
        ("azure:x", {"base_url": "http://127.0.0.1:1"}, "responses"),
        ("azure:x", {"base_url": "http://127.0.0.1:1/openai/deployments/x?api-version=1"}, "chat"),
        ("groq:x", {}, "chat"),
    ],
)
def test_the_format_that_an_address_gets(name, settings, wire):
    assert get_model(name, **settings).wire == wire


@pytest.mark.parametrize(("name", "wire"), [("openai:x", "response"), ("anthropic:x", "chat"), ("local", "chat")])
def test_a_format_that_the_provider_lacks_is_refused(name, wire):
    with pytest.raises(ValueError, match="wire format"):
        get_model(name, wire=wire)


@pytest.mark.parametrize(("status", "words"), [(400, USE_RESPONSES), (404, "Only supported in v1/responses.")])
async def test_a_refusal_changes_the_format_and_leaves_reasoning_on(serve, status, words):
    server = serve(lambda body: response(said("Hi.")) if "input" in body else failure(status, words))
    model = model_on(server, wire=None, reasoning_effort="high", retries=0)
    for each in (model, model, pickle.loads(pickle.dumps(model))):
        assert (await shop.replace(model=each).run("go")).output == "Hi."
    assert [body.get("reasoning") for body in server.bodies[1:3]] == [{"effort": "high"}] * 2


async def test_the_users_choice_of_format_stands(serve):
    server = serve(lambda _: failure(400, USE_RESPONSES))
    with pytest.raises(RunError, match="use /v1/responses"):
        await shop.replace(model=model_on(server, wire="chat")).run("go")
    assert all("messages" in body for body in server.bodies)


async def test_azure_starts_on_responses_and_goes_to_chat_where_that_is_missing(serve, monkeypatch):
    server = serve([failure(404, "Resource not found"), completion("Hi.")])
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.origin)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "the-key")
    assert (await Agent("a", model="azure:x").run("go")).output == "Hi."
    seen = [(request.path, request.headers["api-key"]) for request in server.requests]
    assert seen == [("/openai/v1/responses", "the-key"), ("/openai/v1/chat/completions", "the-key")]
