"""pydantic-ai. Configs: single (Agent), direct (pydantic_ai.direct in a hand-rolled loop)."""

import workload
from openai import AsyncOpenAI
from pydantic_ai import Agent
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest, SystemPromptPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import ToolDefinition


def make(config, url, domains, scenario):
    model = OpenAIChatModel(workload.MODEL, provider=OpenAIProvider(openai_client=AsyncOpenAI(base_url=url)))
    if config == "direct":
        return direct(model, domains)
    agent = Agent(model, instructions=workload.policy(domains), tools=workload.functions(domains))

    def new_session():
        history = []

        async def say(text):
            nonlocal history
            result = await agent.run(text, message_history=history)
            history = result.all_messages()
            return result.output

        return say

    return new_session


def direct(model, domains):
    prompt = workload.policy(domains)
    params = ModelRequestParameters(
        function_tools=[
            ToolDefinition(name=f["name"], description=f["description"], parameters_json_schema=f["parameters"])
            for f in (s["function"] for s in workload.schemas(domains))
        ]
    )

    def new_session():
        history = [ModelRequest([SystemPromptPart(prompt)])]

        async def say(text):
            history.append(ModelRequest([UserPromptPart(text)]))
            for _ in range(10):
                reply = await model_request(model, history, model_request_parameters=params)
                history.append(reply)
                if not reply.tool_calls:
                    return reply.text
                history.append(
                    ModelRequest(
                        [
                            ToolReturnPart(c.tool_name, workload.run_tool(**c.args_as_dict()), c.tool_call_id)
                            for c in reply.tool_calls
                        ]
                    )
                )
            return None

        return say

    return new_session
