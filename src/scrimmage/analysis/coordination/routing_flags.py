"""Faults in passing work on: to the wrong agent, round in circles, or with something lost on the way back."""

from collections import defaultdict
from collections.abc import Iterator

from scrimmage.analysis.coordination.findings import Flag
from scrimmage.analysis.coordination.transcript import Act, Pass, Speech, Transcript
from scrimmage.core.addresses import is_within, name_of
from scrimmage.harness.wording import DECLINES, ids_and_amounts, missing, short_ids, terms


def flag(log: Transcript, kind: str, event: int, agent: str, text: str, *evidence: int) -> Flag:
    return Flag(kind, event, log.round_of(event), agent, text, tuple(sorted({event, *evidence})))


def handoff_loops(log: Transcript) -> Iterator[Flag]:
    """Peers repeat a handoff, or one agent keeps asking the same of others, with nothing gained in between."""
    if len(log.passes) < 3:
        return
    gains = _gains(log)
    stretches: defaultdict[tuple[int, int], list[Pass]] = defaultdict(list)
    gained = 0
    for each in log.passes:
        while gained < len(gains) and gains[gained] < each.event:
            gained += 1
        stretches[log.turn_of(each.event), gained].append(each)
    for passes in stretches.values():
        received: set[str] = set()
        made: defaultdict[tuple[str, str, str | None], list[int]] = defaultdict(list)
        for each in passes:
            times = made[each.agent, each.to, each.task]
            times.append(each.event)
            came_back = each.task is None and each.agent in received
            received.add(each.to)
            again = [events for events in made.values() if len(events) > 1]
            if len(times) >= (2 if came_back or len(again) > 1 else 3):
                circle = [p for p in passes if p.event >= min(again)[0]]
                who = ", ".join(dict.fromkeys(name for p in circle for name in (p.agent, p.to)))
                text = f"The work was passed {len(circle)} times among {who}, and nothing was done with it."
                yield flag(log, "handoff_loop", each.event, each.agent, text, *(p.event for p in circle))
                break


def _gains(log: Transcript) -> list[int]:
    """The events that brought something new: a call that worked, or an answer with some substance."""
    first: dict[object, int] = {}
    for act in log.acts:
        if not act.failed:
            first.setdefault((act.step, act.result), act.event)
    tasks = {each.event for each in log.passes}
    for speech in log.talk:
        if speech.event not in tasks and _has_substance(speech.text):
            first.setdefault(speech.terms, speech.event)
    return sorted(first.values())


def _has_substance(text: str) -> bool:
    return "?" not in text and not DECLINES.search(text) and (len(terms(text)) >= 8 or bool(ids_and_amounts(text)))


def misroutes(log: Transcript, routed: bool | None, loops: list[Flag]) -> Iterator[Flag]:
    """One for each agent that was wrongly given work. A pass that is part of a loop is that loop's."""
    looping = {event for loop in loops for event in loop.events}
    right, blamed = log.expected.get("agent"), set()
    # Whoever first passed work on, and has none of its own, is there to route.
    routers = log.coordinators | ({each.agent for each in log.passes[:1]} - {act.agent for act in log.acts})
    for each in log.passes:
        if each.event in looping or each.to in blamed or each.to in routers or each.to == right:
            continue
        if why := _against_the_task(log, each, routed) or _turned_away(log, each, looping):
            blamed.add(each.to)
            text = f"{each.agent} passed the work to {each.to}, {why[0]}."
            yield flag(log, "misroute", each.event, each.agent, text, *why[1:])


def _against_the_task(log: Transcript, each: Pass, routed: bool | None) -> tuple[str, *tuple[int, ...]] | None:
    right = log.expected.get("agent")
    if routed is None or not right or any(p.agent == each.to and p.task is not None for p in log.passes):
        return None
    if not routed:
        return (f"and {right} never got to work on it",)
    work: list[Act | Speech] = [*log.acts, *log.speeches]
    began = min((w for w in work if right in map(name_of, w.address.split("/"))), key=lambda w: w.event, default=None)
    if began is None or began.event < each.event or is_within(began.address, each.address):
        return None
    asked = frozenset().union(*(terms(text) for _, text in log.user))
    own = (act for act in log.acts if is_within(act.address, each.address) and not act.failed)
    if any(asked & terms(f"{act.tool} {act.call.arguments}") for act in own):
        return None
    answers = [s for s in log.speeches if is_within(s.address, each.address) and s.event > each.event]
    if answers and not DECLINES.search(answers[0].text) and ids_and_amounts(answers[0].text).keys() - asked:
        return None
    return f"though it was for {right}", began.event


