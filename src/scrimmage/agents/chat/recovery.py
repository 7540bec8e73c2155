"""The sandbox of a restored or paused chat, until it is rebuilt, and what is lost on the way."""

from collections.abc import Iterable
from dataclasses import dataclass

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.chat.saved import Files
from scrimmage.agents.turn import TurnTaker
from scrimmage.core import notes
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Event, ToolResult


@dataclass
class SandboxRecovery:
    member: TurnTaker
    turn: TurnContext
    lost: list[str]
    """The chat's own list, which this adds to."""
    files: Files | None = None
    """The work folder of a sandbox that has yet to be rebuilt."""

    def work_folder(self) -> Files:
        workspace = code_workspace.existing(self.turn.conversation)
        return self.files if self.files is not None else {**workspace.folder.files()} if workspace else {}

    async def rebuild(self, files: Files, events: list[Event]) -> None:
        from scrimmage.agents.chat.restore import rebuild

        # Code writes its files again, and would append twice to one that was there. Commands are not run again.
        by_code = uses_code(events) and not any(isinstance(e, ToolResult) and e.tool == "shell" for e in events)
        self._lose(await rebuild(self.member, self.turn.conversation, {} if by_code else files))

    def check_files(self) -> None:
        if self.files is not None:
            from scrimmage.agents.chat.restore import changed_files

            self._lose(changed_files(self.turn.conversation, self.files))
            self.files = None

    def _lose(self, losses: list[str]) -> None:
        for loss in (loss for loss in losses if loss not in self.lost):
            self.lost.append(loss)
            self.turn.log.append(notes.LOST.note(self.turn.address, loss))


def uses_code(events: Iterable[Event]) -> bool:
    return any(notes.SNIPPET.matches(event) or notes.VARIABLES.matches(event) for event in events)
