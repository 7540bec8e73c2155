"""AgentScope 2. Config: single. Non-streaming; context size raised so that it never compresses."""

import workload
from agentscope.agent import Agent
from agentscope.credential import OpenAICredential
from agentscope.message import UserMsg
from agentscope.model import OpenAIChatModel
from agentscope.permission import PermissionBehavior, PermissionDecision
from agentscope.tool import FunctionTool, Toolkit


def make(config, url, domains, scenario):
    model = OpenAIChatModel(
        OpenAICredential(api_key="mock", base_url=url), workload.MODEL, stream=False, context_size=10**6
    )
    allow = PermissionDecision(behavior=PermissionBehavior.ALLOW, message="benchmark tool")
    toolkit = Toolkit([FunctionTool(f, permission=allow) for f in workload.functions(domains)])
    prompt = workload.policy(domains)

    def new_session():
        agent = Agent("agent", prompt, model, toolkit)

        async def say(text):
            return (await agent.reply(UserMsg("user", text))).get_text_content()

        return say

    return new_session
