"""The spans of one trace as one exchange between the user and the application."""

from scrimmage.importers.chats.entries import LogEntry, LogExchange, LoggedCall, added_to
from scrimmage.importers.traces.span import LoggedSpan
from scrimmage.importers.unread import Unread

MAX_THREADS = 50
"""How many of a trace's latest threads a model call is tried against."""


def assemble(spans: list[LoggedSpan], unread: Unread) -> LogExchange | None:
    """`spans` are in order of time. None if they hold no message."""
    spans = _merged(spans)
    root = next((span for span in spans if span.kind == "other" and span.sent), None)
    threads = _threads([span for span in spans if span.kind == "model" and _has_content(span)])
    if threads:
        main = max(reversed(threads), key=lambda thread: _likeness(thread, root))
    elif root:
        main = LogExchange(root.sent, root.received)
    else:
        is_call = any(span.kind == "model" for span in spans)
        unread.add("a model's call that was traced without its messages" if is_call else "a trace with no messages")
        return None
    uses = [(span.sent[0].calls[0], span.received[0], span.agent) for span in spans if span.kind == "tool"]
    for thread in threads:
        if thread is not main:
            unread.add("the words of a model's call beside the conversation, such as a classifier's or a subagent's")
            _add_uses(main, _uses(thread.received))
    _add_uses(main, uses)
    main.session = next((span.session for span in spans if span.session), "")
    main.id, main.time, main.place = main.session or spans[0].trace, spans[0].time, spans[0].place
    for span in sorted(spans, key=lambda span: (not span.parent, -span.time)):  # The root's wins.
        main.metadata |= span.metadata
    return main


def _merged(spans: list[LoggedSpan]) -> list[LoggedSpan]:
    """Log records join their span, and a span that names no agent takes its parent's."""
    by_id: dict[str, LoggedSpan] = {}
    for span in spans:
        known = by_id.setdefault(span.id, span)
        if (known.sent, known.received) != (span.sent, span.received):
            known.sent, known.received = known.sent + span.sent, known.received + span.received
            known.kind = span.kind if known.kind == "other" else known.kind
    for span in by_id.values():
        span.agent = span.agent or (by_id[span.parent].agent if span.parent in by_id else "")
    return list(by_id.values())


def _has_content(span: LoggedSpan) -> bool:
    return any(entry.text for entry in span.sent)


def _threads(calls: list[LoggedSpan]) -> list[LogExchange]:
    """Model calls that continue one another, joined. The thread that ended last comes last."""
    threads: list[LogExchange] = []
    for call in calls:
        for entry in call.received:
            entry.name = entry.name or (call.agent if entry.role == "assistant" else "")
        thread = _continued(threads, call) or LogExchange(call.sent, previous_response_id=call.previous_response_id)
        thread.received += call.received
        thread.response_id = call.response_id
        threads.append(thread)
    return threads


def _continued(threads: list[LogExchange], call: LoggedSpan) -> LogExchange | None:
    """Take out the thread that the call continues, with the call's new messages added."""
    for at in reversed(range(len(threads))[-MAX_THREADS:]):
        thread = threads[at]
        follows = call.previous_response_id and call.previous_response_id == thread.response_id
        added = call.sent if follows else added_to(thread.sent + thread.received, call.sent)
        if added is not None:
            thread.received += [entry for entry in added if entry.role != "system"]
            return threads.pop(at)
    return None


def _likeness(thread: LogExchange, root: LoggedSpan | None) -> tuple[bool, bool]:
    """How much it looks like the user's own: it gave the trace's output, or is more than one question and answer."""
    said, returned = (
        entries[-1].text.strip() if entries else "" for entries in (thread.received, root and root.received)
    )
    return bool(said) and said == returned, sum(entry.role != "system" for entry in thread.sent + thread.received) > 2


def _uses(entries: list[LogEntry]) -> list[tuple[LoggedCall, LogEntry, str]]:
    results = {entry.call_id or entry.name: entry for entry in entries if entry.role == "tool"}
    made = [(call, entry.name) for entry in entries for call in entry.calls]
    return [(call, results[key], agent) for call, agent in made if (key := call.id or call.name) in results]


def _add_uses(main: LogExchange, uses: list[tuple[LoggedCall, LogEntry, str]]) -> None:
    """A call that the messages lack goes before the last reply. One that they have gains its result or its failure."""
    entries = main.received
    unclaimed = [(call, entry) for entry in entries for call in entry.calls]
    for call, result, agent in uses:
        named = [each for each in unclaimed if each[0].name == call.name and call.id in ("", each[0].id or call.id)]
        if not named:
            has_reply = bool(entries) and entries[-1].role == "assistant" and not entries[-1].calls
            at = len(entries) - has_reply
            if has_reply and agent:
                entries[-1].name = entries[-1].name or "assistant"
            entries[at:at] = [LogEntry("assistant", name=agent, calls=[call]), result]
            continue
        made, caller = found = next((each for each in named if each[0].signature == call.signature), named[0])
        unclaimed.remove(found)
        after = next(at for at, entry in enumerate(entries) if entry is caller) + 1
        answers = (
            e for e in entries[after:] if e.role == "tool" and e.call_id == made.id and e.name in ("", made.name)
        )
        if answer := next(answers, None):
            answer.failed = answer.failed or result.failed
        else:
            result.call_id = made.id
            entries.insert(after, result)
