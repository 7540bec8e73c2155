import json

import agents as sdk
import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from scrimmage import Agent, ScriptedModel, teams
from tests.serve.test_openai_api import PIXEL, client_of, stored
from tests.support.served import served


async def test_a_response_fits_the_sdks_type_and_the_next_can_follow_it_after_a_restart(shop, tmp_path):
    async with client_of(shop.team, tmp_path) as client:
        raw = await client.responses.with_raw_response.create(model="any", input="add tea")
    first = Response.model_validate_json(raw.text, strict=True)
    assert (first.output_text, first.status) == ("Done.\n", "completed")
    assert first.usage.total_tokens == stored(tmp_path)[0].usage.tokens
    async with client_of(shop.team, tmp_path) as client:
        second = await client.responses.create(model="any", input="add jam", previous_response_id=first.id)
        shown = [
            (await client.responses.create(model="any", input="show", previous_response_id=earlier.id)).output_text
            for earlier in (second, first)
        ]
    assert "cart=tea+jam" in shown[0] and "cart=tea" in shown[1] and "jam" not in shown[1]
    assert shop.handoffs == 1


async def test_a_stream_fits_the_sdks_types_and_its_helper(shop, tmp_path):
    async with client_of(shop.team, tmp_path) as client:
        async with client.responses.stream(model="any", input="add tea") as stream:
            text = "".join([event.delta async for event in stream if event.type == "response.output_text.delta"])
            assert text == (await stream.get_final_response()).output_text == "Done.\n"
        async with client.responses.with_streaming_response.create(model="any", input="hi", stream=True) as raw:
            lines = [line.removeprefix("data: ") async for line in raw.iter_lines() if line.startswith("data: ")]
    events = list(map(pydantic.TypeAdapter(ResponseStreamEvent).validate_json, lines))
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert (events[0].type, events[-1].type) == ("response.created", "response.completed")


async def test_the_agents_sdk_works_with_its_defaults(shop, tmp_path, monkeypatch):
    config = sdk.RunConfig(tracing_disabled=True)  # It would upload traces to OpenAI.
    agent = sdk.Agent(name="Front", instructions="Be brief.")
    async with served(shop.team, tmp_path) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "k")
        first = await sdk.Runner.run(agent, "add tea", run_config=config)
        second = sdk.Runner.run_streamed(
            agent, [*first.to_input_list(), {"role": "user", "content": "add jam"}], run_config=config
        )
        kinds = [event.data.type async for event in second.stream_events() if event.type == "raw_response_event"]
        third = await sdk.Runner.run(agent, "show", previous_response_id=second.last_response_id, run_config=config)
    assert first.final_output == second.final_output == "Done.\n" and "response.output_text.delta" in kinds
    assert "cart=tea+jam" in third.final_output and first.context_wrapper.usage.total_tokens > 0
    assert len(stored(tmp_path)) == 1


async def test_a_conversation_and_a_reference_to_a_message_go_on_too(shop, tmp_path):
    async with client_of(shop.team, tmp_path) as client:
        await client.responses.create(model="any", input="add tea", conversation="c1")
        named = await client.responses.create(model="any", input="show", conversation={"id": "c1"})
        first = await client.responses.create(model="any", input="add jam")
        items = [{"role": "user", "content": "add jam"}, {"type": "item_reference", "id": first.output[0].id}]
        referred = await client.responses.create(model="any", input=[*items, {"role": "user", "content": "show"}])
    assert "cart=tea" in named.output_text and referred.output_text.count("cart=jam") == 1


async def test_another_caller_cannot_follow_a_response(shop, tmp_path):
    async with client_of(shop.team, tmp_path) as client:
        first = await client.responses.create(model="any", input="add tea", user="ada")
        with pytest.raises(openai.BadRequestError) as raised:
            await client.responses.create(model="any", input="show", previous_response_id=first.id, user="bo")
    assert raised.value.code == "previous_response_not_found"


async def test_an_approval_is_asked_for_and_given(shop, tmp_path):
    async with client_of(shop.team, tmp_path) as client:
        asking = await client.responses.create(model="any", input="refund 7")
        assert asking.scrimmage["status"] == "paused" and shop.refunded == []
        await client.responses.create(model="any", input="yes", previous_response_id=asking.id)
    assert shop.refunded == ["7"]


async def test_an_image_is_passed_on_and_a_file_stops_only_the_request_that_brings_it(shop, tmp_path):
    picture = {"role": "user", "content": [{"type": "input_image", "image_url": PIXEL, "detail": "auto"}]}
    file = {"role": "user", "content": [{"type": "input_file", "file_data": "eA==", "filename": "a.pdf"}]}
    async with client_of(shop.team, tmp_path) as client:
        with pytest.raises(openai.BadRequestError, match="not a part of type 'input_file'"):
            await client.responses.create(model="any", input=[file])
        reply = await client.responses.create(model="any", input=[file, picture])
    assert "could not be read" in reply.output_text and shop.model.requests[-1].messages[0].images[0].url == PIXEL


@pytest.mark.parametrize(
    "fields", [{"input": ""}, {"input": "hi", "background": True}, {"input": [{"role": "user", "content": 7}]}, {}]
)
async def test_a_request_that_cannot_be_used_gets_a_400(shop, tmp_path, fields):
    async with client_of(shop.team, tmp_path) as client:
        with pytest.raises(openai.BadRequestError):
            await client.responses.create(model="any", **fields)
    assert shop.model.requests == []


async def test_a_failure_in_a_stream_that_has_begun_raises_in_the_client(tmp_path, shop, monkeypatch):
    monkeypatch.setattr("scrimmage.serve.run_text.HOLD_SECONDS", 0)
    model = ScriptedModel([["Let me see.", ScriptedModel.call("none")], RuntimeError("inside")])
    async with client_of(Agent("shop", model=model), tmp_path) as client:
        stream = await client.responses.create(model="any", input="hi", stream=True)
        with pytest.raises(openai.APIError, match="The team failed"):
            [event async for event in stream]


@pytest.mark.parametrize("stream", [False, True])
async def test_guards_hold_for_a_served_team(tmp_path, stream, monkeypatch):
    monkeypatch.setattr("scrimmage.serve.run_text.HOLD_SECONDS", 0)
    model, guards = ScriptedModel(lambda request: "It is 4111."), [lambda text: "4111" not in text]
    async with client_of(
        teams.single([Agent("a")], model=model).guarded(input=guards, output=guards), tmp_path
    ) as client:
        for text, status, code in (("Use 4111", 400, "input_guard"), ("My card?", 500, "rejected")):
            with pytest.raises(openai.APIStatusError) as raised:
                await client.responses.create(model="any", input=text, stream=stream)
            assert (raised.value.status_code, raised.value.code) == (status, code)
            assert "4111" not in json.dumps(raised.value.body)
    assert len(model.requests) == 1 and [each.reason for each in stored(tmp_path)] == ["input_guard", "output_guard"]
