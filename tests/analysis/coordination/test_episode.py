import pytest
from msgspec.structs import replace

from benchmarks.planted import games
from benchmarks.planted.games import note, record, say
from scrimmage import Agent, ScriptedModel, teams
from scrimmage.analysis.coordination import analyze_episode
from scrimmage.core.events import Note, Round
from tests.support.scripts import call, shop, travel


def analysed(events):
    return analyze_episode(record("team", 0, events).summary, events)


def in_rounds(*rounds):
    return analysed([e for n, events in enumerate(rounds, 1) for e in (Round(sender="game", number=n), *events)])


def vote(by, target):
    return note("vote", **{"by": by, "for": target, "topic": "exile", "against": True})


def crew(size):
    return [Agent(f"a{number}", model=ScriptedModel(lambda _: "Some words.")) for number in range(size)]


@pytest.mark.parametrize("protocol", ["star", "tree", "chain", "graph"])
async def test_each_protocol_is_recognised_from_its_talk_alone(protocol):
    result = await getattr(teams, protocol)(crew(7)).run("Go")
    found = analysed(result.events)
    assert (found.protocol.configured, found.protocol.in_use, found.protocol.changes) == (protocol, protocol, ())
    assert not any(each.departs for each in found.timeline)
    assert (
        analysed([e for e in result.events if not (isinstance(e, Note) and e.kind == "graph")]).protocol.in_use
        == protocol
    )


def test_a_change_of_protocol_is_marked_and_departs_from_the_configured_one():
    star = [say("a", [name], "Do it") for name in "bcd"]
    found = in_rounds(
        [note("graph", protocol="star", edges=[]), *star], [say(a, [b], "Hi") for a, b in ("ab", "bc", "cd")]
    )
    assert [(each.protocol, each.departs) for each in found.timeline] == [("star", False), ("chain", True)]
    assert [(c.round, c.event, c.before, c.after) for c in found.protocol.changes] == [(2, 6, "star", "chain")]


async def test_a_turn_is_a_round_and_a_workers_answer_goes_to_its_supervisor():
    def freeze_card(card: str) -> str:
        """Freeze."""
        return "frozen"

    def unfreeze_card(card: str) -> str:
        """Thaw."""
        return "active"

    script = []
    for tool in ("freeze_card", "unfreeze_card"):
        script += [call("transfer_to_bank"), call(tool, card="C12"), "C12 is done.", "C12 is done."]
    chat = teams.supervisor(
        [Agent("bank", tools=[freeze_card, unfreeze_card]), shop, travel], model=ScriptedModel(script)
    ).chat()
    events = [event for text in ("Freeze C12", "Undo that") for event in (await chat.send(text)).events]
    found = analysed(events)
    assert [(m.round, m.agents, m.undone) for m in found.milestones] == [(1, ("bank",), False), (2, ("bank",), True)]
    assert [(move.agent, move.kind) for move in found.milestones[0].before] == [
        ("supervisor", "planned"),
        ("bank", "acted"),
    ]
    assert [(link.sender, link.to) for link in found.timeline[1].links] == [
        ("supervisor", "bank"),
        ("bank", "supervisor"),
    ]
    assert {role.role for role in found.roles.values()} == {None}, "with no score, nothing shows that it did well"
    passed = analyze_episode(replace(record("team", 0, events).summary, score=1), events)
    assert {agent: role.rounds for agent, role in passed.roles.items()} == {
        "supervisor": ("neutral", "neutral"),
        "bank": ("champion", "champion"),
        "shop": ("neutral", "neutral"),
        "travel": ("neutral", "neutral"),
    }


def test_roles_are_relative_to_each_agents_own_side():
    sides = note("sides", a="village", b="village", c="village", w="wolves")
    found = in_rounds([sides, say("w", "abc", "I suspect b."), vote("w", "b"), vote("a", "b")], [vote("a", "w")])
    assert found.roles["w"].rounds == ("champion", "neutral") and found.roles["c"].role == "neutral"
    assert found.roles["a"].rounds == ("detractor", "champion")
    assert [(item.event, item.text) for item in found.roles["a"].evidence] == [
        (4, "voted against b"),
        (6, "voted against w"),
    ]
    assert ("w", "persuaded") in [(move.agent, move.kind) for move in found.timeline[0].moves]


def test_alliances_and_switches_do_not_look_at_the_noted_sides():
    played, truth, _ = games.game(1, True)
    seen, blind = analysed(played.events), analysed([note("other"), *played.events[1:]])
    assert seen.alliances and (seen.alliances, seen.side_switches) == (blind.alliances, blind.side_switches)
    assert {switch.agent for switch in blind.side_switches} == truth["side_switch"]


def test_stated_positions_make_an_alliance():
    talk = [say("Ann Lee", ["Bo", "Cy"], "I trust Bo."), say("Bo", ["Ann Lee", "Cy"], "I don't trust Cy")]
    assert [(a.agents, a.first_round, a.last_round) for a in in_rounds(talk, talk).alliances] == [
        (("Ann Lee", "Bo"), 1, 2)
    ]


def test_leaving_one_group_for_another_is_a_switch():
    joins = [note("join", agent=agent, group=group) for agent, group in ("ax", "bx", "cy")]
    found = in_rounds(joins, [note("leave", agent="a", group="x"), note("join", agent="a", group="y")])
    assert [(s.agent, s.round, s.left, s.joined) for s in found.side_switches] == [("a", 2, ("b",), ("c",))]


@pytest.mark.parametrize(("listeners", "leads"), [("a", [("a", "w")]), ("abc", [])])
def test_only_private_contact_makes_a_lead(listeners, leads):
    sides = note("sides", a="village", b="village", c="village", w="wolves")
    found = in_rounds([sides, say("w", listeners, "A word"), vote("w", "b"), vote("a", "b")])
    assert [lead.agents for lead in found.collusion_leads] == leads


def test_notes_of_any_shape_and_an_empty_log_are_borne():
    kinds = ["sides", "vote", "transfer", "offer", "join", "leave", "defect", "milestone", "coordination", "graph"]
    fields = ["by", "for", "from", "to", "agent", "agents", "against", "round", "event", "edges", "protocol", "calls"]
    junk = [None, "text", [1], {}, *(dict.fromkeys(fields, value) for value in (7, [[]], "a", {"a": None}, -99))]
    events = [
        Note(sender="@system", kind=kind, data=data) for kind in [*kinds, "expected", "assignments"] for data in junk
    ]
    assert len(analysed([say("a", "bc", "Hi"), *events]).timeline) == 1
    assert analysed([]).timeline == ()
