"""The team's shared files, and running them."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from scrimmage.core.messages import encodable
from scrimmage.sandbox.folder import Folder
from scrimmage.sandbox.interpreter import Interpreter, pack
from scrimmage.sandbox.settings import Sandbox

SOLUTION, TESTS = "solution.py", "test_solution.py"
GRACE_SECONDS = 20
"""For a busy machine to start Python. The launcher keeps the deadline itself, unless the code gets in its way."""
_LAUNCHER = Path(__file__).with_name("launcher.py").read_text(encoding="utf-8")
_RUN = """\
import subprocess, sys
status = subprocess.call([sys.executable, "-u", "-c", *arguments], stdin=subprocess.DEVNULL)
if status:
    raise RuntimeError(f"exit status {status}")
"""


@dataclass(frozen=True)
class CodeRunner:
    sandbox: Sandbox
    seconds: float

    async def run(self, files: dict[str, str], what: Literal["program", "tests"], typed: str = "") -> tuple[bool, str]:
        """Whether it went well, and its output. Each run has a fresh folder, so none can change the team's files."""
        folder = Folder()
        interpreter = Interpreter(self.sandbox, folder)
        try:
            for name, text in files.items():
                (folder.work / name).write_text(encodable(text), encoding="utf-8")
            interpreter.give({"arguments": pack([_LAUNCHER, what, str(self.seconds), encodable(typed)])})
            step = await interpreter.run(_RUN, self.seconds + GRACE_SECONDS)
        finally:
            interpreter.close()
            await asyncio.shield(asyncio.to_thread(folder.delete))
        ending = step.error.strip().rpartition("\n")[2].removeprefix("RuntimeError: ")
        return not step.error, "\n".join(filter(None, [step.output.strip(), ending and f"[{ending}]"]))


@dataclass
class Project:
    runner: CodeRunner
    files: dict[str, str] = field(default_factory=dict)
    reviews: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    reached: set[str] = field(default_factory=set)
    """The milestones that hold now."""
