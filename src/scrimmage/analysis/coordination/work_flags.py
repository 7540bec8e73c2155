"""Faults in the work itself: a step repeated, a stop too early, or a simulated user who breaks its part."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from scrimmage.analysis.coordination.findings import Flag
from scrimmage.analysis.coordination.routing_flags import flag
from scrimmage.analysis.coordination.transcript import Act, Transcript, names
from scrimmage.core.events import ModelCall
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.users import STOP
from scrimmage.harness.wording import DECLINES, brief, ids_and_amounts, is_lookup, missing

_PROMISES = re.compile(
    r"\b(?:i(?: will|['\u2019]ll| am going to|['\u2019]m going to)|let me(?! know)) (?:now |first |just )?"
    r"(?!be\b|need|not\b|wait)\w+|\b(?:one|a) moment\b|\bplease (?:wait|hold)\b|\bworking on it\b",
    re.I,
)
_CLAIMS = re.compile(r"\b(?:done|all set|taken care of|completed?|resolved|(?:has|have) been \w+ed)\b", re.I)
_CLOSING = re.compile(r"anything else|any (?:other|more|further)|further (?:help|assist|question)", re.I)
_REQUEST = re.compile(
    r"\?|\bplease (?:confirm|provide|reply|tell|give|share)|yes ?(?:/|or) ?no|know (?:how|which)", re.I
)
_WELCOME = re.compile(r"you(?:['\u2019]re| are) (?:very )?welcome|no problem at all|thank you!", re.I)
_OFFERS = re.compile(r"confirm\b|proceed|go ahead|yes ?(?:/|or) ?no|\b(?:shall|should|may) i\b|me to\b|ok\w*\?", re.I)
_AGREES = re.compile(r"\b(?:yes|yeah|yep|sure|ok|okay|confirm\w*|proceed|go ahead|please do|do it|agree|sounds good)\b")
_REFUSES = re.compile(r"^\W*no\b|(?:n['\u2019]t|\bnot) (?:want|proceed|confirm|go|sure)|never ?mind|\blater\b")
_AS_THE_AGENT = re.compile(r"\bhow (?:can|may) i (?:help|assist) you|\banything else i can (?:help|assist)", re.I)
_SENTENCE = re.compile(r"(?<=[.!?\n])\s")


def repeats(log: Transcript) -> list[list[Act]]:
    """Runs of one agent's same call, of which all but the first taught it nothing."""
    runs: list[list[Act]] = []
    latest: dict[object, tuple[list[Act], int]] = {}
    news: Counter[str] = Counter()
    for act in log.acts:
        run, news_then = latest.get((act.agent, act.step), ([], 0))
        if not (run and _in_vain(log, run[-1], act, news[act.agent] == news_then)):
            is_change = run[-1].result != act.result if run else not is_lookup(act.tool)
            news[act.agent] += is_change and not act.failed
            runs.append(run := [])
        run.append(act)
        latest[act.agent, act.step] = run, news[act.agent]
    # One more try after an error is fair.
    return [run for run in runs if len(run) > 1 + run[0].failed]


def _in_vain(log: Transcript, before: Act, act: Act, nothing_new: bool) -> bool:
    if before.failed and act.failed:
        return before.result == act.result
    same_round = log.round_of(before.event) == log.round_of(act.event)
    return same_round and nothing_new and (act.failed or before.result == act.result)


def repeated_steps(log: Transcript, loops: list[Flag]) -> Iterator[Flag]:
    for run in repeats(log):
        again = run[1 + run[0].failed]
        text = f"{again.agent} called {again.tool}({brief(again.call.arguments)}) {len(run)} times, to no new effect."
        yield flag(log, "repeated_step", again.event, again.agent, text, *(act.event for act in run))
    looping = {loop.round for loop in loops}
    said: defaultdict[object, list[int]] = defaultdict(list)
    for speech in log.talk:
        if len(speech.terms) >= 4 and log.round_of(speech.event) not in looping:
            times = said[log.turn_of(speech.event), speech.agent, speech.to, speech.terms]
            times.append(speech.event)
            if len(times) == 3:
                text = f"{speech.agent} said the same a third time: {brief(speech.text)}"
                yield flag(log, "repeated_step", speech.event, speech.agent, text, *times)


