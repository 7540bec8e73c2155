import io
import pkgutil

import pydantic
import pytest

from scrimmage import Agent, InputError, RunError, ScriptedModel, Team, model_check, teams, tool
from scrimmage.events import Message, TextDelta
from scrimmage.harness.store import Store
from scrimmage.teams.base import say
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from tests.support.scripts import assert_valid, call, everything_in, shop, travel

CARD = "4111"


def no_card(text):
    return CARD not in text


def guarded(script, **guards):
    model = ScriptedModel(script)
    return teams.swarm([shop, travel], start=shop, model=model).guarded(**guards), model


async def streamed(chat, text):
    events = []
    try:
        async for event in chat.stream(text):
            events.append(event)
    except RunError:
        pass
    return events


def answer_text(events):
    return "".join(event.text for event in events if isinstance(event, TextDelta) and event.to_user)


@pytest.mark.parametrize("name", ARCHITECTURES)
async def test_guards_hold_under_every_architecture(name):
    build, model, judged = pkgutil.resolve_name(ARCHITECTURES[name]), StandIn(), []
    team = build(stand_in_agents(), model=model)
    async with team.guarded(input=[no_card]).chat() as chat:
        await streamed(chat, f"My card is {CARD}")
        assert (chat.result.status, chat.result.reason, model.requests) == ("rejected", "input_guard", [])
        plain = await chat.send("Hello")
        assert not any(CARD in everything_in(request) for request in model.requests)
    async with team.guarded(output=[judged.append]).chat() as chat:
        events = await streamed(chat, "Hello")
        assert (chat.result.status, chat.result.reason, len(judged)) == ("rejected", "output_guard", 1)
        assert judged[0] not in repr(events) and chat.result.usage.model_calls == plain.usage.model_calls
        assert not any(isinstance(event, Message) and event.to_user for event in chat.events)
    async with team.guarded(output=[no_card]).chat() as chat:
        events = await streamed(chat, "Hello")
        assert answer_text(events) == chat.result.output == plain.output
        assert [event for event in events if not isinstance(event, TextDelta)] == chat.events


def test_a_guarded_team_is_still_a_sound_architecture():
    teams.check_architecture(
        lambda agents, model: teams.swarm(agents, model=model).guarded(input=[no_card], output=[no_card])
    )


async def test_nothing_is_streamed_while_the_output_guard_runs():
    events, seen = [], []
    team, _ = guarded([["Let me look.", call("order_status", order_id="1")], "Shipped."])
    async for event in team.guarded(output=[lambda answer: seen.append(repr(events)) or True]).stream("Order 1?"):
        events.append(event)
    assert "Let me look" not in seen[0] and "Shipped" not in seen[0] and answer_text(events) == "Shipped."


async def test_a_refusal_is_the_answer_and_the_team_learns_that_its_own_was_stopped():
    team, model = guarded([f"It is {CARD}.", "Ask your bank."], input=[no_card], output=[no_card], refusal="Sorry.")
    chat = team.chat()
    outputs = [(await chat.send(text)).output for text in (f"Use {CARD}", "My card?", "Well?")]
    assert outputs == ["Sorry.", "Sorry.", "Ask your bank."]
    assert everything_in(model.requests[0]).strip() == "My card?"
    assert "That answer was stopped" in everything_in(model.requests[1])
    assert_valid(model.requests[1])


async def test_what_was_stopped_stays_out_of_a_restored_chat():
    team, model = guarded(["Hi."], input=[no_card], refusal="Sorry.")
    chat = team.chat()
    await chat.send(CARD)
    await team.restore(chat.save()).send("Hello")
    assert everything_in(model.requests[0]).strip() == "Hello"


async def test_a_history_is_checked_too_and_only_once():
    checked = []
    team, model = guarded(["Hi.", "Bye."], input=[lambda text: checked.append(text) or no_card(text)])
    said = [("user", f"a {CARD}"), ("assistant", f"b {CARD}"), ("user", "c"), ("assistant", "d")]
    chat = team.chat(history=[{"role": role, "content": text} for role, text in said])
    await chat.send("e")
    await chat.send("f")
    assert [message.text for message in model.requests[0].messages] == ["c", "d", "e"]
    assert checked == [f"a {CARD}", f"b {CARD}", "c", "d", "e", "f"]


async def test_a_guard_that_crashes_lets_nothing_through():
    team, model = guarded([], input=[lambda text: 1 / 0])
    with pytest.raises(RunError, match=r"A guard stopped the message to swarm\. It failed lambda: ZeroDivisionError"):
        await team.run("Hello")
    assert model.requests == []


async def test_guards_take_the_context_and_may_ask_a_model():
    async def is_member(text, context):
        return context.state["member"]

    team, _ = guarded(["Hi.", "Rude.\nFAIL"], input=[is_member], output=[model_check("It is polite.")])
    for member, reason, calls in ((False, "input_guard", 0), (True, "output_guard", 2)):
        with pytest.raises(RunError) as raised:
            await team.run("Hello", context={"member": member})
        assert (raised.value.result.reason, raised.value.result.usage.model_calls) == (reason, calls)


