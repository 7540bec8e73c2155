import pytest
from msgspec.structs import replace

from scrimmage import ScriptedModel
from tests.support.any_wire import served
from tests.support.scripts import call
from tests.support.server import completion, failure

pytestmark = pytest.mark.usefixtures("quick_retries")


def able(request):
    last = request.messages[-1]
    if "tracking_code" in request.tool_names:
        return f"It is {last.text}." if last.role == "tool" else call("tracking_code", order_id="17")
    if "transfer_to_billing" in request.tool_names:
        return call("transfer_to_billing")
    return '{"item": "lamp", "quantity": 3}' if request.prompt.output_schema else "Here you are."


class Caching(ScriptedModel):
    async def complete(self, request):
        reply = await super().complete(request)
        is_repeat = any(earlier.instructions == request.instructions for earlier in self.requests[:-1])
        return replace(reply, usage=replace(reply.usage, cached_tokens=is_repeat * len(request.instructions) // 4))


def statuses(done):
    return {each["name"]: each["status"] for each in done.json["checks"] if each["status"] != "ok"}


@pytest.mark.parametrize("wire", ["chat", "responses"])
def test_a_model_that_does_everything(cli, openai_server, wire):
    server = openai_server(served(Caching(able)))
    done = cli("check", "openai:gpt-6.2-sol", "--model-setting", f"wire={wire}", "--json")
    assert (done.code, statuses(done), len(done.json["checks"]), done.json["wire"]) == (0, {}, 8, wire)
    assert done.json["model_calls"] == len(server.bodies) == 9
    assert 0 < done.json["cost"] < 0.05


def test_a_model_that_only_talks_is_told_what_to_do(cli, openai_server):
    openai_server(lambda _: completion("Hello.", usage=None))
    done = cli("check", "openai:unlisted", "--json")
    failed = dict.fromkeys(["tool_call", "handoff", "typed_answer"], "failed")
    assert statuses(done) == failed | dict.fromkeys(["streaming", "usage", "price"], "warning") | {"caching": "skipped"}
    assert (done.code, done.json["cost"]) == (1, None)
    assert all(each["advice"] for each in done.json["checks"] if each["status"] in ("failed", "warning"))


@pytest.mark.parametrize(("tokens", "words"), [(6000, "no cache use"), (4000, "OLLAMA_CONTEXT_LENGTH")])
def test_a_missing_cache_and_a_cut_prompt_are_told_apart(cli, openai_server, tokens, words):
    openai_server(lambda _: completion("Hello.", usage=(tokens, 1)))
    out = " ".join(cli("check", "openai:unlisted", "--price", "openai:unlisted=1,2").out.split())
    assert words in out
    assert "$1 a million tokens of input" in out


def test_a_refused_key_ends_it_after_one_request(cli, openai_server):
    server = openai_server(lambda _: failure(401, "Bad key sk-not-to-be-logged"))
    done = cli("check", "openai:x")
    assert (done.code, len(server.bodies), done.out.count("skipped")) == (1, 1, 7)
    assert "OPENAI_API_KEY" in done.out
    assert "sk-not" not in done.out + done.err


def test_a_stream_that_is_refused_fails(cli, openai_server):
    respond = served(Caching(able))
    openai_server(lambda body: failure(400, "Verify your organization.") if body.get("stream") else respond(body))
    assert statuses(cli("check", "openai:gpt-6.2-sol", "--json")) == {"streaming": "failed"}


def test_a_missing_key_is_bad_input(cli):
    done = cli("check", "openai:x")
    assert (done.code, "Set OPENAI_API_KEY" in done.err) == (2, True)
