import asyncio

import agents
import pytest
from agents import RunContextWrapper, ToolGuardrailFunctionOutput, function_tool

from scrimmage import Agent, InputError, ScriptedModel, tool
from scrimmage.core.tools.foreign import tool_of
from tests.support.sandboxes import coder
from tests.support.scripts import call
from tests.support.tools import outcome


def refund(wrapper: RunContextWrapper[list], amount: int) -> dict:
    """Pay back.

    Args:
        amount: In cents.
    """
    wrapper.context.append(100 // amount)
    return {"paid": amount}


async def test_it_keeps_its_schema_and_gets_the_runs_context():
    made, state = function_tool(refund), []
    ours = tool_of(made)
    assert (ours.description, ours.parameters["properties"]["amount"]["description"]) == ("Pay back.", "In cents.")
    assert ours.same_as(tool_of(made))
    assert (await outcome(made, state, amount=5)).text == '{"paid":5}'
    assert (await coder("final_answer(refund(4)['paid'])", tools=[made]).run("go", context=state)).output == 4
    assert state == [20, 25]
    invalid = await outcome(made, state, amount="x")
    assert invalid.text.startswith("Error: invalid arguments") and not invalid.crash


async def test_one_that_is_written_by_hand():
    async def echo(context, arguments):
        return agents.ToolOutputText(text=f"{context.tool_name} {arguments}")

    made = agents.FunctionTool("shop.echo", "Echo.", {"type": "object", "properties": {}}, echo)
    assert (await outcome(made, a=1)).text == 'shop.echo {"a":1}'


@pytest.mark.parametrize(
    ("made", "text"),
    [
        (function_tool(refund), "An error occurred while running the tool."),
        (function_tool(refund, failure_error_function=lambda wrapper, error: f"No: {wrapper.context}"), "No: [7]"),
        (function_tool(refund, failure_error_function=None), "ZeroDivisionError"),
        (tool(function_tool(refund), on_error="Later."), "Later."),
    ],
)
async def test_an_exception_is_logged_and_the_model_reads_what_the_author_chose(made, text):
    result = await outcome(made, [7], amount=0)
    assert result.text.startswith(f"Error: {text}")
    assert result.crash.type == "ZeroDivisionError" and "100 // amount" in result.crash.traceback


async def test_guardrails_a_switch_and_a_timeout_hold():
    @agents.tool_input_guardrail
    def before(data):
        return ToolGuardrailFunctionOutput.reject_content(f"Not {data.context.tool_arguments}.")

    @agents.tool_output_guardrail
    def after(data):
        return ToolGuardrailFunctionOutput.raise_exception()

    async def slow(amount: int):
        await asyncio.sleep(60)

    for made, text, ran in [
        (function_tool(refund, tool_input_guardrails=[before]), 'Not {"amount":5}.', []),
        (function_tool(refund, tool_output_guardrails=[after]), "the guardrail after refused", [20]),
        (function_tool(refund, is_enabled=lambda wrapper, agent: bool(wrapper.context)), "not available", []),
        (function_tool(slow, timeout=0.01), "timed out", []),
    ]:
        state = []
        result = await outcome(made, state, amount=5)
        assert result.failed and text in result.text and state == ran


@pytest.mark.parametrize(("amount", "status", "ran"), [(5, "ok", [20]), (50, "paused", [])])
async def test_its_rule_for_approval_pauses_the_run(amount, status, ran):
    async def is_large(wrapper, arguments, call_id):
        return arguments["amount"] > 10

    model, state = ScriptedModel([call("refund", amount=amount), "Done."]), []
    agent = Agent("a", tools=[function_tool(refund, needs_approval=is_large)], model=model)
    assert ((await agent.run("go", context=state)).status, state) == (status, ran)


def test_an_agent_in_a_tool_is_refused():
    with pytest.raises(InputError, match="foreign_agent"):
        tool_of(agents.Agent("inner").as_tool("ask", "Ask."))
