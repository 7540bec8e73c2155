import itertools
import random

import pytest

from scrimmage import Agent, ScriptedModel, Suite, Task, compare, teams
from scrimmage.agents.cognitive import cognitive
from scrimmage.agents.memory.bounded import BoundedMemory
from scrimmage.core.errors import AgentError, ProviderError
from scrimmage.experiment.replay.whatif import steps, whatif
from scrimmage.harness.store import Store
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from scrimmage.util.errors import InputError
from tests.support.players import helpdesk_player
from tests.support.werewolf import random_players

call = ScriptedModel.call
ALL = {"team": None, "task": None, "distractors": None, "trial": None}


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda _: None)


def stored(folder, **settings):
    """Plays one episode, and returns it with a function that reruns it."""
    (episode,) = compare(**settings, tasks=1, out=folder, progress=False, floor=False).episodes
    return episode, lambda **asked: whatif(folder, **settings | {"progress": False} | asked)


def check_replays(folder, model, **settings):
    """At three steps the replay is faithful, and the model is asked only what comes after it."""
    outputs = []
    suite = Suite("s", [Task(0, ["Where is order 17?", "And 18?"])], scorers=[lambda e: outputs.append(e.replies) or 1])
    episode, rerun = stored(folder, suite=suite, model=model, **settings)
    assert episode.status == "ok"
    listed = [each["step"] for each in steps(folder, **ALL)]
    for step in (listed[len(listed) // 3], listed[len(listed) // 2], listed[-1]):
        model.requests.clear()
        result = rerun(step=step, trials=1)
        assert result.notes == [] and outputs[-1] == outputs[0]
        assert result.unchanged.model_calls == len(model.requests)
        assert result.replayed_calls + len(model.requests) == episode.usage.model_calls
    assert len(model.requests) == 1


@pytest.mark.parametrize("team", ARCHITECTURES)
def test_every_architecture_replays(tmp_path, team):
    check_replays(tmp_path, StandIn(), agents=stand_in_agents(), teams=team)


@pytest.mark.parametrize("planner", ["group_discussion", "cognitive"])
def test_plans_thoughts_and_summaries_replay(tmp_path, planner):
    first, second, third = stand_in_agents()
    talkative = third.replace(memory=BoundedMemory(300), planning_interval=1, max_steps=4)
    agents = [cognitive(first, reasoning="react", neighbours=True), second, talkative]
    variants = {"mine": {"team": "star", "planner": planner}}
    check_replays(tmp_path, StandIn(), agents=agents, variants=variants)
    with Store(tmp_path) as store:
        kinds = {getattr(event, "kind", "") for event in store.events(store.summaries()[0].key)}
    assert {"summary", "own_plan", "picture", "decision"} <= kinds


def test_threads_that_ran_at_once_each_get_their_own_replies(tmp_path):
    class Racing(StandIn):
        def __init__(self):
            super().__init__(seed=3)
            self._respond = self.reply

        def reply(self, request):
            last = request.messages[-1]
            if request.tool_names and last.role == "user":
                return [call("worker", task=f"order {number}") for number in range(5)]
            return " ".join(message.text for message in request.messages[-5:]) + " done"

    check_replays(tmp_path, Racing(), agents=[Agent("worker")], teams="as-tools")


def relay(saboteur_lies=1.0):
    """A reader states a total, a checker may spoil it, and a writer repeats the last figure that it heard."""
    lots = random.Random(0)

    def writer(request):
        return [word for word in request.messages[-1].text.split() if word.isdigit()][-1]

    reader, checker = ScriptedModel(lambda _: "It is 42"), lambda _: "No, 41" if lots.random() < saboteur_lies else "OK"
    agents = [
        Agent("reader", model=reader),
        Agent("checker", model=ScriptedModel(checker)),
        Agent("writer", model=ScriptedModel(writer)),
    ]

    async def play(hub):
        return [await hub.speak(agent) for agent in agents][-1]

    return {"suite": [Task(0, "The total of 40 and 2 ?", expected="42")], "teams": [teams.custom(agents, play)]}, reader


def step_of(folder, agent):
    return next(each["step"] for each in steps(folder, **ALL) if each["agent"] == agent)


def test_muting_the_culprit_helps_and_muting_a_bystander_does_not(tmp_path):
    settings, reader = relay()
    _, rerun = stored(tmp_path, **settings)
    result = rerun(step=step_of(tmp_path, "checker"), mute="checker")
    assert (result.stored_score, result.unchanged.score, result.changed.score, result.verdict) == (0, 0, 1, "better")
    assert (result.low, result.high) == pytest.approx((0.6075, 1), abs=1e-4)  # Newcombe (1998), for 10/10 and 0/10.
    assert len(reader.requests) == 1 and (result.unchanged.model_calls, result.changed.model_calls) == (20, 10)
    bystander = rerun(mute="reader")
    assert (bystander.difference, bystander.verdict) == (0, "undecided")


def test_muting_an_agent_that_shares_its_team_s_name_leaves_the_others_their_models(tmp_path):
    async def play(hub):
        await hub.speak("crew")
        return await hub.speak("mate")

    agents = [Agent("crew", model=ScriptedModel(lambda _: "Aye")), Agent("mate")]
    team = teams.custom(agents, play, name="crew", model=ScriptedModel(lambda _: "Land ho"))
    _, rerun = stored(tmp_path, suite=[Task(0, "Report", expected="land")], teams=[team])
    result = rerun(mute="crew", trials=1)
    assert (result.changed.score, result.changed.model_calls, result.unchanged.model_calls) == (1, 1, 2)


def test_a_rerun_is_priced_by_the_model_that_answers(tmp_path):
    cheap, dear = (ScriptedModel(lambda _: "Aye", name=name) for name in ("cheap", "dear"))
    prices = {"cheap": (1, 1), "dear": (100, 100)}
    team = teams.sequential([Agent("crew", model=cheap), Agent("mate")])
    settings = {"teams": [team], "model": dear, "keep_models": True, "prices": prices}
    episode, rerun = stored(tmp_path, suite=[Task(0, "Report", expected="aye")], **settings)
    result = rerun(step=step_of(tmp_path, "crew"), trials=1)
    assert 0 < episode.usage.cost == pytest.approx(result.unchanged.cost)


def test_a_muted_code_agent_ends_its_turn(tmp_path):
    _, rerun = stored(
        tmp_path, suite=[Task(0, "Hi", expected="…")], agents=stand_in_agents(), teams="code", model=StandIn()
    )
    result = rerun(mute=steps(tmp_path, **ALL)[1]["agent"], trials=1)
    assert (result.unchanged.score, result.changed.score) == (0, 1)


def test_a_replaced_message_is_set_against_the_stored_one(tmp_path):
    settings, _ = relay(saboteur_lies=0.5)
    episode, rerun = stored(tmp_path, **settings)
    step = step_of(tmp_path, "checker")
    assert episode.score == 1 and set(rerun(step=step, trials=20).unchanged.scores) == {0, 1}
    result = rerun(step=step, replace="Surely 7")
    assert (result.unchanged.scores, result.changed.scores, result.verdict) == ([1] * 10, [0] * 10, "worse")


def test_a_scripted_user_s_message_is_replaced(tmp_path):
    echo = Agent("echo", model=ScriptedModel(lambda request: request.messages[-1].text))
    _, rerun = stored(tmp_path, suite=[Task(0, ["one", "two"], expected=["one", "three"])], teams=[echo])
    result = rerun(step=steps(tmp_path, **ALL)[2]["step"], replace="three", trials=1)
    assert (result.replayed_calls, result.unchanged.score, result.changed.score) == (1, 0, 1)


@pytest.mark.parametrize("last_turn", [False, True])
def test_a_simulated_user_is_replayed_and_can_be_replaced(tmp_path, last_turn):
    lines = {1: "Hello", 3: "A refund", 5: "Yes ###STOP###"}
    user = ScriptedModel(lambda request: lines[len(request.messages)], name="user")
    model = ScriptedModel(lambda request: f"{request.messages[-1].text}? Shall I proceed?")
    suite = [Task(0, instruction="Get a swap.", expected="swap")]
    settings = {"agents": [Agent("desk")], "teams": "single", "model": model, "user_model": user}
    compare(suite, **settings, last_turn=last_turn, out=tmp_path, progress=False, floor=False)
    listed = steps(tmp_path, **ALL)
    user.requests.clear()
    result = whatif(tmp_path, suite=suite, **settings, step=listed[2]["step"], replace="A swap", trials=1)
    assert (result.unchanged.score, result.changed.score) == (0, 1)
    assert [len(request.messages) for request in user.requests] == [5, 5]
    end = whatif(tmp_path, suite=suite, **settings, step=listed[-1]["step"], trials=1)
    assert end.notes == [] and end.unchanged.model_calls == 1


def test_werewolf_replays_both_sides_and_their_refused_requests(tmp_path):
    (village, _), (wolves, _), turns = random_players(1), random_players(2), itertools.count()
    flaky = ScriptedModel(lambda r: AgentError("malformed_call", "?") if next(turns) == 4 else village._respond(r))
    options = {"mode": "cycle", "wolf_model": wolves}
    _, rerun = stored(tmp_path, suite="mab-werewolf", teams="sealed", options=options, model=flaky, coordination=False)
    last, before = steps(tmp_path, **ALL)[-1], len(flaky.requests) + len(wolves.requests)
    result = rerun(step=last["step"], replace="nobody", trials=2)
    assert result.notes == [] and result.replayed_calls == before == len(flaky.requests) + len(wolves.requests)


def test_an_outage_is_no_zero_and_a_drifting_tool_is_reported(tmp_path):
    ticks = itertools.count()

    def clock() -> int:
        """The time."""
        return next(ticks)

    outage = ProviderError("server_error", "Down.")
    model = ScriptedModel([call("clock"), "noon", "noon", outage])
    _, rerun = stored(
        tmp_path, suite=[Task(0, "When?", expected="noon")], teams=[Agent("a", tools=[clock], model=model)]
    )
    result = rerun(step=steps(tmp_path, **ALL)[-1]["step"], trials=2)
    assert (result.unchanged.scores, result.unchanged.score) == ([1, None], 1)
    assert "first at step 3" in result.notes[0]


def test_changed_agents_and_changed_behaviour_are_refused(tmp_path):
    model, order = ScriptedModel(lambda _: "Hi"), ["a", "b"]

    async def play(hub):
        return [await hub.speak(name) for name in order][-1]

    def team(instructions=""):
        return [teams.custom([Agent("a", instructions=instructions), Agent("b")], play)]

    _, rerun = stored(tmp_path, suite=[Task(0, "Hello", expected="Hi")], teams=team(), model=model)
    with pytest.raises(InputError, match="other terms"):
        rerun(teams=team("Be brief."))
    order.remove("a")
    with pytest.raises(InputError, match="a is not asked again"):
        rerun(step=step_of(tmp_path, "b"))


def test_the_command_line_needs_only_the_folder(cli, openai_server):
    server = openai_server(helpdesk_player)
    terms = ("--distractors", 2, "--seed", 5, "--temperature", 0.5, "--max-episode-calls", 9, "--model", "openai:m")
    assert cli("compare", "--teams", "single,swarm", "--tasks", 1, *terms, "--out", "run").code == 0
    which = ("whatif", "run", "--team", "swarm")
    handoff = cli(*which, "--json").json["steps"][1]
    assert handoff["calls"][0].startswith("transfer_to_") and handoff["calls"][0] in cli(*which, "--list").out
    server.bodies.clear()
    ran = cli(*which, "--step", handoff["step"], "--replace", "Go away.\x1b[2J", "--trials", 5, "--json")
    assert (ran.code, ran.json["notes"], ran.json["difference"], ran.json["verdict"]) == (0, [], -1, "worse"), ran.err
    assert len(server.bodies) == ran.json["unchanged"]["model_calls"] and ran.json["changed"]["model_calls"] == 0
    assert {body["temperature"] for body in server.bodies} == {0.5}
    same = cli(*which, "--step", handoff["step"], "--call", handoff["calls"][0], "--trials", 1)
    assert "+0.0 points" in same.out and "undecided" in same.out
    for arguments, words in [
        (("whatif", "run", "--step", 0), "Say which team"),
        ((*which, "--task", 99), "No such episode"),
        ((*which, "--step", 999), "has steps 0 to"),
        ((*which, "--mute", "nobody"), "Unknown agent"),
        ((*which, "--replace", "x"), "with --step"),
        ((*which, "--step", handoff["step"] + 1, "--replace", "x"), "no message of an agent"),
        ((*which, "--step", 0, "--mute", "triage", "--replace", "x"), "One change"),
        ((*which, "--step", 0, "--call", "f [1]"), "Write it like"),
        ((*which, "--step", 0, "--trials", 0), "from 1 to 1,000"),
    ]:
        ran = cli(*arguments)
        assert ran.code == 2 and words in ran.err, (arguments, ran.err)


def test_a_folder_cannot_make_code_run(cli, tmp_path):
    (tmp_path / "mine.py").write_text("from scrimmage.teams import single\nprint('loaded')\nteam = single\n")
    compare("helpdesk", teams="mine.py:team", model=ScriptedModel(lambda _: "Hi"), tasks=1, out="run", floor=False)
    cli("--help")
    ran = cli("whatif", "run", "--step", 0)
    assert ran.code == 2 and "--team mine.py:team" in ran.err and "loaded" not in ran.err + ran.out
