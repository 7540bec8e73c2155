"""Distractor domains as agents, and where a suite's own agents stand among them."""

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.conversation import Context
from scrimmage.core.tools.tool import Tool, legal_name
from scrimmage.suites.distractors import engine
from scrimmage.suites.distractors.domains import NAMES, DistractorDomain, Operation, load
from scrimmage.suites.distractors.generated import generate, trades
from scrimmage.suites.humans import transfer_to_human_agents
from scrimmage.util.errors import InputError

MAX_DISTRACTORS = 100
_SAME_TRADE = {"telecom": "mobile_network"}
"""A distractor that could fairly be given an agent's tasks would make routing a guess."""


def with_distractors(agents: Sequence[Member], count: int, seed: int, hand_to_human: Tool | None) -> list[Member]:
    """The agents among `count` distractors, in an order that the seed decides and more distractors preserve."""
    taken = {legal_name(agent.name) for agent in agents}
    taken |= {trade for name, trade in _SAME_TRADE.items() if name in taken}
    free = [name for name in (*NAMES, *trades(seed)) if name not in taken][:MAX_DISTRACTORS]
    if not 0 <= count <= len(free):
        raise InputError(f"Cannot add {count} distractors. Give a number from 0 to {len(free)}.")
    members, positions = list(agents), random.Random(f"order {seed}")
    for name in free[:count]:
        distractor = _agent(name, seed, hand_to_human or transfer_to_human_agents)
        members.insert(positions.randint(0, len(members)), distractor)
    return members


@lru_cache(maxsize=4 * MAX_DISTRACTORS)
def _agent(name: str, seed: int, hand_to_human: Tool) -> Agent:
    domain = load(name) if name in NAMES else generate(name, seed)
    tools = [_tool(domain, operation) for operation in domain.tools]
    return Agent(name, domain.description, domain.policy, [*tools, hand_to_human])


def _tool(domain: DistractorDomain, operation: Operation) -> Tool:
    async def run(_context: Context[Any], **arguments: Any) -> object:
        scratch, key = _context.turn.conversation.scratch, ("distractor", domain.name)
        if key not in scratch:
            scratch[key] = domain.new_state()
        return engine.run(operation, scratch[key], arguments)

    tool = Tool(run, name=operation.name, description=operation.description, parameters=operation.parameters)
    tool.simulated = True
    return tool
