import pytest

from scrimmage import Agent, ScriptedModel, compare
from scrimmage.core.errors import AgentError
from scrimmage.core.events import ModelCall, Round
from scrimmage.suites.multiagentbench.werewolf.players import read_choice
from scrimmage.suites.multiagentbench.werewolf.scoring import village_milestones
from scrimmage.suites.multiagentbench.werewolf.suite import werewolf
from scrimmage.util.errors import InputError
from tests.support.server import completion
from tests.support.werewolf import asked, notes, play_game, random_players, who

FULL, CYCLE = werewolf(), werewolf(mode="cycle")


def passing(request):
    _, options = asked(request)
    return options[-1] if options else "Hello."


async def deal(task=0):
    (roles,) = notes(await play_game(CYCLE, ScriptedModel(passing), task), "deal")
    return roles


def playing(moves):
    """`moves` maps a word of the question to the choice, or to a function of the player and the options."""

    def reply(request):
        question, options = asked(request)
        move = next((move for word, move in moves.items() if word in question), None)
        return passing(request) if move is None else move(who(request)[0], options) if callable(move) else move

    return ScriptedModel(reply)


def holding(roles, role):
    return [name for name in roles if roles[name] == role]


async def test_a_village_that_knows_wins_and_one_that_sleeps_loses():
    roles = await deal()
    wolves = holding(roles, "wolf")
    hunt = {"attack": lambda _, options: next(name for name in options if name not in wolves)}
    exile = {"exile?": lambda _, options: next(name for name in options if name in wolves)}
    won, lost = await play_game(FULL, playing(hunt | exile)), await play_game(FULL, playing(hunt))
    assert (won.summary.score, won.summary.metrics["result_score"]) == (1, 3)
    assert (lost.summary.score, lost.summary.reason, notes(lost, "outcome")[0]["day"]) == (0, "wolves_won", 6)
    assert [event.number for event in won.events if isinstance(event, Round)] == [1, 2, 3]
    assert [milestone.text for milestone in village_milestones(won)] == [f"The wolf {w} was exiled" for w in wolves]
    assert {"by": "Ivo", "for": wolves[0], "topic": "exile", "against": True} in notes(won, "vote")
    assert notes(won, "sides") == [{name: "wolves" if name in wolves else "village" for name in roles}]
    by_parity = await play_game(werewolf(win_rule="parity"), playing(hunt))
    assert notes(by_parity, "outcome")[0]["day"] == 3


async def test_a_cycle_scores_the_share_of_its_goals():
    roles = await deal()
    (seer,), (wolf, *_) = holding(roles, "seer"), holding(roles, "wolf")
    elect = {"run for": lambda name, _: "yes" if name == seer else "no", "elect as": seer}
    best = await play_game(CYCLE, playing(elect | {"attack": seer, "antidote": "yes", "exile?": wolf}))
    assert best.summary.score == 1 and best.summary.metrics["village_points"] == 2 + 2 + 2 + 1.2
    assert (await play_game(CYCLE, playing({}))).summary.score == 1 / 7
    assert (await play_game(CYCLE, playing({"attack": seer}))).summary.score == 0
    assert "election" not in notes(await play_game(CYCLE, playing({}), 1), "outcome")[0]["goals"]


async def test_coordination_is_the_village_s_alone():
    roles = await deal()
    (seer,), (witch,) = holding(roles, "seer"), holding(roles, "witch")
    judge = ScriptedModel(lambda _: '{"reason": "Fine.", "communication": 4, "planning": 2}')
    saved = (await play_game(CYCLE, playing({"attack": seer, "antidote": "yes"}), judge=judge)).summary.metrics
    assert (saved["coordination"], saved["milestones"], saved["kpi"], saved[f"kpi_{witch}"]) == (3, 1, 1 / 6, 1)
    lost = (await play_game(CYCLE, playing({"attack": seer}), judge=judge)).summary.metrics
    assert (lost["milestones"], lost["kpi"]) == (0, None)


async def test_the_sheriff_sets_the_order_and_speaks_last():
    elect = {"run for": lambda name, _: "yes" if name == "Dev" else "no", "elect as": "Dev", "attack": "Ivo"}
    model = playing(elect | {"speaks first": "Eli", "Which way": "back"})
    await play_game(CYCLE, model)
    said = [(who(request)[0], asked(request)[0]) for request in model.requests]
    order = ["Eli", "Cleo", "Ben", "Ada", "Hana", "Gus", "Fay", "Dev"]
    assert [name for name, question in said if "your speech" in question] == order
    assert [name for name, question in said if "last words" in question] == ["Ivo"]


