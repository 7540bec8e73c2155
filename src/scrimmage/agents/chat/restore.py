"""A sandbox is rebuilt by running the logged code again. Its calls to tools are answered from the log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, runtime_checkable

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.turn import TurnTaker
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM, name_of
from scrimmage.core.conversation import Conversation
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Event, Message, Note, ToolResult
from scrimmage.sandbox.guest import values
from scrimmage.sandbox.interpreter import Function, StopSnippet
from scrimmage.sandbox.settings import Sandbox
from scrimmage.sandbox.workspace import Workspace

UNSURE = "This conversation was restored, and your variables may be missing or changed. Check before you rely on them."


@runtime_checkable
class _CodeWriter(Protocol):
    sandbox: Sandbox
    timeout: float

    def imports(self) -> tuple[str, ...]: ...


@dataclass
class _LoggedSnippet:
    address: str
    code: str
    calls: list[str] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    outcome: notes.SnippetOutput | None = None


async def rebuild(member: TurnTaker, conversation: Conversation, files: Mapping[str, bytes | None]) -> list[str]:
    """Start a new workspace that holds the files, and say what could not be brought back."""
    await code_workspace.close(conversation)
    workspace, events = code_workspace.workspace_of(conversation), conversation.log.events
    history = list(_history(events))
    snippets = [item for item in history if isinstance(item, _LoggedSnippet)]
    _seed(workspace, files)
    last = {snippet.address: snippet for snippet in snippets}
    coders = {inner.name: inner for inner in member.walk() if isinstance(inner, _CodeWriter)}
    lost: dict[str, str] = {}
    for item in history:
        if isinstance(item, Note):
            workspace.give(item.sender, {name: values.loads(packed) for name, packed in item.data.items()})
            continue
        problem = await _run_again(item, coders.get(name_of(item.address)), workspace)
        if code_workspace.is_passing(item.address):
            if last[item.address] is item:
                workspace.release(item.address)
        elif problem:
            lost.setdefault(item.address, problem)
    for address in lost:
        conversation.log.append(Message(sender=SYSTEM, audience=(address,), text=UNSURE))
    return [f"The variables of {name_of(address)} {problem}." for address, problem in lost.items()]


def changed_files(conversation: Conversation, files: Mapping[str, bytes | None]) -> list[str]:
    now = code_workspace.workspace_of(conversation).folder.files()
    return [
        f"The file {name} {'was rebuilt with other contents' if name in now else 'is gone'}."
        for name, content in files.items()
        if name not in now or content not in (None, now[name])
    ]


def _seed(workspace: Workspace, files: Mapping[str, bytes | None]) -> None:
    """No code has run in this folder yet, so it holds no links."""
    for name, content in files.items():
        path = (workspace.folder.work / name).resolve()
        if content is not None and workspace.folder.work in path.parents:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _history(events: Sequence[Event]) -> Iterator[_LoggedSnippet | Note]:
    running: dict[str, _LoggedSnippet] = {}
    for event in events:
        snippet = running.get(event.sender)
        if notes.VARIABLES.matches(event):
            yield event
        elif notes.SNIPPET.matches(event):
            running[event.sender] = _LoggedSnippet(event.sender, event.data)
            yield running[event.sender]
        elif snippet and notes.SNIPPET_OUTPUT.matches(event):
            running.pop(event.sender).outcome = event.data
        elif snippet and isinstance(event, Message) and len(event.calls) == 1:
            snippet.calls.append(event.calls[0].name)
        elif snippet and isinstance(event, ToolResult):
            snippet.results.append(event)


async def _run_again(snippet: _LoggedSnippet, agent: _CodeWriter | None, workspace: Workspace) -> str:
    """What went wrong, if anything."""
    if agent is None:
        return "are lost, since no code agent has that name now"
    if agent.sandbox.isolation == "none":
        return "are lost, since code that is not isolated is not run again"
    interpreter, before = workspace.interpreter(snippet.address, agent.sandbox), snippet.outcome
    if before is None or before["error"].startswith("The code was stopped"):  # Its worker was lost at the time.
        interpreter.close()
        return ""
    answered = snippet.calls[:-1] if before.get("transferred") else snippet.calls
    answers = list(zip(answered, snippet.results, strict=False))

    async def answer(name: str, positional: list[Any], named: dict[str, Any]) -> Any:
        if not answers and (name == "final_answer" or before.get("transferred")):
            raise StopSnippet
        if not answers or answers[0][0] != name:
            raise ToolError("this call was not made the first time.")
        result = answers.pop(0)[1]
        if result.failed:
            raise ToolError(result.text.removeprefix("Error: "))
        return values.loads(result.packed) if result.packed else result.text

    functions: dict[str, Function] = {name: partial(answer, name) for name in [*snippet.calls, "final_answer"]}
    step = await interpreter.run(snippet.code, agent.timeout, functions, agent.imports())
    same = not answers and step.output == before["output"] and bool(step.error) == bool(before["error"])
    return "" if same else "may differ, since its code did not do the same when it was run again"
