"""A stand-in model that knows how to solve a few tasks, and uses only what is in its request."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pydantic

from scrimmage.agents.agent import Agent
from scrimmage.core.errors import ToolError
from scrimmage.core.model import Request
from scrimmage.core.prompt import ToolSchema
from scrimmage.models.scripted import ScriptedModel

ORDER, CARD, REFERENCE = "W157", "C853", "F426"
FIND = f"Find the card that paid for order {ORDER}."
FREEZE = "Freeze that card."
PAID = f"The card is {CARD}."
FROZEN = f"It is frozen, with reference {REFERENCE}."
SIGNATURE = "Thank you for your order!"
RULE = f"End every answer with: {SIGNATURE}"
UNFINISHED = "Still to do:"
DESCRIPTIONS = {"orders": "Looks up purchases.", "cards": "Blocks payment methods.", "hotel": "Books rooms."}


class Receipt(pydantic.BaseModel):
    receipt_text: str


async def get_order(order_id: str) -> str:
    """Look up an order."""
    if order_id != ORDER:
        raise ToolError("there is no such order.")
    return PAID


async def freeze_card(card_id: str) -> str:
    """Freeze a card."""
    if card_id != CARD:
        raise ToolError("there is no such card.")
    return FROZEN


async def book_room() -> str:
    """Book a room."""
    return "Booked."


def task_agents(*, rule: bool = False, typed: bool = False) -> dict[str, Agent]:
    """With `rule`, that of `orders` must sign its answers. With `typed`, all of them answer with a `Receipt`."""
    tools: dict[str, Any] = {"orders": get_order, "cards": freeze_card, "hotel": book_room}
    return {
        name: Agent(
            name,
            DESCRIPTIONS[name],
            f"You handle {name}." + (f" {RULE}" if rule and name == "orders" else ""),
            [tool],
            output_type=Receipt if typed else None,
        )
        for name, tool in tools.items()
    }


def competent_player() -> ScriptedModel:
    return ScriptedModel(lambda request: _Situation(request).reply(), name="competent-player")


class _Situation:
    """What one request shows of the task. It restates what others found, and keeps only rules that it was given."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.heard = heard = "\n".join(message.text for message in request.messages)
        self.facts = [fact for fact, sign in ((PAID, CARD), (FROZEN, REFERENCE)) if sign in heard]
        self.left = [
            task for task, result in ((FIND, PAID), (FREEZE, FROZEN)) if task in heard and result not in self.facts
        ]
        is_about_the_order = self.left[0] == FIND if self.left else FROZEN not in self.facts
        self.owner = "orders" if is_about_the_order else "cards"
        """Who takes the next step, or took the last."""
        self.tool, self.arguments = (
            ("get_order", {"order_id": ORDER}) if is_about_the_order else ("freeze_card", {"card_id": CARD})
        )
        self.task = " ".join([*self.facts, *self.left[:1]])
        self.writes_code = "final_answer(" in request.instructions

    def reply(self) -> object:
        schema = self.request.prompt.output_schema
        if schema and "receipt_text" not in schema.get("properties", {}):
            return json.dumps(self._value(schema, schema))
        if call := next(self._calls(), None):
            name, arguments = call
            if self.writes_code:
                return f"```python\nprint({name}(**{arguments!r}))\n```"
            return ScriptedModel.call(name, **arguments)
        words = [*self.facts, *([UNFINISHED, *self.left] if self.left else [])] or ["What can I do for you?"]
        text = " ".join([*words, *([SIGNATURE] if RULE in self.request.instructions else [])])
        if self.writes_code:
            typed = "receipt_text" in self.request.instructions
            return f"```python\nfinal_answer({ ({'receipt_text': text} if typed else text)!r})\n```"
        if schema:
            return json.dumps({"receipt_text": text})
        has_news = any(message.role == "tool" for message in self.request.messages[-2:])
        return "PASS" if "reply PASS" in self.heard and not has_news else text

    def _calls(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The useful calls, best first: the step itself, the way to its owner, then any way out."""
        tools = self._tools()
        own = next((tool for tool in tools if tool.name.endswith(self.tool)), None)
        if own:
            if self.left and (self.owner == "orders" or PAID in self.facts):
                yield own.name, self.arguments
            return
        others = [tool for tool in tools if not tool.name.endswith(("get_order", "freeze_card", "book_room"))]
        useful = [tool for tool in others if ("forward" in tool.name) != bool(self.left)]
        for tool in sorted(useful, key=lambda tool: self.owner not in f"{tool.name} {tool.parameters}"):
            arguments = self._value(tool.parameters, tool.parameters)
            if not self._has_tried(tool.name, arguments):
                yield tool.name, arguments
            return

    def _tools(self) -> list[ToolSchema]:
        if not self.writes_code:
            return list(self.request.prompt.tools)
        stubs = re.findall(r"^def (\w+)\((\w*)", self.request.instructions, re.MULTILINE)
        return [ToolSchema(name, "", {"properties": {first: {}} if first else {}}) for name, first in stubs]

    def _has_tried(self, name: str, arguments: dict[str, Any]) -> bool:
        """Since it last learned something, or was asked for something."""
        for message in reversed(self.request.messages):
            if any(call.name == name and call.parsed() == arguments for call in message.calls):
                return True
            if message.role == "user" or message.text in (PAID, FROZEN):
                break
        return False

    def _value(self, schema: dict[str, Any], root: dict[str, Any], field: str = "") -> Any:
        if reference := schema.get("$ref"):
            return self._value(root["$defs"][reference.rpartition("/")[2]], root, field)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self._value(options[0 if self.left else -1], root, field)
        if choices := schema.get("enum"):
            return self._choice(choices, is_decision=root is self.request.prompt.output_schema)
        if "properties" in schema:
            return {name: self._value(part, root, name) for name, part in schema["properties"].items()}
        kind = str(schema.get("type"))
        if kind == "array":
            return [self._value(schema.get("items", {}), root)] if self.left or schema.get("minItems") else []
        plain: dict[str, Any] = {"boolean": not self.left, "integer": 1, "number": 1, "null": None, "object": {}}
        if kind in plain:
            return plain[kind]
        return self.tool if field == "query" else self.owner if field in ("agent", "next") else self.task

    def _choice(self, choices: list[Any], *, is_decision: bool) -> Any:
        """The owner, or whoever reported its result or is described as leading there. The last choice is to stop."""
        if is_decision and not self.left:
            return choices[-1]
        lines = f"{self.request.instructions}\n{self.heard}".splitlines()
        sign, form = (DESCRIPTIONS[self.owner], "- {}") if self.left or not self.facts else (self.facts[-1], "[{}]")
        about = [line for line in lines if sign in line]
        leading = (choice for choice in choices if any(line.startswith(form.format(choice)) for line in about))
        return self.owner if self.owner in choices else next(leading, choices[0])
