"""scrimmage through its public API, with its log and validation on.

Configs: single, swarm, supervisor, supervisor_naive, and responses, which is single in the Responses format.
"""

import workload

from scrimmage import Agent, get_model, teams

NAIVE = {"handoff_messages": True, "forward_message": False, "history": "full_history"}


def make(config, url, domains, scenario):
    model = get_model(f"openai:{workload.MODEL}", base_url=url, wire="responses" if config == "responses" else "chat")
    agents = [Agent(d, instructions=workload.policy([d]), tools=workload.functions([d])) for d in domains]
    router = {"instructions": workload.ROUTER_PROMPT, "tools": workload.router_functions(scenario)}
    if config in ("single", "responses"):
        team = teams.single(agents, model=model)
    elif config == "swarm":
        team = teams.swarm(agents, model=model, **router)
    else:
        team = teams.supervisor(agents, model=model, **router, **(NAIVE if config == "supervisor_naive" else {}))

    def new_session():
        chat = team.chat()

        async def say(text):
            return (await chat.send(text)).output

        return say

    return new_session
