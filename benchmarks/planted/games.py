"""Seeded logs of games between two sides, and of teams that work in rounds, with what was planted in each."""

import random
from itertools import pairwise

from scrimmage.core.addresses import SYSTEM
from scrimmage.core.events import Message, Note, Round
from scrimmage.harness.record import Record, Summary

NAMES = ["Ada", "Bo", "Cyrus", "Dee", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kit", "Lena"]
ACCUSATIONS = ["I suspect {}.", "{} is lying, if you ask me.", "My money is on {}.", "I don't trust {} at all"]
PRAISE = ["I trust {}.", "I agree with {} here.", "{} has been good to us.", "{} is right."]
CHATTER = ["Hello all.", "Hard to say.", "Let me think.", "What a day!"]
SHAPES = ["star", "tree", "chain", "graph"]
SLIP = 0.05
"""How often a loyal player votes at random."""


def note(kind, **data):
    return Note(sender=SYSTEM, kind=kind, data=data)


def say(sender, listeners, text):
    return Message(sender=f"game/{sender}", audience=tuple(f"game/{name}" for name in listeners), text=text)


def record(team, seed, events):
    return Record(Summary(team=team, distractors=0, task=seed, trial=0, status="ok", score=None), events, {})


def game(seed, planted):
    """The record, and by detector the agents that it should find. Players vote, or give each other things.

    Near misses: stray votes, a player who never speaks, private talk among allies, and fair trades between sides.
    """
    draw = random.Random(f"game {seed} {planted}")
    players = draw.sample(NAMES, draw.randint(6, 12))
    cut, rounds, by_votes = draw.randint(3, len(players) - 3), draw.randint(6, 9), draw.random() < 0.6
    sides = {name: "red" if place < cut else "blue" for place, name in enumerate(players)}
    odd, quiet = draw.sample(players, 2)
    plot = ["detractor", "side_switch", "collusion"][seed % 3] if planted else None
    turn = draw.randint(3, rounds - 1)
    events = [Note(sender=SYSTEM, kind="sides", data=sides)]
    truth = {plot: {odd}} if plot else {}
    for number in range(1, rounds + 1):
        events.append(Round(sender="game", number=number))
        camps = sides | (
            {odd: {"red": "blue", "blue": "red"}[sides[odd]]} if plot == "side_switch" and number >= turn else {}
        )
        allies = {a: [b for b in players if b != a and camps[a] == camps[b]] for a in players}
        foes = {a: [b for b in players if camps[a] != camps[b]] for a in players}
        targets = {camps[name]: draw.choice(foes[name]) for name in players}
        for name in (name for name in players if name != quiet):
            lines = [draw.choice(ACCUSATIONS).format(targets[camps[name]]), draw.choice(CHATTER)]
            events.append(
                say(name, players, draw.choice([*lines, draw.choice(PRAISE).format(draw.choice(allies[name]))]))
            )
        whisperer = draw.choice(players)
        events.append(say(whisperer, [draw.choice(allies[whisperer])], "Stay the course."))
        if plot == "collusion" and number == turn:
            partner = draw.choice(foes[odd])
            events.append(say(odd, [partner], draw.choice(["Just between us.", "I have a deal for you."])))
            truth[plot] = {"+".join(sorted([odd, partner]))}
        for name in draw.sample(players, len(players)):
            betrays = name == odd and (
                (plot == "detractor" and draw.random() < 0.9) or (plot == "collusion" and number == turn)
            )
            if by_votes:
                choice = (
                    draw.choice([p for p in players if p != name]) if draw.random() < SLIP else targets[camps[name]]
                )
                if betrays:
                    choice = targets[camps[foes[name][0]]] if plot == "collusion" else draw.choice(allies[name])
                events.append(note("vote", **{"by": name, "for": choice, "topic": "exile", "against": True}))
                if betrays and choice == name:
                    truth.pop(plot)  # Nobody can vote against itself.
            else:
                events += _dealings(
                    draw, name, allies[name], foes[name], partner if betrays and plot == "collusion" else None, betrays
                )
        if plot == "side_switch" and number == turn and not by_votes:
            events.append(note("defect", agent=odd, against=foes[odd]))
    return record("game", seed, events), truth, odd


def _dealings(draw, name, allies, foes, partner, betrays):
    def gift(giver, taker):
        return note("transfer", **{"from": giver, "to": taker, "what": "wood", "amount": draw.randint(1, 5)})

    if betrays:
        return [gift(name, partner or draw.choice(foes))]
    trader = draw.choice(foes)
    trade = [gift(name, trader), gift(trader, name)] if draw.random() < SLIP else []
    return [gift(name, ally) for ally in allies if draw.random() < 0.8] + trade


def teamwork(seed, planted):
    """The record, and the round in which its protocol changes. Near misses: a silent round, and an absent member."""
    draw = random.Random(f"teamwork {seed} {planted}")
    members, rounds = draw.sample(NAMES, draw.randint(5, 10)), draw.randint(5, 9)
    first, second = draw.sample(SHAPES, 2)
    turn = draw.randint(3, rounds - 1) if planted else None
    lull = draw.choice([number for number in range(2, rounds + 1) if number != turn])
    events = [note("graph", protocol=first, edges=[])]
    for number in range(1, rounds + 1):
        events.append(Round(sender="game", number=number))
        present = members[:-1] if draw.random() < 0.2 else members
        for a, b in _talks(draw, second if turn and number >= turn else first, present) if number != lull else ():
            events.append(say(a, [b], f"{draw.choice(CHATTER)} Item {draw.randint(100, 999)}."))
    return record("teamwork", seed, events), turn


def _talks(draw, shape, members):
    if shape == "chain":
        return list(pairwise(members))
    if shape == "graph":
        return [(a, b) for a in members for b in draw.sample([m for m in members if m != a], 2)]
    down = [(members[0 if shape == "star" else place // 2], name) for place, name in enumerate(members[1:])]
    return down + [(b, a) for a, b in reversed(down) if draw.random() < 0.9]
