"""What the sandbox costs: starting a worker, a step, a call to the host, and fifty agents at once.

Each figure is the median of a round, in the best of several rounds, since other load only ever adds to it.

    python benchmarks/sandbox.py
"""

import argparse
import asyncio
import os
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrimmage import Limits, ScriptedModel
from scrimmage.agents.code.agent import CodeAgent
from scrimmage.sandbox import isolation
from scrimmage.sandbox.settings import Sandbox
from scrimmage.sandbox.workspace import Workspace
from scrimmage.util.errors import InputError

STEPS = 20
CALLS = 200
CROWD = 50
TARGETS_MS = {"worker start": 300, "trivial step": 2}


async def ping() -> None:
    """Do nothing."""


def agent(sandbox: Sandbox, script: Any) -> CodeAgent:
    return CodeAgent("agent", tools=[ping], model=ScriptedModel(script), sandbox=sandbox, max_steps=None, timeout=600)


async def worker_start(sandbox: Sandbox) -> float:
    """From nothing to the result of a first snippet."""
    started, workspace = time.perf_counter(), Workspace()
    await workspace.interpreter("agent", sandbox).run("1", 60)
    seconds = time.perf_counter() - started
    workspace.close()
    return seconds


async def between_replies(sandbox: Sandbox, code: str, steps: int) -> float:
    """From one model call to the next: reading the reply, running it, logging, and building the next request."""
    times: list[float] = []

    def reply(request: object) -> str:
        times.append(time.perf_counter())
        return f"```python\n{code if len(times) <= steps + 1 else 'final_answer(1)'}\n```"

    await agent(sandbox, reply).run("go", limits=Limits(model_calls=None))
    return (times[-1] - times[1]) / steps  # The first step starts the worker.


async def trivial_step(sandbox: Sandbox) -> float:
    return await between_replies(sandbox, "x = 1", STEPS)


async def host_call(sandbox: Sandbox) -> float:
    return await between_replies(sandbox, f"for _ in range({CALLS}): ping()", 1) / CALLS


async def best_ms(measure: Callable[[Sandbox], Awaitable[float]], sandbox: Sandbox, rounds: int) -> float:
    return 1000 * min([statistics.median([await measure(sandbox) for _ in range(3)]) for _ in range(rounds)])


def processes() -> dict[int, tuple[int, int]]:
    """Each process's parent and group."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            _, parent, group = (entry / "stat").read_text().rpartition(") ")[2].split()[:3]
            found[int(entry.name)] = int(parent), int(group)
    return found


async def crowd(sandbox: Sandbox, *, cancel: bool) -> str:
    all_started, carry_on = asyncio.Barrier(CROWD + 1), asyncio.Event()

    async def wait_for_all(request: object) -> str:
        await all_started.wait()
        await carry_on.wait()
        return "import time; time.sleep(600)" if cancel else "final_answer(1)"

    started = time.perf_counter()
    tasks = [asyncio.create_task(agent(sandbox, ["x = 1", wait_for_all]).run("go")) for _ in range(CROWD)]
    await all_started.wait()
    groups = {group for parent, group in processes().values() if parent == os.getpid()}
    carry_on.set()
    if cancel:
        await asyncio.sleep(0.2)
        for task in tasks:
            task.cancel()
    await asyncio.wait(tasks)
    seconds, left = time.perf_counter() - started, sum(group in groups for _, group in processes().values())
    return f"{seconds:.1f} s, {len(groups)} workers, {left} processes left"


async def main(rounds: int) -> None:
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    measures = {"worker start": worker_start, "trivial step": trivial_step, "call to the host": host_call}
    for sandbox in (Sandbox("bubblewrap"), Sandbox("nono")):
        try:
            print(isolation.choose(sandbox.isolation))
        except InputError as error:
            print(error)
            continue
        for name, measure in measures.items():
            target = f" (target {TARGETS_MS[name]} ms)" if name in TARGETS_MS else ""
            print(f"  {name}: {await best_ms(measure, sandbox, rounds):.2f} ms{target}")
        print(f"  {CROWD} agents at once: {await crowd(sandbox, cancel=False)}")
        print(f"  {CROWD} agents cancelled: {await crowd(sandbox, cancel=True)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    asyncio.run(main(parser.parse_args().rounds))
