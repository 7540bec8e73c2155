import asyncio

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage import Agent, Limits, ScriptedModel, teams
from scrimmage.agents.memory.bounded import NOTE_TAKER
from scrimmage.agents.memory.context_window import rebuild
from scrimmage.core.events import Event, ModelCall
from scrimmage.teams import BoundedMemory, cognitive
from scrimmage.teams.base.hub import Hub
from scrimmage.util.errors import InputError
from scrimmage.util.ranking import best_matches
from tests.support.crews import crew, notes
from tests.support.scripts import assert_valid, call, everything_in, results, shop

FILLER = "Nothing of note happened today, and the weather stayed much the same. " * 2


def characters(request):
    return request.characters - request.prompt.characters


def is_summary(request):
    return request.prompt == NOTE_TAKER


def chatting(memory):
    model = ScriptedModel(lambda request: f"Summary {len(model.requests)}." if is_summary(request) else "Noted.")
    return model, Agent("a", model=model, memory=memory).chat()


async def test_a_short_conversation_is_sent_as_it_is():
    model, chat = chatting(BoundedMemory())
    await chat.send("One.")
    await chat.send("Two.")
    assert [message.text for message in model.requests[1].messages] == ["One.", "Noted.", "Two."]


async def test_what_leaves_the_window_is_summarised_once_and_can_be_retrieved():
    model, chat = chatting(BoundedMemory(600))
    await chat.send("The locker code is 4711.")
    for day in range(40):
        await chat.send(f"Day {day}: {FILLER}")
    assert "4711" not in everything_in(model.requests[-1])
    await chat.send("What is the locker code?")
    summaries, last = [r for r in model.requests if is_summary(r)], everything_in(model.requests[-1])
    assert 1 < len(summaries) < 20
    assert sum("Day 7:" in everything_in(request) for request in summaries) == 1
    assert "The summary so far:\nSummary" in everything_in(summaries[-1])
    assert all(part in last for part in ("4711", "earlier messages are left out", "Summary", "Day 39:"))
    assert chat.usage.model_calls == len(model.requests)


async def test_without_summaries_or_retrieval_it_is_a_plain_window():
    model, chat = chatting(BoundedMemory(300, summarise=False, retrieve=0))
    for day in range(20):
        await chat.send(f"Day {day}: {FILLER}")
    assert len(model.requests) == 20
    assert "Day 0:" not in everything_in(model.requests[-1])


async def test_the_request_outlasts_a_long_run_of_tool_calls_and_an_oversized_result_is_cut_in_the_open():
    def read(size: int) -> str:
        return "y" * size

    model = ScriptedModel([*[call("read", size=300)] * 8, call("read", size=50_000), "Done."])
    reader = Agent("a", tools=[read], model=model, memory=BoundedMemory(400, summarise=False, retrieve=0))
    result = await reader.run("Count the letters.")
    assert "Count the letters." in everything_in(model.requests[-1])
    assert "characters left out]" in model.requests[-1].messages[-1].text
    assert len(results(result.events)[-1].text) == 50_000


