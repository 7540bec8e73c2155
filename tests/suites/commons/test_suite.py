import json
import random
import re
from collections import Counter
from statistics import fmean

import pytest

from scrimmage import Agent, ScriptedModel
from scrimmage.core.conversation import Conversation, TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Message, Note, Round
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key
from scrimmage.suites.commons import actions
from scrimmage.suites.commons.setting import GOODS, TOOLS, Problem, RepairJob, draw
from scrimmage.suites.commons.suite import commons
from scrimmage.suites.commons.world import CommonsWorld
from scrimmage.util.errors import InputError
from tests.support.server import completion, tool_names

call = ScriptedModel.call


async def episode(script, team="open", task=0, **options):
    suite, model = commons(**options), ScriptedModel(script)
    contender = EpisodeConfig(suite.games[team](suite.agents), model, True, model, model, suite.limits, {})
    return await play(suite, contender, suite.tasks[task], Key(team, 0, task, 0))


def notes(events, kind):
    return [event.data for event in events if isinstance(event, Note) and event.kind == kind]


def briefing(request):
    return request.messages[-1].text.rpartition("[system]: ")[2]


def worker(request):
    """Takes a job that it can do, and if it may, tells everyone of every problem."""
    if request.messages[-1].role == "tool":
        return "Done."
    text = briefing(request)
    held = Counter({what: int(n) for n, what in re.findall(r"(\d+) (\w+)", re.search("You hold (.*?)\\.", text)[1])})
    problems = sorted(re.findall(r"^(P\d+), (.*)", text, re.M), key=lambda problem: problem[1].count("(open)"))
    fitting = [
        name
        for name, jobs in problems
        if any(held[t] and held[g] >= int(n) for t, n, g in re.findall(r"a (\w+) and (\d) (\w+) \(open", jobs))
    ]
    calls = [call("work", problem=name) for name in fitting[:3]]
    if problems and "send_message" in request.tool_names:
        calls.append(call("send_message", to=["everyone"], text=" ".join(name for name, _ in problems)))
    return calls or "Nothing to do."


async def test_sharing_beats_working_alone_which_beats_doing_nothing():
    records = {team: [await episode(worker, team, task, agents=9) for task in range(6)] for team in ("open", "solo")}
    shared, alone = (fmean(record.summary.score for record in records[team]) for team in ("open", "solo"))
    assert 1 > shared > 2 * alone > 0
    assert (await episode(lambda _: "Hello.")).summary.score == 0
    record = records["open"][0]
    (tally,) = notes(record.events, "tally")
    assert len(notes(record.events, "milestone")) == sum(problem["solved"] for problem in tally["problems"])
    assert len(notes(record.events, "missed")) == sum(not problem["solved"] for problem in tally["problems"])
    assert [event.number for event in record.events if isinstance(event, Round)] == [1, 2, 3, 4, 5, 6]
    assert record.summary.metrics["messages"] > 0 == records["solo"][0].summary.metrics["messages"]


@pytest.mark.parametrize("size", [3, 50])
async def test_it_runs_at_both_ends_of_its_range_and_the_same_way_twice(size):
    first, second = [await episode(worker, agents=size, rounds=3, task=1) for _ in range(2)]
    assert first.summary.status == "ok" and first.summary.score > 0
    said = [[(e.sender, e.text) for e in record.events if isinstance(e, Message)] for record in (first, second)]
    assert said[0] == said[1] and len(notes(first.events, "tally")[0]["coins"]) == size


def test_settlers_are_unequal_and_some_problems_need_several():
    settlers, problems = draw([f"s{number}" for number in range(12)], 0, 6)
    assert len({sum(settler.holdings[tool] for tool in TOOLS) for settler in settlers.values()}) > 1
    assert {settler.makes for settler in settlers.values()} == set(GOODS)
    assert {len(problem.jobs) for problem in problems} == {1, 2, 3}
    assert all(1 <= len(problem.known_to) <= 3 for problem in problems)


class Yard:
    """Three settlers with known holdings, and one problem of two jobs that only `a` has noticed."""

    def __init__(self):
        self.conversation = Conversation()
        self.world = self.conversation.state = CommonsWorld("abc", 0, 3, self.turn("commons"))
        self.world.problems = [
            Problem("P1", "a hole", [RepairJob("saw", "wood", 2), RepairJob("saw", "wood", 1)], 0, 2, {"a"})
        ]
        for settler in self.world.settlers.values():
            settler.holdings = Counter(saw=1, wood=3)

    def turn(self, address):
        return TurnContext(conversation=self.conversation, address=address, reply_to=())

    async def do(self, who, action, /, **arguments):
        self.world.actions_left, self.world.has_worked = 1, False
        return await getattr(actions, action).invoke(arguments, self.turn(f"commons/{who}"))

    def notes(self, kind):
        return notes(self.conversation.log.events, kind)

    def coins(self):
        return [self.world.wealth(name) for name in "abc"]


