"""What the roles and the curve say of recorded runs.

python -m benchmarks.coordination_roles $SCRIMMAGE_DATA/who-and-when [TAU_RESULT_FILE ...]
"""

import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from scrimmage.analysis.coordination import analyze_episode
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.importers.files import read_logs
from scrimmage.importers.who_and_when import LABEL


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
    who_and_when(sys.argv[1])
    if sys.argv[2:]:
        tau_bench(sys.argv[2:])
