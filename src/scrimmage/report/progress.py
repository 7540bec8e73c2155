"""What a sweep shows on standard error while it runs."""

import time
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from scrimmage.analysis.improvement import Attempt
from scrimmage.analysis.plan import Plan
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
        size, resuming = self._begin(total, remaining)
        lines = [f"{plan.suite}: {extent}, {size}, into {folder}"]
        lines += [f"  {name}: {value}" for name, value in plan.setup.items()]
        lines += plan.caveats(plan.teams)
        lines += [resuming] if resuming else []
        self._console.print(formatting.printable("\n".join(lines)))

    def _begin(self, total: int, remaining: int) -> tuple[str, str]:
        """Sets the bar up. Returns the size of the sweep in words, and what is left of it if it is being resumed."""
        self._total = remaining
        self._task = self._bar.add_task("", total=remaining)
        resuming = f"Resuming: {remaining:,} episodes are left." if remaining < total else ""
        return formatting.counted(total, "episode"), resuming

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
        line = self._update(f"{self._passed} passed" + (f", {self._errors} errors" if self._errors else ""))
        if not self._console.is_terminal and time.monotonic() > self._last_line + SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self._console.print(line)

    def _update(self, state: str) -> str:
        """Moves the bar, and returns the same as a line for a log."""
        state += f", {formatting.dollars(self._spent)} spent" if self._spent else ""
        self._bar.update(self._task, completed=self._done, description=state)
        return f"{self._done}/{self._total}: {state}"


class TuningDisplay(SweepDisplay):
    """The first part of `improve`, which may end before its episodes are used up."""

    def __init__(self, held_out: int, *, quiet: bool) -> None:
        super().__init__(quiet=quiet)
        self._held_out = held_out

    def _begin(self, total: int, remaining: int) -> tuple[str, str]:
        size, resuming = super()._begin(total, remaining)
        return f"{self._held_out:,} more held out, up to {size} of tuning", resuming

    def attempted(self, number: int, attempt: Attempt) -> None:
        problem = f" Not used: {attempt.problem.rstrip('.')}." if attempt.problem else ""
        line = f"Rewrite {number}: {attempt.target.title}, for {', '.join(attempt.causes)}.{problem}"
        self._console.print(formatting.printable(line))


class SearchDisplay(SweepDisplay):
    """The bar counts dollars, since a search does not know how many episodes it will play."""

    def __init__(self, teams: int, budget: float, spent: float | None, *, quiet: bool) -> None:
        super().__init__(quiet=quiet)
        self._bar.columns = (BarColumn(), TextColumn("{task.description}"))
        self._teams, self._budget, self._spent = teams, budget, spent

    def _begin(self, total: int, remaining: int) -> tuple[str, str]:
        self._task = self._bar.add_task("", total=self._budget, completed=0)
        size = f"{formatting.counted(self._teams, 'team')} to choose from for {formatting.dollars(self._budget)}"
        earlier = f"{formatting.counted(total, 'episode')} and {formatting.dollars(self._spent)}"
        return size, f"Resuming after {earlier}." if total else ""

    def _update(self, state: str) -> str:
        money = f"{formatting.dollars(self._spent)} of {formatting.dollars(self._budget)}"
        line = f"{money}: {formatting.counted(self._done, 'episode')}, {state}"
        self._bar.update(self._task, completed=self._spent, description=line)
        return line
