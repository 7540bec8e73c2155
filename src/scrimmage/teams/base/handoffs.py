"""The tool by which one agent passes the conversation to another, and the results of its calls."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Literal

from scrimmage.agents.actions import INTERRUPTED
from scrimmage.agents.approvals.journal import Paused
from scrimmage.agents.member import Member
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import ToolResult
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.core.tools.tool import legal_name

# The next agent reads this. After a bare "transferred", small models tell the user that the job is done.
TAKE_OVER = "Transferred. You are now {name}. The request has not been handled yet: use your tools to handle it."


def handoff_tool(
    member: Member,
    prefix: str = "transfer_to_",
    *,
    exclusive: bool = True,
    result: Literal["shared", "hidden", "deferred"] = "shared",
    note: str = TAKE_OVER,
) -> HandoffTool:
    """A tool that ends its caller's turn with a `HandoffRequest`. The architecture then gives the member a turn.

    Args:
        member: Who it leads to.
        prefix: The start of the tool's name, which ends in the member's.
        exclusive: It cannot be taken together with another handoff of the same reply.
        result: `"shared"` shows the call like any tool's, `"hidden"` shows it to nobody, and `"deferred"` leaves its
            result to `answer_handoffs`.
        note: The call's result, in which `{name}` stands for the member's. By default, it tells the member to go on.
    """

    async def hand_off(**ignored: Any) -> HandoffRequest:
        return HandoffRequest(handoff, member, note.replace("{name}", member.name))

    handoff = HandoffTool(
        hand_off,
        name=legal_name(member.name, prefix),
        description=f"Pass the conversation to {member.name}. {member.description}".strip(),
        parameters={"type": "object", "properties": {}},
        exclusive=exclusive,
        result=result,
        target=member.name,
    )
    return handoff


async def answer_handoffs(
    turn: TurnContext, requests: Iterable[HandoffRequest], work: Callable[[HandoffRequest], Awaitable[str]]
) -> None:
    """Do the `work` for each of the `requests` made in a `turn`, in order. Its text is a deferred call's result.

    If the run stops, the calls that are left get an error, so that the conversation can go on.
    """

    def log_result(request: HandoffRequest, text: str) -> None:
        if request.handoff.result == "deferred":  # A model that is shown no result makes the call again for ever.
            caller, call_id, tool = turn.address, request.call_id, request.handoff.name
            turn.log.append(
                ToolResult(sender=caller, audience=(caller,), call_id=call_id, tool=tool, text=text, routing=True)
            )

    waiting = deque(requests)
    try:
        while waiting:
            text = await work(waiting[0])
            log_result(waiting.popleft(), text)
    except Paused:  # The calls get their results on resuming.
        waiting.clear()
        raise
    finally:
        for request in waiting:
            log_result(request, INTERRUPTED)
