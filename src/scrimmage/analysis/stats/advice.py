"""The closing sentence of a verdict: what to ship, or why the data cannot say."""

from collections.abc import Mapping, Sequence

from scrimmage.analysis.stats.pairs import Pair


def advise(teams: Sequence[str], pairs: Sequence[Pair], margin: float, costs: Mapping[str, float]) -> str:
    """One sentence about the teams of one level. It starts with a fixed word, so a caller may lower its case."""
    if len(teams) == 1:
        return f"There is nothing to compare, as only {teams[0]} was run."
    decided = [pair for pair in pairs if pair.verdict in ("better", "worse")]
    beaten = {pair.b if pair.verdict == "better" else pair.a for pair in decided}
    leaders = [team for team in teams if team not in beaten]
    winners = {pair.a if pair.verdict == "better" else pair.b for pair in decided}
    if beaten and not winners.intersection(leaders):
        return "The data cannot say which team to ship: the wins form a circle, so run all teams on the same tasks."
    if len(leaders) == 1:
        return _sole_leader(leaders[0], pairs, margin, costs)

    behind = [team for team in teams if team in beaten]
    ruled_out = f"; {_listed(behind)} {'is' if len(behind) == 1 else 'are'} ruled out" if behind else ""
    open_pairs = [pair for pair in pairs if pair.verdict == "undecided" and not beaten & {pair.a, pair.b}]
    safe = [team for team in leaders if not any(team in (pair.a, pair.b) for pair in open_pairs)]
    if safe:
        return f"{_equivalent_leaders(safe, leaders, margin, costs)}{ruled_out}."
    return f"The data cannot say whether to ship {_listed(leaders, 'or')}: {_next_step(open_pairs)}{ruled_out}."


def _sole_leader(leader: str, pairs: Sequence[Pair], margin: float, costs: Mapping[str, float]) -> str:
    rivals = {pair.b if pair.a == leader else pair.a: pair for pair in pairs if leader in (pair.a, pair.b)}
    wins = {rival: pair for rival, pair in rivals.items() if pair.verdict in ("better", "worse")}
    sentence = f"Ship {leader}: it beats {_listed(list(wins))}"
    if len(rivals) == 1:
        (pair,) = wins.values()
        sentence += f" by about {_points(abs(pair.difference or 0))}"
    if rest := [rival for rival in rivals if rival not in wins]:
        sentence += f", and {_listed(rest)} lost to another team"
    close_and_cheaper = [
        rival
        for rival, pair in rivals.items()
        if max(-pair.low, pair.high) <= margin and {rival, leader} <= costs.keys() and costs[rival] < costs[leader]
    ]
    if close_and_cheaper:
        cheapest = min(close_and_cheaper, key=costs.__getitem__)
        sentence += f", though {cheapest} is within {_points(margin)} and costs less"
    return f"{sentence}."


def _equivalent_leaders(safe: Sequence[str], leaders: Sequence[str], margin: float, costs: Mapping[str, float]) -> str:
    """`safe` are the leaders that are equivalent to every other leader."""
    priced = all(team in costs for team in safe)
    lowest = min(costs[team] for team in safe) if priced else None
    choices = [team for team in safe if not priced or costs[team] == lowest]
    within = f"within {_points(margin)} of"
    if len(choices) > 1:
        tiebreak = "simpler" if priced else "cheaper"
        return f"Ship {_listed(choices, 'or')}, whichever is {tiebreak}: they score {within} each other"
    (choice,) = choices
    others = [team for team in leaders if team != choice]
    cheapest = all(team in costs for team in leaders) and all(costs[choice] < costs[team] for team in others)
    return f"Ship {choice}: it scores {within} {_listed(others)}{' and costs less' if cheapest else ''}"


def _next_step(open_pairs: Sequence[Pair]) -> str:
    for pair in open_pairs:
        if not pair.tasks:
            return f"{pair.a} and {pair.b} have no scored task in common"
    estimates = [pair.more_tasks for pair in open_pairs if pair.more_tasks is not None]
    if not estimates:
        return "they are too close to separate, so set a wider margin"
    fewest = min(estimates)
    tasks = f"about {fewest:,} more task{'' if fewest == 1 else 's'}"
    return f"{tasks} might {'settle it' if len(open_pairs) == 1 else 'narrow the choice'}"


def _points(share: float) -> str:
    points = f"{float(f'{share * 100:.2g}'):g}"
    return f"{points} point{'' if points == '1' else 's'}"


def _listed(names: Sequence[str], conjunction: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
