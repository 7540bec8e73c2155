"""Times the viewer's search on a large folder, and the expanding of a huge result.

python benchmarks/viewer_search.py FILE [--episodes N]

FILE holds logs that `scrimmage analyze` reads, such as a result file of tau-bench. Its conversations are repeated, each
with an id of its own, until the folder is full. Exits with 1 if a search takes over a second.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import psutil
from msgspec.structs import replace
from playwright.sync_api import Page, sync_playwright

from scrimmage.core.events import Message, ToolResult
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store

COMMAND = [sys.executable, "-m", "scrimmage"]
SEARCHES = ["ticket77x", "refund", '"gift card" exchange', "get_order_details", "a"]
HUGE_RESULT = '{"name": "مرحبا", "status": "shipped"}, ' * 45_000
MOST_SECONDS = 1


def fill(folder: Path, logs: Path, episodes: int) -> None:
    subprocess.run([*COMMAND, "analyze", logs, "--out", folder / "imported"], check=True, capture_output=True)
    with Store(folder / "imported") as store:
        recorded = [(summary, store.events(summary.key)) for summary in store.summaries()]
    with Store(folder, write=True) as store:
        for task, (summary, log) in zip(range(episodes), cycle(recorded), strict=False):
            last = Message(sender="@user", audience=(), text=f"This was ticket{task}x.")
            dump = ToolResult(sender="a", audience=("a",), call_id="1", tool="dump", text=HUGE_RESULT)
            store.save(Record(replace(summary, team="a", task=task, trial=0), [*log, last] if task else [dump], {}))


def timed(act: Callable[[], object], page: Page, condition: str) -> tuple[float, float]:
    """Seconds until the page meets the condition, and the CPU that the viewer and the browser used."""
    processes = psutil.Process().children(recursive=True)
    started, cpu = time.perf_counter(), sum(sum(each.cpu_times()[:2]) for each in processes)
    act()
    page.wait_for_function(f"() => {condition}", timeout=0, polling=50)
    return time.perf_counter() - started, sum(sum(each.cpu_times()[:2]) for each in processes) - cpu


def measure(page: Page, url: str) -> dict[str, tuple[float, float]]:
    has_excerpt = "document.querySelector('#list .hit mark')"
    is_read = f"{has_excerpt} && !document.querySelector('#caveat').textContent"
    page.goto(url)
    times = {"reading every log, once": timed(lambda: page.fill("[name=search]", "order"), page, is_read)}
    for typed in SEARCHES:
        page.fill("[name=search]", "qqqq")
        page.wait_for_selector(".empty:has-text('No episode matches')")
        times[f"search {typed}"] = timed(lambda typed=typed: page.fill("[name=search]", typed), page, has_excerpt)
    page.goto(f"{url}#episode=a/0/0/0")
    page.wait_for_selector(".result button")
    is_drawn = "document.querySelector('.huge > div')?.innerText"
    times["expanding a result of 1.8 million characters"] = timed(lambda: page.click(".result button"), page, is_drawn)
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--episodes", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        fill(Path(folder), arguments.file, arguments.episodes)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with subprocess.Popen([*COMMAND, "view", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
            try:
                times = measure(page, server.stdout.readline().strip())
                print(f"The viewer's memory: {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")
            finally:
                server.terminate()
    for name, (seconds, cpu) in times.items():
        print(f"{name:46}{seconds:6.2f} s{cpu:6.2f} s of CPU")
    missed = [name for name, (seconds, _) in times.items() if name.startswith("search") and seconds > MOST_SECONDS]
    print(f"Missed: {'; '.join(missed)}" if missed else "The target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
