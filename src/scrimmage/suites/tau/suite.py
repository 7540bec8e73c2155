"""tau-bench as a suite."""

from collections.abc import Callable
from functools import partial
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.core.conversation import Context
from scrimmage.core.limits import Limits
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.harness.scoring.state_diff import mismatch
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.harness.users import USER_PROMPT
from scrimmage.suites.tau.data import Domain, load_domain, upstream_user_prompt
from scrimmage.suites.tau.database import same_state, state_differences
from scrimmage.suites.tau.environment import MAX_STEPS, TERMINATING_TOOL, Environment
from scrimmage.suites.tau.reward import gold_changes, missing_outputs

DESCRIPTIONS = {
    "retail": "Online shop orders: cancel or change pending orders, return or exchange delivered ones, "
    "product questions, and the customer's address.",
    "airline": "Flight reservations: book, change or cancel flights, cabins, bags and passengers, "
    "and compensation for delays.",
}
CALLS_PER_STEP = 5
"""Room for a supervisor that routes to a worker, and relays its answer, more than once for every step."""


def tau_suite(name: str, split: str = "test") -> Suite:
    domain = load_domain(name)
    agent = agent_of(domain, lambda state: state)
    upstream_prompt = upstream_user_prompt()

    async def environment(task: Task) -> Environment:
        return Environment(domain)

    return Suite(
        name=f"tau-{name}" if split == "test" else f"tau-{name} ({split})",
        tasks=[Task(task.id, instruction=task.instruction, agent=name, data=task) for task in domain.tasks(split)],
        agents=[agent],
        environment=environment,
        scorers=[reward],
        snapshot=lambda state: state.database.changes(),
        solution=lambda task: ([(a.name, a.arguments) for a in task.data.actions], " ".join(task.data.outputs)),
        limits=Limits(model_calls=MAX_STEPS * CALLS_PER_STEP),
        temperature=0,
        user_prompt=upstream_prompt or USER_PROMPT,
        stop_condition=partial(StopCondition, MAX_STEPS),
        hand_to_human=next(tool for tool in agent.tools if tool.name == TERMINATING_TOOL),
        notes={"user prompt": "tau-bench's own" if upstream_prompt else "scrimmage's, not tau-bench's"},
    )


def retail(split: str = "test") -> Suite:
    return tau_suite("retail", split)


def airline(split: str = "test") -> Suite:
    return tau_suite("airline", split)


async def reward(episode: Episode) -> Score:
    environment: Environment = episode.state
    changes, gold = environment.database.changes(), gold_changes(environment.domain, episode.task.data)
    if not same_state(changes, gold):
        return mismatch(state_differences(environment.domain.base, gold, changes))
    missing = missing_outputs(episode.task.data, episode.replies)
    return Score(float(not missing), "missing_text", "\n".join(f"Never said: {output}" for output in missing))


def agent_of(domain: Domain, environment_in: Callable[[Any], Environment]) -> Agent:
    """`environment_in` finds the domain's environment in an episode's state."""

    def tool(schema: dict[str, Any]) -> Tool:
        async def call(_context: Context[Any], **arguments: Any) -> str:
            return environment_in(_context.state).call(schema["name"], arguments)

        made = Tool(call, name=schema["name"], description=schema["description"], parameters=schema["parameters"])
        made.owner = domain.name  # Also of the tool that distractors borrow.
        return made

    tools = [tool(schema["function"]) for schema in domain.tool_schemas]
    return Agent(domain.name, DESCRIPTIONS[domain.name], domain.policy, tools)
