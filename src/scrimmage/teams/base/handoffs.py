"""The tool by which one agent passes the conversation to another."""

from typing import Any

from scrimmage.agents.member import Member
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.core.tools.tool import legal_name

# The next agent reads this. After a bare "transferred", small models tell the user that the job is done.
TAKE_OVER = "Transferred. You are now {name}. The request has not been handled yet: use your tools to handle it."


def handoff_tool(member: Member, prefix: str, *, exclusive: bool, deferred: bool = False) -> HandoffTool:
    async def hand_off(**ignored: Any) -> HandoffRequest:
        return HandoffRequest(handoff, member, TAKE_OVER.format(name=member.name))

    handoff = HandoffTool(
        hand_off,
        name=legal_name(member.name, prefix),
        description=f"Pass the conversation to {member.name}. {member.description}".strip(),
        parameters={"type": "object", "properties": {}},
        exclusive=exclusive,
        result="deferred" if deferred else "shared",
    )
    return handoff
