"""All the rules, run on one episode."""

from collections.abc import Sequence
from statistics import fmean

from msgspec.structs import replace

from scrimmage.analysis.coordination import alliances, contributions, curve, routing_flags, work_flags
from scrimmage.analysis.coordination.findings import CURVE, FLAG_KINDS, EpisodeAnalysis, Flag, ReachedMilestone
from scrimmage.analysis.coordination.protocol import contacts_by_round, protocol_in_use
from scrimmage.analysis.coordination.review import Review, is_cut_short, is_excused
from scrimmage.analysis.coordination.roles import roles
from scrimmage.analysis.coordination.stances import noted_stances, stated_stances
from scrimmage.analysis.coordination.timeline import timeline
from scrimmage.analysis.coordination.transcript import JUDGED, Transcript
from scrimmage.analysis.failures.diagnosis import diagnose
from scrimmage.analysis.failures.trace import PromptOf
from scrimmage.core.events import Event
from scrimmage.harness.assessment import was_judged
from scrimmage.harness.record import Record, Summary


class Contributions:
    """What went well, what was wasted and what went wrong."""

    def __init__(self, log: Transcript, summary: Summary, prompt_of: PromptOf | None = None) -> None:
        self.review = review = Review(log, summary, prompt_of)
        acts = contributions.useful_acts(log, review)
        self.stances = noted_stances(log)
        self.milestones: list[ReachedMilestone] = contributions.milestones(log, review, acts)
        deeds = contributions.deeds(log, review, acts, self.milestones, self.stances)
        lookups = contributions.lookups(log, review, acts)
        self.merits = deeds if review.failed else [*deeds, *lookups]
        """What counts towards a role. Having looked things up makes no champion of a failure."""
        self.used = curve.used_messages(log, self.milestones, self.stances)
        # A message that an outage left unanswered was not wasted.
        waste = () if is_cut_short(summary) else curve.waste(log, self.used)
        self.entries = curve.with_mistakes([*deeds, *lookups, *waste], review.mistakes)
        self.sides = curve.by_side(log, self.entries)
        self.figure = fmean(self.sides.values())


def find_flags(log: Transcript, summary: Summary) -> list[Flag]:
    if is_excused(summary):
        return []
    loops = list(routing_flags.handoff_loops(log))
    misroutes = list(routing_flags.misroutes(log, summary.routed, loops))
    faults = list(work_flags.simulator_faults(log, summary))
    # Work that never reached the right agent, or that the user walked out on, was not given up.
    is_explained = faults or loops or (misroutes and summary.routed is False)
    flags = [
        *loops,
        *misroutes,
        *faults,
        *routing_flags.relay_losses(log, misroutes),
        *work_flags.repeated_steps(log, loops),
        *(() if is_explained else work_flags.early_stop(log, summary)),
    ]
    return sorted(flags, key=lambda flag: flag.event)


def judged_flags(log: Transcript) -> list[Flag]:
    """From the latest verdict in the log."""
    found = []
    for _, verdict in log.notes(JUDGED)[-1:]:
        found = [(f["mode"], f["step"], log.events[f["step"]].agent, f["reason"]) for f in verdict["failures"]]
        if verdict["agent"] and verdict["step"] is not None:
            found.append(("blame", verdict["step"], verdict["agent"], verdict["reason"]))
    return [Flag(kind, step, log.round_of(step), agent, text, (step,), "judge") for kind, step, agent, text in found]


def with_findings(record: Record) -> Record:
    """The record with its flags, curve and cause of failure in its summary, so that a report need read no log."""
    log, summary = Transcript(record.events), record.summary
    if is_cut_short(summary):
        # A judge's outage comes after the team has finished, and judging again needs to know where the work went.
        routed = summary.routed if was_judged(record.events) else summary.routed or None
        kinds = [kind for kind in summary.flags if kind not in FLAG_KINDS]
        return replace(record, summary=replace(summary, routed=routed, flags=tuple(kinds), diagnosis=None))
    kinds = [kind for kind in summary.flags if kind not in FLAG_KINDS] + [f.kind for f in find_flags(log, summary)]
    summary = replace(summary, flags=tuple(dict.fromkeys(kinds)))
    summary = replace(summary, diagnosis=diagnose(summary, record.events, record.prompts.get))
    work = Contributions(log, summary, record.prompts.get)
    figures = {CURVE: work.figure} | {f"{CURVE}_{side}": value for side, value in work.sides.items() if side}
    metrics = summary.metrics | {name: round(value, 4) for name, value in figures.items()}
    return replace(record, summary=replace(summary, metrics=metrics))


def analyze_episode(summary: Summary, events: Sequence[Event], prompt_of: PromptOf | None = None) -> EpisodeAnalysis:
    """Uses no model. With `prompt_of`, an id from an agent's instructions is not taken for its invention."""
    log = Transcript(events)
    work, flags = Contributions(log, summary, prompt_of), find_flags(log, summary)
    stances = sorted([*work.stances, *stated_stances(log)])
    ties = alliances.Ties(log, stances)
    switches = alliances.side_switches(log, ties)
    contacts = contacts_by_round(log)
    protocol, shapes = protocol_in_use(log, contacts)
    rounds = timeline(log, work.milestones, stances, switches, contacts, shapes)
    return EpisodeAnalysis(
        team=summary.team,
        distractors=summary.distractors,
        task=summary.task,
        trial=summary.trial,
        score=summary.score,
        coordination=work.figure,
        timeline=rounds,
        roles=roles(log, work.review, work.merits, flags),
        curve=curve.curve(log, work.entries),
        milestones=tuple(milestone for each in rounds for milestone in each.milestones),
        protocol=protocol,
        alliances=tuple(alliances.alliances(ties)),
        side_switches=tuple(switches),
        collusion_leads=tuple(alliances.collusion_leads(log, work.stances, switches)),
        flags=(*flags, *judged_flags(log)),
        mistakes=tuple(work.review.mistakes),
    )
