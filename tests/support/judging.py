"""Scripted judges, and a scripted coordinator for every architecture."""

import json
from dataclasses import replace

from scrimmage import ScriptedModel
from scrimmage.core.events import Note
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import Experiment
from scrimmage.harness.episode import play


def filled(schema, rating=4):
    """The plainest value that fits: it rates everything alike, finds nothing, and gives every agent a task."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "array":
        agents = schema["items"].get("properties", {}).get("agent", {}).get("enum", [])
        return [{"agent": agent, "task": "Do your part."} for agent in agents]
    if schema.get("type") == "object":
        return {name: filled(part, rating) for name, part in schema["properties"].items()}
    return {"integer": rating, "boolean": True}.get(schema.get("type"), "So it is.")


def judge(rating=4, name="scripted"):
    return ScriptedModel(lambda request: json.dumps(filled(request.prompt.output_schema or {}, rating)), name=name)


def babbler():
    return ScriptedModel(lambda _: "It was all rather good.", name="babbler")


def team_model(work, tool, answer="Done."):
    """`work` plays whoever holds that tool. Anyone else passes the request to each agent in turn, and then answers."""

    def reply(request):
        if schema := request.prompt.output_schema:
            return json.dumps(filled(schema))
        if tool in request.tool_names:
            return work(request)
        if "load_skill" in request.tool_names:
            return ScriptedModel.call("load_skill", name="agent1")
        if "search_tools" in request.tool_names:
            return ScriptedModel.call("search_tools", query=tool.replace("_", " "))
        schemas = {each.name: each.parameters for each in request.prompt.tools if "agent" in each.name}
        untried = [name for name in schemas if name not in own_calls(request)]
        heard = sum(m.text.count("[agent") for m in request.messages)
        if untried and heard < len(untried):
            return ScriptedModel.call(untried[heard], **filled({"properties": {}} | schemas[untried[heard]]))
        return answer

    return ScriptedModel(reply)


def own_calls(request):
    return [call.name for message in request.messages for call in message.calls]


def only(suite, *ids):
    return replace(suite, tasks=[task for task in suite.tasks if task.id in ids])


async def played(suite, team, model, judge_model=None, **settings):
    """The record of the suite's first task, without a folder or a report."""
    judge_model = judge_model or judge()
    prepared = PreparedExperiment(
        Experiment(suite=suite, teams=[team], model=model, judge_model=judge_model, **settings)
    )
    key = next(prepared.episodes())
    return await play(prepared.suite, prepared.config(key), prepared.task(key), key)


def notes(record, kind):
    return [event.data for event in record.events if isinstance(event, Note) and event.kind == kind]
