"""Model servers' behaviour as pure functions of the request, so that any order of requests gives the same result."""

import json
import re
import zlib
from dataclasses import replace

from scrimmage.suites.helpdesk.suite import helpdesk
from scrimmage.suites.tau2.suite import tau2_suite
from tests.support.server import completion, tool_names

HELPDESK = {task.messages[0]: task for task in helpdesk().tasks}


def counted(body, content, *calls):
    return completion(content, *calls, usage=(len(json.dumps(body)) // 4, 10))


def coordinate(body, agent):
    """What a triage agent or a supervisor that never errs would do."""
    answer = None
    for message in body["messages"]:
        text = message["content"] or ""
        if found := re.search(rf"(?:^{agent} answered|(?:^|\n\n)\[{agent}\]): (.*)", text, re.DOTALL):
            answer = found[1]
        elif message["role"] == "user":
            answer = None
    if answer is None or "You are the front desk" in body["messages"][0]["content"]:
        return counted(body, None, (f"transfer_to_{agent}", {}))
    if "forward_message" in tool_names(body):
        return counted(body, None, ("forward_message", {"from_agent": agent}))
    return counted(body, answer)


def own_calls(body):
    calls = [call["function"]["name"] for message in body["messages"] for call in message.get("tool_calls", ())]
    return [name for name in calls if name in tool_names(body)]


def helpdesk_task(body):
    opening = next(message["content"] for message in body["messages"] if message["role"] == "user")
    return HELPDESK[opening.removeprefix("[user]: ").partition("\n\n")[0]]


def helpdesk_player(body):
    """Solves three tasks in four, and which ones depends on the team."""
    task = helpdesk_task(body)
    steps = task.data.solution
    if steps[0][0] not in tool_names(body):
        return coordinate(body, task.agent)
    done = sum(name in dict(steps) for name in own_calls(body))
    is_stumped = zlib.crc32(f"{task.id} {len(body['tools'])}".encode()) % 4 == 0
    return counted(body, "Done.") if is_stumped or done == len(steps) else counted(body, None, steps[done])


class RecordedRuns:
    """Plays a tau-bench result file as both the agent and the user."""

    def __init__(self, runs, tasks):
        self._by_opening = {run["traj"][1]["content"]: run["traj"] for run in runs}
        self._by_instruction = {tasks[run["task_id"]].instruction: run["traj"] for run in runs}
        self.tokens = {"team": [0, 0], "user": [0, 0]}

    def __call__(self, body):
        role = "team" if body.get("tools") else "user"
        reply = self._agent(body) if role == "team" else self._user(body)
        self.tokens[role][0] += reply["usage"]["prompt_tokens"]
        self.tokens[role][1] += reply["usage"]["completion_tokens"]
        return reply

    def _user(self, body):
        instruction = max((text for text in self._by_instruction if text in body["messages"][0]["content"]), key=len)
        lines = [message["content"] for message in self._by_instruction[instruction] if message["role"] == "user"]
        return counted(body, lines[len(body["messages"]) // 2 - 1])

    def _agent(self, body):
        if "get_order_details" not in tool_names(body):
            return coordinate(body, "retail")
        opening = body["messages"][1]["content"]
        steps = [message for message in self._by_opening[opening] if message["role"] == "assistant"]
        # A reply can share a message with the hand-back call that follows it.
        taken = sum(
            not m.get("tool_calls") or not re.match(r"transfer_to_retail", m["tool_calls"][0]["function"]["name"])
            for m in body["messages"]
            if m["role"] == "assistant"
        )
        return counted(body, steps[taken]["content"], *steps[taken].get("tool_calls") or ())


class RecordedTau2Runs:
    """Plays tau2-bench runs as the agent and as the user. Scenarios repeat, so `suite` numbers each run's task."""

    def __init__(self, runs, domain):
        whole = tau2_suite(domain)
        self._runs, self._domain, self._marker = runs, domain, whole.agents[0].tools[0].name
        by_id, tasks = {task.id: task for task in whole.tasks}, {}
        for number, run in enumerate(runs):
            task = by_id[run["task_id"]]
            task_id = f"{task.id} {number}" if task.id in tasks else task.id
            tasks[task_id] = replace(task, id=task_id, instruction=f"(Run {number}){task.instruction}")
        self.suite = replace(whole, tasks=list(tasks.values()))

    def __call__(self, body):
        system, opening = (message["content"] for message in body["messages"][:2])
        role = "user" if "<scenario>" in system else "assistant"
        if role == "assistant" and self._marker not in tool_names(body):
            return coordinate(body, self._domain)
        number = re.search(r"\(Run (\d+)\)", system + opening)
        steps = [message for message in self._runs[int(number[1])]["traj"][1:] if message["role"] == role]
        made = [message.get("tool_calls") for message in body["messages"] if message["role"] == "assistant"]
        step = steps[sum(not calls or calls[0]["function"]["name"] != f"transfer_to_{self._domain}" for calls in made)]
        opens = role == "user" and all(made) and not step.get("tool_calls")
        text = number[0] + step["content"] if opens else step["content"]
        return counted(body, text, *({"type": "function", **call} for call in step.get("tool_calls") or ()))
