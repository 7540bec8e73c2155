"""tau2-bench's domains as suites."""

from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.core.conversation import Context
from scrimmage.core.limits import Limits
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.blind_policy import BlindPolicy
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.harness.scoring.state_diff import mismatch
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.models.scripted import ScriptedModel
from scrimmage.suites.tau.suite import CALLS_PER_STEP, DESCRIPTIONS
from scrimmage.suites.tau2.data import Guide, Side, Tau2Domain, Tau2Task, load_domain
from scrimmage.suites.tau2.endings import MAX_STEPS, USER_RULES, Tau2StopCondition
from scrimmage.suites.tau2.environment import UNKNOWN_TOOL, Tau2Environment
from scrimmage.suites.tau2.judge import judge_assertions
from scrimmage.suites.tau2.reward import differences_from_gold, shortfalls
from scrimmage.suites.tau2.trajectory import trajectory

_DESCRIPTIONS = DESCRIPTIONS | {
    "telecom": "Mobile phone service: no signal, slow or missing mobile data, picture messages, roaming, "
    "data top-ups, phone bills and suspended lines."
}
_REASONS = {"ACTION": "missing_call", "COMMUNICATE": "missing_text"}


def airline(split: str = "base") -> Suite:
    return tau2_suite("airline", split)


def retail(split: str = "base") -> Suite:
    return tau2_suite("retail", split)


def telecom(split: str = "base", policy: Guide = "manual") -> Suite:
    return tau2_suite("telecom", split, policy)


def tau2_suite(name: str, split: str = "base", guide: Guide = "manual") -> Suite:
    domain = load_domain(name)
    tasks = domain.tasks(split)
    agent = Agent(name, _DESCRIPTIONS[name], domain.agent_prompt(guide), _tools(domain, "assistant"))

    async def environment(task: Task) -> Tau2Environment:
        return Tau2Environment(domain, task.data)

    async def nl_assertions(episode: Episode) -> Score:
        """A scorer apart, which reads only the log, so that `rejudge` can run it again."""
        if not episode.task.data.needs_judge:
            return Score(1.0)
        messages = trajectory(episode.events, domain.schemas["assistant"])
        return await judge_assertions(episode.judge, domain.prompts, episode.task.data.nl_assertions, messages)

    return Suite(
        name=f"tau2-{name}" if split == "base" else f"tau2-{name} ({split})",
        tasks=[Task(task.id, instruction=task.scenario, agent=name, data=task) for task in tasks],
        agents=[agent],
        environment=environment,
        scorers=[reward, nl_assertions],
        judged=any(task.needs_judge for task in tasks),
        snapshot=lambda state: state.database.changes(),
        solution=lambda task: (
            [(a.name, a.arguments) for a in task.data.actions],
            " ".join(task.data.communicate_info),
        ),
        blind_policies=[BlindPolicy("transfer at once", [ScriptedModel.call(HAND_TO_HUMAN, summary="A caller.")])],
        limits=Limits(model_calls=MAX_STEPS // 2 * CALLS_PER_STEP),  # The team has at most every other step.
        temperature=0,
        simulator_temperature=0,
        user_prompt=domain.user_prompt(),
        user_tools=_tools(domain, "user"),
        user_rules=USER_RULES,
        stop_condition=Tau2StopCondition,
        unknown_tool_error=f"Error: {UNKNOWN_TOOL}",
        hand_to_human=next(tool for tool in agent.tools if tool.name == HAND_TO_HUMAN),
    )


async def reward(episode: Episode) -> Score:
    environment: Tau2Environment = episode.state
    task: Tau2Task = episode.task.data
    messages = trajectory(episode.events, environment.domain.schemas["assistant"])
    for part, lines in shortfalls(task, environment, messages).items():
        if lines and part in _REASONS:
            return Score(0.0, _REASONS[part], "\n".join(lines))
        if lines:  # An assertion says only that something is wrong. The gold state shows what.
            return mismatch(lines if part == "DB" else [*lines, *differences_from_gold(task, environment)])
    return Score(1.0)


def _tools(domain: Tau2Domain, side: Side) -> list[Tool]:
    def tool(schema: dict[str, Any]) -> Tool:
        async def call(_context: Context[Tau2Environment], **arguments: Any) -> str:
            return _context.state.call(side, schema["name"], arguments)

        made = Tool(call, name=schema["name"], description=schema["description"], parameters=schema["parameters"])
        made.owner = domain.name  # Also of the tool that distractors borrow.
        return made

    return [tool(schema) for schema in domain.schemas[side].values()]
