"""The README's five commands lead from logs to a served team that is better than the one in the agents file."""

import json
import re
import shlex
import subprocess
import sys
import urllib.request
from pathlib import Path

from tests.support.server import completion, tool_names

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
BLOCK = re.search(r"^```sh\n(.*?)^```", README, re.DOTALL | re.MULTILINE)[1].replace("\\\n", "")
*COMMANDS, SERVE = [shlex.split(line) for line in BLOCK.splitlines() if not line.startswith("#")]
RULE = "Track every parcel, late ones too."
AGENTS = '''
from scrimmage import Agent

def track(parcel: str) -> str:
    """Find a parcel."""
    return "Leeds"

agents = [Agent("shipping", "Parcels", "Be brief.", [track])]
'''


def logged(number):
    question = f"Where is my late parcel P{number}?"
    call = {"id": "c", "type": "function", "function": {"name": "track", "arguments": f'{{"parcel": "P{number}"}}'}}
    return [
        {"role": "user", "content": question},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "Leeds"},
        {"role": "assistant", "content": "It is in Leeds."},
    ]


def respond(body):
    """Gives up on late parcels, unless it is told the rule, which it writes when it is asked with no tools."""
    offered, said, last = tool_names(body), json.dumps(body["messages"]), body["messages"][-1]
    if not offered:
        return completion(RULE)
    if last["role"] == "tool":
        return completion(last["content"])
    if "track" not in offered:
        return completion(None, ("transfer_to_shipping", {}))
    if "late parcel" in said and RULE not in said:
        return completion("Please wait.")
    return completion(None, ("track", {"parcel": re.search(r"P\d+", said)[0]}))


def test_the_path_from_logs_to_a_served_team(cli, openai_server):
    Path("agents.py").write_text(AGENTS)
    Path("logs.jsonl").write_text("".join(json.dumps({"messages": logged(n)}) + "\n" for n in range(36)))
    openai_server(respond)
    for command, following in zip(COMMANDS, [*COMMANDS[1:], SERVE], strict=True):
        done = cli(*command[1:])
        assert done.code == 0, done.err
        assert f"scrimmage {following[1]} " in done.out + done.err

    command = [sys.executable, "-m", *SERVE[:-1], "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            body = json.dumps({"messages": [{"role": "user", "content": "Where is my late parcel P99?"}]}).encode()
            request = urllib.request.Request(f"{url}/v1/chat/completions", body, {"Content-Type": "application/json"})
            with urllib.request.urlopen(request) as reply:
                assert "Leeds" in json.load(reply)["choices"][0]["message"]["content"]
        finally:
            server.terminate()
