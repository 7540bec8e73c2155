"""A few rules that stand in for a model, so that the example runs with no key. Its scores show nothing."""

import re

from scrimmage import Request, ScriptedModel

OWNERS = {"order_status": "orders", "cancel_order": "orders", "points_balance": "loyalty"}


def reply(request: Request) -> object:
    if request.messages[-1].role == "tool" and request.messages[-2].calls[0].name in OWNERS:
        return request.messages[-1].text.removeprefix("Error: ")
    heard = next(message.text for message in reversed(request.messages) if message.role == "user")
    asked = heard.rpartition("[user]: ")[2].lower()  # What teammates said comes first.
    order = re.search(r"\d+", asked)
    if not (order or "points" in asked):
        return "Which order do you mean?"
    tool = "points_balance" if not order else "cancel_order" if "cancel" in asked else "order_status"
    if tool not in request.tool_names:
        return ScriptedModel.call(f"transfer_to_{OWNERS[tool]}")
    return ScriptedModel.call(tool, **({"order_id": int(order[0])} if order else {}))


model = ScriptedModel(reply, name="offline")
