"""A user's mistakes are caught by mypy, and right code passes."""

import re
from pathlib import Path

from mypy import api

from scrimmage import Context, tool

ROOT = Path(__file__).parents[1]
PROGRAM = """
from typing import assert_type
from pydantic import BaseModel
from scrimmage import Agent, CodeAgent, Context, Model, Reply, Request, compare, teams, tool
from scrimmage.events import notes

class Ticket(BaseModel):
    title: str

class Bill(BaseModel):
    total: float

class Echo(Model):
    name = "echo"

    async def complete(self, request: Request) -> Reply:
        return Reply(text=request.messages[-1].text)

@tool
def add(a: int, b: int) -> int:
    return a + b

@tool(approval=True)
def refund(context: Context[list[str]], order: str) -> None:
    context.state.append(order)

def anything(context: Context) -> None: ...

tools = [add, refund]
Agent("b", tools=tools)
agent = Agent("a", tools=[add, refund, anything], model=Echo(), output_type=Ticket)
coder = CodeAgent("c", output_type=Bill)
members = [agent, coder, Agent("plain")]
teams.swarm(members)
compare("helpdesk", trials=3, max_cost=5)
assert_type(add(1, b=2), int)
assert_type(agent.run_sync("").output, Ticket)
assert_type(agent.replace(max_steps=3).chat().send_sync("").output, Ticket)
Agent("plain").replace(output_type=Bill)
assert_type(coder.replace(timeout=5).run_sync("").output, Bill)
refund(Context(["A0"]), "A1")
events = agent.run_sync("").events
assert_type([e.data["passed"] for e in events if notes.ANSWER_CHECK.matches(e)], list[bool])

compare("helpdesk", trails=3)  # call-arg
compare("helpdesk", max_cost="5")  # arg-type
agent.run_sync("").output.titel  # attr-defined
agent.replace(instuctions="")  # arg-type
coder.replace(timeout="5")  # arg-type
add("1", 2)  # arg-type
refund(Context(["A0"]))  # call-arg
refund(Context({"A0": 1}), "A1")  # arg-type
notes.ANSWER_CHECK.read(events)[0]["pased"]  # typeddict-item
"""


def test_mypy_catches_each_planted_mistake_and_nothing_else(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)  # For the project's settings, and the cache that its own check has filled.
    (tmp_path / "program.py").write_text(PROGRAM)
    report, errors, _ = api.run([str(tmp_path / "program.py")])
    found = re.findall(r"program.py:(\d+): error: .*\[([\w-]+)\]$", report, re.MULTILINE)
    planted = [(str(n), line.partition("# ")[2]) for n, line in enumerate(PROGRAM.split("\n"), 1) if "# " in line]
    assert found == planted, report + errors


def test_a_tool_is_tested_alone_with_a_context():
    @tool
    def refund(context: Context[list[str]], order: str) -> int:
        context.state.append(order)
        return len(context.state)

    refunded = ["A0"]
    assert refund(Context(refunded), "A1") == 2
    assert refunded == ["A0", "A1"]
