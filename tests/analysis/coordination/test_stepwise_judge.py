from benchmarks.planted.games import say
from scrimmage import ScriptedModel
from scrimmage.analysis.coordination.stepwise_judge import CONTEXT, judge_steps
from scrimmage.core.events import Message
from scrimmage.harness.scoring.judge import Judge

FINE = '{"reason": "", "decisive": false}'


async def test_an_unreadable_reply_is_no_acquittal():
    events = [say("a", "b", "One"), say("b", "a", "Two")]
    assert await judge_steps(Judge(ScriptedModel([FINE, "Hm.", "Hm."])), 0, events) is None
    assert (await judge_steps(Judge(ScriptedModel([FINE, FINE])), 0, events))["agent"] is None


async def test_a_long_log_is_shown_from_its_latest_steps_and_the_users_request():
    shown = []
    model = ScriptedModel(lambda request: shown.append(request.messages[-1].text) or FINE)
    asked = Message(sender="@user", audience=("game",), text="Count the sheep.")
    await judge_steps(Judge(model), 0, [asked, *(say("a", "b", f"Part {n} " + "x" * 15_000) for n in range(8))])
    assert len(shown) == 8 and max(map(len, shown)) < CONTEXT + 16_000
    assert all(text in shown[-1] for text in ("Count the sheep.", "left out", "Part 5", "Part 7"))
