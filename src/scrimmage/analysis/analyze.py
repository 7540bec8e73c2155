"""`analyze`: the rules on every episode of a folder or a file, and on request a judge."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from scrimmage.analysis.coordination import EpisodeAnalysis, analyze_episode
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.analysis.coordination.failure_modes import judge_episode
from scrimmage.analysis.coordination.folder import chosen, is_store, judged_events, keep, verdict_name
from scrimmage.analysis.coordination.review import is_excused
from scrimmage.analysis.coordination.stepwise_judge import STEP_BY_STEP, judge_steps
from scrimmage.analysis.judging import Judging, Sitting
from scrimmage.analysis.plan import Plan
from scrimmage.core.model import Model
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.judge import Judge
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.store import Store
from scrimmage.importers.files import read_logs
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end


@dataclass(frozen=True)
class Analysis:
    summaries: list[Summary]
    episodes: list[EpisodeAnalysis]
    judge: Judging | None


def analyze(
    source: Path,
    *,
    team: str | None = None,
    task: str | None = None,
    judge: Model | None = None,
    out: Path | None = None,
    step_by_step: bool = False,
) -> Analysis:
    if step_by_step and not judge:
        raise InputError("--step-by-step says how a judge reads. Name one with --judge-model.")
    with opened(source, out, write=judge is not None) as store:
        summaries = list(chosen(Plan.of(store).in_order(store.summaries()), team, task))
        judging = run_to_end(_judge(store, summaries, judge, step_by_step)) if judge else None
        episodes = [analyze_episode(summary, judged_events(store, summary.key), store.prompt) for summary in summaries]
    return Analysis(summaries, episodes, judging)


@contextmanager
def opened(source: Path, out: Path | None = None, *, write: bool = False) -> Iterator[Store]:
    """A folder's store, or one that holds the logs at `source`. Without `out`, that one is temporary."""
    with ExitStack() as stack:
        if not is_store(source):
            records = [with_findings(record) for record in read_logs(source)]
            folder = out or Path(stack.enter_context(TemporaryDirectory()))
            keep(records, source, folder)
        elif out:
            raise InputError(f"--out is for logs from elsewhere, and view opens {source} as it is. Leave it out.")
        else:
            folder = source
        reader = stack.enter_context(Store(folder))  # Refuses what is no store, which a writer would make one.
        yield stack.enter_context(Store(folder, write=True)) if write else reader


async def _judge(store: Store, summaries: list[Summary], model: Model, step_by_step: bool) -> Judging:
    name, read = (model.name + STEP_BY_STEP, judge_steps) if step_by_step else (model.name, judge_episode)

    def is_due(summary: Summary) -> bool:
        return (store.setting(verdict_name(summary.key)) or {}).get("model") != name

    async def ask(judge: Judge, summary: Summary) -> None:
        if verdict := await read(judge, summary.score, store.events(summary.key)):
            store.save_settings({verdict_name(summary.key): verdict | {"model": name}})

    # A judge is paid to read only those that did not pass.
    failed = [s for s in summaries if (s.score or 0) < PASS and not is_excused(s)]
    sitting = Sitting(model)
    await sitting.ask_each(filter(is_due, failed), ask)
    return Judging(name, len(failed), sum(map(is_due, failed)), sitting.usage, sitting.problem)
