"""The agents and the recordings that a forecast is made from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.analysis.coordination.folder import is_store
from scrimmage.analysis.plan import Plan
from scrimmage.experiment.forecast.recordings import Recording, assigned, from_log, from_tau
from scrimmage.experiment.selection import sample_rank
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.experiment.user_code import UserCode
from scrimmage.harness.store import Store
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task, TaskId
from scrimmage.importers.files import is_tau_results, stream_logs
from scrimmage.suites.catalog import SUITES
from scrimmage.suites.tau.data import load_domain
from scrimmage.suites.tau.rescore import check_runs, read_runs
from scrimmage.util.errors import InputError


@dataclass(frozen=True)
class Source:
    suite: Suite
    agents: list[Agent]
    recordings: list[Recording]
    description: str
    model: str = ""
    """The one that an earlier run used."""


def read_source(path: Path, experiment: Experiment, from_team: str | None, code: UserCode) -> Source:
    """`experiment.suite` is empty when none was named."""
    if is_store(path):
        with Store(path) as store:
            plan = Plan.of(store)
            recordings, origin = _stored(store, from_team)
        usual = "" if experiment.agents else plan.suite.partition(" (")[0]
        suite = _suite(experiment, usual, code)
        model = plan.setup.get("model", "")
    elif not is_tau_results(path):
        logged = (from_log(record.summary.task, record.events) for record, _ in stream_logs(path))
        recordings, origin, model = _first_tasks(logged, experiment.tasks), path.name, ""
        suite = _suite(experiment, "", code)
    else:
        runs = read_runs(path)
        suite = _suite(experiment, "", code)
        if experiment.suite in ("tau-retail", "tau-airline"):
            check_runs(path, runs, load_domain(experiment.suite.removeprefix("tau-")), experiment.split or "test")
        recordings, origin, model = [from_tau(run) for run in runs], path.name, ""
    agents = _plain(suite.agents, suite)
    meant_for = {task.id: task.agent for task in suite.tasks}
    playable = [done for r in recordings if (done := assigned(r, agents, meant_for.get(r.task, ""))).turns]
    ids = list(dict.fromkeys(recording.task for recording in playable))
    if experiment.sample:
        ids.sort(key=lambda task: sample_rank(task, experiment.seed))
    tasks = set(ids[: experiment.sample or experiment.tasks])
    chosen = [recording for recording in playable if recording.task in tasks]
    if not chosen:
        raise InputError(f"{path} holds no conversation in which anything was answered. Name another.")
    _check_tools(recordings, agents, path)
    return Source(suite, agents, chosen, f"{len(chosen):,} conversations from {origin}", "" if "," in model else model)


def _first_tasks(recordings: Iterable[Recording], most: int | None) -> list[Recording]:
    """With --tasks, the rest of a long log is read and not kept."""
    tasks: set[TaskId] = set()
    kept = []
    for recording in recordings:
        if any(turn.steps for turn in recording.turns) and (recording.task in tasks or len(tasks) != most):
            tasks.add(recording.task)
            kept.append(recording)
    return kept


def _stored(store: Store, team: str | None) -> tuple[list[Recording], str]:
    """One team's episodes, at its fewest distractors. A lone agent's are the least shaped by an architecture."""
    played = [episode for episode in store.summaries() if episode.status != "provider_error"]
    teams = list(dict.fromkeys(episode.team for episode in played))
    if team is not None and team not in teams:
        raise InputError.unknown("recorded team", team, teams)
    team = team or ("single" if "single" in teams else next(iter(teams), ""))
    level = min((episode.distractors for episode in played if episode.team == team), default=0)
    chosen = [episode for episode in played if (episode.team, episode.distractors) == (team, level)]
    return [from_log(episode.task, store.events(episode.key)) for episode in chosen], f"{team} in {store.folder}"


def _suite(experiment: Experiment, usual: str, code: UserCode) -> Suite:
    if experiment.suite:
        return load_suite(experiment, code)
    if usual in SUITES:
        return load_suite(replace(experiment, suite=usual), code)
    if not experiment.agents:
        raise InputError(
            "A forecast needs the agents. Name them with --suite, such as tau-retail, or --agents FILE.py."
        )
    return load_suite(replace(experiment, suite=[Task("", "unused", expected="unused")]), code)


def _plain(members: Sequence[Member], suite: Suite) -> list[Agent]:
    if suite.lineup or suite.games or not members:
        raise InputError(f"{suite.name} has no one list of agents to forecast. Name a file that lists them: --agents")
    agents = []
    for member in members:
        is_plain = isinstance(member, Agent) and not (member.writes_code or member.memory or member.planning_interval)
        if not isinstance(member, Agent) or not is_plain or len(list(member.walk())) > 1:
            raise InputError(
                f"{member.name} is not a plain tool-calling agent, so no recording says what its calls would be. "
                "Measure it with compare."
            )
        agents.append(member)
    return agents


def _check_tools(recordings: list[Recording], agents: list[Agent], path: Path) -> None:
    """Models do invent a tool now and then. When most are unknown, the recording is of other agents."""
    known = {tool.name for agent in agents for tool in agent.tools}
    used = Counter(use.tool for r in recordings for turn in r.turns for step in turn.steps for use in step.uses)
    unknown = [name for name, _ in used.most_common() if name not in known]
    if 2 * sum(used[name] for name in unknown) > used.total():
        raise InputError(
            f"{path} calls tools that these agents lack, such as {unknown[0]}. Check --suite and --agents."
        )
