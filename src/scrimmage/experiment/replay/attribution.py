"""Rerunning one failed episode until it is clear which reply lost it."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import accumulate

import msgspec
from msgspec.structs import replace

from scrimmage.analysis.failures.bisection import ENOUGH, Bisection
from scrimmage.analysis.failures.findings import Correction, ReplayFinding, RerunCount, version_of
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.conversation import Conversation
from scrimmage.core.cost_cap import ACCOUNT
from scrimmage.core.errors import ProviderError
from scrimmage.core.events import Event, ModelCall, NoteKind
from scrimmage.core.limits import Meter
from scrimmage.core.model import Model, Reply
from scrimmage.core.prompt import digest
from scrimmage.experiment.replay.correction import ids_out_of_reach, propose
from scrimmage.experiment.replay.recorded_replies import RecordedReply, replies_in
from scrimmage.experiment.replay.replayer import BranchPoint, Replayer, drift
from scrimmage.experiment.replay.reruns import NOT_REPLAYABLE, RerunSweep
from scrimmage.harness.record import Key, Record, Summary, spent
from scrimmage.harness.recorded_tools import UNRECORDED
from scrimmage.harness.scoring.judge import UNREADABLE, Judge
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.task import Task

BUDGET = 20
"""The search may cost this many times what its episode did."""
MOST_RERUNS = 60
MOST_UNSCORED = 4
LIKELY = 0.5
"""The belief from which an undecided search still names a step."""
CORRECTED_RUNS, CORRECTED_PASSES, UNCORRECTED_RUNS = 4, 3, 3
"""A correction is confirmed by so many passes in so many runs, when the message itself passes in none of its own."""
PROPOSAL = NoteKind[object]("proposed_correction")
_STOPPED = "The reruns were stopped early."
_NO_RECORDING = "Reruns that made a call with no recorded result do not count. Without --tools recorded they would."


class Attribution:
    """`terms` differs whenever reruns would: stored ones are used again only under the same."""

    def __init__(
        self, episode: Summary, trace: Trace, task: Task, replayer: Replayer, sweep: RerunSweep, terms: str
    ) -> None:
        self._episode, self._trace, self._task, self._replayer, self._sweep = episode, trace, task, replayer, sweep
        self._name = f"{episode.task} trial {episode.trial} {version_of(episode)} {terms}"
        self._replies = replies_in(trace.events)
        self._costs = _Costs(trace.events, self._replies)
        self._started: Counter[str] = Counter()
        self._results: dict[int, list[bool]] = {}
        self._paid: list[ModelCall] = []
        self._unscored: list[Summary] = []
        self._notes: list[str] = []

    async def find(self, suspect: int | None, judge: tuple[Model, str] | None) -> ReplayFinding | None:
        """None if the sweep stopped before any rerun.

        Args:
            suspect: The step that the log points to.
            judge: A model that proposes a correction, and what tells it from another of the same name.
        """
        finding = ReplayFinding(key=self._episode.key, version=version_of(self._episode), outcome="undecided")
        if outside := next((member for member in self._replayer.team.walk() if member.opaque), None):
            return replace(finding, note=f"{outside.name} runs outside scrimmage, so it cannot be replayed.")
        if not self._replies:
            return replace(finding, note="No model answered in it, so there is nothing to rerun.")
        finding = self._concluded(finding, await self._search(suspect))
        if judge and self._results and not self._sweep.stopped:
            finding = await self._corrected(finding, *judge)
        if not self._started.total():
            return None
        counts = [RerunCount(self._step(at), len(r), sum(r)) for at, r in sorted(self._results.items())]
        note = " ".join(dict.fromkeys(self._notes))
        return replace(finding, reruns=counts, model_calls=len(self._paid), cost=spent(self._paid), note=note)

    async def _search(self, suspect: int | None) -> Bisection:
        place = next((at for at, each in enumerate(self._replies) if suspect in (each.call, each.step)), None)
        search = Bisection(len(self._replies), place)
        while not search.is_settled and self._can_go_on():
            start = search.next_start(self._costs.expected, BUDGET - self._costs.share(self._paid))
            if start is None or self._started.total() >= MOST_RERUNS:
                self._notes.append("The reruns reached their budget.")
                break
            if (passed := await self._rerun_from(start)) is not None:
                search.observe(start, passed)
        return search

    def _concluded(self, finding: ReplayFinding, search: Bisection) -> ReplayFinding:
        if search.hopeless >= ENOUGH:
            return replace(finding, outcome="fails_from_start", confidence=round(search.hopeless, 3))
        belief = max(search.beliefs)
        if not search.passes or belief < LIKELY:
            return finding
        finding = self._blaming(finding, search.beliefs.index(belief))
        return replace(
            finding, outcome="lost_at_step" if belief >= ENOUGH else "undecided", confidence=round(belief, 3)
        )

    def _blaming(self, finding: ReplayFinding, at: int) -> ReplayFinding:
        return replace(finding, agent=self._trace.events[self._step(at)].agent, step=self._step(at))

    def _step(self, at: int) -> int:
        return self._replies[at].step if at < len(self._replies) else len(self._trace.events) - 1

    def _can_go_on(self) -> bool:
        last = self._unscored[-1] if self._unscored else None
        if last and (last.reason == NOT_REPLAYABLE or len(self._unscored) >= MOST_UNSCORED):
            self._notes += [f"Reruns could not be scored. {last.detail}"] * (last.score is None)
            return False
        return _STOPPED not in self._notes

    async def _rerun_from(self, start: int) -> bool | None:
        passed = await self._rerun(f"from {start}", self._replies[:start])
        if passed is not None:
            self._results.setdefault(start, []).append(passed)
        return passed

    async def _rerun(self, label: str, replies: list[RecordedReply]) -> bool | None:
        """Whether it passed. None if it says nothing about the team."""
        # Each has a trial of its own, from which seeded models take their seed.
        trial = int(digest(f"{self._episode.trial} {label} {self._started[label]}")[:7], 16)
        record = await self._record(label, partial(self._replayer.play, BranchPoint(self._task, replies), trial))
        if record is None:
            return None
        summary = record.summary
        if summary.score is None or (summary.score < PASS and UNRECORDED in summary.flags):
            self._unscored.append(summary)
            self._notes += [_NO_RECORDING] * (UNRECORDED in summary.flags)
            return None
        self._costs.observe(record.events)
        if replies and not any(note.startswith("The replay differs") for note in self._notes):
            self._notes += drift(self._trace.events, replies[-1].call, record)
        return summary.score >= PASS

    async def _record(self, label: str, play: Callable[[], Awaitable[Record]]) -> Record | None:
        episode = self._episode
        key = Key(episode.team, episode.distractors, f"{self._name} {label}", self._started[label])
        if (record := await self._sweep.record(key, play)) is None:
            self._notes.append(_STOPPED)
            return None
        self._started[label] += 1
        self._paid += [event for event in record.events if isinstance(event, ModelCall) and not event.replayed]
        return record

    async def _corrected(self, finding: ReplayFinding, judge: Model, named: str) -> ReplayFinding:
        """The judge chooses the step too, unless the search has."""
        events = self._trace.events
        answered = (each for each in self._replies if isinstance(each.reply, Reply))
        places = {each.step: self._replies.index(each) for each in answered if events[each.step].sender[:1] != "@"}
        steps = [step for step in places if step == finding.step or not finding.confirmed]
        label = f"judge {digest(f'{judge.identity()} {named} {steps}')}"
        if not steps or not (record := await self._record(label, partial(self._ask, judge, steps))):
            return finding
        if not (proposals := PROPOSAL.read(record.events)):
            self._notes.append(f"The judge proposed no correction. {record.summary.detail}".strip())
            return finding
        correction = msgspec.convert(proposals[0], Correction)
        if ids := ids_out_of_reach(correction, events, self._trace.prompt_of):
            self._notes.append(f"The judge's correction uses {ids[0]}, which the agent had not received.")
            return replace(finding, correction=correction)
        correction = await self._tested(correction, places[correction.step])
        if correction.confirmed:
            finding = replace(self._blaming(finding, places[correction.step]), outcome="lost_at_step")
        return replace(finding, correction=correction)

    async def _ask(self, judge: Model, steps: list[int]) -> Record:
        """As an episode of the sweep, so that the judge is under its cap and is not asked twice."""
        self._replayer.use_policy()
        conversation = Conversation(meter=Meter(account=ACCOUNT.get()))
        asked = Judge(judge, conversation)
        summary = Summary(**msgspec.structs.asdict(self._episode.key), status="ok", score=1.0)
        try:
            if correction := await propose(asked, self._trace, steps, self._episode.reason):
                asked.note(PROPOSAL, msgspec.to_builtins(correction))
            else:
                summary = replace(summary, score=0.0, reason=UNREADABLE, detail="Its reply could not be used.")
        except ProviderError as error:
            summary = replace(summary, status=error.status, score=None, reason=error.reason, detail=str(error))
        return Record(replace(summary, spent=spent(conversation.log.events)), conversation.log.events, {})

    async def _tested(self, correction: Correction, at: int) -> Correction:
        replies = [*self._replies[:at], self._replies[at].replaced(correction.text, correction.calls)]
        label, passes, runs = f"corrected {digest(msgspec.json.encode(correction))}", 0, 0
        while passes < CORRECTED_PASSES <= passes + CORRECTED_RUNS - runs and self._can_go_on():
            if (passed := await self._rerun(label, replies)) is not None:
                passes, runs = passes + passed, runs + 1
        while (
            passes >= CORRECTED_PASSES and len(self._results.get(at + 1, ())) < UNCORRECTED_RUNS and self._can_go_on()
        ):
            await self._rerun_from(at + 1)
        kept = self._results.get(at + 1, [])
        is_confirmed = passes >= CORRECTED_PASSES and len(kept) >= UNCORRECTED_RUNS and not any(kept)
        return replace(correction, runs=runs, passes=passes, confirmed=is_confirmed)


class _Costs:
    """What reruns cost, as multiples of the episode's own cost: the largest of those in calls, tokens and dollars."""

    def __init__(self, events: Sequence[Event], replies: list[RecordedReply]) -> None:
        self._own = _totals([event for event in events if isinstance(event, ModelCall)])
        calls = ([call] if isinstance(call := events[each.call], ModelCall) else [] for each in replies)
        self._before = list(accumulate(map(self.share, calls), initial=0.0))[:-1]
        self._dearest = max(1.0, self._before[-1] if self._before else 0) + 1 / max(1, len(replies))

    @property
    def expected(self) -> list[float]:
        """Of a rerun from each reply, should it be as long as the longest so far."""
        return [self._dearest - before for before in self._before]

    def share(self, calls: Sequence[ModelCall]) -> float:
        return max((part / own for part, own in zip(_totals(calls), self._own, strict=True) if own), default=0.0)

    def observe(self, events: Sequence[Event]) -> None:
        self._dearest = max(self._dearest, self.share([event for event in events if isinstance(event, ModelCall)]))


def _totals(calls: Sequence[ModelCall]) -> tuple[float, float, float]:
    return len(calls), sum(call.usage.tokens or 0 for call in calls), sum(call.usage.cost or 0 for call in calls)
