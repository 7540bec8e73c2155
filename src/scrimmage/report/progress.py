"""What a sweep shows on standard error while it runs."""

import time
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from scrimmage.analysis.comparison import Plan
from scrimmage.harness.record import Summary
from scrimmage.report import formatting

SECONDS_BETWEEN_LINES = 15
SECONDS_BETWEEN_FLOOR_LINES = 2


class SweepDisplay:
    """A bar in a terminal, and an occasional line in a log."""

    def __init__(self, *, quiet: bool) -> None:
        self._console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
        self._bar = Progress(*columns, console=self._console, refresh_per_second=2, redirect_stdout=False)
        self._task = TaskID(0)
        self._total = self._done = self._passed = self._errors = 0
        self._spent: float | None = 0
        self._last_line = time.monotonic()

    def announce(self, plan: Plan, folder: Path, *, total: int, remaining: int, tasks: tuple[int, int]) -> None:
        chosen, available = tasks
        extent = formatting.counted(chosen, "task") if chosen == available else f"{chosen} of {available} tasks"
        lines = [f"{plan.suite}: {extent}, {formatting.counted(total, 'episode')}, into {folder}"]
        lines += [f"  {name}: {value}" for name, value in plan.setup.items()]
        lines += plan.caveats(plan.teams)
        if remaining < total:
            lines.append(f"Resuming: {remaining:,} episodes are left.")
        self._console.print(formatting.printable("\n".join(lines)))
        self._total = remaining
        self._task = self._bar.add_task("", total=remaining)

    def floor_advanced(self, done: int, total: int) -> None:
        """Says nothing of a floor that is found at once."""
        if time.monotonic() > self._last_line + SECONDS_BETWEEN_FLOOR_LINES:
            self._last_line = time.monotonic()
            self._console.print(f"Finding the floor, with no model: {done:,}/{total:,}. --no-floor skips this.")

    def __enter__(self) -> None:
        self._bar.start()

    def __exit__(self, *error: object) -> None:
        self._bar.stop()

    def advance(self, episode: Summary) -> None:
        self._done += 1
        self._passed += episode.score == 1
        self._errors += episode.score is None
        self._spent = None if self._spent is None or episode.spent is None else self._spent + episode.spent
        state = f"{self._passed} passed" + (f", {self._errors} errors" if self._errors else "")
        state += f", {formatting.dollars(self._spent)} spent" if self._spent else ""
        self._bar.update(self._task, completed=self._done, description=state)
        if not self._console.is_terminal and time.monotonic() > self._last_line + SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self._console.print(f"{self._done}/{self._total}: {state}")
