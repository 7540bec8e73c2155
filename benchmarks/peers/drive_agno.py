"""agno. Config: single. The caller carries history (no database)."""

import workload
from agno.agent import Agent
from agno.models.message import Message
from agno.models.openai import OpenAIChat


def make(config, url, domains, scenario):
    agent = Agent(
        model=OpenAIChat(id=workload.MODEL, base_url=url, api_key="mock"),
        tools=workload.functions(domains),
        system_message=workload.policy(domains),
        telemetry=False,
    )

    def new_session():
        history = []

        async def say(text):
            nonlocal history
            result = await agent.arun([*history, Message(role="user", content=text)])
            if str(result.status.value).lower() == "error":  # agno reports failure here instead of raising
                raise RuntimeError(f"status=error: {result.content}")
            history = [m for m in result.messages if m.role not in ("system", "developer")]
            return result.content

        return say

    return new_session
