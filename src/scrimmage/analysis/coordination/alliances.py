"""Alliances, side switches and possible collusion. Only the last of these looks at the sides that a suite notes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, combinations, groupby
from math import comb

from scrimmage.analysis.coordination.contributions import described, without_trades, worth
from scrimmage.analysis.coordination.findings import Alliance, Lead, SideSwitch
from scrimmage.analysis.coordination.stances import Stance
from scrimmage.analysis.coordination.transcript import Transcript, names

Pair = tuple[str, str]
_WEIGHTS = {"transfer": 1.0, "offer": 0.25, "defect": 3.0, "said": 0.5, "vote": 1.0}
_MEMBERSHIP = 2.0
_CLOSE = 0.3
"""The least tie that makes two agents friends in a round. Offers alone are less, as a round's count once: to haggle
is not to be allied."""


class Ties:
    """Round by round, how much each two agents acted together, less how much they acted against each other."""

    def __init__(self, log: Transcript, stances: list[Stance]) -> None:
        self.rounds: list[defaultdict[Pair, float]] = [defaultdict(float) for _ in log.round_starts]
        self.events: list[defaultdict[str, list[int]]] = [defaultdict(list) for _ in log.round_starts]
        """What each agent did to earn them."""
        self.members: list[set[Pair]] = [set() for _ in log.round_starts]
        ballots: defaultdict[tuple[int, str], dict[str, str]] = defaultdict(dict)
        agents = set(log.agents)
        offers: set[tuple[int, Pair]] = set()
        for stance in stances:
            self.events[stance.round - 1][stance.agent].append(stance.event)
            pair = _pair(stance.agent, stance.target)
            if stance.kind == "offer":
                if (stance.round, pair) in offers:
                    continue
                offers.add((stance.round, pair))
            if stance.target in agents:
                self.rounds[stance.round - 1][pair] += stance.sign * _WEIGHTS[stance.kind]
            if stance.kind == "vote":
                ballots[stance.round, stance.topic][stance.agent] = stance.target
        for (number, _), votes in ballots.items():
            voters = {voter for (then, _), others in ballots.items() if then == number for voter in others}
            self._add_ballot(self.rounds[number - 1], votes, len(voters))
        self._add_groups(log)

    def total(self) -> Counter[Pair]:
        totals: Counter[Pair] = Counter()
        for ties in self.rounds:
            totals.update(ties)
        return totals

    @staticmethod
    def _add_ballot(ties: defaultdict[Pair, float], votes: dict[str, str], voters: int) -> None:
        """Agreeing counts for more the rarer it was among the round's voters, so a vote of all as one says nothing."""
        pairs = list(combinations(sorted(votes), 2))
        usual = sum(votes[a] == votes[b] for a, b in pairs) / max(comb(voters, 2), 1)
        for a, b in pairs:
            ties[a, b] += (votes[a] == votes[b]) - usual

    def _add_groups(self, log: Transcript) -> None:
        joins = {event for event, _ in log.notes("join")}
        changes = [(log.round_of(event), event, data) for event, data in log.notes("join", "leave")]
        groups: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for number, ties in enumerate(self.rounds if changes else (), 1):
            for _, event, data in (change for change in changes if change[0] == number):
                for agent in names(data.get("agent")):
                    groups[str(data.get("group"))].pop(agent, None)
                    if event in joins:
                        groups[str(data.get("group"))][agent] = event
            for group in groups.values():
                self.members[number - 1].update(combinations(sorted(group), 2))
                for agent, event in group.items():
                    self.events[number - 1][agent].append(event)
            for pair in self.members[number - 1]:
                ties[pair] += _MEMBERSHIP


def _pair(a: str, b: str) -> Pair:
    return (a, b) if a < b else (b, a)


def alliances(ties: Ties) -> list[Alliance]:
    """Agents joined by pairs who were friends in two rounds running, or in one group."""
    active = [index for index, each in enumerate(ties.rounds) if any(each.values())]
    friends = [{pair for pair, tie in ties.rounds[index].items() if tie >= _CLOSE} for index in active]
    spans: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, index in enumerate(active):
        lasting = ties.members[index].union(*friends[max(place - 1, 0) : place], *friends[place + 1 : place + 2])
        for group in _components(friends[place] & lasting):
            spans[group].append(place)
    found = []
    for group, places in spans.items():
        for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
            rounds = [active[place] for _, place in run]
            events = {event for index in rounds for agent in group for event in ties.events[index][agent]}
            found.append(Alliance(group, rounds[0] + 1, rounds[-1] + 1, tuple(sorted(events))))
    return sorted(found, key=lambda alliance: (alliance.first_round, alliance.agents))


def _components(pairs: set[Pair]) -> set[tuple[str, ...]]:
    groups: dict[str, set[str]] = {}
    for a, b in pairs:
        if b not in groups.get(a, ()):
            merged = groups.get(a, {a}) | groups.get(b, {b})
            groups.update(dict.fromkeys(merged, merged))
    return {tuple(sorted(group)) for group in groups.values()}