@pytest.mark.parametrize(("team", "while_speaking", "while_voting"), [("graph", 8, 8), ("sealed", 0, 8)])
async def test_who_hears_which_speech(team, while_speaking, while_voting):
    model = playing({})
    await play_game(CYCLE, model, team=team)
    *_, speech, vote = (request for request in model.requests if who(request)[0] == "Ivo")
    heard = [sum(message.text.count("]: Hello.") for message in request.messages) for request in (speech, vote)]
    assert heard == [while_speaking, while_voting]


async def test_an_illegal_move_goes_back_to_its_player():
    tries = iter(["Ada", "Ada", "Ben"])  # The second is the same player twice running.
    model = playing({"protect": lambda *_: next(tries)})
    record = await play_game(werewolf(days=2), model)
    (guard,) = holding(notes(record, "deal")[0], "guard")
    assert notes(record, "illegal_move") == [{"agent": guard}] and not notes(record, "forfeit")
    assert (record.summary.score, record.summary.reason, notes(record, "outcome")[0]["winner"]) == (
        0,
        "day_limit",
        None,
    )


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("ben", "Ben"),
        ("Ada lied, and so did Ben.\n**Ada**.", "Ada"),
        ("Ben is clean. My vote: Ada", "Ada"),
        ("I vote for Ben.", "Ben"),
        ("Ada or Ben", None),
        ("Not Ben", None),
        ("Benjamin", None),
        ("Zed", None),
    ],
)
def test_reading_a_choice(reply, choice):
    assert read_choice(reply, ["Ada", "Ben", "nobody"]) == choice


def test_the_wolves_keep_their_own_model_and_are_counted_apart(tmp_path):
    village, wolves = ScriptedModel(passing, name="village"), ScriptedModel(passing, name="wolves")
    options = {"wolf_model": wolves, "mode": "cycle"}
    result = compare(
        "mab-werewolf", options=options, teams="graph", tasks=1, model=village, coordination=False, out=tmp_path
    )
    assert {who(request)[1] for request in wolves.requests} == {"wolf"}
    assert "wolf" not in {who(request)[1] for request in village.requests}
    (episode,) = result.episodes
    assert episode.usage.model_calls == len(village.requests)
    assert episode.user_usage.model_calls == len(wolves.requests)


async def test_wolves_out_of_context_leave_the_game_unscored():
    wolves = ScriptedModel(lambda _: AgentError("context_overflow", "Too long."))
    record = await play_game(werewolf(wolf_model=wolves), ScriptedModel(passing))
    assert (record.summary.score, record.summary.reason) == (None, "wolf_context_overflow")


async def test_a_position_is_the_same_for_every_team_and_rule():
    first_calls = set()
    for team, rule in (("graph", "elimination"), ("silent", "parity")):
        model, _ = random_players(0)
        record = await play_game(werewolf(mode="cycle", win_rule=rule), model, 5, team)
        start = next(index for index, event in enumerate(record.events) if isinstance(event, ModelCall))
        first_calls.add(repr(record.events[1:start]))
    assert len(first_calls) == 1 and await deal(0) != await deal(3)


@pytest.mark.parametrize("reply", ["I am not sure.", ""])
def test_a_model_that_never_moves_ends_every_team_within_a_day(cli, openai_server, reply):
    openai_server(lambda _: completion(reply or None))
    ran = cli(
        "compare", "mab-werewolf", "--tasks", 1, "--teams", "graph,sealed,silent", "--model", "openai:m", "--json"
    )
    assert ran.code == 0, ran.err
    assert [(cell["scored"], cell["score"]) for cell in ran.json["cells"]] == [(1, 0)] * 3
    assert all(cell["model_calls"] < 100 for cell in ran.json["cells"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--teams", "star"], "Choose from: graph, sealed, silent"),
        (["--option", "days=0"], "from 1 to 100"),
        (["--option", "mode=quick"], "'full', 'cycle' or 'both'"),
        (["--option", "wolf_model=gpt"], "names no provider"),
    ],
)
def test_bad_input(cli, arguments, words):
    ran = cli("compare", "mab-werewolf", *arguments)
    assert ran.code == 2 and words in ran.err


def test_a_table_needs_nine():
    with pytest.raises(InputError, match="needs 9 agents"):
        compare("mab-werewolf", agents=[Agent("Ada")], model=ScriptedModel([]))
