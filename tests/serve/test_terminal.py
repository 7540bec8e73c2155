import io
import json

import pytest

from scrimmage.core.events import ModelCall, Retry, TextDelta
from scrimmage.core.usage import Usage
from scrimmage.serve.run_text import Relay
from scrimmage.serve.setup import Setup

TEAM = "from tests.support.served import Shop\nteam = Shop().team\nagents = [team]"


@pytest.fixture
def chat(cli, shop, tmp_path, monkeypatch):
    (tmp_path / "shop.py").write_text(TEAM)

    def run(typed, *options, team="shop.py:team", terminal=False):
        keyboard = io.StringIO(typed)
        keyboard.isatty = lambda: terminal
        monkeypatch.setattr("sys.stdin", keyboard)
        return cli("chat", team, *options)

    return run


def test_piped_lines_are_answered_on_standard_output(chat):
    ran = chat("add tea\n\nadd jam\n")
    assert (ran.code, ran.out.split()) == (0, ["Done.", "Done."])
    for shown in ("triage hands off: shop", 'shop → add: {"item": "jam"}', "cart=tea+jam", "so far", "5 model calls"):
        assert shown in ran.err


def test_a_byte_of_another_encoding_does_not_end_the_chat(chat, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"add caf\xe9\nshow\n"), encoding="utf-8"))
    ran = cli("chat", "shop.py:team")
    assert ran.code == 0 and "cart=caf\ufffd" in ran.out


def test_a_pause_outlasts_the_end_of_input(chat):
    first = chat("add tea\nrefund 7\n", "--save", "chat.json")
    assert first.code == 1 and "Nothing was approved" in first.err and "← refund" not in first.err
    second = chat("y\nshow\n", "--save", "chat.json")
    assert second.code == 0 and "shop may call: refund" in second.err and "cart=tea" in second.out


@pytest.mark.parametrize("answer", ["n", "yes, but only half"])
def test_only_a_plain_yes_approves(chat, answer):
    assert "shop may not call: refund" in chat(f"refund 7\n{answer}\n").err


def test_a_failed_turn_and_commands_leave_the_chat_going(chat, tmp_path):
    ran = chat("outage\n/save no/folder.json\nadd \x1b[2J\n/save a.json\n/new\nshow\n/quit\nadd more\n")
    assert ran.code == 1 and "is down" in ran.err and "Cannot save" in ran.err
    assert "cart" not in ran.out and "\x1b" not in ran.out + ran.err and "more" not in ran.err
    assert json.loads((tmp_path / "a.json").read_text())["state"] == {"cart": ["\x1b[2J"]}


INTERRUPTED = """
import asyncio, signal
from scrimmage import Agent, ScriptedModel

async def hang(request):
    signal.raise_signal(signal.SIGINT)
    await asyncio.Event().wait()

team = Agent("a", model=ScriptedModel([hang, "Still here"]))
"""


def test_ctrl_c_cancels_the_turn_only(chat, tmp_path):
    (tmp_path / "hang.py").write_text(INTERRUPTED)
    ran = chat("One\nTwo\n", team="hang.py", terminal=True)
    assert (ran.code, ran.out) == (0, "Still here\n") and "Cancelled" in ran.err


@pytest.mark.parametrize(("team", "words"), [("shop.py:agents", "teams.swarm"), ("shop", "agents.py:team")])
def test_what_is_no_team_is_refused(chat, team, words):
    ran = chat("", team=team)
    assert ran.code == 2 and words in ran.err


def test_a_team_without_a_model_gets_one(chat, tmp_path, openai_server):
    (tmp_path / "bare.py").write_text("from scrimmage import Agent\nteam = Agent('a')")
    assert Setup.load("bare.py", None).model_names == "local"
    openai_server(["Hello"])
    assert chat("Hi\n", "--model", "openai:m", team="bare.py").out == "Hello\n"


ENDED = ModelCall(sender="a", model="m", role="worker", usage=Usage(), seconds=0, prompt="", seen=0)


@pytest.mark.parametrize(
    ("hold", "steps", "sent"),
    [
        (9, ["Wait", ENDED, "Hel", "lo", ENDED], "Hello"),
        (0, ["Wait", ENDED, "Hel", "lo", ENDED], "Wait\n\nHello"),
        (0, ["Wait", ENDED], "Wait\n\nHello"),
        (0, ["He", Retry(sender="a", reason="", delay=0), "Hello"], "He\n\nHello"),
        (0, ["\n", "Hello"], "\nHello"),
        (0, [TextDelta(sender="a/worker", text="Secret"), ENDED], "Hello"),
    ],
)
def test_the_relay_always_ends_with_the_answer(monkeypatch, hold, steps, sent):
    monkeypatch.setattr("scrimmage.serve.run_text.HOLD_SECONDS", hold)
    relay = Relay()
    events = [TextDelta(sender="a", text=step, to_user=True) if isinstance(step, str) else step for step in steps]
    assert "".join([*(piece for event in events for piece in relay.pieces(event)), *relay.rest("Hello")]) == sent
