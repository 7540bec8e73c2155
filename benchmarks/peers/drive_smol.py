"""smolagents ToolCallingAgent (synchronous, so no conc mode). Config: single."""

import workload
from smolagents import OpenAIServerModel, Tool, ToolCallingAgent
from smolagents.monitoring import LogLevel


def as_tool(schema):
    class Lookup(Tool):
        name, description = schema["name"], schema["description"]
        inputs, output_type = schema["parameters"]["properties"], "string"

        def forward(self, record_id, fields, reason):
            return workload.run_tool(record_id, fields, reason)

    return Lookup()


def make(config, url, domains, scenario):
    model = OpenAIServerModel(workload.MODEL, api_base=url, api_key="mock")
    tools = [as_tool(s["function"]) for s in workload.schemas(domains)]
    agent = ToolCallingAgent(tools, model, instructions=workload.policy(domains), verbosity_level=LogLevel.OFF)

    def new_session():  # conversations run one at a time, so one agent is reused
        agent.memory.reset()

        async def say(text):
            return agent.run(text, reset=False)

        return say

    return new_session
