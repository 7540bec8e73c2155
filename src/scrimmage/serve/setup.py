"""The team that `FILE.py:name` or a winner.toml names, the model that it runs on, and its tools' context."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from scrimmage.agents.chat.chat import Chat
from scrimmage.agents.chat.saved import Saved
from scrimmage.agents.member import Member
from scrimmage.analysis.comparison import WINNER
from scrimmage.core.conversation import Conversation
from scrimmage.core.model import Model
from scrimmage.experiment.experiment_file import is_experiment_file
from scrimmage.experiment.measured_team import MeasuredTeam, load_winner
from scrimmage.experiment.team_specs import with_team_guards
from scrimmage.experiment.user_code import UserCode, as_member, is_reference
from scrimmage.serve.caller_context import ContextFunction, ServedRequest
from scrimmage.serve.context_needs import why_context_is_needed
from scrimmage.util.errors import InputError


@dataclass(frozen=True)
class Setup:
    team: Member
    model: Model | None = None
    """Replaces the team's own models."""
    context: ContextFunction | None = None
    has_environment: bool = False
    """In a comparison, its tools' state is made from the task."""

    @classmethod
    def load(
        cls,
        reference: str,
        model: str | None,
        model_settings: Mapping[str, Any] | None = None,
        context: str | None = None,
    ) -> "Setup":
        """`context` names a function, in place of the `context` of the team's own files."""
        code, settings = UserCode(), model_settings or {}
        team: Member
        if is_experiment_file(reference) or Path(reference, WINNER).is_file():
            loaded = load_winner(reference, None if model else settings)
            team, modules, has_environment, code = loaded.team, loaded.modules, loaded.has_environment, loaded.code
        else:
            if settings and not model:
                raise InputError("--model-setting changes the model that --model names. Give that too.")
            reference += ":team" if reference.endswith(".py") else ""
            team, modules = _team_in(reference, code), list(filter(None, [code.module_of(reference)]))
            has_environment = any(callable(getattr(module, "environment", None)) for module in modules)
            can_run = any(member.model for member in team.walk()) or all(member.opaque for member in team.walk())
            team = with_team_guards(team, getattr(code.module_of(reference), "team_guards", None))
            model = model or (None if can_run else "local")
        function = _context_function(context, modules, code)
        return cls(team, code.model(model, **settings) if model else None, function, has_environment)

    @property
    def models(self) -> list[Model]:
        if isinstance(self.team, MeasuredTeam) and not self.model:
            return self.team.models
        return [self.model] if self.model else list(dict.fromkeys(m.model for m in self.team.walk() if m.model))

    @property
    def model_names(self) -> str:
        return ", ".join(dict.fromkeys(model.name for model in self.models)) or "its own model"

    async def check(self) -> None:
        if not self.context and (why := await why_context_is_needed(self.team, has_environment=self.has_environment)):
            raise InputError(
                f"{self.team.name} needs a context, and has none. {why}\n"
                "Add `def context(request)` to the agents file, which returns the state for one request, "
                "or name such a function with --context FILE.py:name."
            )
        for model in self.models:
            await model.check()

    def chat(self, saved: Saved | None = None) -> Chat:
        conversation = Conversation(model=self.model, replace_models=bool(self.model), attended=True)
        return Chat.restored(self.team, saved, conversation) if saved else Chat(self.team, conversation)


def _team_in(reference: str, code: UserCode) -> Member:
    if not (":" in reference or is_reference(reference)):
        raise InputError(f"{reference!r} names no team. Write it like agents.py:team, or give a {WINNER}.")
    team = as_member(code.resolve(reference), reference)
    if not isinstance(team, Member):
        raise InputError(
            f"{reference} is a {type(team).__name__}, not an agent or a team. "
            "Add a line such as `team = teams.swarm(agents)`, and name that."
        )
    return team


def _context_function(reference: str | None, modules: Sequence[ModuleType], code: UserCode) -> ContextFunction | None:
    if reference:
        function = code.resolve(reference + (":context" if reference.endswith(".py") else ""))
    else:  # A variable or an imported module of this name is something else.
        function = next(filter(callable, (getattr(module, "context", None) for module in modules)), None)
        if function is None:
            return None
    try:
        inspect.signature(function).bind(ServedRequest())
    except (TypeError, ValueError):
        raise InputError(
            f"{reference or '`context`'} must be a function of one argument: def context(request)"
        ) from None
    return cast(ContextFunction, function)
