"""Configs: single, swarm, supervisor, supervisor_improved. The caller carries state (no checkpointer)."""

import workload
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


def make(config, url, domains, scenario):
    model = ChatOpenAI(model=workload.MODEL, base_url=url, use_responses_api=False)

    def tools(functions):
        return [tool(f, parse_docstring=True) for f in functions]

    def agent(name, own, extra=()):
        return create_agent(
            model, tools(workload.functions(own)) + list(extra), system_prompt=workload.policy(own), name=name
        )

    router_tools = tools(workload.router_functions(scenario))
    if config == "single":
        graph = agent("agent", domains)
    elif config == "swarm":
        from langgraph_swarm import create_handoff_tool, create_swarm

        to = {d: create_handoff_tool(agent_name=d) for d in domains}
        router = create_agent(
            model, router_tools + list(to.values()), system_prompt=workload.ROUTER_PROMPT, name="router"
        )
        team = [agent(d, [d], [t for o, t in to.items() if o != d]) for d in domains]
        graph = create_swarm([router, *team], default_active_agent="router").compile()
    else:
        from langgraph_supervisor import create_supervisor
        from langgraph_supervisor.handoff import create_forward_message_tool

        options = {}
        if config == "supervisor_improved":
            options = {"add_handoff_messages": False, "add_handoff_back_messages": False}
            router_tools.append(create_forward_message_tool("supervisor"))
        graph = create_supervisor(
            [agent(d, [d]) for d in domains],
            model=model,
            prompt=workload.ROUTER_PROMPT,
            tools=router_tools or None,
            **options,
        ).compile()

    def new_session():
        state = {"messages": []}

        async def say(text):
            nonlocal state
            state = await graph.ainvoke({**state, "messages": [*state["messages"], {"role": "user", "content": text}]})
            return state["messages"][-1].content

        return say

    return new_session
