import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from scrimmage.cli import options
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.analysis.failures.explanation import Explanation


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


def why(
    source: Annotated[
        Path, Argument(metavar="DIR", help="A folder that compare wrote, or logs with scores, such as tau-bench's.")
    ],
    replay: Annotated[bool, Option("--replay", help="Rerun each failure, to find the step that lost it.")] = False,
    team: Annotated[str | None, _text("NAME", "Only this team's episodes.")] = None,
    task: Annotated[str | None, _text("ID", "Only this task's.")] = None,
    trial: Annotated[int | None, _text("K", "Only this trial's, from 0.")] = None,
    distractors: Annotated[int | None, _text("N", "Only those with so many.")] = None,
    suite: Annotated[str | None, _text("SUITE", "Your own code or experiment.toml, or that of outside logs.")] = None,
    agents: options.Agents = None,
    model: Annotated[str | None, _text("M", "For the reruns.  [default: the episode's]")] = None,
    model_setting: options.ModelSettings = None,
    user_model: Annotated[str | None, _text("M", "Plays the user.  [default: the episode's]")] = None,
    judge_model: Annotated[str | None, _text("M", "Proposes corrected messages, and judges the reruns.")] = None,
    tools: Annotated[str | None, _text("recorded", "Answer calls from the logs, and run no tool.")] = None,
    price: options.Prices = None,
    max_cost: Annotated[float | None, _text("USD", "Stop once the folder's reruns have cost this.")] = None,
    concurrency: Annotated[int | None, _text("N", "Reruns at once.  [default: 8]")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Group failures by cause, and name the agent and the step behind each."""
    from scrimmage.analysis.analyze import opened
    from scrimmage.analysis.coordination.folder import is_store
    from scrimmage.analysis.failures.explanation import explain
    from scrimmage.experiment.replay.selection import episodes_with
    from scrimmage.report.failures import explanation_lines
    from scrimmage.report.formatting import printable

    if not replay and (judge_model or tools or max_cost is not None):
        raise InputError("--judge-model, --tools and --max-cost are for reruns. Add --replay.")
    stopped = ""
    with opened(source) as store:
        if suite and not is_store(source):
            from scrimmage.experiment.gold_actions import add_gold_actions

            add_gold_actions(store, suite)
        summaries = episodes_with(store, team=team, task=task, distractors=distractors, trial=trial)
        explanation = explain(store, summaries)
        if replay:
            from scrimmage.experiment.replay.why import replay_failures

            models: dict[str, Any] = {"model": model, "user_model": user_model, "judge_model": judge_model}
            models |= {"model_settings": options.parse_model_settings(model_setting)}
            terms: dict[str, Any] = {"suite": suite, "agents": agents, "tools": tools, "concurrency": concurrency}
            terms |= {"prices": options.parse_prices(price), "max_cost": max_cost}
            with options.resumable():
                stopped = replay_failures(store, explanation.failures, named=team is not None, **models, **terms)
            explanation = explain(store, summaries)
        is_imported = bool(store.setting("imported"))
        following = _next_commands(explanation, source, store.folder, is_imported=is_imported)
    if as_json:
        options.print_json(explanation.to_json() | {"stopped": stopped or None})
    else:
        print(printable("\n".join([*explanation_lines(explanation, str(source), is_folder=not is_imported), ""])))
    ending = [f"The reruns stopped early. {stopped}"] * bool(stopped) + following
    print(printable("\n".join(ending)), file=sys.stderr if as_json else sys.stdout)
    if stopped:
        raise Exit(1)


def _next_commands(explanation: "Explanation", source: Path, folder: Path, *, is_imported: bool) -> list[str]:
    from collections import Counter

    from scrimmage.analysis.comparison import WINNER

    if is_imported:
        return [f"Next, make tasks of these logs: scrimmage task {shlex.quote(str(source))} --all --to tasks.jsonl"]
    winner = shlex.quote(str(folder / WINNER)) if (folder / WINNER).exists() else ""
    if not explanation.failures:
        return [f"Next, ship it: scrimmage serve {winner}"] if winner else []
    team = Counter(each.key.team for each in explanation.failures).most_common(1)[0][0]
    improve = f"Next, rewrite what the team is told: scrimmage improve {winner or f'SUITE --teams {shlex.quote(team)}'}"
    confirm = f"To test the blame by rerunning: scrimmage why {shlex.quote(str(source))} --replay"
    return [improve] if explanation.findings else [confirm, improve]