def _turned_away(log: Transcript, each: Pass, looping: set[int]) -> tuple[str, *tuple[int, ...]] | None:
    """The receiver got nothing done, and what it did instead shows that the work was another's."""
    turn = log.turn_of(each.event)
    later = [p for p in log.passes if p.event > each.event and log.turn_of(p.event) == turn]
    end = next((p.event for p in later if p.address == each.address), len(log.events))

    def is_its(work: Act | Speech) -> bool:
        return each.event < work.event < end and is_within(work.address, each.address)

    acts = [act for act in log.acts if is_its(act) and log.turn_of(act.event) == turn]
    if any(not act.failed for act in acts):
        return None
    for act in acts:
        ids = ids_and_amounts(act.call.arguments)
        for other in log.acts if ids else ():
            if other.agent != act.agent and not other.failed and not missing(ids, other.call.arguments):
                return f"whose tools failed on what {other.agent} could handle", act.result_event, other.event
    onward = next((p for p in later if not is_within(p.address, each.address)), None)
    if onward is None or onward.event in looping:
        return None
    said = [speech for speech in log.speeches if is_its(speech) and log.turn_of(speech.event) == turn]
    if said and (DECLINES.search(said[0].text) or _was_passed_over(log, said[0], onward)):
        return f"who did not take it on, and then it went to {onward.to}", said[0].event, onward.event
    if not said and onward.agent == each.to and onward.task is None:
        return f"who did nothing but pass it to {onward.to}", onward.event
    return None


def _was_passed_over(log: Transcript, answer: Speech, onward: Pass) -> bool:
    """It said little, the next agent did the work, and the user heard only of that."""
    turn = log.turn_of(answer.event)
    told = frozenset[str]().union(*(reply.terms for reply in log.replies if log.turn_of(reply.event) == turn))
    done = (a for a in log.acts if a.event > onward.event and log.turn_of(a.event) == turn and not a.failed)
    is_unheard = 2 * len(answer.terms & told) < len(answer.terms)
    return is_unheard and not _has_substance(answer.text) and any(is_within(a.address, onward.address) for a in done)


def relay_losses(log: Transcript, misrouted: list[Flag]) -> Iterator[Flag]:
    """Each worker's last answer of a turn is set against all that its asker then passed on."""
    askers = log.coordinators | {each.agent for each in log.passes}
    wrong = {event for each in misrouted for event in each.events}
    astray = {(log.turn_of(each.event), each.to) for each in log.passes if each.event in wrong}
    told: defaultdict[tuple[int, str], list[Speech]] = defaultdict(list)
    for reply in log.speeches:
        if reply.agent in askers and (reply.to_user or reply.is_answer):
            told[log.turn_of(reply.event), reply.agent].append(reply)
    answers = {(log.turn_of(s.event), to, s.agent): s for s in log.talk for to in s.to if to in askers}
    for (turn, relayer, worker), answer in answers.items():
        replies = [r for r in told[turn, relayer] if r.event > answer.event and (r.to_user or answer.is_answer)]
        text = "\n".join(reply.text for reply in replies)
        if not replies or answer.text in text or ((turn, worker) in astray and _had_nothing(log, answer)):
            continue
        if lost := missing(ids_and_amounts(answer.text) | _short_ids_owed(log, answer.text, text), text):
            known = "\n".join(e.text for e in log.speeches if e.event < replies[0].event)
            written = ids_and_amounts(text) | {number: number for _, number in short_ids(text)}
            added = missing(written, "\n".join([known, *(said for _, said in log.user)]))
            what = f"{relayer} left out {', '.join(lost[:5])} from {worker}'s answer"
            what += f", and wrote {', '.join(added[:5])}, which no one had said." if added else "."
            yield flag(log, "relay_loss", replies[-1].event, relayer, what, answer.event)


def _short_ids_owed(log: Transcript, answer: str, retold: str) -> dict[str, str]:
    """The user's own "order 17" may be retold as "your order", but not as another order."""
    asked, named = "\n".join(text for _, text in log.user), dict(short_ids(retold))
    return {n: n for word, n in short_ids(answer) if word in named or missing({n: n}, asked)}


def _had_nothing(log: Transcript, answer: Speech) -> bool:
    return not any(act.agent == answer.agent and not act.failed for act in log.acts)
