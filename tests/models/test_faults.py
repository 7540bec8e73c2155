import asyncio
import email.utils
import time

import pytest
from aiohttp import web

from scrimmage import RunError, get_model
from scrimmage.core.events import Retry
from scrimmage.models.faults import Fault
from tests.support.scripts import results, shop
from tests.support.server import chunk, completion, cut_short, event_stream, failure

pytestmark = pytest.mark.usefixtures("quick_retries")


def agent_on(server, **options):
    return shop.replace(model=get_model("openai:x", base_url=server.url, **options))


async def hang_up(request):
    request.transport.close()
    return web.Response()


async def never_answer(request):
    await asyncio.Event().wait()


OVER_THE_PLAN = "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 9000."
PASSING = {
    "a minute's quota": lambda: failure(429, "Quota exceeded.", details=[{"quotaId": "RequestsPerMinute"}]),
    "a minute's tokens": lambda: failure(429, "Rate limit reached on tokens per min (TPM): Limit 6000, Used 5900."),
    "429": lambda: failure(429),
    "no such date": lambda: failure(429, headers={"Retry-After": f"Wed, 21 Oct {10**20} 07:28:00 GMT"}),
    "500": lambda: failure(500),
    "html 502": lambda: web.Response(status=502, text="<html><h1>Bad gateway</h1></html>"),
    "html 200": lambda: web.Response(text="<html>Please wait</html>"),
    "plain 200": lambda: web.Response(text="upstream timed out"),
    "empty body": lambda: web.Response(),
    "half a body": lambda: web.Response(text='{"choices": ['),
    "cut body": lambda: cut_short,
    "hang-up": lambda: hang_up,
    "time-out": lambda: never_answer,
    "no choices": lambda: {"choices": []},
    "null choices": lambda: {"choices": None},
    "null message": lambda: {"choices": [{"message": None}]},
    "a list": lambda: [1],
    "error in a 200": lambda: {"error": {"code": 502, "message": "Provider returned error"}},
    "finish error": lambda: completion("Half an ans", finish="error", usage=None),
    "unparsed call": lambda: failure(400, "Failed to call a function.", code="tool_use_failed"),
}


@pytest.mark.parametrize("name", PASSING)
async def test_a_passing_fault_is_retried_and_the_tool_runs_once(serve, name):
    server = serve([completion(None, ("order_status", {"order_id": "1"})), PASSING[name](), "Done."])
    result = await agent_on(server, timeout=2 if name == "time-out" else 60).run("go")
    assert (result.output, len(results(result.events)), result.usage.model_calls) == ("Done.", 1, 2)
    assert server.bodies[1] == server.bodies[2]


async def test_a_billed_reply_that_cannot_be_used_is_still_counted(serve):
    result = await agent_on(serve([completion() | {"choices": []}, "Done."])).run("go")
    assert result.usage.input_tokens == 200


@pytest.mark.parametrize(
    ("reply", "status", "reason"),
    [
        (lambda: failure(401), "provider_error", "key_refused"),
        (
            lambda: web.json_response([{"error": {"message": "API key not valid."}}], status=400),
            "provider_error",
            "key_refused",
        ),
        (lambda: failure(403, "Your input was flagged"), "provider_error", "request_refused"),
        (lambda: failure(429, code="insufficient_quota"), "provider_error", "no_credit"),
        (lambda: failure(413, OVER_THE_PLAN), "provider_error", "plan_limit"),
        (lambda: failure(429, OVER_THE_PLAN), "provider_error", "plan_limit"),
        (lambda: failure(429, details={"error_code": "enforced_spend_limit_reached"}), "provider_error", "no_credit"),
        (lambda: failure(400, "You have reached your specified API usage limits."), "provider_error", "no_credit"),
        (lambda: failure(429, code="credit_balance_exhausted"), "provider_error", "no_credit"),
        (lambda: failure(403, "Key limit exceeded"), "provider_error", "no_credit"),
        (lambda: failure(429, "Limit reached on tokens per day (TPD)"), "provider_error", "no_credit"),
        (lambda: failure(429, "Quota. " * 200, details=[{"quotaId": "RequestsPerDay"}]), "provider_error", "no_credit"),
        (lambda: failure(400, "Bad schema for set_spending_limit_per_day"), "provider_error", "request_refused"),
        (lambda: failure(404), "provider_error", "not_found"),
        (lambda: failure(400, "tools[0].function.name: string too long"), "provider_error", "request_refused"),
        (lambda: web.Response(status=307, headers={"Location": "/elsewhere"}), "provider_error", "not_found"),
        (lambda: web.json_response({"detail": [{"msg": "Bad"}]}, status=422), "provider_error", "request_refused"),
        (lambda: failure(429, headers={"Retry-After": "9999"}), "provider_error", "rate_limited"),
        (lambda: failure(400, code="context_length_exceeded"), "agent_error", "context_overflow"),
        (lambda: failure(400, "prompt is too long: 9 tokens > 8 maximum"), "agent_error", "context_overflow"),
        (lambda: {"error": {"message": "This model's maximum context length is 8"}}, "agent_error", "context_overflow"),
        (
            lambda: failure(400, "Invalid 'tools': array too long.", code="array_above_max_length"),
            "agent_error",
            "too_many_tools",
        ),
    ],
)
async def test_a_lasting_fault_is_named_and_not_retried(serve, reply, status, reason):
    server = serve(lambda _: reply())
    with pytest.raises(RunError) as caught:
        await agent_on(server).run("go")
    assert (caught.value.result.status, caught.value.result.reason, len(server.bodies)) == (status, reason, 1)


