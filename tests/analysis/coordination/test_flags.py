import pytest

from benchmarks.coordination_detectors import measure, precision_and_recall
from benchmarks.planted import desks
from scrimmage import Agent, ScriptedModel, Suite, Task, compare, teams
from scrimmage.analysis.coordination import analyze_episode
from scrimmage.analysis.coordination.findings import FLAG_KINDS
from scrimmage.core.events import Handoff, Message
from scrimmage.harness.store import Store
from scrimmage.harness.users import STOP
from scrimmage.harness.wording import ids_and_amounts, missing
from tests.support.scripts import call, shop, travel


@pytest.fixture
def flags(tmp_path, monkeypatch):
    """Plays one task, and gives its flags, having checked that the stored summary agrees."""
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda comparison: None)

    def play(team, task, script, agents=(shop, travel), **settings):
        model = ScriptedModel(script)
        compare([task], agents=list(agents), teams=[team], model=model, out=tmp_path, floor=False, **settings)
        with Store(tmp_path) as store:
            (summary,) = store.summaries()
            found = analyze_episode(summary, store.events(summary.key)).flags
        assert set(summary.flags) == {flag.kind for flag in found} and not model.unused
        return [(flag.kind, flag.agent) for flag in found]

    return play


async def test_planted_faults_are_found_and_near_misses_are_not():
    tallies = await measure(range(2000, 2042))
    for detector, tally in tallies.items():
        assert min(precision_and_recall(tally)) >= (1 if detector in FLAG_KINDS else 0.75), (detector, tally)


async def test_a_flag_points_at_the_event_and_the_agent():
    for seed, kind in ((6, Handoff | Message), (8, Message)):
        record, plot = await desks.episode(seed, True)
        (flag,) = analyze_episode(record.summary, record.events).flags
        event = record.events[flag.event]
        assert flag.kind == plot and isinstance(event, kind) and event.agent == flag.agent
        assert flag.event in flag.events and len(flag.events) > 1


@pytest.mark.parametrize(
    ("answer", "relayed", "lost"),
    [
        ("Refund of $1,200.50 for #W123.", "w123: 1200.5 dollars back", []),
        ("It costs $5.", "That is five dollars.", []),
        ("Code RF-1234, on 2031-04-07 at 10:30, for 2 items of 64GB.", "RF 1234, April 7th, both items", []),
        ("Refund of $45.20.", "Refund of $45.02.", ["45.20"]),
        ("Order W123 and card gift_card_77.", "Order W1234 and your card.", ["W123", "gift_card_77"]),
        ("Your reservation ID is ZFAQXY. It is CONFIRMED.", "You are booked.", ["ZFAQXY"]),
        ("Es sind 45 € fällig.", "Es sind 54 € fällig.", ["45"]),
        ("USD 45 back, and 15% off.", "$54 back, and 50 percent off.", ["45", "15"]),
        ("USD 45 back, and 15% off.", "$45 back, and 15 percent off.", []),
    ],
)
def test_ids_and_amounts_are_compared_by_value(answer, relayed, lost):
    assert missing(ids_and_amounts(answer), relayed) == lost


ORDER = Task(1, "Where is order W17?", expected_calls=["order_status"], agent="shop")
LOOK = call("order_status", order_id="W17")


def test_work_that_never_reaches_the_right_agent_is_a_misroute_and_nothing_else(flags):
    assert flags("swarm", ORDER, [call("transfer_to_travel"), "Done."]) == [("misroute", "triage")]


def test_one_hand_back_is_a_misroute_and_no_loop(flags):
    script = [*(call(f"transfer_to_{name}") for name in ("shop", "travel", "shop")), LOOK, "Shipped."]
    assert flags("swarm", ORDER, script) == [("misroute", "shop")]


def test_a_forwarded_answer_loses_nothing(flags):
    script = [call("transfer_to_shop"), LOOK, "W17 left, for $9.", call("forward_message", from_agent="shop")]
    assert flags("supervisor", ORDER, script) == []


@pytest.mark.parametrize(
    ("answer", "retold", "is_lost"),
    [
        ("Order 17 has shipped.", "Order 71 has shipped.", True),
        ("Order 17 has shipped, with 2 items.", "Your order has shipped.", False),
        ("Shipped. Your ticket number is 42.", "Shipped, and you have a ticket.", True),
    ],
)
def test_a_short_id_is_lost_if_it_is_changed_or_was_news(flags, answer, retold, is_lost):
    found = flags("supervisor", Task(1, "Where is 17?", expected="shipped"), [call("transfer_to_shop"), answer, retold])
    assert found == [("relay_loss", "supervisor")] * is_lost


