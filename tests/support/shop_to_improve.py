"""A team with a fault that one sentence mends, and a writer that knows the sentence. Copied to a test's folder."""

from scrimmage import Agent, ScriptedModel

FIX = "Give amounts in euros."


def look_up(order: str) -> str:
    """Finds an order."""
    return f"{order} is in the books"


def answer(request):
    question = next(message.text for message in request.messages if message.role == "user")
    if "front desk" in request.instructions:
        return ScriptedModel.call("transfer_to_billing" if "cost" in question else "transfer_to_shipping")
    if "cost" not in question:
        return "It comes tomorrow."
    told = [request.instructions, *(tool.description for tool in request.prompt.tools)]
    return "Five euros." if any(FIX in text for text in told) else "Five dollars."


def rewrite(title):
    """A writer that mends the text of this title, and gives any other back as it was."""

    def reply(request):
        heading, text = request.messages[0].text.split("```")[:2]
        return f"Here it is:\n```\n{text.strip()} {FIX if title in heading else ''}\n```"

    return reply


agents = [
    Agent("billing", "Prices.", "You handle bills. Be brief.", [look_up]),
    Agent("shipping", "Parcels.", "You handle parcels.", [look_up]),
]
model = ScriptedModel(answer, name="shop", price=(100, 100))
writer = ScriptedModel(rewrite("instructions of billing"), name="writer", price=(100, 100))
tool_writer = ScriptedModel(rewrite("tool look_up"), name="writer")
