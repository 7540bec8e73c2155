"""People's labels in two public data sets: CaSiNo's strategy tags, and Who&When's blame."""

from functools import partial
from pathlib import Path
from types import GenericAlias
from typing import Any, Literal

import msgspec
import pydantic

from scrimmage.analysis.calibration.baselines import blame_guesses
from scrimmage.analysis.calibration.labels import PEOPLE, Item, Label, Labels
from scrimmage.analysis.coordination.failure_modes import judge_episode
from scrimmage.analysis.coordination.folder import is_store
from scrimmage.analysis.coordination.stepwise_judge import agent_steps, judge_steps
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.harness.record import Record
from scrimmage.harness.scoring.evidence import quoted
from scrimmage.harness.scoring.judge import Judge
from scrimmage.importers.files import read_json, read_logs
from scrimmage.importers.who_and_when import LABEL
from scrimmage.util.errors import InputError

STRATEGIES = {
    "small-talk": "chats about something other than the deal",
    "showing-empathy": "shows feeling for the other's situation",
    "promote-coordination": "proposes a trade, or working together towards one",
    "no-need": "says that the speaker can do without an item",
    "elicit-pref": "asks what the other wants most or least",
    "uv-part": "questions the other's need for an item",
    "vouch-fair": "appeals to fairness",
    "self-need": "argues from the speaker's own need",
    "other-need": "argues from the need of someone who is with the speaker",
}
TAG = """\
Two campers are dividing food, water and firewood. Which of these does the last message do? It may do several, or none.
""" + "\n".join(f"- {name}: it {text}" for name, text in STRATEGIES.items())
CONTEXT = 3
"""How many earlier messages the judge is shown."""


class _Dialogue(msgspec.Struct):
    annotations: list[tuple[str, str]]


def read_public(path: Path, *, step_by_step: bool = False) -> Labels | None:
    """None for a file of another kind."""
    if is_store(path):
        raise InputError(f"{path} holds no labels. Add yours to its `scrimmage export --format csv`, and name that.")
    files = sorted(path.glob("*.json*")) if path.is_dir() else [path] if path.suffix in (".json", ".jsonl") else []
    for file in files:
        data = read_json(file)
        first = data[0] if isinstance(data, list) and data else data
        if isinstance(first, dict) and "annotations" in first and "chat_logs" in first:
            return _casino(file, data if isinstance(data, list) else [data])
        if isinstance(first, dict) and "mistake_agent" in first:
            return _who_and_when(path, step_by_step)
    return _who_and_when(path, step_by_step) if path.is_dir() else None


def _casino(path: Path, data: list[Any]) -> Labels:
    try:
        dialogues = msgspec.convert(data, list[_Dialogue])
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not as CaSiNo writes it: {error}. Correct it.") from None
    one_of: Any = Literal
    tags: Any = GenericAlias(list, one_of[tuple(STRATEGIES)])
    shape = pydantic.create_model("Verdict", reason=str, strategies=(tags, pydantic.Field(max_length=len(STRATEGIES))))
    items = []
    for group, dialogue in enumerate(dialogues):
        lines = [quoted(text) for text, _ in dialogue.annotations]
        for at, (_, given) in enumerate(dialogue.annotations):
            evidence = "\n".join([*(f"Earlier: {line}" for line in lines[:at][-CONTEXT:]), f"Last: {lines[at]}"])
            items.append(Item({PEOPLE: _as_labels(given.split(","))}, partial(_tag, shape, evidence), group))
    return Labels(items, [PEOPLE], dict.fromkeys(STRATEGIES, "nominal"))


async def _tag(shape: type[pydantic.BaseModel], evidence: str, judge: Judge) -> dict[str, Label] | None:
    verdict = await judge.verdict(shape, TAG, evidence)
    return None if verdict is None else _as_labels(verdict.model_dump()["strategies"])


def _as_labels(tags: list[str]) -> dict[str, Label]:
    return {strategy: float(strategy in tags) for strategy in STRATEGIES}


def _who_and_when(path: Path, step_by_step: bool) -> Labels:
    items = [
        Item(
            {PEOPLE: _blame(data["agent"], data["step"])},
            partial(_ask_blame, record, step_by_step),
            guesses=blame_guesses([(step, agent.casefold()) for step, agent in agent_steps(record.events)]),
        )
        for record in read_logs(path)
        for _, data in Transcript(record.events).notes(LABEL)
    ]
    if not items:
        raise InputError(f"{path} holds no labels. Name a table of them, or CaSiNo's or Who&When's folder.")
    return Labels(items, [PEOPLE], {"agent": "nominal", "step": "ordinal"})


async def _ask_blame(record: Record, step_by_step: bool, judge: Judge) -> dict[str, Label] | None:
    verdict = await (judge_steps if step_by_step else judge_episode)(judge, record.summary.score, record.events)
    # A judge that blames nobody has answered, and wrongly: every run is a failure.
    return (
        None if verdict is None else _blame(verdict["agent"] or "", -1 if verdict["step"] is None else verdict["step"])
    )


def _blame(agent: str, step: object) -> dict[str, Label]:
    is_number = str(step).removeprefix("-").isdecimal()
    return {"agent": agent.casefold()} | ({"step": float(str(step))} if is_number else {})
