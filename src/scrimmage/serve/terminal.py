"""A conversation at a prompt. Answers go to standard output, and everything else to standard error."""

import asyncio
import io
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from pathlib import Path

from rich.text import Text

from scrimmage.agents.chat.saved import read
from scrimmage.core.addresses import GUARD, USER
from scrimmage.core.events import Event, Message, RunEnded, TextDelta
from scrimmage.core.limits import Limits
from scrimmage.report.console import Printer, usage_in_words
from scrimmage.report.formatting import printable
from scrimmage.serve.caller_context import ServedRequest, caller_context
from scrimmage.serve.history import Refusal
from scrimmage.serve.run_text import Relay, answer_of, decision_in, described
from scrimmage.serve.setup import Setup
from scrimmage.util.errors import InputError, ScrimmageError

HELP = "/save FILE saves the chat, /new starts another, /quit or Ctrl-D leaves. Ctrl-C cancels a turn."


class Terminal:
    def __init__(
        self, setup: Setup, file: Path | None, verbosity: int, limits: Limits, headers: Sequence[tuple[str, str]] = ()
    ) -> None:
        self._setup, self._file, self._limits, self._headers = setup, file, limits, headers
        self._chat = setup.chat(read(file) if file and file.exists() else None)
        self._printer = Printer(verbosity)
        self._is_typed = sys.stdin.isatty()
        self._unread = ""
        self._failed = False

    def run(self) -> int:
        """The exit code. Piped messages that were not all answered are a failure."""
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        if self._is_typed:
            with suppress(ImportError):
                import readline  # noqa: F401  Gives `input` editing and a history.
        with asyncio.Runner() as self._runner:
            self._runner.run(self._setup.check())
            self._greet()
            try:
                with suppress(EOFError):
                    while True:
                        self._step()
            finally:
                self._runner.run(self._chat.aclose())
        if self._chat.approvals:
            self._say("Nothing was approved." + (" The same command asks again." if self._file else ""), "yellow")
        return int(not self._is_typed and (self._failed or bool(self._chat.approvals)))

    def _greet(self) -> None:
        self._say(f"{self._setup.team.name} on {self._setup.model_names}.\n{HELP if self._is_typed else ''}")
        if said := [e for e in self._chat.events if isinstance(e, Message) and e.to_user]:
            self._say(f"Resumed from {self._file}. The last answer was: {said[-1].text}")
        for loss in self._chat.lost:
            self._say(loss, "yellow")
        self._save()  # A file that cannot be written shows before anything is paid for.

    def _step(self) -> None:
        try:
            if self._chat.approvals and (approved := self._decide()) is not None:
                self._turn(self._chat.resume_stream(approved, limits=self._limits))
            elif line := self._read("you> "):
                self._obey(line)
        except KeyboardInterrupt:
            if not self._is_typed:
                raise
            self._say("\nCancelled. Ctrl-D leaves.", "yellow")
        except ScrimmageError as error:
            self._failed = True
            self._say(str(error), "red")

    def _obey(self, line: str) -> None:
        match line.split(maxsplit=1):
            case ["/quit" | "/exit"]:
                raise EOFError
            case ["/save", name]:
                self._file, before = Path(name).expanduser(), self._file
                try:
                    self._save()
                except InputError:
                    self._file = before
                    raise
                self._say(f"Saved. It will be after each turn, and --save {self._file} resumes it.")
            case ["/new"]:
                self._runner.run(self._chat.aclose())
                self._chat, self._file = self._setup.chat(), None
                self._say("This is a new chat, which is not being saved.")
            case [word] if word.startswith("/") and word[1:].isalpha():
                self._say(HELP)
            case _:
                self._turn(self._chat.stream(line, limits=self._limits))

    def _decide(self) -> list[str] | None:
        """The calls to approve, or None when the answer was a command or a message, which is then read next."""
        approved = []
        for approval in self._chat.approvals:
            self._say(described(approval), "bold yellow")
            while not (line := self._read("Approve? (y/n, or say what to do instead) ")):
                pass
            if (decision := decision_in(line)) is None:
                self._unread = line
                return None
            approved += [approval.id] * decision
        return approved

    def _read(self, prompt: str) -> str:
        line, self._unread = self._unread, ""
        if line or not self._is_typed:
            return line or input().strip()
        if not sys.stdout.isatty():  # `input` would write the prompt among the answers.
            print(prompt, end="", file=sys.stderr, flush=True)
        try:
            return input(prompt if sys.stdout.isatty() else "").strip()
        except EOFError:
            print(file=sys.stderr)
            raise

    def _turn(self, events: AsyncGenerator[Event]) -> None:
        try:
            self._runner.run(self._in_context(events))
        except Refusal as refusal:
            advice = " Start again with --header NAME:VALUE." if refusal.code == "missing_header" else ""
            raise InputError(f"{refusal}{advice}") from None
        finally:
            self._save()

    async def _in_context(self, events: AsyncGenerator[Event]) -> None:
        async with caller_context(self._setup.context, ServedRequest(self._headers)) as state:
            with self._chat.using(state):
                await self._show(events)

    async def _show(self, events: AsyncGenerator[Event]) -> None:
        self._printer.used = self._chat.usage
        relay, is_mid_line, speaker = Relay(), False, self._setup.team.name

        def write(pieces: list[str]) -> None:
            nonlocal is_mid_line
            if pieces and not is_mid_line and sys.stdout.isatty():
                self._printer.console.print(Text(f"{printable(speaker)}: ", "bold cyan"), end="")
            text = printable("".join(pieces))
            print(text if is_mid_line else text.lstrip("\n"), end="", flush=True)
            is_mid_line |= bool(pieces)

        try:
            async with aclosing(events):
                async for event in events:
                    is_answer = isinstance(event, Message | TextDelta) and event.to_user
                    speaker = event.agent if is_answer else speaker
                    write(relay.pieces(event))
                    if is_answer or _is_draft(event) or event.sender == USER or isinstance(event, RunEnded):
                        continue
                    for line in self._printer.lines(event):
                        if is_mid_line:
                            print(flush=True)
                        is_mid_line = False
                        self._printer.console.print(line)
            if (result := self._chat.result) and not result.approvals:
                write(relay.rest(answer_of(result)))
        finally:
            if is_mid_line:
                print(flush=True)
        if result:
            self._say(f"This turn: {usage_in_words(result.usage)}. In all: {usage_in_words(self._chat.usage)}.")

    def _save(self) -> None:
        if self._file:
            self._chat.save(self._file)

    def _say(self, text: str, style: str = "dim") -> None:
        self._printer.console.print(Text(printable(text).rstrip(), style))


def _is_draft(event: Event) -> bool:
    """An answer on its way to the output guards, which would otherwise be shown twice."""
    return isinstance(event, Message) and any(address.startswith(GUARD) for address in event.audience)
