"""The agent that an architecture adds to lead its members."""

from collections.abc import Sequence

from scrimmage.agents.agent import Agent, Tools
from scrimmage.agents.member import Member
from scrimmage.teams.base.members import free_name
from scrimmage.teams.base.team import missing_checks, shared_output_type

REPORT = (
    "You speak for a team of agents. The user cannot see what they wrote. If one agent's reply answers the user's "
    "latest message, send it on with forward_message. Otherwise combine what the agents found and did, with every "
    "question, id and amount, in the form that they gave it and without their names."
)


def coordinator(name: str, members: Sequence[Member], instructions: str = REPORT, tools: Tools = ()) -> Agent:
    """An agent that the architecture adds, with the output type and the checks that all its members have.

    Args:
        name: What to call it, unless a member has that name.
        members: The team's members. It hears the most, so it takes on their bound on memory too.
        instructions: By default, to answer from what the team found.
        tools: Its own tools.
    """
    memories = (m.memory for member in members for m in member.walk() if isinstance(m, Agent) and m.memory)
    memory = next((memory.without_reasoning() for memory in memories), None)
    output_type = shared_output_type(members)
    lead: Agent = Agent(free_name(name, members), "", instructions, tools, memory=memory, output_type=output_type)
    return lead.replace(final_answer_checks=missing_checks(lead, members))
