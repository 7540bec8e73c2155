"""Precision and recall of each rule on planted episodes and as many clean ones.

    python -m benchmarks.coordination_detectors [--episodes 600] [--first-seed 2000000]

The rules were developed on seeds below 1,000.
"""

import argparse
import asyncio
from collections import Counter, defaultdict

from benchmarks.planted import desks, games
from scrimmage.analysis.coordination import analyze_episode
from scrimmage.analysis.coordination.findings import FLAG_KINDS


async def measure(seeds, show=lambda *miss: None):
    """By detector, how many findings were right, false and missed."""
    tallies = defaultdict(Counter)

    def count(detector, found, planted, seed):
        tallies[detector].update(right=len(found & planted), false=len(found - planted), missed=len(planted - found))
        if found != planted:
            show(detector, seed, found, planted)

    for seed, planted in ((seed, planted) for seed in seeds for planted in (True, False)):
        record, plot = await desks.episode(seed, planted)
        kinds = {flag.kind for flag in analyze_episode(record.summary, record.events).flags}
        for kind in FLAG_KINDS:
            count(kind, kinds & {kind}, {plot} & {kind}, (seed, plot, record.summary.team))

        record, truth, odd = games.game(seed, planted)
        found = analyze_episode(record.summary, record.events)
        detractors = {agent for agent, role in found.roles.items() if role.role == "detractor"}
        # Whoever changed sides served one and then the other, so either role is fair.
        detractors -= {odd} if "side_switch" in truth else set()
        count("detractor", detractors, truth.get("detractor", set()), (seed, planted))
        count("side_switch", {s.agent for s in found.side_switches}, truth.get("side_switch", set()), (seed, planted))
        leads = {"+".join(lead.agents) for lead in found.collusion_leads}
        count("collusion", leads, truth.get("collusion", set()), (seed, planted))

        record, turn = games.teamwork(seed, planted)
        changes = analyze_episode(record.summary, record.events).protocol.changes
        count("protocol_change", {change.round for change in changes}, {turn} - {None}, (seed, planted))
    return tallies


def precision_and_recall(tally):
    return tally["right"] / max(tally["right"] + tally["false"], 1), tally["right"] / (tally["right"] + tally["missed"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=600, help="planted ones of each of the three families")
    parser.add_argument("--first-seed", type=int, default=2_000_000)
    parser.add_argument("--misses", action="store_true", help="print each mistake")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.episodes)
    tallies = asyncio.run(measure(seeds, print) if options.misses else measure(seeds))
    print(f"{'detector':<18}{'planted':>8}{'precision':>11}{'recall':>8}")
    for detector, tally in tallies.items():
        precision, recall = precision_and_recall(tally)
        print(f"{detector:<18}{tally['right'] + tally['missed']:>8}{precision:>11.2f}{recall:>8.2f}")
    return int(any(min(precision_and_recall(tally)) < 0.9 for tally in tallies.values()))


if __name__ == "__main__":
    raise SystemExit(main())
