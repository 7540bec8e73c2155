"""What the roles and the curve say of planted faults and of recorded runs.

python -m benchmarks.coordination_roles $SCRIMMAGE_DATA/who-and-when [TAU_RESULT_FILE ...]
"""

import random
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks import why_replay
from scrimmage import ScriptedModel, compare
from scrimmage.analysis.coordination import analyze_episode
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.experiment.replay.recorded_replies import replies_in
from scrimmage.harness.store import Store
from scrimmage.importers.files import read_logs
from scrimmage.importers.who_and_when import LABEL

EPISODES = 25
"""Under each architecture."""


def planted_faults(team, draw):
    """Each failed episode's analysis, the agent whose reply had the fault, and the curve of a sound episode."""
    settings = {"teams": team, "progress": False, "floor": False, "concurrency": 1, "max_episode_calls": 40}
    one, many = (why_replay.suite(size, why_replay.player.CARD) for size in (1, EPISODES))
    planted = {}
    with TemporaryDirectory() as folder:
        (sound,) = compare(one, model=ScriptedModel(why_replay.sound_reply), out=f"{folder}/a", **settings).episodes
        compare(
            many, model=why_replay.planting_model(draw, sound.usage.model_calls, planted), out=f"{folder}/b", **settings
        )
        with Store(f"{folder}/b") as store:
            for summary in (each for each in store.summaries() if each.score == 0):
                events = store.events(summary.key)
                culprit = events[replies_in(events)[planted[summary.task]].step].agent
                yield analyze_episode(summary, events, store.prompt), culprit, sound.metrics["curve"]


def planted():
    draw, culprits, others, lower = random.Random(0), Counter(), Counter(), 0
    for team in why_replay.ARCHITECTURES:
        for found, culprit, sound in planted_faults(team, draw):
            lower += round(found.coordination, 4) < sound
            for agent, role in found.roles.items():
                (culprits if agent == culprit else others)[role.role] += 1
    print(f"Planted faults. Roles of the culprits: {dict(culprits)}. Of the others: {dict(others)}.")
    print(f"The curve is below the sound episode's in {lower} of {culprits.total()}.")


def analysed(path):
    for record in map(with_findings, read_logs(Path(path))):
        yield record, analyze_episode(record.summary, record.events)


def who_and_when(path):
    culprits, others = Counter(), Counter()
    for record, found in analysed(path):
        ((_, label),) = Transcript(record.events).notes(LABEL)
        for agent, role in found.roles.items():
            (culprits if agent.casefold() == label["agent"].casefold() else others)[role.role] += 1
    print(f"Who&When. Roles of the agents that people blamed: {dict(culprits)}. Of the others: {dict(others)}.")


def tau_bench(paths):
    runs = [found for path in paths for _, found in analysed(path)]
    for name, score in (("passed", 1), ("failed", 0)):
        some = [found for found in runs if found.score == score]
        roles = Counter(role.role for found in some for role in found.roles.values())
        located, curve = sum(bool(found.mistakes) for found in some), fmean(found.coordination for found in some)
        print(f"tau-bench, {len(some)} {name}: roles {dict(roles)}, {located} with a mistake, mean curve {curve:.2f}.")


if __name__ == "__main__":
    planted()
    who_and_when(sys.argv[1])
    if sys.argv[2:]:
        tau_bench(sys.argv[2:])
