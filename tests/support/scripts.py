"""Small agents and shorthands for scripted conversations."""

from scrimmage import Agent, ScriptedModel
from scrimmage.core.events import Message, ToolResult

call = ScriptedModel.call


def order_status(order_id: str) -> dict:
    """Look up an order."""
    return {"order": order_id, "status": "shipped"}


async def flight_status(number: str) -> str:
    """Look up a flight."""
    return f"{number} is on time"


shop = Agent("shop", "Orders and returns", "You run the shop.", [order_status])
travel = Agent("travel", "Flights", "You run the travel desk.", [flight_status])


def everything_in(request):
    """All that a request shows of the conversation, as one string."""
    return "\n".join(f"{m.text} {' '.join(c.name + c.arguments for c in m.calls)}" for m in request.messages)


def results(events):
    return [event for event in events if isinstance(event, ToolResult)]


def assert_every_call_answered_once(events):
    calls = [call.id for event in events if isinstance(event, Message) for call in event.calls]
    assert len(calls) == len(set(calls))
    assert sorted(calls) == sorted(result.call_id for result in results(events))


def assert_valid(request):
    """The history is one that the strictest provider accepts."""
    owed, previous = [], None
    for message in request.messages:
        if message.role == "tool":
            assert message.call_id == owed.pop(0)
        else:
            assert not owed
            assert message.role != previous
            assert message.role == "user" or message.text.strip() or message.calls
            owed = [call.id for call in message.calls]
        previous = message.role
    assert not owed
    assert request.messages[0].role == "user"
    assert previous != "assistant"
