"""Playing one episode: a team, a task, a user and a fresh environment."""

import time
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

import msgspec
import pydantic

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.chat.chat import Chat, RunError
from scrimmage.agents.member import Member
from scrimmage.core.addresses import SYSTEM, USER
from scrimmage.core.conversation import Conversation, KeptModels
from scrimmage.core.cost_cap import ACCOUNT
from scrimmage.core.episode_cache import EpisodeCache
from scrimmage.core.errors import RunStopped, Status
from scrimmage.core.events import FinalState, Message, ModelCall
from scrimmage.core.limits import Limits, Meter
from scrimmage.core.log import team_usage
from scrimmage.core.model import Model
from scrimmage.core.state import open_state
from scrimmage.core.tools.slow_calls import watching
from scrimmage.core.usage import total
from scrimmage.harness.assessment import assess, failure, outcome
from scrimmage.harness.outside_causes import prompt_was_cut, reply_flags, unmet_outage
from scrimmage.harness.record import Key, Record, Summary, spent, split_tokens, worked_on_it
from scrimmage.harness.recorded_tools import UNRECORDED, RecordedTools
from scrimmage.harness.referee import as_stop_condition
from scrimmage.harness.scoring.checks import WRITING_TOOLS
from scrimmage.harness.scoring.judge import Judge
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.harness.tool_crashes import count_crashes
from scrimmage.harness.users import ScriptedUser, SimulatedUser, User, stopped_too_soon
from scrimmage.teams.base.team import Team
from scrimmage.util.errors import InputError
from scrimmage.util.version import version


@dataclass(frozen=True)
class EpisodeConfig:
    """A team, and the conditions that it plays under."""

    team: Member
    model: Model
    replace_models: bool
    user_model: Model
    judge_model: Model
    limits: Limits
    settings: Mapping[str, Any]
    last_turn: bool = False
    """Let the team answer a user who agrees to an action and stops in one message."""
    kept_models: KeptModels = ()

    def conversation(self, **others: Any) -> Conversation:
        """A new one on the team's models and settings."""
        return Conversation(
            model=self.model,
            replace_models=self.replace_models,
            kept_models=self.kept_models,
            settings=self.settings,
            **others,
        )


async def play(suite: Suite, config: EpisodeConfig, task: Task, key: Key) -> Record:
    """Every ending comes back as a record, but for cancellation and a mistake in the set-up."""
    with watching(f"{key.team}, task {key.task}"):
        return await _Play(suite, config, task, key).record()


