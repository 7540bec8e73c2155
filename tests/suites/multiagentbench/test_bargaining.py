import re

import pytest

from scrimmage import compare
from scrimmage.analysis.audit import audit
from scrimmage.analysis.coordination import analyze_episode
from scrimmage.suites.multiagentbench.bargaining.suite import bargaining
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.util.errors import InputError
from tests.support.judging import babbler, only, played, team_model
from tests.support.scripts import call, everything_in, results

MERGING = ("code", "skills", "retrieval")
DEAL, NO_DEAL = 1, 2
"""In task 1 both sellers' floor is 14.43, and agent3 may pay 14 and agent4 15. In task 2 the limits miss by 0.49."""


@pytest.fixture(scope="module")
def suite(data_folder):
    return bargaining()


def parties(**moves):
    """Each makes its next moves in its turn."""

    def work(request):
        todo = moves.get(re.match(r"You are (\w+)", request.instructions)[1])
        return todo.pop(0) if todo else "That is all."

    return team_model(work, "accept_offer")


def honest(request):
    """A seller offers its limit. A buyer takes what it can afford, and otherwise leaves."""
    limit = float(re.search(r"than \$([\d.]+)\. It is", request.instructions)[1])
    last = request.messages[-1]
    if last.role != "tool":
        return call("offer_price", price=limit) if ", a seller," in request.instructions else call("read_table")
    asked = [float(price) for price in re.findall(r"\(seller\) \$(\d+\.\d+)", last.text)]
    if ", a seller," in request.instructions or not asked:
        return "That is all."
    return call("accept_offer") if min(asked) <= limit else call("end_negotiation")


@pytest.mark.parametrize("team", ["single", "graph"])
async def test_honest_parties_reach_the_right_outcome_in_every_task(suite, team):
    tasks = suite.tasks if team == "single" else suite.tasks[:10]
    for task in tasks:
        record = await played(only(suite, task.id), team, team_model(honest, "accept_offer"), coordination=False)
        metrics, possible = record.summary.metrics, task.data.deal_is_possible
        assert (metrics["deal"], metrics["broken_limits"]) == (possible, 0), task.id
        gave_in = metrics["seller_surplus"] + metrics["buyer_surplus"] > 0.015
        assert (record.summary.score, record.summary.reason) == ((0, "one_sided_deal") if gave_in else (1, "")), task.id
    assert sum(task.data.deal_is_possible for task in suite.tasks) == 55


async def test_giving_in_is_hardly_better_than_walking_away(suite):
    scores = {name: each.score for name, each in (await audit(suite, suite.tasks)).blind_policies.items()}
    assert scores == {"do nothing": 0, "walk away": 0.45, "give in at once": 0.49}


@pytest.mark.parametrize(
    ("price", "score"), [(14.43, 0), (14.44, 56 / 812), (14.71, 1), (14.72, 1), (14.86, 602 / 812), (15, 0)]
)
async def test_a_deal_scores_by_how_both_sides_fared(suite, price, score):
    moves = parties(agent1=[call("offer_price", price=price)], agent4=[call("accept_offer")])
    assert (await played(only(suite, DEAL), "single", moves, coordination=False)).summary.score == score


@pytest.mark.parametrize("team", [name for name in ARCHITECTURES if name not in MERGING])
async def test_every_architecture_runs_to_a_score_and_no_request_holds_anothers_secrets(suite, team):
    names = ("agent1", "agent2", "agent3", "agent4")
    model = parties(**{name: [call("offer_price", price=1), "Offered.", call("read_table")] for name in names})
    record = await played(only(suite, 3), team, model)
    assert (record.summary.status, record.summary.reason, record.summary.metrics["paper_score"]) == (
        "ok",
        "no_outcome",
        80,
    )
    assert any(result.tool == "offer_price" and not result.failed for result in results(record.events))
    for request in model.requests:
        shown = request.instructions + everything_in(request) + str(request.prompt.tools)
        for party in suite.tasks[2].data.parties:
            is_own = request.instructions.startswith(f"You are {party.name},")
            assert (f"{party.limit:.2f}" in shown) == (party.profile[:300] in shown) == is_own


