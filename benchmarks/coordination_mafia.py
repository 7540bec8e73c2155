"""How often inferred alliances pair the true mafia in LLMafia's games, beside chance.

python -m benchmarks.coordination_mafia $SCRIMMAGE_DATA/llmafia
"""

import sys
from itertools import combinations
from pathlib import Path

from scrimmage.analysis.coordination import analyze_episode
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.core.events import Message, Note
from scrimmage.importers.files import read_logs


def by_day(events, mafia):
    """What the bystanders saw. Only the mafia vote at night, which gives them away."""
    return [
        event
        for event in events
        if not (isinstance(event, Note) and (event.kind == "sides" or event.data.get("topic") == "night"))
        and not (isinstance(event, Message) and len(event.audience) <= len(mafia))
    ]


def measure(folder, with_nights):
    """Of the mafia's pairs and of all pairs: how many there were, and how many shared an alliance."""
    counts = {"games": 0, "mafia": 0, "mafia allied": 0, "all": 0, "all allied": 0}
    for record in read_logs(folder):
        sides = Transcript(record.events).sides
        mafia = {name for name, side in sides.items() if side == "mafia"}
        found = analyze_episode(record.summary, record.events if with_nights else by_day(record.events, mafia))
        allied = {pair for alliance in found.alliances for pair in combinations(alliance.agents, 2)}
        counts["games"] += 1
        for name, players in (("mafia", mafia), ("all", sides)):
            pairs = set(combinations(sorted(players), 2))
            counts[name] += len(pairs)
            counts[f"{name} allied"] += len(pairs & allied)
    return counts


if __name__ == "__main__":
    for label, with_nights in (("days only", False), ("days and nights", True)):
        c = measure(Path(sys.argv[1]), with_nights)
        print(
            f"{label}, {c['games']} games: {c['mafia allied']} of {c['mafia']} mafia pairs were allied "
            f"({c['mafia allied'] / c['mafia']:.0%}). By chance, as for any pair: {c['all allied']} of {c['all']} "
            f"({c['all allied'] / c['all']:.0%})."
        )
