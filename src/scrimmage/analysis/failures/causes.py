"""The causes of failure, and what each means."""

from typing import Literal

Cause = Literal[
    "wrong_tool",
    "wrong_argument",
    "unexpected_call",
    "missing_call",
    "failed_call",
    "tool_crash",
    "wrong_agent",
    "relay_loss",
    "invented_value",
    "handed_to_human",
    "missing_text",
    "limit",
    "agent_error",
    "simulator_fault",
    "rubric",
    "unexplained",
]

TITLES: dict[str, str] = {
    "wrong_tool": "A wrong tool in place of the expected one",
    "wrong_argument": "The right tool with a wrong argument",
    "unexpected_call": "A call that the task did not allow",
    "missing_call": "An expected call was never made",
    "failed_call": "The expected call was refused",
    "tool_crash": "A tool raised an exception",
    "wrong_agent": "The work never reached the right agent",
    "relay_loss": "A fact was lost between agents",
    "invented_value": "An id or amount that the agent never received",
    "handed_to_human": "Handed to a human with work left to do",
    "missing_text": "The user was not told what was expected",
    "limit": "A limit was reached",
    "agent_error": "An agent gave no usable reply",
    "simulator_fault": "The simulated user went wrong",
    "rubric": "The judge failed it",
    "unexplained": "The log does not show why",
}
