import dataclasses
import sys

import pydantic
import pytest
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langgraph.types import Command

from scrimmage import Agent, ScriptedModel
from scrimmage.core.tools.foreign import tool_of
from tests.support.sandboxes import coder
from tests.support.scripts import call, results
from tests.support.tools import outcome


@dataclasses.dataclass
class Caller:
    name: str


class Greeting(pydantic.BaseModel):
    word: str


def greet(word: str, runtime: ToolRuntime[Caller]) -> str:
    """Greet."""
    runtime.stream_writer("working")
    return f"{word} {runtime.context.name}, you said {runtime.state['messages'][0].content}"


async def greet_later(word: str, given: "ToolRuntime[Caller]") -> str:
    """Greet."""
    return greet(word, given)


@pytest.mark.parametrize("made", [tool(greet), tool(greet_later), tool(args_schema=Greeting)(greet)])
async def test_a_runtime_is_hidden_and_carries_the_context_and_the_messages(made):
    assert list(tool_of(made).parameters["properties"]) == ["word"]
    assert (await outcome(made, Caller("Al"), word="Hi")).text == "Hi Al, you said go"


async def test_the_store_and_updates_to_the_state_last_for_one_conversation():
    @tool
    def count(runtime: ToolRuntime) -> Command:
        """Count."""
        seen = runtime.state["seen"] + 1
        runtime.store.put(("calls",), str(seen), {})
        text = f"{seen} {len(runtime.store.search(('calls',)))}"
        return Command(update={"seen": seen, "messages": [ToolMessage(text, tool_call_id=runtime.tool_call_id)]})

    agent = Agent("a", tools=[count], model=ScriptedModel([call("count"), call("count"), "Done."] * 2))
    for _ in range(2):
        assert [each.text for each in results((await agent.run("go", context={"seen": 5})).events)] == ["6 1", "7 2"]


async def test_a_jump_in_a_graph_and_a_bug_in_validation_are_crashes():
    @tool
    def jump() -> Command:
        """Jump."""
        return Command(goto="billing")

    @tool
    def broken() -> str:
        """Break."""
        return Greeting().word

    assert "foreign_agent" in (await outcome(jump)).crash.message
    assert (await outcome(broken)).crash.type == "ValidationError"


def test_an_exit_ends_only_its_call():
    @tool
    def leave() -> str:
        """Leave."""
        sys.exit(2)

    result = Agent("a", tools=[leave], model=ScriptedModel([call("leave"), "Done."])).run_sync("go")
    assert (result.output, results(result.events)[0].crash.type) == ("Done.", "SystemExit")


async def test_code_is_told_that_it_gets_text():
    @tool
    def stock() -> int:
        """Count."""
        return 3

    agent = coder("final_answer(stock())", tools=[stock])
    assert (await agent.run("go")).output == "3"
    assert "def stock() -> str:" in agent.model.requests[0].instructions