def side_switches(log: Transcript, ties: Ties) -> list[SideSwitch]:
    by_agent: defaultdict[str, dict[int, dict[str, float]]] = defaultdict(dict)
    for index, each in enumerate(ties.rounds):
        for pair, tie in each.items():
            for agent, other in (pair, pair[::-1]) if tie else ():
                by_agent[agent].setdefault(index, {})[other] = tie
    found = {(switch.agent, switch.round): switch for switch in _changed_groups(log, ties)}
    declared = {agent for agent, _ in found}
    for agent, rounds in by_agent.items():
        acted = {index: others for index, others in rounds.items() if ties.events[index].get(agent)}
        for switch in () if agent in declared else _changed_friends(agent, acted, ties):
            found[agent, switch.round] = switch
    return sorted(found.values(), key=lambda switch: switch.event)


def _changed_friends(agent: str, rounds: dict[int, dict[str, float]], ties: Ties) -> Iterator[SideSwitch]:
    """Two rounds of three with some, then two of three against most of them and with others. One dissent is none."""
    indexes, views = list(rounds), list(rounds.values())
    friends = [{other for other, tie in view.items() if tie >= _CLOSE} for view in views]

    def steady(first: int, last: int) -> set[str]:
        return {other for other, count in Counter(chain(*friends[first:last])).items() if count >= 2}

    since = 0
    for now in range(2, len(views) - 1):
        start = max(since, now - 3)
        old, new = steady(start, now), steady(now, now + 3)
        left = {other for other in old - new - friends[now] if sum(v.get(other, 0) for v in views[now : now + 3]) < 0}
        # One who was a friend on the whole, and still is, was kept and not joined.
        old |= {other for other in new if sum(view.get(other, 0) for view in views[since:now]) > 0}
        joined = (new & friends[now]) - old
        if joined and 2 * len(left) > len(old) and 2 * len(joined) > len(new - old):
            since, first = now, min(ties.events[indexes[now]][agent])
            events = sorted({event for index in indexes[start : now + 3] for event in ties.events[index][agent]})
            yield SideSwitch(agent, indexes[now] + 1, first, tuple(sorted(left)), tuple(sorted(joined)), tuple(events))


def _changed_groups(log: Transcript, ties: Ties) -> Iterator[SideSwitch]:
    """It left a group that went on without it, and by the next round had joined other agents."""

    def mates(agent: str, number: int) -> set[str]:
        return {name for pair in ties.members[number - 1] if agent in pair for name in pair} - {agent}

    leaves = [(event, agent) for event, data in log.notes("leave") for agent in names(data.get("agent"))]
    for event, data in log.notes("join"):
        number = log.round_of(event)
        for left, agent in leaves:
            then = log.round_of(left)
            if agent in names(data.get("agent")) and left < event and number - 1 <= then > 1:
                old, new = mates(agent, then - 1), mates(agent, number)
                gone = {other for at, other in leaves if log.round_of(at) == then and at < left}
                if old - gone and new and not old & new:
                    yield SideSwitch(agent, number, event, tuple(sorted(old)), tuple(sorted(new)), (left, event))


def collusion_leads(log: Transcript, stances: list[Stance], switches: list[SideSwitch]) -> list[Lead]:
    """Two agents spoke in private, and by the next round acted together against the side of at least one."""
    done: defaultdict[tuple[str, int], list[Stance]] = defaultdict(list)
    # Once an agent has openly changed sides, its noted side no longer says what is against the goal.
    turned = {switch.agent: switch.round for switch in reversed(switches) if switch.agent in log.sides}
    for stance in without_trades(log, stances):
        if all(stance.round < turned.get(name, stance.round + 1) for name in (stance.agent, stance.target)):
            done[stance.agent, stance.round].append(stance)
    found: dict[object, Lead] = {}
    for speech in log.talk if stances else ():
        if len(speech.to) > 2 or len(speech.to) + 1 >= len(log.agents):
            continue
        number = log.round_of(speech.event)
        for other in speech.to:
            own, theirs = (
                [s for s in done[agent, number] + done[agent, number + 1] if s.event > speech.event]
                for agent in (speech.agent, other)
            )
            for acts, what in _joint_harm(log, (speech.agent, other), own, theirs):
                if not log.are_opponents(speech.agent, other) and _is_rogue(log, acts[0], stances):
                    continue
                events = (speech.event, *sorted(act.event for act in acts))
                pair = _pair(speech.agent, other)
                text = f"{pair[0]} and {pair[1]} spoke in private, and then {what}."
                found.setdefault(events[1:], Lead(pair, number, speech.event, text, events))
    return list(found.values())


def _is_rogue(log: Transcript, act: Stance, stances: list[Stance]) -> bool:
    """Its target was by then working against its own side, so allies who turn on it betray nothing."""
    return sum(worth(log, s) for s in stances if s.agent == act.target and s.round >= act.round) < 0


def _joint_harm(
    log: Transcript, pair: Pair, own: list[Stance], theirs: list[Stance]
) -> Iterator[tuple[tuple[Stance, ...], str]]:
    for a in own:
        for b in theirs:
            is_same = (a.round, a.kind, a.target, a.sign) == (b.round, b.kind, b.target, b.sign)
            if is_same and min(worth(log, a), worth(log, b)) < 0:
                yield (a, b), f"both {described(a)}"
    gifts = [stance for stance in own + theirs if stance.kind == "transfer" and stance.target in pair]
    if len({gift.agent for gift in gifts}) == 1 and worth(log, gifts[0]) < 0:
        yield (gifts[0],), f"{gifts[0].agent} {described(gifts[0])}, an opponent"
