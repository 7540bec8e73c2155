"""Episodes as a result file of tau-bench or tau2-bench, in which the whole team reads as one agent."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

from scrimmage.analysis.plan import Plan
from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ModelCall, ToolResult
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.importers.tau2_results import JUDGE_PASSED
from scrimmage.importers.tau_results import TauMessage
from scrimmage.report.export.tables import row
from scrimmage.suites.catalog import SUITES
from scrimmage.suites.tau.environment import TOOLS
from scrimmage.suites.tau2.data import load_domain
from scrimmage.suites.tau2.judge import UNMET
from scrimmage.suites.tau2.trajectory import trajectory
from scrimmage.util.errors import InputError

Json = dict[str, Any]


def tau(store: Store, episodes: Sequence[Summary], warn: Callable[[str], None]) -> Iterator[bytes]:
    scored = [episode for episode in episodes if episode.score is not None]
    if not scored:
        raise InputError("No episode has a score, which tau-bench's format needs. Use --format jsonl --events.")
    if unscored := len(episodes) - len(scored):
        warn(f"Unscored episodes are left out, as the format would count them as failures: {unscored}.")
    cells = list(dict.fromkeys((episode.team, episode.distractors) for episode in scored))
    if len(cells) > 1:
        warn("The format has no teams, so they are pooled as further trials. Choose with --team and --distractors.")
    trials = max(episode.trial for episode in scored) + 1
    run_of = _writer(store)

    def chunks() -> Iterator[bytes]:
        for index, episode in enumerate(scored):
            trial = cells.index((episode.team, episode.distractors)) * trials + episode.trial
            yield (b",\n" if index else b"[\n") + json.dumps(run_of(episode) | {"trial": trial}).encode()
        yield b"\n]\n"

    return chunks()


def _writer(store: Store) -> Callable[[Summary], Json]:
    suite = Plan.of(store).suite.partition(" ")[0]
    if suite in SUITES and suite.startswith("tau2-"):
        return partial(_tau2_run, store, load_domain(suite.removeprefix("tau2-")).schemas["assistant"])
    return partial(_run, store, TOOLS.get(suite.removeprefix("tau-")))


def _tau2_run(store: Store, tools: Collection[str], episode: Summary) -> Json:
    events = store.events(episode.key)
    ending = (
        "user_stop" if episode.status == "ok" else "max_steps" if episode.reason == "step_limit" else episode.reason
    )
    info: Json = {"ending": ending, "user_cost": episode.user_usage.cost, "scrimmage": row(episode)}
    if episode.judge_usage.model_calls and (episode.score or episode.reason == UNMET):
        info[JUDGE_PASSED] = bool(episode.score)
    traj = list(_with_ids(trajectory(events, tools)))
    return {"task_id": episode.task, "reward": episode.score, "info": info, "traj": traj}


def _with_ids(messages: list[TauMessage]) -> Iterator[Json]:
    """Each call's result follows its message, in order."""
    made, answered = count(1), count(1)
    for message in messages:
        written: Json = {"role": message.role, "content": message.content}
        if message.role == "tool":
            written["tool_call_id"] = f"call_{next(answered)}"
        elif message.calls:
            functions = ({"name": call.name, "arguments": json.dumps(call.arguments)} for call in message.calls)
            calls = [{"id": f"call_{next(made)}", "type": "function", "function": function} for function in functions]
            written |= {"content": message.content or None, "tool_calls": calls}
        yield written


def _run(store: Store, tools: Collection[str] | None, episode: Summary) -> Json:
    events = store.events(episode.key)
    traj, other_calls = _trajectory(events, tools)
    if first := next((e for e in events if isinstance(e, ModelCall) and e.role == "worker"), None):
        traj.insert(0, {"role": "system", "content": store.prompt(first.prompt).instructions})
    info = {"user_cost": episode.user_usage.cost, "scrimmage": row(episode) | {"other_calls": other_calls}}
    return {"task_id": episode.task, "reward": episode.score, "info": info, "traj": traj}


def _trajectory(events: Sequence[Event], tools: Collection[str] | None) -> tuple[list[Json], list[Json]]:
    """What the user and the environment saw, a call to a message, and apart from it the calls that they did not."""
    asked = {call.id: (event, call) for event in events if isinstance(event, Message) for call in event.calls}
    traj: list[Json] = []
    others: list[Json] = []
    for event in events:
        if isinstance(event, Message) and event.sender == USER:
            traj.append({"role": "user", "content": event.text})
        elif isinstance(event, Message) and event.to_user:
            earlier = [traj.pop()["content"]] if traj and traj[-1]["role"] == "assistant" else []
            traj.append({"role": "assistant", "content": "\n\n".join([*earlier, event.text])})
        elif isinstance(event, ToolResult):
            message, call = asked[event.call_id]
            function = {"name": event.tool, "arguments": call.arguments}
            # tau-bench's tools answer errors as text, so a failed call never ran, and a replay must not run it.
            if event.routing or event.by_user or (tools and (event.failed or event.tool not in tools)):
                others.append({"agent": event.agent, **function, "result": event.text})
                continue
            aside = message.text if call is message.calls[0] else ""
            calls = [{"id": call.id, "type": "function", "function": function}]
            traj.append({"role": "assistant", "content": aside or None, "tool_calls": calls})
            traj.append({"role": "tool", "tool_call_id": call.id, "name": event.tool, "content": event.text})
    return traj, others
