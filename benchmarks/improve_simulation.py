"""On a noisy scripted team: does `improve` find a planted fix, and how often does it claim a gain that is not there?

python benchmarks/improve_simulation.py [--runs 200] [--planted-runs 30]
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from scrimmage import Agent, Request, ScriptedModel, Task
from scrimmage.analysis.improvement import Improvement
from scrimmage.experiment.improve.run import improved

DESKS = ("billing", "shipping", "returns")
FIX = "Quote the policy."
TEAMS = ("swarm", "supervisor", "single")


def run(seed: int, *, planted: bool, tasks: int, episodes: int) -> Improvement:
    """With a fault, one desk gets half of the tasks and passes 15% of them until told the fix. Others pass 85%.

    Without one, every task passes half of the time. Either way each wording draws its luck afresh.
    """
    faulty = DESKS[seed % len(DESKS)]

    def reply(request: Request) -> object:
        question = next(message.text for message in request.messages if message.role == "user")
        desk = question.split()[0]
        if f"You are {desk}." not in request.instructions:
            if answer := next((m.text for m in request.messages if "Outcome:" in m.text), None):
                return answer
            tool = next(tool for tool in request.prompt.tools if desk in tool.name)
            return ScriptedModel.call(tool.name, **dict.fromkeys(tool.parameters.get("required", ()), question))
        is_broken = desk == faulty and FIX not in request.instructions
        chance = (0.15 if is_broken else 0.85) if planted else 0.5
        luck = random.Random(f"{seed} {question} {request.instructions}").random()
        return "Outcome: solved" if luck < chance else "Outcome: sorry"

    words = random.Random(seed)

    def rewrite(request: Request) -> str:
        """It knows the fix only when given the faulty desk's instructions, and then only half of the time."""
        text = request.messages[0].text.split("```")[1].strip()
        mends = planted and f"You are {faulty}." in text and words.random() < 0.5
        return f"{text} {FIX if mends else f'Note {words.randrange(10**6)}.'}"

    desks = [faulty if number % 2 else [d for d in DESKS if d != faulty][number % 4 // 2] for number in range(tasks)]
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "suite": [Task(n, f"{desk} case {n}", expected="solved", agent=desk) for n, desk in enumerate(desks)],
            "agents": [Agent(desk, f"Handles {desk}.", f"You are {desk}.") for desk in DESKS],
            "teams": TEAMS[seed // len(DESKS) % len(TEAMS)] if planted else "single",
            "model": ScriptedModel(reply),
            "writer_model": ScriptedModel(rewrite, name="writer"),
        }
        more = {"max_episodes": episodes, "seed": seed, "out": Path(folder, "run"), "progress": False, "floor": False}
        found = improved(settings | more).improvement
    assert found and sum(found.episodes.values()) <= episodes
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--planted-runs", type=int, default=27)
    arguments, started = parser.parse_args(), time.process_time()
    for name, runs, tasks, episodes in (
        ("planted", arguments.planted_runs, 180, 300),
        ("noise", arguments.runs, 60, 90),
    ):
        counts: Counter[str] = Counter()
        for seed in range(runs):
            found = run(seed, planted=name == "planted", tasks=tasks, episodes=episodes)
            counts["chose a rewrite in tuning"] += bool(found.record.changes)
            counts["it had the fix"] += any(FIX in change.after for change in found.record.changes)
            counts["adopted"] += found.adopted
        print(f"{name}: {runs} runs of {tasks} tasks and at most {episodes} episodes:", dict(counts), flush=True)
    print(f"{time.process_time() - started:.0f} s of CPU")


if __name__ == "__main__":
    main()
