import asyncio
from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planted import desks, games
from benchmarks.planted.games import note, record, say
from scrimmage.analysis.coordination import analyze_episode
from scrimmage.analysis.coordination.episode import Contributions
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.core.events import Message, Round


@cache
def episodes():
    played = [asyncio.run(desks.episode(seed, seed % 2))[0] for seed in range(14)]
    return [*played, games.game(0, True)[0], games.game(1, False)[0], games.teamwork(0, True)[0]]


def values(summary, events):
    found = analyze_episode(summary, events)
    return [found.coordination, *(value for point in found.curve for value in (point.value, *point.sides.values()))]


@given(st.data())
def test_no_message_between_agents_raises_the_curve(data):
    """Not even one that repeats the ids and the words that mattered."""
    played = episodes()[data.draw(st.integers(0, 16))]
    said = [event for event in played.events if isinstance(event, Message)]
    addresses = st.sampled_from(sorted({event.sender for event in said if event.sender[0] != "@"}))
    texts = st.sampled_from(["Great work, team!", "ok", "Any news?", *(event.text for event in said)])
    events = played.events[:]
    for _ in range(data.draw(st.integers(1, 4))):
        before = values(played.summary, events)
        audience = tuple(data.draw(st.lists(addresses, min_size=1, max_size=3)))
        chatter = Message(sender=data.draw(addresses), audience=audience, text=data.draw(texts))
        events.insert(data.draw(st.integers(0, len(events))), chatter)
        assert all(now <= then for now, then in zip(values(played.summary, events), before, strict=True))


def test_removing_an_unused_message_never_lowers_the_curve():
    rose = 0
    for played in episodes():
        log, before = Transcript(played.events), values(played.summary, played.events)
        used = Contributions(log, played.summary).used
        for index in [speech.event for speech in log.talk if speech.event not in used][:8]:
            after = values(played.summary, played.events[:index] + played.events[index + 1 :])
            assert all(now >= then for now, then in zip(after, before, strict=True))
            rose += after[0] > before[0]
    assert rose


def curve(*rounds, sides=None):
    events = [note("sides", **sides)] if sides else []
    for number, happenings in enumerate(rounds, 1):
        events += [Round(sender="game", number=number), *happenings]
    played = record("game", 0, events)
    return analyze_episode(played.summary, events).curve


def test_actions_raise_it_silence_keeps_it_and_waste_lowers_it():
    tip, built = say("a", ["b"], "The bridge needs planks"), note("milestone", text="Bridge planks laid", agents=["b"])
    points = curve([tip, built], [], [say("a", ["b"], "PASS")], [say("a", ["b"], "Nice weather")], [tip, built])
    assert [round(point.value, 3) for point in points] == [0.75, 0.75, 0.75, 0.5, 0.6]
    assert [(point.gains, point.costs) for point in points[::3]] == [((2,), ()), ((), (7,))]


def test_being_guarded_with_opponents_costs_nothing_and_sides_are_judged_apart():
    sides = {"a": "red", "b": "red", "c": "blue"}
    first, second = curve([say("a", ["b", "c"], "No comment")], [say("a", ["b"], "Nice weather")], sides=sides)
    assert (first.sides, second.sides) == ({"red": 0.5, "blue": 0.5}, {"red": 1 / 3, "blue": 0.5})
