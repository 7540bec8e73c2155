"""Reads from a folder of version 0.1 what later ones store: the replies of its calls, and its settings."""

import json
import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ModelCall, Note
from scrimmage.core.model import Reply
from scrimmage.experiment.origin import MODEL_ENTRIES, EpisodeSettings

# The words of version 0.1, which must not follow later changes to the prompts.
PROPOSAL = "My proposal, not yet carried out: "
STOP = "###STOP###"


def with_reply(position: int, events: Sequence[Event]) -> ModelCall:
    """The call at that position, with the reply that its sender's next events show. An empty one left none."""
    call = events[position]
    assert isinstance(call, ModelCall)
    own = (events[at] for at in range(position + 1, len(events)) if events[at].sender == call.sender)
    for event in own:
        match event:
            case ModelCall():
                break
            case Note(kind="decision"):
                return replace(call, reply=Reply(text=json.dumps(event.data, ensure_ascii=False)), purpose="decision")
            case Note(kind="unusable_decision", data={"answer": text}):
                return replace(call, reply=Reply(text=text), purpose="decision")
            case Note(kind="summary", data=[_, text]) | Note(data={"heard": _, "text": text}):
                return replace(call, reply=Reply(text=text), purpose="memory")
            case Message(is_task=False, forwarded_from="", text=text):
                if call.sender == USER:  # Under --last-turn, the closing word is logged apart, after the team's answer.
                    closes = isinstance(next(own, None), Message)
                    return replace(call, reply=Reply(text=f"{text} {STOP}" if closes else text))
                if call.sender in event.audience:
                    said = Reply(text=text, calls=event.calls, private=event.private, origin=event.origin)
                    return replace(call, reply=said)
                if text.startswith(PROPOSAL):
                    return replace(call, reply=Reply(text=text.removeprefix(PROPOSAL)))
    return replace(call, reply=Reply())


def settings_of(fingerprint: Mapping[str, str]) -> EpisodeSettings:
    """From the fingerprint, which holds them as text."""

    def number(entry: str, pattern: str) -> int | float | None:
        found = re.search(pattern, fingerprint.get(entry, ""))
        return None if not found else float(found[1]) if "." in found[1] else int(found[1])

    model, user, judge = (
        re.split(r" \{| at \(|, but for", fingerprint.get(entry, ""))[0] or None for entry in MODEL_ENTRIES
    )
    return EpisodeSettings(
        seed=number("the seed", r"^(-?\d+)$"),
        temperature=number("the temperature", r"^(\d+(?:\.\d+)?)$"),
        max_episode_calls=number("the limits", r"model_calls=(\d+)"),
        max_episode_tokens=number("the limits", r"tokens=(\d+)"),
        max_episode_seconds=number("the limits", r"seconds=(\d+(?:\.\d+)?)"),
        last_turn=fingerprint.get("--last-turn") == "True",
        keep_models=fingerprint.get("the model", "").endswith("agents' own"),
        model=model,
        user_model=user,
        judge_model=judge,
        identities={
            name: re.sub(r" at \(.*?\) dollars", "", fingerprint[name])
            for name in fingerprint
            if name.startswith(MODEL_ENTRIES)
        },
    )