async def test_retries_back_off_with_jitter_and_end(serve):
    with pytest.raises(RunError, match="HTTP 503: Busy") as caught:
        await agent_on(serve(lambda _: failure(503, "Busy")), retries=7).run("go")
    delays = [event.delay for event in caught.value.result.events if isinstance(event, Retry)]
    assert len(delays) == 7
    assert delays == sorted(delays) and delays[-1] > delays[0]
    assert caught.value.result.status == "provider_error"


async def test_retry_after_is_honoured(serve):
    result = await agent_on(serve([failure(429, headers={"Retry-After": "0.2"}), "Done."])).run("go")
    assert [event.delay >= 0.2 for event in result.events if isinstance(event, Retry)] == [True]


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "2"}, b"", 2),
        ({"retry-after": "2", "retry-after-ms": "1500"}, b"", 1.5),
        ({"retry-after": email.utils.formatdate(time.time() - 60, usegmt=True)}, b"", 0),
        ({"retry-after": "soon"}, b"Please try again in 250ms.", 0.25),
        ({}, b"", None),
    ],
)
def test_every_form_of_retry_after_is_read(headers, body, seconds):
    assert Fault.from_response(429, body, headers).retry_after == seconds


async def test_concurrency_adapts_to_what_the_endpoint_takes(serve):
    active = refused = 0

    async def four_at_once(body):
        nonlocal active, refused
        if active >= 4:
            refused += 1
            return failure(429)
        active += 1
        await asyncio.sleep(0.02)
        active -= 1
        return "Done."

    agent = agent_on(serve(four_at_once, validate=False))
    outcomes = await asyncio.gather(*(agent.run("go") for _ in range(100)))
    assert {result.output for result in outcomes} == {"Done."}
    assert 0 < refused < 300  # Without adapting, all that wait are refused at every retry: about a thousand.


@pytest.mark.parametrize("status", [401, 500])
async def test_a_key_that_the_server_quotes_reaches_no_message_or_log(serve, status):
    server = serve(lambda _: failure(status, "Key sk-very-secret is wrong"))
    with pytest.raises(RunError) as caught:
        await agent_on(server, api_key="sk-very-secret", retries=1).run("go")
    told = f"{caught.value} {caught.value.result.events} {caught.value.__cause__}"
    assert "[hidden]" in told
    assert "very-secret" not in told


async def test_an_emoji_that_is_split_between_events_arrives_whole(serve):
    server = serve([event_stream(chunk(content="Hi \ud83d"), chunk(content="\ude00!"), chunk("stop"))])
    assert (await agent_on(server, stream=True).run("go")).output == "Hi 😀!"


async def test_an_outage_is_not_the_teams_fault_whatever_it_says(serve):
    server = serve([failure(503, "No server with this context window is up."), "Back."])
    assert (await agent_on(server).run("go")).output == "Back."


async def test_too_many_messages_are_not_too_many_tools(serve):
    server = serve([failure(400, "Invalid 'messages': array too long.", code="array_above_max_length")])
    with pytest.raises(RunError) as raised:
        await agent_on(server).run("go")
    assert raised.value.result.reason == "context_overflow"
