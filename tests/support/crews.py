"""Plain agents and models for teams in which many speak."""

import json

from scrimmage import Agent, ScriptedModel
from scrimmage.core.events import Note
from tests.support.scripts import everything_in


def crew(names):
    """Each agent's instructions are its name, which tells whose a request is."""
    return [Agent(name, f"Knows {name}.", name) for name in names]


def deciding(*decisions, speak=None):
    """Gives the decisions, in order, to requests for JSON. Otherwise an agent says its name, and others `Final.`"""
    waiting = list(decisions)

    def respond(request):
        if request.prompt.output_schema:
            decision = waiting.pop(0)
            return decision if isinstance(decision, str) else json.dumps(decision)
        said = speak(request) if speak else None
        return said or (f"<{request.instructions}>" if len(request.instructions) < 10 else "Final.")

    return ScriptedModel(respond)


def turns_of(model, name):
    """What the agent saw each time that it acted."""
    return [everything_in(r) for r in model.requests if r.instructions == name and not r.prompt.output_schema]


def questions(model):
    return [everything_in(request) for request in model.requests if request.prompt.output_schema]


def order_of_turns(model):
    return "".join(r.instructions for r in model.requests if len(r.instructions) < 10 and not r.prompt.output_schema)


def notes(events, kind):
    return [event for event in events if isinstance(event, Note) and event.kind == kind]