def test_another_look_in_between_is_no_change(flags):
    script = [LOOK, call("order_status", order_id="W18"), LOOK, "Shipped."]
    assert flags("single", ORDER, script) == [("repeated_step", "single")]


def test_a_user_who_ignores_a_question_is_at_fault_though_the_task_names_no_calls(flags):
    task, user = Task(1, instruction="Ask about W17.", expected="shipped"), ScriptedModel(["My order?", STOP])
    assert flags("single", task, ["Which one?"], user_model=user) == [("simulator_fault", "user")]


def test_two_answers_without_tools_are_both_rightful(flags):
    task = Task(1, "Your hours, and the baggage rule?", expected="kilos")
    script = [[call("transfer_to_shop"), call("transfer_to_travel")], "Nine to five.", "Twenty kilos.", "Twenty kilos."]
    assert flags("supervisor", task, script) == []


def test_the_same_look_in_a_later_turn_is_no_repeat(flags):
    task = Task(1, ["Where is W17?", "And now?"], expected="shipped")
    assert flags("single", task, [LOOK, "shipped", LOOK, "shipped"]) == []


@pytest.mark.parametrize(
    ("reply", "found"),
    [("One moment, I will check.", [("early_stop", "single")]), ("It is Lyon.", []), ("Which country?", [])],
)
def test_a_wrong_answer_or_a_question_is_no_early_stop(flags, reply, found):
    assert flags("single", Task(1, "The capital?", expected="Paris"), [reply]) == found


@pytest.mark.parametrize(
    ("user", "team", "options", "is_fault"),
    [
        (["W17?", f"Yes {STOP}"], ["Shall I look?"], {}, True),
        (["W17?", f"Yes {STOP}"], ["Shall I look?", LOOK, "Shipped."], {"last_turn": True}, True),
        (["W17?", STOP], ["What is your name?"], {}, True),
        (["Hello! How can I help you?", STOP], [LOOK, "Shipped."], {}, True),
        (["W17?", f"Yes, thanks! {STOP}"], [LOOK, "It is confirmed as shipped."], {}, False),
        (["W17?", f"No, I don't want to proceed. {STOP}"], [LOOK, "Shall I cancel it?"], {}, False),
    ],
)
def test_simulator_faults(flags, user, team, options, is_fault):
    task = Task(1, instruction="Ask about W17.", expected_calls=["order_status"])
    found = flags("single", task, team, user_model=ScriptedModel(user), **options)
    assert found == [("simulator_fault", "user")] * is_fault


def test_a_user_who_makes_up_an_id_is_at_fault(flags):
    def find(order_id: str) -> str:
        """Find an order."""
        raise KeyError(order_id)

    task = Task(1, instruction="Ask about W170.", expected="shipped")
    script, user = [call("find", order_id="W999"), "No such order."], ScriptedModel(["It is W999", STOP])
    assert flags("single", task, script, [Agent("a", tools=[find])], user_model=user) == [("simulator_fault", "user")]


def test_an_episode_that_cannot_be_analysed_is_kept_and_marked(tmp_path):
    suite = Suite("broken", [Task(1, "Hi", expected="hello")], [shop], solution=lambda task: 1 / 0)
    (cell,) = compare(suite, teams=["single"], model=ScriptedModel(["Hello"]), out=tmp_path, floor=False).cells
    assert (cell.score, cell.flags, cell.curve.mean) == (1, {"not_analysed": 1}, None)


@pytest.mark.parametrize("outer", ["supervisor", "as-tools"])
def test_a_loss_inside_a_nested_team_is_its_own_supervisors(flags, outer):
    inner = (
        teams.as_tools([shop, travel], name="sales")
        if outer == "supervisor"
        else teams.supervisor([shop], name="sales")
    )
    asks = {"supervisor": [call("transfer_to_sales"), call("shop", task="W17?")]}
    script = asks.get(outer, [call("sales", task="W17?"), call("transfer_to_shop")])
    found = flags(outer, ORDER, [*script, LOOK, "W17 left, for $9.", "W17 left.", "W17 left."], [inner])
    assert found == [("relay_loss", "master" if outer == "supervisor" else "sales")]
