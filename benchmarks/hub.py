"""Measures how a hub's storage and CPU time grow with its size, on a model that costs nothing.

python benchmarks/hub.py [--rounds N] [AGENTS ...]

Exits with 1 if a message is stored twice, or if the CPU time for a byte sent grows with the number of agents.
"""

import argparse
import asyncio
import sys
import time
from dataclasses import dataclass

from scrimmage import Agent
from scrimmage.core.events import Message
from scrimmage.core.model import Model, Reply, Request
from scrimmage.teams.base.hub import Hub

REPEATS = 3
NOISE = 1.25
"""How far the largest hub's cost for a byte may exceed the smallest figure before it counts as growth."""


class Counting(Model):
    name = "counting"

    def __init__(self) -> None:
        self.calls = self.sent = 0

    async def complete(self, request: Request) -> Reply:
        self.calls += 1
        self.sent += request.characters
        return Reply(text=f"Remark {self.calls}: ".ljust(100, "."))


@dataclass(frozen=True)
class Measure:
    spoken: int
    stored: int
    sent: int
    seconds: float

    @property
    def nanoseconds_a_byte(self) -> float:
        return self.seconds / self.sent * 1e9


async def measure(size: int, rounds: int) -> Measure:
    model, agents = Counting(), [Agent(f"agent{number}") for number in range(size)]
    started = time.process_time()
    async with Hub(agents, announcement="Begin.", model=model) as hub:
        for _ in range(rounds):
            hub.next_round()
            for agent in agents:
                await hub.speak(agent)
    seconds = time.process_time() - started
    stored = sum(isinstance(event, Message) and event.text.startswith("Remark") for event in hub.events)
    return Measure(model.calls, stored, model.sent, seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10, 25, 50, 100], metavar="AGENTS")
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    print("| Agents | Spoken | Stored | MB sent | CPU seconds | ns a byte |\n|---|---|---|---|---|---|")
    rows = []
    for size in sorted(options.sizes):
        row = min((asyncio.run(measure(size, options.rounds)) for _ in range(REPEATS)), key=lambda run: run.seconds)
        figures = f"{row.sent / 1e6:.1f} | {row.seconds:.3f} | {row.nanoseconds_a_byte:.1f}"
        print(f"| {size} | {row.spoken} | {row.stored} | {figures} |")
        rows.append(row)
    grows = rows[-1].nanoseconds_a_byte > NOISE * min(row.nanoseconds_a_byte for row in rows)
    return int(grows or any(row.stored != row.spoken for row in rows))


if __name__ == "__main__":
    sys.exit(main())
