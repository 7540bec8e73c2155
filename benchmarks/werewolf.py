"""Plays seeded random games of Werewolf, and audits each for broken rules and leaked secrets.

python benchmarks/werewolf.py [GAMES]

Exits with 1 if a game breaks a rule, or a request holds anything that its player may not know.
"""

import asyncio
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from scrimmage.suites.multiagentbench.werewolf.suite import werewolf
from tests.support.werewolf import audited_game

TEAMS, RULES = ("graph", "sealed", "silent"), ("elimination", "parity")


async def main(games: int) -> int:
    fresh = {rule: werewolf(win_rule=rule, positions=games) for rule in RULES}
    saved = werewolf(mode="cycle", played=2, positions=games)
    endings = {rule: Counter[str]() for rule in RULES}
    requests = leaks = 0
    for number in range(games):
        team, rule = TEAMS[number % 3], RULES[number % 2]
        outcome, sent, found = await audited_game(fresh[rule], number, team, rule)
        endings[rule][outcome["winner"] or outcome["ending"]] += 1
        if number % 5 == 0:  # A saved position's history must keep its secrets too.
            _, more, also = await audited_game(saved, number, team, rule)
            sent, found = sent + more, found + also
        requests, leaks = requests + len(sent), leaks + len(found)
        for player, line in found:
            print(f"game {number}: {player} was sent {line!r}")
    for rule, counts in endings.items():
        print(f"{rule}: {dict(counts.most_common())}")
    print(f"{games} games ended legally. {leaks} leaks in {requests:,} requests. {time.process_time():.0f} s of CPU.")
    return int(leaks > 0)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)))