def early_stop(log: Transcript, summary: Summary) -> Iterator[Flag]:
    """The team ended of its own accord with work left. A wrong action or a wrong answer is another kind of failure."""
    if summary.status != "ok" or (summary.score or 0) >= PASS or log.sides:
        return
    last, reply = log.acts[-1] if log.acts else None, log.replies[-1] if log.replies else None
    if last and last.tool == HAND_TO_HUMAN and summary.score is not None:
        if untried := _untried(log):
            text = f"{last.agent} gave the conversation to a human without having tried {untried}."
            yield flag(log, "early_stop", last.event, last.agent, text)
    elif reply and (why := _left_undone(log, reply.event, reply.text, summary.score is not None)):
        yield flag(log, "early_stop", reply.event, reply.agent, f"{reply.agent} {why}: {brief(reply.text)}")


def _left_undone(log: Transcript, event: int, text: str, failed: bool) -> str | None:
    if (_asks(text) and not DECLINES.search(text)) or _WELCOME.match(text):  # It was the user who left.
        return None
    if failed and (untried := _untried(log)):
        return f"ended without anyone having tried {untried}"
    ending = " ".join(_SENTENCE.split(text[-400:].strip())[-2:])
    is_last = not log.acts or log.acts[-1].event < event
    if is_last and _PROMISES.search(ending) and not re.search(r"(?i)\bif\b", ending):
        return "ended on a promise"
    if failed and not log.acts and log.expected and len(text) < 300:
        if DECLINES.search(text):
            return "gave up with nothing tried"
        if _CLAIMS.search(text):
            return "called it done with nothing tried"
    return None


def _untried(log: Transcript) -> str:
    """The tools that the task needed and nobody called, unless some other change was tried in their place."""
    needed = [tool for tool in dict.fromkeys(names(log.expected.get("calls"))) if tool != HAND_TO_HUMAN]
    tried = {*(act.tool for act in log.acts), *log.user_tools} - {HAND_TO_HUMAN}
    if not all(tool in needed or is_lookup(tool) for tool in tried):
        return ""
    changes = [tool for tool in needed if not is_lookup(tool)]
    return ", ".join(tool for tool in changes or needed if tool not in tried)


def _asks(text: str) -> list[str]:
    """The sentences that wait for an answer. "Anything else?" is none."""
    return [part for part in _SENTENCE.split(text) if _REQUEST.search(part) and not _CLOSING.search(part)]


def simulator_faults(log: Transcript, summary: Summary) -> Iterator[Flag]:
    is_simulated = any(type(event) is ModelCall and event.role == "user" for event in log.events)
    if not (log.user and (is_simulated or STOP in log.user[-1][1])):
        return
    if ending := _bad_ending(log, summary):
        yield ending
    for event, text in log.user:
        if _AS_THE_AGENT.search(text):
            yield flag(log, "simulator_fault", event, "user", f"The user spoke as the agent: {brief(text)}")
            break
    if "knows" in log.expected and (summary.score or 0) < PASS:
        yield from _invention(log)


def _bad_ending(log: Transcript, summary: Summary) -> Flag | None:
    event, text = log.user[-1]
    if STOP not in text:
        return None
    calls = [at for at, each in enumerate(log.events) if type(each) is ModelCall and each.role == "user"]
    if calls and len(log.user) > 1 and calls[-1] < log.user[-2][0]:
        event, text = log.user[-2]  # Under --last-turn the user's last words were sent on, and the marker held back.
    reply = next((reply for reply in reversed(log.replies) if reply.event < event), None)
    if reply is None:
        return None
    asks = _asks(reply.text)
    if asks and _OFFERS.search(reply.text) and _AGREES.search(text.lower()) and not _REFUSES.search(text.lower()):
        what = f"The user agreed and left in one message, so the team could not act: {brief(text)}"
    elif asks and text.strip() == STOP and (summary.score or 0) < PASS and (_untried(log) or not log.acts):
        what = f"The user left without answering: {brief(asks[-1])}"
    else:
        return None
    return flag(log, "simulator_fault", event, "user", what, reply.event)


def _invention(log: Transcript) -> Iterator[Flag]:
    """An id that was not in the user's instruction, that nobody had told it, and that a tool then refused."""
    refused = [act for act in log.acts if act.failed]
    for event, text in log.user if refused else ():
        known = [*names(log.expected["knows"]), *(reply.text for reply in log.replies if reply.event < event)]
        for made_up in missing(ids_and_amounts(text), "\n".join(known)):
            for act in refused:
                if len(made_up) > 3 and act.event > event and made_up in act.call.arguments:
                    what = f"The user gave {made_up}, which is not in its instruction, and {act.tool} failed on it."
                    yield flag(log, "simulator_fault", event, "user", what, act.result_event)
                    return
