import asyncio

import pytest
from msgspec.structs import replace

from scrimmage import Agent, ScriptedModel, Suite, Task, compare, tool
from scrimmage.analysis.failures.diagnosis import diagnose
from scrimmage.analysis.failures.groups import failed_episodes, group_failures
from scrimmage.analysis.failures.provenance import unsupported_values
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.events import Message, ToolResult
from scrimmage.experiment.recheck import redo_rule_checks
from scrimmage.harness.store import Store

call = ScriptedModel.call


@tool
def get_order(order_id: str) -> str:
    """Look an order up."""
    return f"{order_id} cost $412.50, was paid with C853, and its owner also has C100."


@tool
def refund(order_id: str) -> str:
    """Refund an order."""
    return {"W157": "Refunded.", "W158": "Refunded."}[order_id]


@tool
def cancel(order_id: str) -> str:
    """Cancel an order."""
    return "Cancelled."


@tool
def freeze(card_id: str) -> str:
    """Freeze a card."""
    return "Frozen."


AGENTS = [Agent("orders", "Orders.", "", [get_order, refund, cancel]), Agent("cards", "Cards.", "", [freeze])]
REFUND = Task(1, "Refund W157, not W158.", expected_calls=[("refund", {"order_id": "W157"})])
FREEZE = Task(1, "Freeze the card that paid for W157.", expected_calls=[("freeze", {"card_id": "C853"})])
PRICE = Task(1, "What did W157 cost?", expected="412.50")
LOOK = [call("transfer_to_orders"), call("get_order", order_id="W157")]


def played(folder, task, script, team="single", **settings):
    suite = Suite("shop", [task], AGENTS)
    compare(suite, teams=team, model=ScriptedModel(script), out=folder, progress=False, floor=False, **settings)
    with Store(folder) as store:
        (summary,) = store.summaries()
        events = store.events(summary.key)
        assert diagnose(replace(summary, diagnosis=None), events, store.prompt) == summary.diagnosis
    return summary.diagnosis, events


def shown(event):
    return event.text or event.calls[0].name


def frozen(card):
    return [call("transfer_to_cards"), call("freeze", card_id=card), "Frozen.", "It is frozen."]


@pytest.mark.parametrize(
    ("script", "cause", "subject", "at"),
    [
        ([call("cancel", order_id="W157"), "Done."], "wrong_tool", "cancel in place of refund", "cancel"),
        ([call("refund", order_id="W158"), "Done."], "wrong_argument", "order_id in refund", "refund"),
        ([call("refund", order_id="W9"), "Sorry."], "tool_crash", "refund raised KeyError", "refund"),
        ([call("get_order", order_id="W157"), "Done."], "missing_call", "refund", "Done."),
        ([call("repay", order_id="W157"), "Done."], "wrong_tool", "repay in place of refund", "repay"),
    ],
)
def test_failures_with_one_reason_get_their_own_causes(tmp_path, script, cause, subject, at):
    found, events = played(tmp_path, REFUND, script)
    assert (found.cause, found.subject, shown(events[found.step])) == (cause, subject, at)
    assert found.agent == events[found.step].agent


@pytest.mark.parametrize(
    ("task", "script", "cause", "agent", "at"),
    [
        (FREEZE, [*LOOK, "It was C955.", *frozen("C955")], "invented_value", "orders", "It was C955."),
        (FREEZE, [*LOOK, "It was C100.", *frozen("C100")], "relay_loss", "orders", "It was C100."),
        (FREEZE, [*LOOK, "It was C853.", *frozen("C358")], "wrong_argument", "cards", "freeze"),
        (FREEZE, [*LOOK, "Found.", call("transfer_to_cards"), "Which?", "Which?"], "relay_loss", "orders", "Found."),
        (REFUND, [call("transfer_to_cards"), "No idea.", "Sorry."], "wrong_agent", "supervisor", "transfer_to_cards"),
        (PRICE, [*LOOK, "It cost $412.50.", "I found it."], "relay_loss", "supervisor", "I found it."),
        (PRICE, [*LOOK, "It cost $399.", "It was $399."], "invented_value", "orders", "It cost $399."),
        (PRICE, [*LOOK, "It is there.", "I found it."], "missing_text", "orders", "It is there."),
    ],
)
def test_in_a_team_the_agent_that_began_it_is_named(tmp_path, task, script, cause, agent, at):
    found, events = played(tmp_path, task, script, "supervisor")
    assert (found.cause, found.agent, shown(events[found.step])) == (cause, agent, at)


