from typing import TypedDict

import msgspec

from scrimmage import Agent, ScriptedModel, events, teams
from scrimmage.core.events import Event
from scrimmage.events import Message, ModelCall, Note, NoteKind, notes
from tests.support.scripts import call, shop, travel


class Bid(TypedDict):
    amount: int


BID = NoteKind[Bid]("bid")


def calls(result):
    return [event for event in result.events if isinstance(event, ModelCall)]


def test_every_event_class_is_public():
    assert {kind.__name__ for kind in Event.__args__} | {"Event"} <= set(events.__all__)


def test_a_typed_note_is_stored_and_read_as_a_plain_one():
    log = [BID.note("a", {"amount": 1}), Message(sender="a", audience=(), text="bid"), BID.note("b", {"amount": 2})]
    assert msgspec.to_builtins(log[0]) == {"type": "Note", "sender": "a", "kind": "bid", "data": {"amount": 1}}
    log = msgspec.json.decode(msgspec.json.encode([*log, Note(sender="a", kind="other")]), type=list[Event])
    assert [BID.matches(event) for event in log] == [True, False, True, False]
    assert (BID.read(log), BID.read(log, "b")) == ([{"amount": 1}, {"amount": 2}], [{"amount": 2}])


async def test_a_call_holds_its_reply_and_what_it_was_for():
    script = ['Surely {"agent": "shop"}', "First look it up.", call("nothing", id=1), "It has shipped."]
    team = teams.switchboard([shop.replace(planning_interval=5), travel], model=ScriptedModel(script))
    result = await team.run("Order 17?")
    assert [(each.purpose, each.reply.text, [c.name for c in each.reply.calls]) for each in calls(result)] == [
        ("decision", 'Surely {"agent": "shop"}', []),
        ("plan", "First look it up.", []),
        ("turn", "", ["nothing"]),
        ("turn", "It has shipped.", []),
    ]
    assert notes.DECISION.read(result.events) == [{"agent": "shop"}]


async def test_an_empty_reply_is_in_the_log_too():
    result = await Agent("a", model=ScriptedModel(["", "Hello."])).run("Hi")
    assert [each.reply.text for each in calls(result)] == ["", "Hello."]
