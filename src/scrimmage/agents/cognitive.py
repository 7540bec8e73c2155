"""The cognitive module: a persona, a picture of the others, and private thought before acting."""

from dataclasses import dataclass
from typing import Literal

from scrimmage.agents.agent import Agent
from scrimmage.agents.call_model import call_model
from scrimmage.agents.instructions import Instructions, instructions_text, join_instructions
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.memory.context_window import ContextWindow, history_in, joined, shortened
from scrimmage.agents.memory.shared import board_tools
from scrimmage.agents.view import heard_in
from scrimmage.core import notes
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Message, NoteKind
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt
from scrimmage.util.errors import InputError

LONGEST_THOUGHT = 1200


@dataclass(frozen=True)
class PrivateQuestion:
    """A private question that an agent answers before it acts."""

    kind: NoteKind[notes.Thought]
    question: str
    heading: str
    when: Literal["turn", "step", "later_turns"]
    lasting: bool = False
    """Each answer revises the one before."""


STYLES = {
    "cot": PrivateQuestion(
        notes.THOUGHT, "Work out, step by step, what is needed and how to do it.", "Your reasoning", "turn"
    ),
    "react": PrivateQuestion(
        notes.THOUGHT,
        "What have you just learned, and what is the one best thing to do next?",
        "Your reasoning",
        "step",
    ),
    "reflexion": PrivateQuestion(
        notes.REFLECTION,
        "Judge your last attempt by what came of it. List the lessons to keep, old and new.",
        "Your lessons so far",
        "later_turns",
        lasting=True,
    ),
}
PICTURE = PrivateQuestion(
    notes.PICTURE,
    "For each of the others, write one line: what they know, what they want, and how far you can rely on them.",
    "Your picture of the others",
    "turn",
    lasting=True,
)
IN_PRIVATE = "[system]: Think in private first: nobody will read this. {question} Use at most 100 words."


def cognitive(
    agent: Agent,
    *,
    persona: str = "",
    reasoning: Literal["cot", "react", "reflexion"] | None = None,
    neighbours: bool = False,
    shared_memory: str | None = None,
) -> Agent:
    """Copy an agent, and give it a persona, private reasoning or shared notes.

    Each thought is one model call, and no other agent sees it.

    Args:
        agent: The agent to copy.
        persona: Who it is. Goes before its instructions.
        reasoning: Think before each turn (`cot`) or each step (`react`), or learn from the last turn (`reflexion`).
        neighbours: Update its beliefs about the other agents before each turn.
        shared_memory: The name of a board of notes, shared with every agent that is given the same name.
    """
    if not isinstance(agent, Agent):
        raise InputError(f"cognitive takes one agent, not {agent!r}. For a team, call it on each member.")
    if reasoning is not None and reasoning not in STYLES:
        raise InputError.unknown("reasoning style", str(reasoning), STYLES)
    if not isinstance(persona, str) or not isinstance(shared_memory, str | None):
        raise InputError('persona and shared_memory must be text, as in shared_memory="team".')
    instructions = join_instructions(persona, agent.instructions)
    questions = (*([PICTURE] if neighbours else []), *([STYLES[reasoning]] if reasoning else []))
    memory = agent.memory
    if questions:
        tools = "".join(f"\n- {tool.name}: {tool.description}" for tool in agent.tools)
        told = join_instructions(instructions, tools and f"When you act, you will have these tools:{tools}")
        prompt = Prompt(told) if isinstance(told, str) else told
        memory = Mind((memory or Memory()).without_reasoning(), questions, prompt)
    board = board_tools(shared_memory) if shared_memory else ()
    return agent.replace(instructions=instructions, tools=(*agent.tools, *board), memory=memory)


@dataclass(frozen=True)
class Mind(Memory):
    memory: Memory
    questions: tuple[PrivateQuestion, ...]
    prompt: Prompt | Instructions

    def without_reasoning(self) -> Memory:
        return self.memory

    async def window(self, model: Model, turn: TurnContext, reserved: int = 0) -> ContextWindow:
        heard = list(heard_in(turn.log, turn.address)[0].values())
        for step in self.questions:
            thoughts = step.kind.read(turn.log.events, turn.address)
            already = thoughts and thoughts[-1]["heard"] == len(heard)
            if not already and _is_due(step, heard, turn.address):
                text = await self._think(step, model, turn)
                turn.log.append(step.kind.note(turn.address, {"heard": len(heard), "text": text}))
        in_mind = joined(*(_in_mind(step, turn) for step in self.questions))
        return (await self.memory.window(model, turn, reserved + len(in_mind))).ending_with(in_mind)

    async def _think(self, step: PrivateQuestion, model: Model, turn: TurnContext) -> str:
        known = (_in_mind(other, turn) for other in self.questions if other.lasting)
        question = joined(*known, IN_PRIVATE.format(question=step.question))
        window = (await self.memory.window(model, turn, len(question))).ending_with(question)
        prompt = self.prompt if isinstance(self.prompt, Prompt) else Prompt(await instructions_text(self.prompt, turn))
        return (await call_model(model, turn, prompt, history_in(turn, window), purpose="memory")).text.strip()


def _is_due(step: PrivateQuestion, heard: list[Message], address: str) -> bool:
    in_mid_turn = bool(heard and heard[-1].calls and heard[-1].sender == address)
    if step.when == "step" or in_mid_turn:
        return step.when == "step"
    return step.when == "turn" or any(message.sender == address for message in heard)


def _in_mind(step: PrivateQuestion, turn: TurnContext) -> str:
    texts = [thought["text"] for thought in step.kind.read(turn.log.events, turn.address)]
    text = next(filter(None, reversed(texts if step.lasting else texts[-1:])), "")
    return text and f"[system]: {step.heading}, known only to you:\n{shortened(text, LONGEST_THOUGHT)}"
