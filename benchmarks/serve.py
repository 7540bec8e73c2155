"""Hold many conversations at once with `scrimmage serve`, against a mock model, and check that none is mixed up.

python benchmarks/serve.py [--conversations 500] [--waves 3]
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web

from scrimmage.harness.store import Store
from scrimmage.serve.server import allow_many_connections

TURNS = 3
TEAM = '''
from scrimmage import Agent, teams

async def stamp(word: str) -> str:
    """Stamp a word."""
    return word.replace("said", "stamped")

team = teams.swarm([Agent("clerk", instructions="You stamp words.", tools=[stamp])])
'''


class MockModel:
    """Answers with every marked word in its request. No first reply goes out until all conversations have asked."""

    def __init__(self, conversations):
        self.everyone = asyncio.Barrier(conversations)

    async def complete(self, request):
        messages = (await request.json())["messages"]
        message = {"role": "assistant", "content": None}
        if "You stamp" not in messages[0]["content"]:
            await self.everyone.wait()  # A later turn that lost its active agent would be stuck here.
            message["tool_calls"] = call("transfer_to_clerk")
        elif not messages[-1]["content"].startswith("stamped"):
            word = [m["content"] for m in messages if m["role"] == "user"][-1]
            message["tool_calls"] = call("stamp", word=word)
        else:
            heard = " ".join(m["content"] for m in messages if m["role"] in ("user", "tool"))
            message["content"] = " ".join(re.findall(r"(?:said|stamped)-\S+", heard))
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})


def call(name, **arguments):
    return [{"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}]


async def converse(http, number, seconds):
    """Half are named and half resend their history. Half of each stream."""
    named, stream, messages, expected = number % 2, number % 4 >= 2, [], []
    for turn in range(TURNS):
        expected += [f"said-{number}-{turn}", f"stamped-{number}-{turn}"]
        messages = [*([] if named else messages), {"role": "user", "content": expected[-2]}]
        headers, started = {"X-Conversation-Id": str(number)} if named else {}, time.monotonic()
        response = await http.post(
            "/v1/chat/completions", json={"messages": messages, "stream": stream}, headers=headers
        )
        response.raise_for_status()
        if stream:
            chunks = re.findall(r"^data: (\{.*)", await response.text(), re.MULTILINE)
            answer = "".join(json.loads(chunk)["choices"][0]["delta"].get("content", "") for chunk in chunks)
        else:
            answer = (await response.json())["choices"][0]["message"]["content"]
        seconds.append(time.monotonic() - started)
        if answer.split() != expected:
            return "wrong"
        messages.append({"role": "assistant", "content": answer})
    return "right"


async def wave(url, process, numbers):
    seconds, cpu = [], sum(process.cpu_times()[:2])
    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as http:
        endings = await asyncio.gather(*(converse(http, number, seconds) for number in numbers), return_exceptions=True)
    errors = [ending for ending in endings if isinstance(ending, BaseException)]
    cpu = (sum(process.cpu_times()[:2]) - cpu) / (len(numbers) * TURNS)
    print(
        f"{len(numbers)} conversations of {TURNS} turns: {len(errors)} errors, {endings.count('wrong')} mixed up, "
        f"median turn {statistics.median(seconds or [0]):.2f} s, server CPU {cpu * 1000:.1f} ms a turn, "
        f"server memory {process.memory_info().rss >> 20} MB",
        *map(repr, errors[:1]),
    )
    return endings.count("right") == len(numbers)


async def main(conversations, waves):
    allow_many_connections()
    app = web.Application()
    app.router.add_post("/v1/chat/completions", MockModel(conversations).complete)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    model = {"OPENAI_BASE_URL": f"http://127.0.0.1:{runner.addresses[0][1]}/v1", "OPENAI_API_KEY": "mock"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "team.py").write_text(TEAM)
        server = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "scrimmage", "serve", "team.py:team"),
            *("--model", "openai:mock", "--port", "0", "--out", "served"),
            cwd=folder,
            env=os.environ | model | {"SCRIMMAGE_API_KEY": "", "no_proxy": "127.0.0.1"},
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            url = re.search(r"http://[\d.:]+", (await server.stderr.readuntil(b"view served\n")).decode())[0]
            log = asyncio.create_task(server.stderr.read())
            batches = (range(index * conversations, (index + 1) * conversations) for index in range(waves))
            passed = [await wave(url, psutil.Process(server.pid), numbers) for numbers in batches]
        finally:
            server.terminate()
            await server.wait()
        with Store(Path(folder, "served")) as store:
            kept = len(store.summaries())
    await runner.cleanup()
    print(f"{kept} conversations in the store. {(await log).decode()[:2000]}")
    return all(passed) and kept == conversations * waves and server.returncode == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=500)
    parser.add_argument("--waves", type=int, default=3)
    sys.exit(not asyncio.run(main(**vars(parser.parse_args()))))
