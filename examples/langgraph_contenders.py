"""langgraph-supervisor and langgraph-swarm as contenders, beside scrimmage's supervisor and swarm.

    pip install langchain langgraph-supervisor langgraph-swarm
    python examples/langgraph_contenders.py --model openai:gpt-6-luna

Each builder makes a graph of the suite's own agents, so it also plays other suites, and with distractors:

    scrimmage compare tau-retail --distractors 0,6 --teams swarm,examples/langgraph_contenders.py:langgraph_swarm

All four share one model client, the same tools and the same limits. The two routers get the same instructions as
ours, less any mention of forwarding. Everything else is as those libraries set it.
"""

import argparse

from langchain.agents import create_agent
from langgraph_supervisor import create_handoff_tool as supervisor_handoff
from langgraph_supervisor import create_supervisor
from langgraph_swarm import create_handoff_tool as swarm_handoff
from langgraph_swarm import create_swarm

from scrimmage import compare
from scrimmage.toolkit import for_langchain

SUPERVISE = (
    "You supervise a team of agents and cannot handle requests yourself. For each new message from the user, call "
    "the tool of the agent who can, at once, without asking for details. The user cannot see the agent's answer, so "
    "tell the user what it says, with every question, id and amount."
)
TRIAGE = (
    "You are the front desk. You cannot handle requests yourself: call the tool of the agent who can, at once, "
    "without asking for details. Speak to the user only when you cannot tell which agent that is."
)


def worker(agent, model, handoffs=()):
    tools = [*for_langchain(agent.all_tools), *handoffs]
    return create_agent(for_langchain(model), tools, system_prompt=agent.instructions, name=agent.name)


def langgraph_supervisor(agents, model):
    return create_supervisor(
        [worker(agent, model) for agent in agents],
        model=for_langchain(model),
        tools=[supervisor_handoff(agent_name=agent.name, description=agent.description) for agent in agents],
        prompt=SUPERVISE,
        include_agent_name="inline",  # Its setting for clients that do not send a message's `name`.
    ).compile()


def langgraph_swarm(agents, model):
    to = {agent.name: swarm_handoff(agent_name=agent.name, description=agent.description) for agent in agents}
    triage = create_agent(for_langchain(model), list(to.values()), system_prompt=TRIAGE, name="triage")
    workers = [worker(agent, model, [tool for name, tool in to.items() if name != agent.name]) for agent in agents]
    return create_swarm([triage, *workers], default_active_agent="triage").compile()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default="local")
    parser.add_argument("--tasks", type=int)
    parser.add_argument("--out")
    teams = ["supervisor", "swarm", langgraph_supervisor, langgraph_swarm]
    comparison = compare("helpdesk", teams=teams, **vars(parser.parse_args()))
    for cell in comparison.cells:
        print(f"{cell.team}: score {cell.score} on {cell.scored} episodes, {cell.model_calls} model calls")
    for pair in comparison.pairs:
        print(f"{pair.a} against {pair.b}: {pair.verdict}")
