import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from scrimmage.cli import options
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.experiment.replay.whatif import WhatIf

WIDTH = 100


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


def whatif(
    folder: options.Folder,
    team: Annotated[
        str | None, _text("NAME", "The episode's. Each of these four is needed if there are several.")
    ] = None,
    task: Annotated[str | None, _text("ID", "The episode's.")] = None,
    trial: Annotated[int | None, _text("K", "The episode's, from 0.")] = None,
    distractors: Annotated[int | None, _text("N", "The episode's.")] = None,
    list_steps: Annotated[bool, Option("--list", help="List its steps, as is done when nothing is asked.")] = False,
    step: Annotated[int | None, _text("N", "Replay what came before this event.  [default: 0]")] = None,
    mute: Annotated[str | None, _text("AGENT", "It says and does nothing from that step on.")] = None,
    replace: Annotated[str | None, _text("TEXT", "In place of the message at that step.")] = None,
    call: Annotated[list[str] | None, _text("'TOOL {JSON}'", "A tool call in place of that message.")] = None,
    trials: Annotated[int, _text("K", "Reruns with the change, and as many without.")] = 10,
    suite: Annotated[str | None, Option(help="If it is your own code or experiment.toml, or has moved.")] = None,
    agents: options.Agents = None,
    model: Annotated[str | None, _text("M", "For the reruns.  [default: the episode's]")] = None,
    model_setting: options.ModelSettings = None,
    user_model: Annotated[str | None, _text("M", "Plays the user.  [default: the episode's]")] = None,
    judge_model: Annotated[str | None, _text("M", "Judges the reruns.  [default: the episode's]")] = None,
    concurrency: Annotated[int | None, _text("N", "Reruns at once.  [default: 8]")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Rerun an episode from a step, with an agent muted or a message replaced, and see what that changes."""
    from scrimmage.experiment.replay.whatif import steps
    from scrimmage.experiment.replay.whatif import whatif as run
    from scrimmage.report.formatting import printable

    which: dict[str, Any] = {"team": team, "task": task, "distractors": distractors, "trial": trial}
    if list_steps or (step, mute, replace, call or None) == (None,) * 4:
        found = steps(folder, **which)
        return options.print_json({"steps": found}) if as_json else print(printable("\n".join(map(_line, found))))
    if step is None and mute is None:
        raise InputError("Say which message to replace, with --step N. See them with --list.")
    change: dict[str, Any] = {"mute": mute, "replace": replace, "calls": [_call(each) for each in call or ()]}
    models: dict[str, Any] = {"model": model, "user_model": user_model, "judge_model": judge_model}
    models["model_settings"] = options.parse_model_settings(model_setting)
    with options.output_kept_clean():
        terms = {"suite": suite, "agents": agents, "concurrency": concurrency, **models}
        result = run(folder, **which, step=step or 0, **change, trials=trials, **terms)
    if as_json:
        options.print_json(asdict(result))
    else:
        print(printable("\n".join(_report(result))))
    if any(arm and arm.score is None for arm in (result.unchanged, result.changed)):
        raise Exit(1)
    return None


def _call(option: str) -> tuple[str, dict[str, Any]]:
    name, _, written = option.strip().partition(" ")
    try:
        arguments = json.loads(written or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not (name and isinstance(arguments, dict)):
        raise InputError(f"""--call cannot be {option!r:.80}. Write it like 'refund {{"order": 17}}'""")
    return name, arguments


def _line(step: dict[str, Any]) -> str:
    text = " ".join(" ".join([step["text"], *(f"calls {call}" for call in step["calls"])]).split()) or "(nothing)"
    return f"{step['step']:>5}  {step['agent']}: {text[:WIDTH]}{'...' * (len(text) > WIDTH)}"


def _report(result: "WhatIf") -> list[str]:
    from scrimmage.report.formatting import dollars, percent, points

    lines = [
        f"{result.team}, task {result.task}, trial {result.trial}, which scored {percent(result.stored_score)}.",
        f"From step {result.step}, after {result.replayed_calls} replayed model calls:",
    ]
    for title, arm in (("nothing is changed", result.unchanged), (result.change, result.changed)):
        if arm:
            scored = sum(score is not None for score in arm.scores)
            score = f"{percent(arm.score)} ({percent(arm.low)} to {percent(arm.high)})" if scored else "no score"
            failures = "".join(f"; {reason}: {count}" for reason, count in arm.failures.items())
            lines += [
                f"  If {title}: {score}",
                f"    {scored} of {len(arm.scores)} scored; {arm.model_calls:,} model calls; "
                f"cost {dollars(arm.cost)}{failures}",
            ]
    if result.verdict:
        interval = f"95% interval {points(result.low)} to {points(result.high)}"
        lines.append(f"The change makes {points(result.difference)} points ({interval}): {result.verdict}.")
    return lines + result.notes
