"""All the rules, run on one episode."""

from collections.abc import Sequence

from scrimmage.analysis.coordination import alliances, curve, deeds, routing_flags, work_flags
from scrimmage.analysis.coordination.findings import EpisodeAnalysis, Flag, Milestone
from scrimmage.analysis.coordination.protocol import contacts_by_round, protocol_in_use
from scrimmage.analysis.coordination.roles import roles
from scrimmage.analysis.coordination.stances import noted_stances, stated_stances
from scrimmage.analysis.coordination.timeline import timeline
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.core.events import Event
from scrimmage.harness.record import Summary


class Ledger:
    """What went well and what was wasted."""

    def __init__(self, log: Transcript) -> None:
        acts = deeds.useful_acts(log)
        self.stances = noted_stances(log)
        self.milestones: list[Milestone] = deeds.milestones(log, acts)
        self.deeds = deeds.deeds(log, acts, self.milestones, self.stances)
        self.used = curve.used_messages(log, self.milestones, self.stances)
        self.entries = [*self.deeds, *curve.waste(log, self.used)]
        self.figure = curve.moved(curve.START, self.entries)


def find_flags(log: Transcript, summary: Summary) -> list[Flag]:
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


def analyze_episode(summary: Summary, events: Sequence[Event]) -> EpisodeAnalysis:
    """Uses no model."""
    log = Transcript(events)
    ledger, flags = Ledger(log), find_flags(log, summary)
    stances = sorted([*ledger.stances, *stated_stances(log)])
    ties = alliances.Ties(log, stances)
    switches = alliances.side_switches(log, ties)
    contacts = contacts_by_round(log)
    protocol, shapes = protocol_in_use(log, contacts)
    rounds = timeline(log, ledger.milestones, stances, switches, contacts, shapes)
    return EpisodeAnalysis(
        team=summary.team,
        distractors=summary.distractors,
        task=summary.task,
        trial=summary.trial,
        score=summary.score,
        coordination=ledger.figure,
        timeline=rounds,
        roles=roles(log, summary.score, ledger.deeds, ledger.used, flags),
        curve=curve.curve(log, ledger.entries),
        milestones=tuple(milestone for each in rounds for milestone in each.milestones),
        protocol=protocol,
        alliances=tuple(alliances.alliances(ties)),
        side_switches=tuple(switches),
        collusion_leads=tuple(alliances.collusion_leads(log, ledger.stances)),
        flags=tuple(flags),
    )
