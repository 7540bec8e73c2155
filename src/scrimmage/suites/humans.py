"""The hand-to-a-human tool, for suites that bring none of their own."""

from scrimmage.core.tools.decorator import tool


@tool
async def transfer_to_human_agents(summary: str) -> str:
    """Pass the customer to a human. Only when the customer asks for one, or no tool can do what they need."""
    return "A human will take it from here."
