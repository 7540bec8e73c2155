from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.agents.view import view, view_in
from scrimmage.core.events import Message, ToolResult
from scrimmage.core.log import Log
from scrimmage.core.messages import ToolCall

SENDERS = st.sampled_from(["user", "t/a", "t/b"])
AUDIENCES = st.sampled_from([("t",), ("t/a",), ("t/a", "t"), ("t/b",), ()])
STEPS = st.tuples(st.sampled_from(["say", "call", "answer", "ask", "ask", "forget"]), SENDERS, AUDIENCES)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(STEPS, min_size=8, max_size=30))
def test_going_on_from_the_last_request_gives_what_reading_the_whole_log_does(steps):
    log, unanswered, since = Log(), [], 0
    for number, (step, sender, audience) in enumerate(steps):
        if step in ("say", "call"):
            calls = tuple(ToolCall(f"{number}{n}", "look", "{}") for n in "xy" if step == "call")
            unanswered += calls
            log.append(Message(sender=sender, audience=audience, text=str(number), calls=calls))
        elif step == "answer" and unanswered:
            log.append(ToolResult(sender=sender, audience=audience, call_id=unanswered.pop().id, tool="look", text="!"))
        elif step == "forget":
            since = len(log.events)
        else:
            assert view_in(log, "t/a", since) == view(log.events, "t/a", since)
    assert view_in(log, "t/a", since) == view(log.events, "t/a", since)