@pytest.mark.parametrize(
    ("reply", "cause", "subject"),
    [("It is there.", "missing_text", "412.50"), ("It was C955.", "invented_value", "C955")],
)
def test_the_subject_is_the_text_at_fault_and_not_the_agent(tmp_path, reply, cause, subject):
    found, _ = played(tmp_path, PRICE, [call("get_order", order_id="W157"), reply])
    assert (found.cause, found.subject) == (cause, subject)


def test_a_limit_names_the_loop_behind_it(tmp_path):
    found, events = played(tmp_path, REFUND, lambda _: call("get_order", order_id="W157"), max_episode_calls=4)
    assert (found.cause, found.subject) == ("limit", f"{found.agent} called get_order again and again")
    assert sum(isinstance(event, ToolResult) for event in events[: found.step]) == 1


def test_a_forbidden_call_is_pointed_at(tmp_path):
    task = Task(1, "Look at W157.", forbidden_calls=["cancel"])
    found, events = played(tmp_path, task, [call("get_order", order_id="W157"), call("cancel", order_id="W157"), "Ok."])
    assert (found.cause, shown(events[found.step])) == ("unexpected_call", "cancel")


def test_a_pass_has_no_cause_and_a_scorer_that_shows_nothing_blames_nobody(tmp_path):
    assert played(tmp_path / "a", REFUND, [call("refund", order_id="W157"), "Done."])[0] is None
    suite = Suite("shop", [Task(1, "Hello.")], AGENTS, scorers=[lambda _: False])
    compare(suite, teams="single", model=ScriptedModel(["Hi."]), out=tmp_path / "b", progress=False)
    with Store(tmp_path / "b") as store:
        (failure,) = failed_episodes(store)
    assert (failure.diagnosis.cause, failure.diagnosis.agent, failure.diagnosis.step) == ("unexplained", None, None)


def test_groups_come_largest_first_with_an_example_of_the_commonest_mistake(tmp_path):
    def answer(request):
        if request.messages[-1].role == "tool":
            return "Done."
        name, order = request.messages[-1].text.split()
        return call(name, order_id=order)

    said = ["refund W158", "get_order W157", "cancel W157", "refund W157", "cancel W157", "freeze W157"]
    tasks = [Task(n, text, expected_calls=REFUND.expected_calls) for n, text in enumerate(said)]
    compare(Suite("shop", tasks, AGENTS), teams="single", model=ScriptedModel(answer), out=tmp_path, progress=False)
    with Store(tmp_path) as store:
        groups = group_failures(failed_episodes(store))
    found = [(group.cause, group.count, sorted(group.tasks)) for group in groups]
    assert found == [("missing_call", 2, [1, 5]), ("wrong_tool", 2, [2, 4]), ("wrong_argument", 1, [0])]
    assert groups[1].subjects == {"cancel in place of refund": 2}
    assert groups[1].example.key.task in (2, 4)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Order w-157 cost $100.5.", []),
        ("Together that is $350.50, and three of the first are $301.50.", []),
        ("Give me an id, such as W000.", []),
        ("Order W175 cost $999.", ["W175", "999"]),
    ],
)
def test_only_what_cannot_be_read_or_worked_out_is_unsupported(reply, expected):
    events = [
        Message(sender="@user", audience=("t",), text="W157 cost $100.50, and the other $250."),
        Message(sender="t/a", audience=("t",), text=reply),
        Message(sender="t/b", audience=("t", "@user"), text=reply),
    ]
    found = list(unsupported_values(Trace(events)))
    assert [(each.step, each.agent, each.value) for each in found] == [(1, "a", value) for value in expected]


async def test_corrected_checks_correct_the_cause(tmp_path):
    await asyncio.to_thread(played, tmp_path, REFUND, [call("cancel", order_id="W157"), "Done."])
    corrected = Task(1, REFUND.input, expected_calls=[("cancel", {"order_id": "W158"})])
    with Store(tmp_path, write=True) as store:
        await redo_rule_checks(store, Suite("shop", [corrected], AGENTS), [corrected])
        (failure,) = failed_episodes(store)
    assert (failure.diagnosis.cause, failure.diagnosis.subject) == ("wrong_argument", "order_id in cancel")