@given(
    st.builds(BoundedMemory, st.integers(300, 900), st.booleans(), st.integers(0, 30)),
    st.lists(st.tuples(st.integers(1, 3000), st.integers(0, 3)), min_size=4, max_size=12),
)
def test_every_request_is_valid_within_budget_and_can_be_rebuilt_from_the_stored_log(memory, turns):
    async def echo(size: int) -> str:
        return ("word " * size)[:size]

    def respond(request):
        if is_summary(request):
            return "An overlong summary. " * 300
        return script.pop(0)

    async def converse():
        for size, calls in turns:
            script.extend([[call("echo", size=size)] * calls, "Done."] if calls else ["word " * (size // 5 + 1)])
            await chat.send(("word " * size)[:size])

    script, model = [], ScriptedModel(respond)
    chat = Agent("a", tools=[echo], model=model, memory=memory).chat()
    asyncio.run(converse())
    stored = msgspec.json.decode(msgspec.json.encode(chat.events), type=list[Event])
    for request, made in zip(model.requests, [e for e in stored if isinstance(e, ModelCall)], strict=True):
        assert_valid(request)
        assert characters(request) <= memory.tokens * 4
        assert rebuild(stored, made) == request.messages


@pytest.mark.parametrize("build", [teams.star, teams.graph, teams.chain, teams.group_chat])
async def test_a_teams_coordinator_keeps_to_its_members_budget_too(build):
    agents = [cognitive(agent.replace(memory=BoundedMemory(700)), reasoning="reflexion") for agent in crew("abc")]
    model = ScriptedModel(lambda request: FILLER)
    chat = build(agents, model=model).chat(limits=Limits(model_calls=None))
    for _ in range(12):
        await chat.send(FILLER)
    assert any(map(is_summary, model.requests))
    assert max(map(characters, model.requests)) <= 700 * 4


async def test_neither_summaries_nor_retrieval_reach_what_the_agent_did_not_hear():
    a, b = (agent.replace(memory=BoundedMemory(300)) for agent in crew("ab"))
    model = ScriptedModel(lambda request: FILLER)
    async with Hub([a, b], model=model) as hub:
        hub.broadcast("The password is swordfish.", to=a)
        for _ in range(15):
            await hub.speak(b, "What is the password?")
    assert any(map(is_summary, model.requests))
    assert not any("swordfish" in everything_in(request) for request in model.requests)


def test_rare_words_decide_the_ranking():
    texts = ["the cat sat", "the dog and the bone", "the the the", "nothing here", "私の猫"]
    assert best_matches("the Dog", texts, 2) == [1, 2]
    assert best_matches("猫はどこ", texts, 5) == [4]
    assert best_matches("absent", texts, 5) == best_matches("cat", [], 5) == []


def thinking():
    def respond(request):
        if "Think in private" in request.messages[-1].text:
            return f"Thought {len(model.requests)}."
        has_looked = any(message.role == "tool" for message in request.messages[-2:])
        return "Shipped." if has_looked or not request.tool_names else call("order_status", order_id="17")

    model = ScriptedModel(respond)
    return model


@pytest.mark.parametrize(("style", "expected"), [("cot", "T..T.."), ("react", "T.T.T.T."), ("reflexion", "..T..")])
async def test_each_style_thinks_at_its_own_moments_and_in_private(style, expected):
    model, (peer,) = thinking(), crew("b")
    thinker = cognitive(shop, reasoning=style)
    async with Hub([thinker, peer], model=model) as hub:
        await hub.speak(thinker, "Where is 17?")
        await hub.speak(thinker, "Sure?")
        await hub.speak(peer)
    *own, peers = model.requests
    assert "".join("." if request.tool_names else "T" for request in own) == expected
    assert f"Thought {expected.rindex('T') + 1}." in everything_in(own[-1])
    assert "Thought" not in everything_in(peers)
    for request in own:
        assert_valid(request)


async def test_a_persona_leads_the_instructions_and_the_picture_of_the_others_is_revised():
    model, (a, b) = thinking(), crew("ab")
    watcher = cognitive(a, persona="You are wary.", neighbours=True)
    async with Hub([watcher, b], "Go.", model=model) as hub:
        for speaker in (watcher, b, watcher):
            await hub.speak(speaker)
    assert model.requests[1].instructions == "You are wary.\n\na"
    assert "Thought 1." in everything_in(model.requests[3]) and "[b]: Shipped." in everything_in(model.requests[3])
    assert [note.data["text"] for note in notes(hub.events, "picture")] == ["Thought 1.", "Thought 4."]


async def test_a_board_is_shared_by_those_who_hold_it_and_only_within_one_conversation():
    a, b, c = (cognitive(x, shared_memory=board) for x, board in zip(crew("abc"), ["us", "us", "them"], strict=True))
    saves = [call("save_note", topic="door code", text=code) for code in ("1111", "2222", "9" * 3000)]
    search = [call("search_notes", query="code"), "Done."]
    model = ScriptedModel([saves, "Done.", *search * 3])
    events = (await teams.sequential([a, b, c], model=model).run("Go.")).events
    *_, too_long, found, elsewhere = (result.text for result in results(events))
    later = results((await b.replace(model=model).run("Go.")).events)[0].text
    assert found == "door code (from a): 2222"
    assert "at most 2000" in too_long
    assert elsewhere == later == "No note matches. The latest topics: none."


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: BoundedMemory(10), "300 or more"),
        (lambda: BoundedMemory(retrieve=-1), "0 or more"),
        (lambda: cognitive(shop, reasoning="reflection"), "Did you mean 'reflexion'"),
        (lambda: cognitive([shop]), "takes one agent"),
        (lambda: cognitive(shop, shared_memory=True), "must be text"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
