"""A shell inside the sandbox."""

from typing import Any

from scrimmage.agents.workspace import workspace_of
from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.tool import Tool
from scrimmage.sandbox import isolation
from scrimmage.sandbox.interpreter import Interpreter, pack
from scrimmage.sandbox.settings import Sandbox, check_settings

_RUN = """\
import subprocess
if status := subprocess.call(command, shell=True):
    print(f"\\n[exit status {status}]")
"""


def shell(*, timeout: float = 30, sandbox: Sandbox = Sandbox()) -> Tool:  # noqa: B008
    """A tool that runs a command in the conversation's work folder, which code agents share.

    Args:
        timeout: Seconds for each command.
        sandbox: The isolation and the limits.
    """
    check_settings(sandbox, timeout)
    isolation.choose(sandbox.isolation)

    async def run(context: Context[Any], command: str) -> str:
        """Run a shell command and get its output. Files last from call to call, but processes and `cd` do not.

        Args:
            command: For /bin/sh.
        """
        interpreter = Interpreter(sandbox, workspace_of(context.turn.conversation).folder)
        interpreter.give({"command": pack(command)})
        try:
            step = await interpreter.run(_RUN, timeout)
        finally:
            interpreter.close()
        if step.error:
            raise ToolError(f"{step.error}\n{step.output}".strip())
        return step.output.strip() or "The command succeeded and printed nothing."

    return Tool(run, name="shell")
