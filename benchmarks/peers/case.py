"""One case in one process: python case.py DRIVER CONFIG MODE prints JSON lines. run.py starts the mock and the cases.

A driver is drive_<name>.py with make(config, url, domains, scenario) -> new_session,
where new_session() returns `async def say(text) -> str` for one conversation.
"""

import argparse
import asyncio
import importlib
import json
import statistics
import sys
import time
import urllib.request
import uuid
from pathlib import Path

import quiet
import workload

FAULTS = [
    "http_429",
    "http_500",
    "cut_body",
    "bad_json_args",
    "unknown_tool",
    "empty_choices",
    "null_content",
    "dup_id_within",
    "dup_id_across",
]
TEAM_FAULTS = ["two_handoffs", "handoff_plus_call", "ping_pong"]


def stats(run):
    with urllib.request.urlopen(f"{quiet.ROOT}/{run}/stats", timeout=30) as r:
        return json.load(r)


def peak_mb():
    """Not ru_maxrss, which starts from the launcher's size."""
    return round(int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024)


def build(args, scenario):
    run = uuid.uuid4().hex
    driver = importlib.import_module(f"drive_{args.driver}")
    return run, driver.make(
        args.config, f"{quiet.ROOT}/{run}/{scenario}/v1", workload.DOMAINS[: args.domains], scenario
    )


async def converse(new_session, turns):
    say = new_session()
    for turn in range(turns):
        answer = await say(workload.user_text(turn))
        assert answer == workload.answer_text(turn), answer


async def measure(args):
    turns, width, repeats = {
        "cpu": (workload.TURNS, 1, 7),
        "long": (10 * workload.TURNS, 1, 3),
        "conc": (workload.TURNS, 200, 3),
    }[args.mode]
    turns = args.turns or turns
    run, new_session = build(args, "slow" if width > 1 else "ok")
    if width > 1 and "openai" in sys.modules:  # a CPU-starved event loop trips the SDK's 5 s connect timeout
        sys.modules["openai"].DEFAULT_TIMEOUT.connect = 600
    await converse(new_session, workload.TURNS)  # warm-up
    idle, samples, spent = peak_mb(), [], 0.0
    while len(samples) < repeats and spent < args.budget:
        before, began = stats(run), time.process_time()
        await asyncio.gather(*(converse(new_session, turns) for _ in range(width)))
        await asyncio.sleep(0.02)  # let deferred callbacks run, so they are counted
        cpu, after = time.process_time() - began, stats(run)
        calls = after["requests"] - before["requests"]
        samples.append(1000 * cpu / calls)
        spent += cpu
    assert not after["rejected"], after["rejected"]
    yield {
        "ms_per_call": round(statistics.median(samples), 3),
        "min": round(min(samples), 3),
        "max": round(max(samples), 3),
        "n": len(samples),
        "turns": turns,
        "calls": calls / width,
        "kb": round((after["bytes"] - before["bytes"]) / width / 1000),
        "warm_mb": idle,
        "peak_mb": peak_mb(),
    }


async def start(args):
    """The launcher passes the time at which it started this process. The monotonic clock is the machine's."""
    run, new_session = build(args, "ok")
    await converse(new_session, 1)
    yield {"seconds": round(stats(run)["first_at"] - args.launched, 3)}


async def stress(args):
    team = args.config.startswith(("swarm", "supervisor", "handoffs"))
    for scenario in args.only or ["ok"] + FAULTS + (TEAM_FAULTS if team else []):
        run, new_session = build(args, scenario)
        workload.EXECUTED, answers, crash = [], [], None
        try:
            async with asyncio.timeout(60):
                say = new_session()
                for turn in range(2):
                    answers.append(await say(workload.user_text(turn)))
        except Exception as e:
            crash = f"{type(e).__name__}: {str(e)[:110]}"
        wanted = ["0:0", "0:1", "1:0", "1:1"] + (["x:x"] if scenario == "handoff_plus_call" else [])
        right = [a == workload.answer_text(t) or repr(a)[:70] for t, a in enumerate(answers)]
        seen = stats(run)
        good = right == [True, True] and sorted(workload.EXECUTED) == wanted
        if scenario in ("two_handoffs", "handoff_plus_call"):  # the extra call must run or be answered, not vanish
            good = good and (
                seen["extra_replied"] or (scenario == "two_handoffs" and seen["route"][1:3] in ("ar", "ra"))
            )
        verdict = "crashed" if crash else "survived" if good else "silently wrong"
        if scenario == "ping_pong":  # Nobody ever answers, so the only right end is an error, and soon.
            verdict = "unbounded" if seen["requests"] > 100 else "stopped" if crash else verdict
        yield {
            "scenario": scenario,
            "verdict": verdict,
            "error": crash,
            "answers": right,
            "executed": workload.EXECUTED[:10],
            "requests": seen["requests"],
            "rejected": seen["rejected"][:1],
            "gap_s": seen["gap_s"],
            "route": seen["route"][:24],
            "extra_replied": seen["extra_replied"],
        }


async def main():
    p = argparse.ArgumentParser()
    p.add_argument("driver")
    p.add_argument("config")
    p.add_argument("mode", choices=["cpu", "long", "conc", "start", "stress"])
    p.add_argument("--domains", type=int, default=7)
    p.add_argument("--launched", type=float)
    p.add_argument("--turns", type=int)
    p.add_argument("--budget", type=float, default=15, help="start no new repeat after this many CPU seconds")
    p.add_argument("--only", nargs="*", help="stress scenarios")
    args = p.parse_args()
    async for row in {"stress": stress, "start": start}.get(args.mode, measure)(args):
        print(
            json.dumps(dict(driver=args.driver, config=args.config, mode=args.mode, domains=args.domains, **row)),
            flush=True,
        )


if __name__ == "__main__":
    asyncio.run(main())
