"""What `analyze` prints."""

import codecs
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import msgspec
from msgspec.structs import replace

from scrimmage.analysis.analyze import Analysis
from scrimmage.analysis.coordination.findings import CURVE, FLAG_KINDS, EpisodeAnalysis, TimelineRound
from scrimmage.analysis.stats.relation import Relation, relations
from scrimmage.report import formatting
from scrimmage.report.terminal import print_table

IN_FULL = 3
"""The most episodes that are told round by round."""
EXAMPLES = 3


def to_json(analysis: Analysis) -> str:
    """In ASCII like the standard encoder's, which would take longer than the analysis itself."""
    found = {
        "episodes": analysis.episodes,
        "teams": [{"team": team, **_totals(episodes)} for team, episodes in _by_team(analysis).items()],
        "relations": _relations(analysis),
        "judge": analysis.judge,
    }
    codecs.register_error("scrimmage.json", _escape)
    return msgspec.json.format(msgspec.json.encode(found)).decode().encode("ascii", "scrimmage.json").decode()


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


def print_analysis(analysis: Analysis) -> None:
    totals = {team: _totals(episodes) for team, episodes in _by_team(analysis).items()}
    if not totals:
        print("There are no episodes to analyse.")
        return
    rows: list[list[object]] = [
        ["episodes", *(total["episodes"] for total in totals.values())],
        ["curve", *(f"{total['curve']:.2f}" for total in totals.values())],
        ["protocol in use", *(total["protocol"] or formatting.NONE for total in totals.values())],
    ]
    for group in ("flags", "findings"):
        for kind in dict.fromkeys(kind for total in totals.values() for kind in total[group]):
            counts = [total[group].get(kind, 0) for total in totals.values()]
            rows += [[kind, *counts]] if group == "flags" or any(counts) else []
    print()
    print_table(["", *totals], rows)
    if len(analysis.episodes) > IN_FULL and (related := _relations(analysis)):
        figures = ([r.measure, *map(formatting.figure, (r.passed, r.failed, r.correlation))] for r in related)
        print_table(["", "when passed", "when failed", "rank correlation with score"], figures)
        print("The curve counts the mistakes of failed episodes, so part of its correlation is built in.")
    if len(analysis.episodes) <= IN_FULL:
        lines = [line for episode in analysis.episodes for line in _story(episode)]
    else:
        lines = [*_examples(analysis.episodes), "Counts are of episodes. --team and --task show one round by round."]
    if analysis.judge:
        lines.append(formatting.judging(analysis.judge, "episodes that did not pass"))
    print(formatting.printable("\n".join(lines)))


def _by_team(analysis: Analysis) -> dict[str, list[EpisodeAnalysis]]:
    teams: defaultdict[str, list[EpisodeAnalysis]] = defaultdict(list)
    for episode in analysis.episodes:
        teams[episode.team].append(episode)
    return teams


def _totals(episodes: list[EpisodeAnalysis]) -> dict[str, Any]:
    shapes = Counter(episode.protocol.in_use for episode in episodes if episode.protocol.in_use)
    flags = Counter(kind for episode in episodes for kind in dict.fromkeys(flag.kind for flag in episode.flags))
    return {
        "episodes": len(episodes),
        "curve": fmean(episode.coordination for episode in episodes),
        "protocol": shapes.most_common(1)[0][0] if shapes else None,
        "flags": dict.fromkeys(FLAG_KINDS, 0) | flags,
        "findings": {
            "detractor": sum(any(role.role == "detractor" for role in e.roles.values()) for e in episodes),
            "protocol_change": sum(bool(e.protocol.changes) for e in episodes),
            "protocol_departure": sum(any(each.departs for each in e.timeline) for e in episodes),
            "alliance": sum(bool(e.alliances) for e in episodes),
            "side_switch": sum(bool(e.side_switches) for e in episodes),
            "collusion_lead": sum(bool(e.collusion_leads) for e in episodes),
        },
    }


def _relations(analysis: Analysis) -> list[Relation]:
    pairs = zip(analysis.summaries, analysis.episodes, strict=True)
    return relations([replace(s, metrics=s.metrics | {CURVE: round(e.coordination, 4)}) for s, e in pairs])


def _name(episode: EpisodeAnalysis) -> str:
    level = f" +{episode.distractors}" if episode.distractors else ""
    return f"{episode.team}{level}, task {episode.task}" + (f", trial {episode.trial}" if episode.trial else "")


def _examples(episodes: Sequence[EpisodeAnalysis]) -> Iterator[str]:
    found: defaultdict[str, list[str]] = defaultdict(list)
    for episode in episodes:
        for flag in {flag.kind: flag for flag in reversed(episode.flags)}.values():
            found[flag.kind].append(f"  {_name(episode)}, event {flag.event}: {_line(flag.text)}")
    for kind, lines in found.items():
        yield from (kind + (", such as:" if len(lines) > EXAMPLES else ":"), *lines[:EXAMPLES], "")


def _story(episode: EpisodeAnalysis) -> Iterator[str]:
    score = "not scored" if episode.score is None else f"score {episode.score:.2g}"
    yield f"{_name(episode)}: {score}, curve {episode.coordination:.2f}"
    for role in ("champion", "neutral", "detractor"):
        if agents := [agent for agent, found in episode.roles.items() if found.role == role]:
            yield f"  {role}: {', '.join(agents)}"
    if agents := [agent for agent, found in episode.roles.items() if found.role is None]:
        yield f"  no role, for want of evidence: {', '.join(agents)}"
    last = ""
    for each, point in zip(episode.timeline, episode.curve, strict=True):
        state = f"{point.value:.2f}" + "".join(f", {side} {value:.2f}" for side, value in point.sides.items())
        state += f", {each.protocol}" if each.protocol else ""
        state += f", which departs from the configured {episode.protocol.configured}" if each.departs else ""
        happenings = sorted(_happenings(episode, each))
        if happenings or state != last:
            yield f"  Round {each.round} (events {each.first_event} to {each.last_event}): {state}"
            yield from (f"    {event:>5}  {_line(text)}" for event, text in happenings)
        last = state
    yield ""


def _happenings(episode: EpisodeAnalysis, each: TimelineRound) -> Iterator[tuple[int, str]]:
    for m in each.milestones:
        yield m.event, f"{'undone' if m.undone else 'milestone'}: {m.text} ({', '.join(m.agents) or 'nobody'})"
    yield from ((m.event, f"mistake: {m.text}") for m in episode.mistakes if m.round == each.round)
    for kind in ("persuaded", "changed_course"):
        if moves := [move for move in each.moves if move.kind == kind]:
            yield moves[0].events[0], f"{kind.replace('_', ' ')}: {', '.join(move.agent for move in moves)}"
    for a in episode.alliances:
        if a.first_round == each.round:
            start = next((event for event in a.events if event >= each.first_event), each.first_event)
            yield start, f"alliance until round {a.last_round}: {', '.join(a.agents)}"
    for s in episode.side_switches:
        if s.round == each.round:
            yield s.event, f"side switch: {s.agent} left {', '.join(s.left)} for {', '.join(s.joined)}"
    yield from ((c.event, f"lead, not proof: {c.text}") for c in episode.collusion_leads if c.round == each.round)
    yield from ((f.event, f"{f.kind}: {f.text}") for f in episode.flags if f.round == each.round)


def _line(text: str) -> str:
    return " ".join(text.split())[:300]