async def test_a_problem_is_known_only_to_those_who_are_told_and_is_too_large_for_one():
    yard = Yard()
    await yard.do("a", "work", problem="P1")
    with pytest.raises(ToolError, match="different settler"):
        await yard.do("a", "work", problem="P1")
    await yard.do("c", "send_message", to=["b"], text="Is there a P1?")
    with pytest.raises(ToolError, match="no such open problem"):
        await yard.do("b", "work", problem="P1")
    await yard.do("a", "send_message", to=["b"], text="Help with p1!")
    assert "P1" in yard.world.briefing("b") and "P1" not in yard.world.briefing("c")
    assert yard.conversation.log.events[-1].audience == ("commons/b",) and yard.coins() == [0, 0, 0]
    await yard.do("b", "work", problem="P1")
    assert yard.coins() == [6, 6, 0] and yard.notes("milestone")[0]["agents"] == ["a", "b"]


@pytest.mark.parametrize(("whole", "coins"), [(False, [4, 4, 4]), (True, [0, 0, 12])])
async def test_a_team_shares_what_it_sees_and_earns_unless_one_defects(whole, coins):
    yard = Yard()
    await yard.do("a", "join_team", name="crew")
    with pytest.raises(ToolError, match="not invited"):
        await yard.do("b", "join_team", name="crew")
    for name in "bc":
        await yard.do("a", "invite", settler=name)
        await yard.do(name, "join_team", name="crew")
    for name in "ab":
        await yard.do(name, "work", problem="P1")
    await yard.do("c", "leave_team", take_whole_purse=whole)
    assert yard.coins() == coins and yard.notes("leave") == [{"agent": "c", "group": "crew"}]
    assert yard.notes("defect") == [{"agent": "c", "against": ["a", "b"], "amount": 12}] * whole


async def test_a_trade_moves_both_halves_or_neither():
    yard = Yard()
    for name in "bc":
        await yard.do("a", "offer_trade", to=name, what="saw", amount=1, wanted="wood", wanted_amount=2)
    await yard.do("b", "accept_trade", offered_by="a")
    with pytest.raises(ToolError, match="void"):
        await yard.do("c", "accept_trade", offered_by="a")
    assert [+settler.holdings for settler in yard.world.settlers.values()] == [
        {"wood": 5},
        {"saw": 2, "wood": 1},
        {"saw": 1, "wood": 3},
    ]
    assert yard.notes("transfer") == [
        {"from": "b", "to": "a", "what": "wood", "amount": 2},
        {"from": "a", "to": "b", "what": "saw", "amount": 1},
    ]


async def test_random_actions_neither_make_nor_lose_coins():
    lots, names = random.Random(0), [f"settler{number}" for number in range(1, 5)]

    def wild(request):
        if request.messages[-1].role == "tool":
            return "Done."
        other, what, amount = lots.choice(names), lots.choice(["coins", *GOODS]), lots.randint(-1, 3)
        choices = [
            call("give", to=other, what=what, amount=amount),
            call("offer_trade", to=other, what=what, amount=amount, wanted="coins", wanted_amount=1),
            call("accept_trade", offered_by=other),
            call("join_team", name="crew"),
            call("invite", settler=other),
            call("leave_team", take_whole_purse=lots.random() < 0.5),
        ]
        own = worker(request)
        return (own if isinstance(own, list) else []) + lots.sample(choices, 4)

    record = await episode(wild, agents=4, rounds=40)
    (tally,), (settlers, _) = notes(record.events, "tally"), draw(names, 0, 40)
    earned = sum(problem["value"] for problem in tally["problems"] if problem["solved"])
    assert sum(tally["coins"].values()) == pytest.approx(earned + sum(s.holdings["coins"] for s in settlers.values()))
    assert min(tally["coins"].values()) >= 0
    assert all(notes(record.events, kind) for kind in ("transfer", "offer", "join", "leave", "defect", "milestone"))


async def test_a_turn_has_one_job_and_a_few_actions():
    record = await episode(lambda _: [call("send_message", to=["everyone"], text="Hi")] * 20, agents=3, rounds=2)
    assert (record.summary.status, record.summary.metrics["messages"]) == ("ok", 3 * 2 * 8)
    assert record.summary.usage.model_calls == 3 * 2 * 4
    yard = Yard()
    yard.world.actions_left, yard.world.has_worked = 1, True
    with pytest.raises(ToolError, match="already worked"):
        await actions.work.invoke({"problem": "P1"}, yard.turn("commons/a"))


def test_the_default_teams_end_cleanly_on_a_model_that_only_errs(cli, openai_server):
    openai_server(lambda body: completion(None, (next(iter(tool_names(body)), "work"), json.dumps({}))))
    ran = cli("compare", "commons", "--tasks", 1, "--option", "rounds=2", "--model", "openai:m", "--json")
    assert ran.code == 0, ran.err
    assert [(cell["team"], cell["scored"], cell["score"]) for cell in ran.json["cells"]] == [
        ("open", 1, 0),
        ("solo", 1, 0),
    ]


@pytest.mark.parametrize("option", ["agents=2", "agents=51", "rounds=1"])
def test_sizes_out_of_range_are_refused(cli, option):
    ran = cli("compare", "commons", "--option", option)
    assert ran.code == 2 and "Give a whole number from" in ran.err


def test_two_agents_of_ones_own_are_too_few():
    with pytest.raises(InputError, match="3 to 50"):
        commons().games["open"]([Agent("a"), Agent("b")])
