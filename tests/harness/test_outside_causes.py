import asyncio
import time

import pytest
from aiohttp import web

import tests.support.peers  # noqa: F401
from scrimmage import Agent, Limits, ProviderError, ScriptedModel, Task, acompare, get_model
from scrimmage.core.errors import ToolError, ToolOutage
from scrimmage.core.events import ModelCall
from scrimmage.core.usage import Usage
from scrimmage.harness.outside_causes import prompt_was_cut
from scrimmage.toolkit import foreign_agent, web_search
from tests.support.clock import LIMIT
from tests.support.scripts import call
from tests.support.server import failure


@pytest.fixture
def play(tmp_path):
    async def play(model, *tools, tasks=1):
        tasks = [Task(number, "Go.", expected="done") for number in range(tasks)]
        options = {"out": tmp_path / "out", "floor": False, "progress": False, "concurrency": 1}
        options |= {"agents": [Agent("a", "A", tools=tools)], "teams": ["single"], "max_episode_seconds": LIMIT}
        return (await acompare(tasks, model=model, trials=1, **options)).episodes[0]

    return play


@pytest.fixture
def take(monkeypatch):
    async def take(share_of_the_limit):
        monotonic = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + share_of_the_limit * LIMIT)
        await asyncio.sleep(1e-9)

    return take


async def test_time_in_failed_attempts_is_given_back(play, take):
    async def flaky(request):
        for share in (0.7, 1.5, 0.7):
            await take(share)
            request.watcher.retrying("HTTP 504", 0)
        await take(0.7)
        return "done"

    assert (await play(ScriptedModel(flaky))).score == 1


async def test_a_run_outside_a_comparison_gets_that_time_back_too(take):
    async def flaky(request):
        await take(0.7)
        request.watcher.retrying("HTTP 504", 0)
        await take(0.7)
        return "done"

    assert (await Agent("a", model=ScriptedModel(flaky)).run("go", limits=Limits(seconds=LIMIT))).output == "done"


@pytest.mark.parametrize(
    ("share", "ending", "score", "reason"),
    [
        (1.5, "done", 0, "seconds"),
        (1.5, call("look"), 0, "seconds"),
        (1.5, ProviderError("server_error", "HTTP 504"), None, "server_error"),
        (2.5, "done", None, "stalled"),
    ],
)
async def test_a_call_at_the_limit_shows_whose_fault_it_is(play, take, share, ending, score, reason):
    async def slow(request):
        await take(share)
        return ending

    episode = await play(ScriptedModel(slow))
    assert (episode.score, episode.reason) == (score, reason)


async def test_a_model_that_is_still_writing_at_the_limit_is_the_teams_fault(play, take):
    async def endless(request):
        while True:
            await take(0.3)
            request.watcher.progressed()

    episode = await play(ScriptedModel(endless))
    assert (episode.score, episode.reason) == (0, "seconds")


async def test_a_slow_tool_is_the_teams_fault(play, take):
    async def look() -> str:
        """Look."""
        await take(1.1)
        await asyncio.Event().wait()

    episode = await play(ScriptedModel([call("look")]), look)
    assert (episode.score, episode.reason) == (0, "seconds")


async def test_a_spent_account_stops_the_sweep_at_its_first_request(play, serve):
    server = serve(lambda _: failure(429, code="project_spend_limit_exceeded"))
    with pytest.raises(ValueError, match="spend cap"):
        await play(get_model("openai:m", base_url=server.url), tasks=5)
    assert len(server.bodies) == 1


@pytest.mark.parametrize("answer", ["done", "I could not search."])
@pytest.mark.parametrize(("provider", "status"), [("duckduckgo", 202), ("serper", 429), ("serper", 503)])
async def test_a_blocked_search_leaves_the_episode_unscored(play, provider, status, answer):
    from aiohttp.test_utils import TestServer

    async def blocked(request):
        return web.Response(status=status)

    app = web.Application()
    app.router.add_post("/{path:.*}", blocked)
    async with TestServer(app, host="127.0.0.1") as server:
        search = web_search(provider, base_url=str(server.make_url("")), api_key="k" * (provider == "serper"))
        episode = await play(ScriptedModel([call("web_search", query="bats"), answer]), search)
    assert (episode.score, episode.status, episode.reason) == (None, "provider_error", "tool_outage")


@pytest.mark.parametrize(
    ("error", "second", "score"), [(ToolOutage, "bats", 1), (ToolOutage, "owls", None), (ToolError, "owls", 1)]
)
async def test_an_outage_is_made_good_only_by_the_same_call(play, error, second, score):
    errors = [error("Down.")]

    def look(query: str) -> str:
        """Look."""
        if errors:
            raise errors.pop()
        return "Found."

    model = ScriptedModel([call("look", query="bats"), call("look", query=second), "done"])
    assert (await play(model, look)).score == score


def calls(model, sizes):
    fields = {"sender": "a", "model": model, "role": "worker", "seconds": 0, "prompt": "p", "seen": 0}
    return [ModelCall(**fields, characters=sent, usage=Usage(input_tokens=tokens)) for sent, tokens in sizes]


@pytest.mark.parametrize(
    ("model", "window", "is_cut"),
    [("ollama:m", 4096, True), ("openai:m", 4096, True), ("ollama:m", 3000, True), ("ollama:m", 10**5, False)],
)
def test_dropping_old_messages_from_a_chat_of_short_turns_is_seen(model, window, is_cut):
    turns, sizes = [], []
    for number in range(45):
        turns.append(300 + number * 37 % 200)
        kept = next(sum(turns[first:]) for first in range(len(turns)) if sum(turns[first:]) // 4 <= window)
        sizes.append((sum(turns), kept // 4))
    assert prompt_was_cut(calls(model, sizes)) == is_cut


@pytest.mark.parametrize(("model", "is_cut"), [("ollama:m", True), ("openai:m", False)])
def test_one_message_that_ollama_cut_to_its_window_is_seen(model, is_cut):
    assert prompt_was_cut(calls(model, [(22_000, 4096)])) == is_cut


async def test_a_foreign_agents_stalled_model_is_not_its_fault(tmp_path, take):
    from langchain_core.language_models import FakeListChatModel
    from langgraph.graph import MessagesState, StateGraph

    class Stalled(FakeListChatModel):
        async def _agenerate(self, *positional, **named):
            await take(2.5)
            await asyncio.Event().wait()

    async def node(state):
        return {"messages": [await Stalled(responses=[""]).ainvoke(state["messages"])]}

    agent = foreign_agent(StateGraph(MessagesState).add_node(node).set_entry_point("node").compile(), "theirs")
    options = {"out": tmp_path, "floor": False, "progress": False, "trials": 1, "max_episode_seconds": LIMIT}
    result = await acompare([Task(0, "Go.", expected="done")], teams=[agent], model=ScriptedModel([]), **options)
    assert [(episode.score, episode.reason) for episode in result.episodes] == [(None, "stalled")]