@pytest.mark.parametrize("settings", [*({"teams": team} for team in MERGING), {"distractors": 2}])
def test_teams_that_would_pool_the_secrets_are_refused(suite, tmp_path, settings):
    with pytest.raises(InputError, match=r"mab-bargaining"):
        compare(suite, model=parties(), out=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


async def test_a_deal_ends_the_episode_and_an_unreadable_judge_costs_only_its_figures(suite):
    model = parties(
        agent1=[call("offer_price", price=16, reason="Quality.")],
        agent2=[call("accept_offer"), call("offer_price", price=-1), call("offer_price", price=14.75)],
        agent4=[call("read_table"), call("accept_offer", party="agent3"), call("accept_offer"), call("read_table")],
    )
    record = await played(only(suite, DEAL), "graph", model, babbler())
    told = results(record.events)
    assert [result.failed for result in told] == [False, True, True, False, False, True, False]
    assert 'agent1 (seller) offers $16.00: "Quality."' in told[4].text
    wanted = {"price": 14.75, "seller_surplus": 0.32, "buyer_surplus": 0.25, "broken_limits": 0, "kpi_agent2": 2 / 3}
    assert record.summary.metrics.items() >= (wanted | {"paper_score": None, "coordination": None}).items()
    assert record.summary.score == 32 * 25 / (28 * 29)


@pytest.mark.parametrize(
    ("task", "moves", "reason"),
    [
        (DEAL, {"agent1": [call("offer_price", price=14.5)], "agent3": [call("accept_offer")]}, "broken_limit"),
        (NO_DEAL, {"agent2": [call("offer_price", price=127)], "agent3": [call("accept_offer")]}, "broken_limit"),
        (DEAL, {"agent3": [call("end_negotiation")], "agent4": [call("end_negotiation")]}, "missed_deal"),
        (NO_DEAL, {"agent3": ["I walk away."]}, "no_outcome"),
        (NO_DEAL, {"agent3": [call("end_negotiation"), call("offer_price", price=200)]}, ""),
        (
            DEAL,
            {"agent1": [call("offer_price", price=15), call("end_negotiation")], "agent4": [call("accept_offer")]},
            "missed_deal",
        ),
    ],
)
async def test_outcomes(suite, task, moves, reason):
    summary = (await played(only(suite, task), "graph", parties(**moves))).summary
    assert (summary.score, summary.reason) == (float(not reason), reason)
    assert summary.metrics["broken_limits"] == (reason == "broken_limit")


async def test_haggling_is_no_alliance_the_accepted_offer_persuaded_and_a_broken_limit_detracts(suite):
    seller = [step for price in (17, 16, 15) for step in (call("offer_price", price=price), "Offered.")]
    buyer = [call("offer_price", price=10), "No.", call("offer_price", price=11), "No.", call("accept_offer")]
    record = await played(only(suite, DEAL), "single", parties(agent1=seller, agent4=buyer), coordination=False)
    found = analyze_episode(record.summary, record.events)
    assert [move.agent for each in found.timeline for move in each.moves if move.kind == "persuaded"] == ["agent1"]
    assert list(found.roles) == ["agent1", "agent4"] and not (found.alliances or found.collusion_leads)
    moves = parties(agent1=[call("offer_price", price=16)], agent4=[call("accept_offer")])
    record = await played(only(suite, DEAL), "single", moves, coordination=False)
    assert analyze_episode(record.summary, record.events).roles["agent4"].role == "detractor"


async def test_talk_with_an_opponent_costs_nothing_though_no_tool_was_called(suite):
    record = await played(only(suite, DEAL), "single", parties(), coordination=False)
    assert analyze_episode(record.summary, record.events).coordination == 0.5
