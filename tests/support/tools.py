"""Running one tool in an agent."""

from scrimmage import Agent, ScriptedModel
from scrimmage.core.tools.foreign import tool_of
from tests.support.scripts import call, results


async def outcome(function, context=None, /, **arguments):
    made = tool_of(function)
    agent = Agent("a", tools=[made], model=ScriptedModel([call(made.name, **arguments), "done"]))
    return results((await agent.run("go", context=context)).events)[0]
