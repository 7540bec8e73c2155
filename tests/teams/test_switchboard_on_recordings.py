"""switchboard on tau-bench's recorded runs, beside the agent that made them."""

import json

import pytest

from scrimmage import ScriptedModel, teams
from scrimmage.agents.chat.chat import Chat
from scrimmage.core.conversation import Conversation
from scrimmage.core.limits import Limits
from scrimmage.core.messages import ToolCall
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.suites.tau.data import load_domain
from scrimmage.suites.tau.environment import Environment
from scrimmage.suites.tau.suite import tau_suite


def reply_in(position, message):
    """With ids of its own, as the recordings repeat theirs."""
    calls = [call["function"] for call in message.get("tool_calls") or ()]
    return [message["content"] or "", *(ToolCall(f"c{position}", call["name"], call["arguments"]) for call in calls)]


async def requests_of(team, domain, trajectory, first=()):
    """What the model is asked while it repeats the recorded replies. A run may end on a tool's result."""
    replies = [reply_in(at, message) for at, message in enumerate(trajectory) if message["role"] == "assistant"]
    model = ScriptedModel([*first, *replies, "The recording ends here."])
    chat = Chat(team, Conversation(state=Environment(load_domain(domain)), model=model), Limits(model_calls=None))
    for message in trajectory[:-1]:
        if message["role"] == "user":
            await chat.send(message["content"])
    assert len(model.requests) >= len(first) + len(replies)
    return model.requests[len(first) :]


@pytest.mark.parametrize(("domain", "count"), [("retail", 115), ("airline", 100)])
async def test_the_specialist_is_asked_exactly_what_the_lone_agent_is_but_for_one_tool(oracle_folder, domain, count):
    runs, suite = json.loads((oracle_folder / f"{domain}-recorded.json").read_bytes()), tau_suite(domain)
    team = teams.switchboard(with_distractors(suite.agents, 6, 0, suite.hand_to_human))
    right, wrong = json.dumps({"agent": domain}), [json.dumps({"agent": "pharmacy"}), ScriptedModel.call("hand_back")]
    assert len(runs) == count
    for run in runs:
        alone = await requests_of(suite.agents[0], domain, run["traj"])
        for routing in ([right], [*wrong, right]):
            routed = await requests_of(team, domain, run["traj"], routing)
            assert [(r.instructions, r.messages) for r in routed] == [(r.instructions, r.messages) for r in alone]
            assert {r.prompt.tools[-1].name for r in routed} == {"hand_back"}
            assert all(r.prompt.tools[:-1] == alone[0].prompt.tools for r in routed)


def test_the_forecast_is_near_the_lone_agents_and_below_the_other_teams(cli, oracle_folder):
    flags = ("--suite", "tau-retail", "--tasks", 10, "--json")

    def tokens(teams, levels):
        done = cli(
            "forecast", oracle_folder / "retail-recorded.json", *flags, "--teams", teams, "--distractors", levels
        )
        return {(c["team"], c["distractors"]): c["input_tokens"] + c["output_tokens"] for c in done.json["cells"]}

    alone, spent = tokens("single", 0)["single", 0], tokens("switchboard,swarm,supervisor", "6,100")
    for level, most in ((6, 1.03), (100, 1.06)):
        assert alone < spent["switchboard", level] <= most * alone
        assert spent["switchboard", level] < min(spent["swarm", level], spent["supervisor", level])
