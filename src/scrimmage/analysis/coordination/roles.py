"""Champion, neutral or detractor, by what an agent did for its own side. Words alone earn no role."""

from collections import defaultdict

from scrimmage.analysis.coordination.contributions import MISTAKE, Contribution, has_own_record
from scrimmage.analysis.coordination.findings import Evidence, Flag, Mistake, Role, RoleName
from scrimmage.analysis.coordination.review import Review
from scrimmage.analysis.coordination.transcript import Transcript


def roles(log: Transcript, review: Review, deeds: list[Contribution], flags: list[Flag]) -> dict[str, Role]:
    evidence: defaultdict[str, list[Evidence]] = defaultdict(list)
    can_tell = has_own_record(log) or (review.is_settled and bool(log.acts))
    for deed in deeds:
        if can_tell or deed.weight < 0:
            evidence[deed.agent].append(Evidence(deed.event, deed.round, deed.weight, deed.text))
    for flag in flags:
        evidence[flag.agent].append(Evidence(flag.event, flag.round, MISTAKE, f"{flag.kind}: {flag.text}"))
    for each in review.mistakes:
        evidence[each.agent].append(Evidence(each.event, each.round, 0 if each.misled else MISTAKE, each.text))
    # To have done nothing is a finding only where the log would have shown a deed, and what it was worth.
    idle: RoleName | None = "neutral" if can_tell else None
    found = {}
    for agent in log.agents:
        mistakes = [each for each in review.mistakes if each.agent == agent]
        rounds: list[list[Evidence]] = [[] for _ in log.round_starts]
        for item in (own := sorted(evidence[agent], key=lambda item: (item.round, item.event))):
            rounds[item.round - 1].append(item)
        by_round = (_role(then, [m for m in mistakes if m.round == n]) or idle for n, then in enumerate(rounds, 1))
        found[agent] = Role(_role(own, mistakes) or idle, log.sides.get(agent), tuple(by_round), tuple(own))
    return found


def _role(evidence: list[Evidence], mistakes: list[Mistake]) -> RoleName | None:
    """No amount of other work makes up for a mistake in a failed episode."""
    if not evidence:
        return None
    balance = sum(item.weight for item in evidence)
    if balance < 0 or any(not each.misled for each in mistakes):
        return "detractor"
    return "champion" if balance > 0 and not mistakes else "neutral"
