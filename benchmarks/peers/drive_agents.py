"""OpenAI Agents SDK on chat completions. Configs: single, handoffs."""

import workload
from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

set_tracing_disabled(True)


def make(config, url, domains, scenario):
    model = OpenAIChatCompletionsModel(workload.MODEL, AsyncOpenAI(base_url=url))

    def agent(name, prompt, functions):
        return Agent(name=name, instructions=prompt, model=model, tools=[function_tool(f) for f in functions])

    if config == "single":
        first = agent("agent", workload.policy(domains), workload.functions(domains))
    else:
        team = [agent(d, workload.policy([d]), workload.functions([d])) for d in domains]
        first = agent("router", workload.ROUTER_PROMPT, workload.router_functions(scenario))
        for a in [first, *team]:
            a.handoffs = [o for o in team if o is not a]

    def new_session():
        active, history = first, []

        async def say(text):
            nonlocal active, history
            result = await Runner.run(active, [*history, {"role": "user", "content": text}])
            active, history = result.last_agent, result.to_input_list()
            return result.final_output

        return say

    return new_session
