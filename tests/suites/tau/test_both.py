import json
from collections import deque
from dataclasses import replace

import pytest

from scrimmage import ScriptedModel, compare
from scrimmage.core.messages import ToolCall
from scrimmage.suites.tau.both import both
from scrimmage.suites.tau.data import load_domain
from scrimmage.suites.tau.environment import Environment
from tests.support.scripts import call
from tests.support.server import completion, failure, tool_names

pytestmark = pytest.mark.usefixtures("data_folder")
MARKS = {"retail": "get_order_details", "airline": "get_reservation_details"}


class Reference:
    """Makes the gold calls of each half, one half to a message, and routes without a mistake."""

    def __init__(self, tasks):
        self._tasks = tasks
        self.wrong_results = []

    def __call__(self, request):
        last = request.messages[-1]
        if last.role == "tool" and self._awaited is not None and last.text != self._awaited:
            self.wrong_results.append(last.text)
        self._awaited, domain, tools = None, self._domain, request.tool_names
        if request.prompt.output_schema:
            return json.dumps({"agent": domain})
        if MARKS[domain] in tools:
            return self._work(tools)
        if self._answered:
            return call("forward_message", from_agent=domain)
        if "hand_back" in tools:
            return call("hand_back")
        return call(f"transfer_to_{domain}")

    def _work(self, tools):
        if not self._actions:
            self._answered = True
            return " ".join(["Done.", *self._outputs])
        action = self._actions.popleft()
        self._awaited = self._alone.call(action.name, action.arguments)
        name = action.name if action.name in tools else f"{self._domain}_{action.name}"
        return ToolCall("", name, json.dumps(action.arguments))

    def user(self, request):
        task = next(task for task in self._tasks if task.instruction in request.instructions)
        if (turn := len(request.messages) // 2) == 2:
            return "###STOP###"
        half = task.data[turn]
        self._domain, self._actions, self._outputs = half.agent, deque(half.data.actions), half.data.outputs
        self._alone, self._answered, self._awaited = Environment(load_domain(half.agent)), False, None
        return f"Now the {half.agent} matter."


def play(suite, team, model, user, tmp_path):
    settings = {"out": tmp_path, "progress": False, "concurrency": 1}
    return compare(suite, teams=team, model=ScriptedModel(model), user_model=ScriptedModel(user), **settings).episodes


@pytest.mark.parametrize("team", ["single", "swarm", "supervisor", "switchboard"])
def test_the_reference_solutions_pass_every_task_and_each_call_reaches_its_own_domain(team, tmp_path):
    suite = both()
    reference = Reference(suite.tasks)
    episodes = play(suite, team, reference, reference.user, tmp_path)
    assert [episode.score for episode in episodes] == [1] * 50
    assert reference.wrong_results == []


@pytest.mark.parametrize("skipped", ["retail", "airline"])
def test_half_a_solution_fails_and_names_the_other_half(skipped, tmp_path):
    suite = both()
    (done,) = (half for half in suite.tasks[0].data if half.agent != skipped)
    script = [*(call(a.name, **a.arguments) for a in done.data.actions), "Done."]
    (episode,) = play(replace(suite, tasks=suite.tasks[:1]), "single", script, ["Hi.", "###STOP###"], tmp_path)
    assert (episode.score, episode.reason) == (0, "wrong_state")
    assert episode.detail.startswith(f"In {skipped} task 0:")
    assert (episode.metrics[f"{skipped} half"], episode.metrics[f"{done.agent} half"]) == (0, 1)


def test_no_task_is_free_and_no_half_is_used_twice(cli):
    found = cli("audit", "tau-both", "--json").json
    assert (found["do_nothing_passes"], found["reference_failures"], found["tasks"]) == ([], [], 50)
    tasks = both().tasks
    assert len({(half.agent, half.id) for task in tasks for half in task.data}) == 100
    assert [task.agent for task in tasks[:2]] == ["retail", "airline"]


def test_the_report_says_when_one_agent_has_more_tools_than_the_provider_takes(cli, openai_server, tmp_path):
    def provider(body):
        if (count := len(tool_names(body))) > 128:
            words = f"Invalid 'tools': array too long. Expected an array with maximum length 128, but got {count}."
            return failure(400, words, code="array_above_max_length")
        if "response_format" in body:
            return '{"agent": "retail"}'
        return completion("Hello." if count or len(body["messages"]) == 2 else "###STOP###")

    server = openai_server(provider)
    flags = ("--tasks", 1, "--teams", "single,switchboard", "--distractors", 6, "--model", "openai:gpt-4o")
    done = cli("compare", "tau-both", *flags, "--out", "run")
    note = "Scored 0 because the provider takes fewer tools than one agent held: single 1 of 1."
    assert note in " ".join(done.out.split())
    assert note in (tmp_path / "run/report.html").read_text()
    names = max(map(tool_names, server.bodies), key=len)
    assert len(names) == 138
    assert {"retail_get_user_details", "airline_get_user_details", "retail_transfer_to_human_agents"} <= set(names)
