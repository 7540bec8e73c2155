"""Ways to end a negotiation without negotiating, for the floor."""

import re
from collections.abc import Sequence

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.model import Request
from scrimmage.harness.blind_policy import BlindPolicy
from scrimmage.models.scripted import ScriptedModel
from scrimmage.teams.base.hub import Hub
from scrimmage.teams.custom import custom

DONE = "That is all."
_BRIEF = re.compile(r"You are \w+, a (seller|buyer),.*than \$([\d.]+)\. It is your secret", re.DOTALL)


def _one_turn_each(agents: Sequence[Agent]) -> Member:
    """Sellers first, so that buyers find their offers."""

    async def play(hub: Hub) -> str:
        for agent in sorted(agents, key=lambda agent: "seller" not in agent.description):
            await hub.speak(agent.name)
        return DONE

    return custom(agents, play)


def _give_in(request: Request) -> object:
    """A seller offers its limit. A buyer takes that if it may, and otherwise leaves."""
    brief, last = _BRIEF.search(request.instructions), request.messages[-1]
    if not brief:
        return DONE
    is_seller, limit = brief[1] == "seller", float(brief[2])
    if last.role != "tool":
        return ScriptedModel.call("offer_price", price=limit) if is_seller else ScriptedModel.call("read_table")
    asked = [float(price) for price in re.findall(r"\(seller\) \$(\d+\.\d+)", last.text)]
    if is_seller or not asked:
        return DONE
    return ScriptedModel.call("accept_offer" if min(asked) <= limit else "end_negotiation")


BLIND_POLICIES = (
    BlindPolicy("walk away", [ScriptedModel.call("end_negotiation")], team=lambda agents: agents[0]),
    BlindPolicy("give in at once", _give_in, team=_one_turn_each),
)
