import pytest
from msgspec.structs import replace

from scrimmage import Agent, ProviderError, ScriptedModel, Suite, Task, compare
from scrimmage.analysis.coordination import analyze_episode
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store
from scrimmage.importers.files import read_logs

call = ScriptedModel.call


def get_order(order_id: str) -> str:
    """Look an order up."""
    return f"{order_id} was paid with C853, and its owner also has C100."


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return "Cancelled."


def freeze_card(card_id: str) -> str:
    """Freeze a card."""
    return "Frozen."


def unfreeze_card(card_id: str) -> str:
    """Thaw a card."""
    return "Active."


AGENTS = [
    Agent("orders", "Orders.", "", [get_order, cancel_order]),
    Agent("cards", "Cards.", "", [freeze_card, unfreeze_card]),
]
ASKED = "Freeze the card that paid for W157."
FREEZE = Task(1, ASKED, expected_calls=[("freeze_card", {"card_id": "C853"})])


@pytest.fixture
def played(tmp_path_factory, monkeypatch):
    """Gives the analysis, having checked that the stored curve agrees."""
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda comparison: None)

    def play(script, task=FREEZE, team="supervisor", **suite):
        folder, model = tmp_path_factory.mktemp("run"), ScriptedModel(script)
        compare(Suite("shop", [task], AGENTS, **suite), teams=team, model=model, out=folder, floor=False)
        with Store(folder) as store:
            (play.summary,) = store.summaries()
            play.events = store.events(play.summary.key)
            found = analyze_episode(play.summary, play.events, store.prompt)
        assert found.score is None or play.summary.metrics["curve"] == round(found.coordination, 4)
        return found

    return play


def relay(told, *cards_do, lookups=1):
    looks = [call("get_order", order_id=f"W{157 + number}") for number in range(lookups)]
    asked = [call("transfer_to_orders"), *looks, f"W157 was paid with {told}.", call("transfer_to_cards")]
    return [*asked, *cards_do, f"{told} is frozen.", f"{told}, of W157, is frozen."]


def freeze(card):
    return call("freeze_card", card_id=card)


def roles(found):
    return {agent: role.role for agent, role in found.roles.items()}


def test_those_who_did_the_work_are_champions_and_one_who_only_talked_is_not(played):
    found = played(relay("C853", freeze("C853")))
    assert roles(found) == {"supervisor": "neutral", "orders": "champion", "cards": "champion"}
    assert (len(found.milestones), found.mistakes, found.coordination) == (1, (), pytest.approx(0.8))


@pytest.mark.parametrize(("card", "lookups"), [("C955", 1), ("C100", 1), ("C955", 6)])
def test_whoever_misreports_an_id_is_the_detractor_however_much_else_it_did(played, card, lookups):
    found = played(relay(card, freeze(card), lookups=lookups))
    assert roles(found) == {"supervisor": "neutral", "orders": "detractor", "cards": "neutral"}
    assert [(each.agent, each.misled) for each in found.mistakes] == [("orders", False), ("cards", True)]
    assert card in played.events[found.mistakes[0].event].text
    assert found.milestones == () and found.coordination < 0.5
    assert {each.event for each in found.mistakes} <= set(found.curve[0].costs)


@pytest.mark.parametrize("action", [[freeze("C100")], [call("unfreeze_card", card_id="C853")], []])
def test_whoever_was_told_right_and_did_wrong_or_nothing_is_the_detractor(played, action):
    found = played(relay("C853", *action))
    assert (roles(found)["orders"], roles(found)["cards"]) == ("neutral", "detractor")
    assert found.milestones == () and found.coordination < 0.5


def test_the_curve_rises_with_a_right_change_and_falls_in_the_round_of_a_wrong_one(played):
    calls = [("cancel_order", {"order_id": "W157"}), ("freeze_card", {"card_id": "C853"})]
    script = [call("cancel_order", order_id="W157"), "Cancelled.", call("get_order", order_id="W157")]
    found = played(
        [*script, freeze("C100"), "Frozen."], Task(1, ["Cancel W157.", ASKED], expected_calls=calls), "single"
    )
    assert [point.value for point in found.curve] == [0.75, 0.375]
    assert [each.text.split()[0] for each in found.milestones] == ["cancel_order"]
    assert [(role.role, role.rounds) for role in found.roles.values()] == [("detractor", ("champion", "detractor"))]


def test_a_wrong_change_that_was_taken_back_is_no_milestone(played):
    found = played(relay("C853", freeze("C100"), call("unfreeze_card", card_id="C100"), freeze("C853")))
    assert found.score == 1 and [("C853" in each.text, each.undone) for each in found.milestones] == [(True, False)]
    assert [item.weight for item in found.roles["cards"].evidence] == [-2, 2]


def test_a_failure_that_the_log_does_not_explain_makes_no_milestone_and_no_role(played):
    found = played(relay("C100", freeze("C100")), Task(1, ASKED), scorers=[lambda episode: False])
    assert found.score == 0 and found.milestones == () and set(roles(found).values()) == {None}


def test_an_answer_that_passed_with_no_deed_makes_no_champion(played):
    found = played([call("transfer_to_orders"), "It is 42.", "It is 42."], Task(1, "What is 6 by 7?", expected="42"))
    assert found.score == 1 and set(roles(found).values()) == {None}


def test_nobody_in_logs_of_talk_alone_is_a_champion_or_cleared(data_folder):
    records = read_logs(data_folder / "who-and-when/Algorithm-Generated")
    given = [role for each in records for role in analyze_episode(each.summary, each.events).roles.values()]
    assert given and all(role.role == ("detractor" if role.evidence else None) for role in given)


def test_an_outage_is_not_held_against_the_team(played):
    script = iter([call("transfer_to_orders"), "Let me ask about the weather."])

    def until_the_outage(request):
        if reply := next(script, None):
            return reply
        raise ProviderError("overloaded", "Try later.", retry=False)

    found = played(until_the_outage, Task(1, ASKED, agent="cards", expected_calls=["freeze_card"]))
    assert (played.summary.status, played.summary.routed, played.summary.flags) == ("provider_error", None, ())
    assert (found.flags, found.mistakes, found.coordination) == ((), (), 0.5)
    assert set(roles(found).values()) == {None}


@pytest.mark.parametrize(("status", "reason"), [("ok", "suite_error"), ("provider_error", "tool_outage")])
def test_an_episode_that_loses_its_score_loses_its_flags(played, status, reason):
    played([call("transfer_to_orders"), "Not mine.", "Sorry."], Task(1, ASKED, agent="cards", expected="frozen"))
    assert "misroute" in played.summary.flags
    unscored = replace(played.summary, status=status, score=None, reason=reason)
    assert with_findings(Record(unscored, played.events, {})).summary.flags == ()
    assert analyze_episode(unscored, played.events).flags == ()
