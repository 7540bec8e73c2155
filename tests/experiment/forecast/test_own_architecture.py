"""An architecture of one's own, whose tools have other names than ours, is forecast and split like ours."""

import pytest

from scrimmage import Agent, ScriptedModel, Task, compare
from scrimmage.events import ModelCall
from scrimmage.harness.record import Split
from scrimmage.harness.store import Store
from tests.support.scripts import call

OWN = """
from scrimmage import Agent, Team
from scrimmage.events import Message
from scrimmage.teams.base import Answer, HandoffRequest, HandoffTool, find, roster, turn_for

agents = [Agent(name, name, f"Help with {name}.") for name in ("order", "flight")]

def own(name, parameters, function, **options):
    schema = {"type": "object", "properties": parameters, "required": list(parameters)}
    tool = HandoffTool(
        lambda **arguments: HandoffRequest(tool, function(**arguments), "Done."),
        name=name, description=name, parameters=schema, exclusive=True, result="shared", **options
    )
    return tool

def desk(agents, model=None):
    members, lead = roster(agents), Agent("lead")
    names = {"type": "string", "enum": [member.name for member in members]}
    ask = own("ask", {"whom": names, "why": {"type": "string"}}, lambda whom, why: find(whom, members, "agent"))
    send = own("send_on", {"whose": names}, lambda whose: None, purpose="forward")

    async def play(turn):
        front = turn_for(lead, turn, reply_to=turn.reply_to, handoffs=(ask, send), role="coordinator")
        while (request := (await lead.take_turn(front))[0]).handoff is ask:
            answer = await request.to.take_turn(turn_for(request.to, turn, reply_to=(turn.address,)))
        said = answer.message
        copy = Message(sender=front.address, audience=turn.reply_to, text=said.text, forwarded_from=said.sender)
        return Answer(turn.log.append(copy), answer.output)

    return Team("desk", members, play, lead=lead, name="desk", model=model)

def boss(agents, model=None):
    def brief(question: str) -> str:
        "Ask."
        return question

    return Agent("boss", model=model, tools=[a.as_tool(name=f"ask{n}", arguments=brief) for n, a in enumerate(agents)])
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return tmp_path / "own.py"


@pytest.mark.parametrize("team", ["desk", "boss"])
def test_it_is_forecast(cli, tmp_path, own, team):
    task = Task(0, ["My order?", "And the next?"], expected="fine")
    agents, model = [Agent("order")], ScriptedModel(["Shipped.", "That is fine too."])
    compare([task], agents=agents, teams="single", model=model, out=tmp_path / "run", progress=False)
    done = cli("forecast", tmp_path / "run", "--agents", own, "--teams", f"single,{own}:{team}", "--json")
    assert done.code == 0, done.err
    assert [cell["model_calls"] for cell in done.json["cells"]] == [2, 6]


def test_its_tokens_are_split(tmp_path, own):
    model = ScriptedModel([call("ask", whom="order", why="x"), "Fine.", call("send_on", whose="order")])
    result = compare(
        [Task(0, "My order?", expected="fine")], agents=own, teams=f"{own}:desk", model=model, out=tmp_path / "run"
    )
    with Store(tmp_path / "run") as store:
        events = store.events(result.episodes[0].key)
    asking, answering, sending = (event.usage.tokens for event in events if isinstance(event, ModelCall))
    assert result.episodes[0].split == Split(work=answering, routing=asking, relaying=sending)
