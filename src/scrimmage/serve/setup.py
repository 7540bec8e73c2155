"""The team that `FILE.py:name` or a winner.toml names, and the model that it runs on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrimmage.agents.chat.chat import Chat
from scrimmage.agents.chat.saved import Saved
from scrimmage.agents.member import Member
from scrimmage.analysis.comparison import WINNER
from scrimmage.core.conversation import Conversation
from scrimmage.core.model import Model
from scrimmage.experiment.experiment_file import is_experiment_file
from scrimmage.experiment.measured_team import MeasuredTeam, load_team
from scrimmage.experiment.user_code import UserCode, as_member, is_reference
from scrimmage.util.errors import InputError


@dataclass(frozen=True)
class Setup:
    team: Member
    model: Model | None = None
    """Replaces the team's own models."""

    @classmethod
    def load(cls, reference: str, model: str | None, model_settings: Mapping[str, Any] | None = None) -> "Setup":
        if is_experiment_file(reference) or Path(reference, WINNER).is_file():
            if model:
                return cls(load_team(reference), UserCode().model(model, **model_settings or {}))
            return cls(load_team(reference, model_settings=model_settings))
        if model_settings and not model:
            raise InputError("--model-setting changes the model that --model names. Give that too.")
        reference += ":team" if reference.endswith(".py") else ""
        if not (":" in reference or is_reference(reference)):
            raise InputError(f"{reference!r} names no team. Write it like agents.py:team, or give a {WINNER}.")
        code = UserCode()
        team = as_member(code.resolve(reference), reference)
        if not isinstance(team, Member):
            raise InputError(
                f"{reference} is a {type(team).__name__}, not an agent or a team. "
                "Add a line such as `team = teams.swarm(agents)`, and name that."
            )
        can_run = any(member.model for member in team.walk()) or all(member.opaque for member in team.walk())
        return cls(team, None if can_run and not model else code.model(model or "local", **model_settings or {}))

    @property
    def models(self) -> list[Model]:
        if isinstance(self.team, MeasuredTeam) and not self.model:
            return self.team.models
        return [self.model] if self.model else list(dict.fromkeys(m.model for m in self.team.walk() if m.model))

    @property
    def model_names(self) -> str:
        return ", ".join(dict.fromkeys(model.name for model in self.models)) or "its own model"

    async def check(self) -> None:
        for model in self.models:
            await model.check()

    def chat(self, saved: Saved | None = None) -> Chat:
        conversation = Conversation(model=self.model, replace_models=bool(self.model), attended=True)
        return Chat.restored(self.team, saved, conversation) if saved else Chat(self.team, conversation)