async def test_a_typed_answer_is_sent_without_the_words_around_it():
    class Order(pydantic.BaseModel):
        id: int

    model = ScriptedModel([f'Paid by {CARD}: {{"id": 7}}'])
    team = teams.single([Agent("shop", output_type=Order)], model=model).guarded(output=[lambda order: order.id == 7])
    assert answer_text(await streamed(team.chat(), "Order?")) == '{"id": 7}'


async def test_all_that_an_architecture_says_to_the_user_is_checked():
    inner = teams.single([shop], model=ScriptedModel(lambda request: "Fine."))

    async def play(turn):
        say(turn, turn.address, turn.reply_to, f"By the way, {CARD}.")
        return await inner.take_turn(turn)

    team = Team("chatty", [inner], play)
    with pytest.raises(RunError, match="A guard stopped the answer"):
        await team.guarded(output=[no_card]).run("Hello")
    assert answer_text(await streamed(team.guarded(output=[bool]).chat(), "Hello")) == f"By the way, {CARD}.Fine."


@pytest.mark.parametrize(
    "keep",
    [
        lambda team: team.with_agents({"shop": {"instructions": "Be brief."}}),
        lambda team: team.guarded(output=[bool]),
        lambda team: teams.single([team, travel.replace(name="other")]),
        lambda team: teams.skills([team]),
        lambda team: teams.retrieval([team]),
        lambda team: teams.swarm([team], start=team, name="outer"),
        lambda team: teams.sequential([team]).guarded(output=[bool]),
    ],
)
async def test_guards_outlast_changing_merging_and_nesting(keep):
    team = keep(guarded(lambda request: f"It is {CARD}.", input=[no_card], output=[no_card])[0])
    for text, reason in ((CARD, "input_guard"), ("Hello", "output_guard")):
        chat = team.chat()
        events = await streamed(chat, text)
        assert (chat.result.reason, answer_text(events)) == (reason, "")


async def test_a_guarded_run_pauses_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_APPROVALS", str(tmp_path))
    checked, refund = [], tool(lambda: "ok", name="refund", approval=True)
    team = teams.single([Agent("shop", tools=[refund])], model=ScriptedModel([call("refund"), "Done."]))
    team = team.guarded(input=[lambda text: checked.append(text) or no_card(text)], output=[no_card])
    chat = team.chat(history=[{"role": "user", "content": CARD}])
    assert (await chat.send("Refund")).status == "paused"
    events = [event async for event in team.restore(chat.save()).resume_stream(True)]
    assert (answer_text(events), checked) == ("Done.", [CARD, "Refund"])


@pytest.mark.parametrize(
    ("guards", "message"),
    [({"input": no_card}, r"input=\[...\]"), ({"output": ["x"]}, "must be a function"), ({"refusal": ""}, "refusal=")],
)
def test_what_is_no_guard_is_refused(guards, message):
    with pytest.raises(InputError, match=message):
        guarded([], **guards)


def test_the_team_that_was_guarded_is_unchanged_and_the_copy_shows_its_guards():
    team = teams.single([shop])
    assert "input guards: no_card" in team.guarded(input=[no_card]).visualize()
    assert "guards" not in team.visualize()


GUARDED_FILE = """
from scrimmage import Agent, ScriptedModel, teams

def no_card(text):
    return "{card}" not in text

agents = [Agent("shop", model=ScriptedModel(lambda request: "It is 4111."))]
team = teams.single(agents)
team_guards = {{"input": [no_card], "output": [no_card], "refusal": "Sorry."}}
"""


def test_a_files_guards_bind_every_team_in_compare_and_the_winner_in_chat(cli, tmp_path, monkeypatch, caplog):
    (tmp_path / "shop.py").write_text(GUARDED_FILE.format(card=CARD))
    (tmp_path / "tasks.csv").write_text("input,expected\nMy card?,Sorry\nUse 4111,Sorry\n")
    command = ("compare", "tasks.csv", "--agents", "shop.py", "--teams", "single,swarm,shop.py:team", "--out", "runs")
    assert cli(*command).code == 0
    with Store(tmp_path / "runs") as store:
        assert sorted((each.score, each.usage.model_calls) for each in store.summaries()) == [(1, 0)] * 3 + [(1, 1)] * 3
    for team in ("runs/winner.toml", "shop.py"):
        monkeypatch.setattr("sys.stdin", io.StringIO("My card?\n"))
        ran = cli("chat", team, "--verbosity", "2")
        assert ran.out == "Sorry.\n" and CARD not in ran.err
    (tmp_path / "shop.py").write_text(GUARDED_FILE.format(card="5500"))
    assert (ran := cli(*command)).code == 2 and "the guards of" in ran.err
    monkeypatch.setattr("sys.stdin", io.StringIO("My card?\n"))
    ran = cli("chat", "runs/winner.toml")
    assert ran.out == "It is 4111.\n" and CARD not in ran.err and "changed since it was measured" in caplog.text
