"""Measures how often the first routing call finds the right one of eight domains, on real opening messages.

python benchmarks/routing.py retail=FILE airline=FILE [--teams switchboard,swarm] [--model local] [--journal FILE]

Each FILE is a tau-bench result file. With a journal, a run that was interrupted goes on where it stopped.
Exits with 1 if switchboard routes fewer than 85% of the openings correctly.
"""

import argparse
import asyncio
import json
import pkgutil
import sys
from collections import Counter
from pathlib import Path

from scrimmage import Limits, RunError, get_model
from scrimmage.agents.member import Member
from scrimmage.analysis.stats.intervals import score_interval
from scrimmage.core.addresses import name_of
from scrimmage.core.events import Handoff
from scrimmage.importers.tau_results import read_runs
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.suites.tau.both import both
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.base.keywords import matching

TARGET = 0.85
NOBODY = "(nobody)"
LOCAL_MAX_TOKENS = 40
"""Twice what a handoff takes. The rest of a reply in prose would only cost time."""


async def first_choice(team: Member, opening: str) -> str:
    try:
        result = await team.run(opening, limits=Limits(model_calls=1))
    except RunError as error:
        if error.result.status == "provider_error":
            raise
        result = error.result
    return next((name_of(event.to) for event in result.events if isinstance(event, Handoff)), NOBODY)


def openings(sources: list[str]) -> list[tuple[str, int, str]]:
    """The domain, the task and the user's first message of every run."""
    return [
        (domain, run.task_id, opening)
        for domain, _, path in (source.partition("=") for source in sources)
        for run in read_runs(Path(path))
        for opening in [message.content for message in run.messages if message.role == "user"][:1]
    ]


def report(name: str, choices: list[tuple[str, int, str]]) -> float:
    for domain in dict.fromkeys(choice[0] for choice in choices):
        accuracy(f"{name}, {domain}", [choice for choice in choices if choice[0] == domain])
    return accuracy(f"{name}, all", choices)


def accuracy(label: str, choices: list[tuple[str, int, str]]) -> float:
    by_task: dict[tuple[str, int], list[float]] = {}
    for domain, task, choice in choices:
        by_task.setdefault((domain, task), []).append(float(choice == domain))
    wrong = Counter(choice for domain, _, choice in choices if choice != domain)
    right, interval = len(choices) - wrong.total(), score_interval(list(by_task.values()))
    print(
        f"{label:24} {right}/{len(choices)} = {right / len(choices):.1%}; "
        f"by task {interval.mean:.1%} ({interval.low:.1%} to {interval.high:.1%}); wrong: {dict(wrong.most_common())}"
    )
    return right / len(choices)


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="DOMAIN=FILE")
    parser.add_argument("--teams", default="switchboard,swarm")
    parser.add_argument("--model", default="local")
    parser.add_argument("--journal", type=Path)
    options = parser.parse_args()
    model = get_model("local", max_tokens=LOCAL_MAX_TOKENS) if options.model == "local" else get_model(options.model)
    suite, cases, journal = both(), openings(options.sources), options.journal
    agents = with_distractors(suite.agents, 6, 0, suite.hand_to_human)
    lines = journal.read_text().splitlines() if journal and journal.exists() else []
    known = {tuple(key): choice for *key, choice in map(json.loads, lines)}
    texts = [f"{agent.name} {agent.description}" for agent in agents]
    suggested = [(d, task, next((agents[i].name for i in matching(text, texts, 1)), NOBODY)) for d, task, text in cases]
    report("keywords alone", suggested)
    missed = False
    for name in options.teams.split(","):
        team, choices = pkgutil.resolve_name(ARCHITECTURES[name])(agents, model=model), []
        for domain, task, opening in cases:
            if (key := (model.name, name, opening)) not in known:
                known[key] = await first_choice(team, opening)
                if journal:
                    with journal.open("a") as file:
                        print(json.dumps([*key, known[key]]), file=file)
            choices.append((domain, task, known[key]))
        missed |= report(name, choices) < TARGET and name == "switchboard"
    return int(missed)


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(main()))
    except KeyboardInterrupt:
        sys.exit(130)
