"""How CPU time grows with the size of the work. The model is scripted, so no bytes are sent to one.

python -m benchmarks.growth tasks     # 10,000 tasks against 1,000, the floor and the report included
python -m benchmarks.growth turns     # a served conversation of 500 turns against one of 50
"""

import asyncio
import os
import re
import resource
import sys
import tempfile
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE, run

import aiohttp
import psutil

ROUNDS = 3
SCRIMMAGE = (sys.executable, "-m", "scrimmage")
AGENTS = '''
from scrimmage import Agent, ScriptedModel, teams

async def stamp(word: str) -> str:
    """Stamp a word."""
    return f"stamped {word}"

def reply(request):
    model.requests.clear()
    last = request.messages[-1]
    if "stamp" not in request.tool_names:
        return ScriptedModel.call("transfer_to_clerk")
    return last.text if last.text.startswith("stamped") else ScriptedModel.call("stamp", word="it")

model = ScriptedModel(reply)
agents = [Agent("clerk", "Stamps words.", tools=[stamp], model=model)]
agent, swarm = agents[0], teams.swarm(agents, model=model)
'''


def within(name, measure, small, large, most):
    """The two sizes take turns, since a shared machine's speed drifts."""
    pairs = [(measure(small), measure(large)) for _ in range(ROUNDS)]
    less, more = map(median, zip(*pairs, strict=True))
    print(f"{name}: {less:.3f} s for {small:,} and {more:.3f} s for {large:,}: {more / less:.1f} times", end="")
    print(f" (at most {most})" if most else "", flush=True)
    return not most or more / less <= most


def sweep_seconds(count):
    Path("tasks.csv").write_text("input,expected\n" + "".join(f"question {n},stamped\n" for n in range(count)))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    flags = ("--agents", "agents.py", "--teams", "single", "--out", tempfile.mkdtemp(dir="."))
    run([*SCRIMMAGE, "compare", "tasks.csv", *flags], check=True, stdout=DEVNULL, stderr=DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def tasks():
    start = median(sweep_seconds(10) for _ in range(ROUNDS))
    print(f"A sweep of 10 tasks takes {start:.2f} s. That is taken off, since it would flatter the ratio.")
    return within("Tasks", lambda count: sweep_seconds(count) - start, 1_000, 10_000, 12)


async def converse(http, turns, name):
    messages = []
    for turn in range(turns):
        messages = [*([] if name else messages), {"role": "user", "content": f"Please stamp word {turn}."}]
        headers = {"X-Conversation-Id": name} if name else {}
        response = await http.post("/v1/chat/completions", json={"messages": messages}, headers=headers)
        messages.append((await response.json())["choices"][0]["message"])
        assert messages[-1]["content"] == "stamped it"


async def served_seconds(team, turns, is_named):
    """The server's own CPU time for one conversation, as the mean of as many as make 500 turns."""
    flags = (f"agents.py:{team}", "--port", "0", "--out", tempfile.mkdtemp(dir="."))
    server = await asyncio.create_subprocess_exec(
        *SCRIMMAGE, "serve", *flags, env=os.environ | {"SCRIMMAGE_API_KEY": ""}, stderr=PIPE
    )
    try:
        url = re.search(r"http://[\d.:]+", (await server.stderr.readuntil(b" view ")).decode())[0]
        log, process, count = asyncio.create_task(server.stderr.read()), psutil.Process(server.pid), 500 // turns
        async with aiohttp.ClientSession(url) as http:
            await converse(http, 10, "warm-up")
            before = sum(process.cpu_times()[:2])
            for number in range(count):
                await converse(http, turns, str(number) if is_named else "")
            return (sum(process.cpu_times()[:2]) - before) / count
    finally:
        server.terminate()
        await server.wait()
        await log


def turns():
    cases = {
        "One agent, by conversation id": ("agent", True, 15),
        "A swarm, by conversation id": ("swarm", True, 15),
        "One agent, the client resending its history": ("agent", False, None),
    }
    met = [
        within(name, lambda n, case=(team, is_named): asyncio.run(served_seconds(case[0], n, case[1])), 50, 500, most)
        for name, (team, is_named, most) in cases.items()
    ]
    return all(met)


if __name__ == "__main__":
    if sys.argv[1:] not in (["tasks"], ["turns"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("agents.py").write_text(AGENTS)
        sys.exit(not {"tasks": tasks, "turns": turns}[sys.argv[1]]())