class _Play:
    def __init__(self, suite: Suite, config: EpisodeConfig, task: Task, key: Key) -> None:
        self._suite, self._config, self._task, self._key = suite, config, task, key
        self._team = suite.playing_team(config.team, task)
        self._stop_condition = as_stop_condition(suite.stop_condition()) if suite.stop_condition else None
        self._cache = EpisodeCache()
        self._conversation = config.conversation(
            meter=Meter(awaits_calls=True, account=ACCOUNT.get()),
            episode_cache=self._cache,
            simulator_settings=suite.simulator_settings,
            unknown_tool_error=suite.unknown_tool_error,
            trial=key.trial,
            after_tool_call=self._stop_condition.after_call if self._stop_condition else None,
        )
        self._log = self._conversation.log
        self._recorded_tools = None
        if suite.recorded_tools:
            self._recorded_tools = RecordedTools(task.steps, suite.writing_tools(task, self._team))
            self._conversation.run_tool = self._recorded_tools.run
        if self._stop_condition:
            self._stop_condition.events = self._log.events
        self._output: Any = None
        self._seconds = 0.0
        self._flags: list[str] = []

    async def record(self) -> Record:
        status: Status = "ok"
        try:
            async with AsyncExitStack() as stack:
                await self._open_environment(stack)
                stack.push_async_callback(code_workspace.close, self._conversation)
                status, ending = await self._converse()
                self._log_final_state()
                if writing := self._suite.writing_tools(self._task, self._team):
                    self._log.append(WRITING_TOOLS.note(SYSTEM, writing))
                fields = await assess(self._suite, self._episode(), status, ending)
        except InputError:
            raise
        except Exception as error:
            fields = outcome(*failure(error, status))
        return Record(self._summary(**fields), self._log.events, self._log.prompts)

    async def _open_environment(self, stack: AsyncExitStack) -> None:
        if self._suite.environment:
            self._conversation.state = await open_state(self._suite.environment, self._task, stack)

    async def _converse(self) -> tuple[Status, Score | None]:
        """How the conversation ended, and the score if that already decides it."""
        try:
            await self._take_turns()
        except RunError as error:
            status, reason, detail = error.result.status, error.result.reason, str(error)
        except RunStopped as stop:
            status, reason, detail = stop.status, stop.reason, str(stop)
        except InputError:
            raise
        except Exception as error:
            status, reason, detail = "agent_error", "crash", f"{type(error).__name__}: {error}"
        else:
            status = "ok"
        # Passes go as well as failures: keeping only the passes would flatter whoever needs the tool.
        if status != "provider_error" and (outage := unmet_outage(self._log.events)):
            status, reason, detail = "provider_error", "tool_outage", f"{outage.tool} was unavailable. {outage.text}"
        if status == "ok":
            return status, None
        return status, Score(None if status == "provider_error" else 0.0, reason, detail)

    async def _take_turns(self) -> None:
        config, user, rules = self._config, self._user(), self._suite.user_rules
        chat = Chat(self._team, self._conversation, config.limits)
        text, leaving = await user.answer(None)
        self._after_user_message(text, opening=True, leaving=leaving)
        images = self._task.images
        while not leaving:
            reply = await self._send(chat, text, images)
            images = ()
            if self._stop_condition:
                self._stop_condition.after_reply()
            text, leaving = await user.answer(reply)
            if leaving and stopped_too_soon(reply, text):
                self._flags.append("simulator_fault")
                if config.last_turn:
                    await self._send(chat, rules.without_stop_words(text))
                    text = rules.stop_words[0]
            self._after_user_message(text, opening=False, leaving=leaving)

    def _after_user_message(self, text: str, *, opening: bool, leaving: bool) -> None:
        """Words that end the episode reach nobody, so they are logged here."""
        ends = True
        try:
            if self._stop_condition:
                self._stop_condition.after_user_message(opening=opening, leaving=leaving)
            ends = leaving
        finally:
            if ends and text:
                self._log.append(Message(sender=USER, audience=(), text=text))

    async def _send(self, chat: Chat, text: str, images: Sequence[Any] = ()) -> str:
        started = self._clock()
        try:
            result = await chat.send(text, images=images)
        finally:
            self._seconds += self._clock() - started
        self._output = output = result.output
        return output.model_dump_json() if isinstance(output, pydantic.BaseModel) else str(output)

    def _clock(self) -> float:
        """It stands still while the sweep's cap on cost keeps the team waiting."""
        account = self._conversation.meter.account
        return time.monotonic() - (account.waited if account else 0)

    def _user(self) -> User:
        if self._task.messages:
            return ScriptedUser(self._task.messages)
        suite = self._suite
        prompt = suite.user_prompt.replace("{instruction}", self._task.instruction)
        return SimulatedUser(
            self._config.user_model, prompt, self._conversation, suite.tools_for_user, suite.user_rules
        )

    def _log_final_state(self) -> None:
        if self._suite.snapshot:
            state = msgspec.to_builtins(self._suite.snapshot(self._conversation.state), enc_hook=str, str_keys=True)
            self._log.append(FinalState(sender=SYSTEM, state=state))

    def _episode(self) -> Episode:
        members = list(self._team.walk())
        added = [member.lead for member in members if isinstance(member, Team)]
        names = dict.fromkeys(m.name for m in members if not isinstance(m, Team) and m not in added)
        judge = Judge(self._config.judge_model, self._conversation)
        return Episode(self._task, self._log.events, self._conversation.state, self._output, judge, list(names))

    def _summary(self, flags: Sequence[str] = (), **fields: Any) -> Summary:
        events, key, agent = self._log.events, self._key, self._task.agent
        calls = [event for event in events if isinstance(event, ModelCall)]
        routable = agent and any(member.name == agent for member in self._team.walk())
        if self._cache.has_unpriced_reads:
            self._flags.append("shared_cache")
        if self._recorded_tools and self._recorded_tools.unrecorded:
            self._flags.append(UNRECORDED)
        return Summary(
            **msgspec.structs.asdict(key),
            **fields,
            usage=team_usage(calls),
            user_usage=total(call.usage for call in calls if call.role == "user"),
            judge_usage=total(call.usage for call in calls if call.role == "judge"),
            split=split_tokens(events),
            spent=spent(calls),
            seconds=None if any(call.replayed and call.by_team for call in calls) else round(self._seconds, 3),
            version=version(),
            routed=worked_on_it(agent, events) if routable else None,
            flags=(*self._flags, *flags, *reply_flags(calls), *(["prompt_cut"] if prompt_was_cut(calls) else [])),
            tags=tuple(self._task.tags),
            tool_crashes=count_crashes(events),
        )
