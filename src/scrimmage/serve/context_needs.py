"""Whether a team can run without a `context(request)`, so that one which cannot is refused at the start."""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args

from typing_extensions import is_typeddict

from scrimmage.agents.agent import Agent
from scrimmage.agents.checks import Check
from scrimmage.agents.instructions import instructions_text, parts_of
from scrimmage.agents.member import Member
from scrimmage.core.conversation import Context
from scrimmage.core.tools.annotations import resolved
from scrimmage.teams.base.team import Team

_CONTEXT_TYPES = ("Context", "ToolRuntime", "RunContextWrapper", "ToolContext")
"""Ours, LangChain's, and the Agents SDK's two. The first argument of each is the state's type."""
_DICT_LIKE = ("Any", "object", "None", "NoneType", "dict", "Dict", "Mapping", "MutableMapping")


async def why_context_is_needed(team: Member, *, has_environment: bool) -> str:
    """In words, or nothing if the default state, an empty dict, may do."""
    for member in team.walk():
        for user, state_type in _state_users(member):
            if has_environment:
                return f"{user} takes a Context, whose state came from `environment` when the team was measured."
            if not _dict_will_do(state_type):
                return f"{user} takes a context whose state is {getattr(state_type, '__name__', state_type)}."
        if isinstance(member, Agent):
            try:
                await instructions_text(member.instructions, Context[Any]({}).turn)
            except (LookupError, AttributeError, TypeError) as error:
                return f"The instructions of {member.name} fail on an empty state ({type(error).__name__}: {error})."
    return ""


def _state_users(member: Member) -> Iterator[tuple[str, object]]:
    """Each of the user's functions that is given a `Context`, and the type of state that it declares."""
    checks: tuple[Callable[..., Any], ...] = ()
    if isinstance(member, Team):
        checks = (*member.guards.input, *member.guards.output)
    elif isinstance(member, Agent):
        checks = member.final_answer_checks
        for tool in (tool for tool in member.tools if not _is_ours(tool.function)):
            yield from ((f"The tool {tool.name}", kind) for kind in _declared_states(tool.function))
        if any(map(callable, parts_of(member.instructions))):
            yield f"The instructions function of {member.name}", Any
    for check in (Check(function, member) for function in checks if not _is_ours(function)):
        if check.takes_context:
            yield f"The check {check.name}", Any


def _declared_states(function: Callable[..., Any]) -> Iterator[object]:
    for parameter in inspect.signature(function).parameters.values():
        try:
            annotation = resolved(parameter.annotation, function)
        except Exception:  # Imported only for type checkers, so its name is all there is.
            if found := re.search(
                rf"\b(?:{'|'.join(_CONTEXT_TYPES)})\b(?:\[\W*(?:ForwardRef\W+)?(\w+))?", str(parameter.annotation)
            ):
                yield found[1] or Any
            continue
        for kind in (annotation, *get_args(annotation)):
            if getattr(kind, "__name__", "") in _CONTEXT_TYPES:
                yield next(iter(get_args(kind)), Any)


def _dict_will_do(state_type: object) -> bool:
    if is_typeddict(state_type):
        return not getattr(state_type, "__required_keys__", ())
    if isinstance(state_type, TypeVar):
        return True
    return getattr(state_type, "__name__", getattr(state_type, "__forward_arg__", state_type)) in _DICT_LIKE


def _is_ours(function: object) -> bool:
    """The library's own take a `Context` for the turn. Only a benchmark's tools use its state."""
    module = str(getattr(function, "__module__", ""))
    is_benchmark = module.startswith("scrimmage.suites.") and not module.startswith("scrimmage.suites.distractors")
    return module.startswith("scrimmage.") and not is_benchmark
