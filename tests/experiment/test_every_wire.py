"""`compare` plays every architecture over each wire format, against a server that refuses what the provider does."""

import json

import pytest

from scrimmage import Task, compare
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from tests.support.any_wire import served

WIRES = {
    "chat": ("openai:gpt-6.2-sol", {"wire": "chat"}, "/v1/chat/completions", '"tool_call_id"'),
    "responses": ("openai:gpt-6.2-sol", {"wire": "responses"}, "/v1/responses", '"encrypted_content"'),
    # Under a higher cap, Anthropic's format always streams.
    "anthropic": ("anthropic:claude-sonnet-5-5", {"max_tokens": 16_000}, "/v1/messages", '"signature"'),
}


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("wire", WIRES)
def test_every_architecture_plays_to_a_verdict(serve, tmp_path, wire, stream):
    model, settings, path, sent_back = WIRES[wire]
    server = serve(served(StandIn()))
    comparison = compare(
        [Task("1", ["Where is my order?", "And my card?"], expected=".")],  # Any answer passes, and no failure does.
        agents=stand_in_agents(),
        teams=list(ARCHITECTURES),
        model=model,
        model_settings=settings | {"base_url": server.url, "stream": stream, "retries": 0},
        out=tmp_path,
        progress=False,
    )
    assert {cell.team: (cell.scored, cell.score) for cell in comparison.cells} == dict.fromkeys(ARCHITECTURES, (1, 1))
    assert comparison.pairs and comparison.summary
    assert sum(cell.model_calls for cell in comparison.cells) == len(server.bodies), "a request was refused"
    assert {request.path for request in server.requests} == {path}
    assert {bool(body.get("stream")) for body in server.bodies} == {stream}
    assert sent_back in json.dumps(server.bodies)
