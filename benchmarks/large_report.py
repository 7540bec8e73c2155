"""Times the report, the viewer and the exports on a large folder.

python benchmarks/large_report.py [--episodes N]

The folder repeats one scripted episode of each team under random scores. Each command runs in a new process, so its
imports count. Exits with 1 if the report takes over ten seconds, or the viewer over two to show its first page.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import islice, product
from pathlib import Path

import psutil
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from scrimmage import Agent, ScriptedModel, Task, compare
from scrimmage.harness.record import Diagnosis, Record
from scrimmage.harness.store import Store

TARGETS = {"report": 10, "view, from the command to the first page": 2}
COMMAND = [sys.executable, "-m", "scrimmage"]


def order_status(order_id: str) -> str:
    """Look up an order."""
    return "Shipped on Monday. " * 50


def answer(request):
    if request.messages[-1].role == "tool" and "Shipped" in request.messages[-1].text:
        return "It has shipped."
    return ScriptedModel.call(request.tool_names[0], order_id="17")


def fill(folder: Path, episodes: int) -> None:
    task = Task(0, ["Where is order 17?"] * 10, expected="shipped")
    teams = {"a": "single", "b": "single", "c": "swarm", "d": "swarm"}
    agents, model = [Agent("shop", tools=[order_status])], ScriptedModel(answer, price=(2.5, 10))
    compare([task], agents=agents, teams=teams, model=model, out=folder, progress=False)
    lots = random.Random(0)
    with Store(folder, write=True) as store:
        played = [(summary, store.events(summary.key)) for summary in store.summaries()]
        assert all(summary.score == 1 for summary, _ in played)
        for task_id, trial, level, (summary, log) in islice(
            product(range(episodes), (0, 1), (0, 2, 6), played), episodes
        ):
            score = float(lots.random() < 0.6)
            changes = {"task": task_id, "trial": trial, "distractors": level, "reason": "" if score else "wrong_state"}
            diagnosis = None if score else Diagnosis("missing_call", "order_status", "It was never called.", "shop")
            store.save(Record(replace(summary, score=score, diagnosis=diagnosis, **changes), log, {}))


def clocks() -> tuple[float, float]:
    """The time, and the CPU that all this program's descendants have used, the browser's included."""
    cpu = sum(psutil.Process().cpu_times()[2:4])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            cpu += sum(child.cpu_times()[:4])
    return time.perf_counter(), cpu


def between(start: tuple[float, float], end: tuple[float, float]) -> tuple[float, float]:
    return end[0] - start[0], end[1] - start[1]


def time_command(*arguments: object) -> tuple[float, float]:
    started = clocks()
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return between(started, clocks())


def time_viewer(folder: Path, episodes: int) -> dict[str, tuple[float, float]]:
    """The browser is already running, as a user's is."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto("data:text/html,ready")
        page.wait_for_timeout(3000)  # Its own start-up goes on after the first page.
        marks = [clocks()]

        def wait_for(condition: str) -> None:
            page.wait_for_function(f"() => {condition}")
            marks.append(clocks())

        with subprocess.Popen([*COMMAND, "view", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().strip()
                marks.append(clocks())
                page.goto(url)
                wait_for(f"document.querySelector('.overview h1')?.textContent.includes('{episodes:,} episodes')")
                page.keyboard.press("j")
                wait_for("document.querySelector('.card')")
            finally:
                server.terminate()
    spans = {"from the command to the first page": (0, 2), "the page alone": (1, 2), "opening an episode": (2, 3)}
    return {f"view, {name}": between(marks[start], marks[end]) for name, (start, end) in spans.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=10_000)
    episodes = parser.parse_args().episodes
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        fill(folder, episodes)
        times = {"report": time_command("report", folder)} | time_viewer(folder, episodes)
        for kind in ("jsonl", "csv", "parquet"):
            times[f"export {kind}"] = time_command("export", folder, "--format", kind)
    for name, (seconds, cpu) in times.items():
        print(f"{name:44}{seconds:6.2f} s{cpu:6.2f} s of CPU")
    missed = [name for name, most in TARGETS.items() if times[name][0] > most]
    print(f"Missed: {'; '.join(missed)}" if missed else "Both targets are met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
