"""The agents, their guards, and where their state comes from in a comparison and in production."""

import re
from contextlib import AbstractContextManager

from scrimmage import Agent, Context, ServedRequest, Task

from .database import LIVE, Session, session
from .tools import cancel_order, order_status, points_balance


def instructions(context: Context[Session]) -> str:
    return f"You are helping {context.state.name}, a customer of a bookshop. Use your tools, then answer in a sentence."


agents = [
    Agent("orders", "Looks up and cancels orders", instructions, [order_status, cancel_order]),
    Agent("loyalty", "Loyalty points", instructions, [points_balance]),
]


def no_card_number(text: str) -> bool:
    return not re.search(r"(?:\d[ -]?){13,19}", text)


team_guards = {"input": [no_card_number], "output": [no_card_number], "refusal": "We never handle card numbers here."}


def environment(task: Task) -> AbstractContextManager[Session]:
    """For `compare`: a database of its own for each episode, and the customer of the logged conversation."""
    return session(":memory:", task.data["customer"])


def context(request: ServedRequest) -> AbstractContextManager[Session]:
    """For `serve` and `chat`: the live database, and the customer whom your own front end has signed in."""
    return session(LIVE, request.headers["X-Customer"])
