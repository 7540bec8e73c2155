import enum
import functools
import json
import threading
from typing import Annotated, Literal

import pydantic
import pytest

from scrimmage import Agent, Context, ScriptedModel, Tool, ToolError, tool
from scrimmage.core.tools.tool import legal_name, name_tools
from tests.support.scripts import call
from tests.support.tools import outcome


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


class Item(pydantic.BaseModel):
    title: str
    size: Size = Size.SMALL


class Tree(pydantic.BaseModel):
    children: "list[Tree]" = []


@pytest.mark.parametrize(
    "notes",
    [
        "Args:\n    city: Where to\n        look.",
        "Parameters\n----------\ncity : str\n    Where to look.",
        ":param city: Where to look.",
    ],
)
def test_descriptions_come_from_the_docstring(notes):
    def weather(city: str, days: int = 1): ...

    weather.__doc__ = f"Get the weather.\n\nIn Celsius.\n\n{notes}"
    made = tool(weather)
    assert made.description == "Get the weather.\n\nIn Celsius."
    assert made.parameters == {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Where to look."},
            "days": {"type": "integer", "default": 1},
        },
        "required": ["city"],
    }


async def test_models_are_written_out_in_the_schema_and_arrive_as_objects():
    def pack(items: list[Item], schema: Literal["a", "b"], _count: Annotated[int, pydantic.Field(gt=0)] = 1):
        return {"first": items[0], "schema": schema, "count": _count}

    schema = Tool(pack).parameters
    assert "$ref" not in json.dumps(schema)
    assert list(schema["properties"]["items"]["items"]["properties"]) == ["title", "size"]
    result = await outcome(pack, items=[{"title": "cup", "size": "large"}], schema="b")
    assert json.loads(result.text) == {"first": {"title": "cup", "size": "large"}, "schema": "b", "count": 1}


def test_a_recursive_model_keeps_its_references():
    def prune(tree: Tree): ...

    assert "Tree" in Tool(prune).parameters["$defs"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [({}, "count: Field required"), ({"count": "many"}, "count: Input should be"), ({"count": 1, "x": 2}, "x: Extra")],
)
async def test_invalid_arguments_never_reach_the_function(arguments, complaint):
    def buy(count: int):
        pytest.fail("ran")

    result = await outcome(buy, **arguments)
    assert result.failed
    assert complaint in result.text


async def test_a_raw_schema_switches_validation_off():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    raw = Tool(lambda **arguments: arguments, name="echo", description="Echo.", parameters=schema)
    assert raw.parameters == schema
    assert (await outcome(raw, n="x", more=1.0)).text == '{"n":"x","more":1.0}'


async def test_context_is_hidden_and_carries_the_state():
    def add(context: Context[list], item: str):
        context.state.append(item)

    basket = []
    assert list(Tool(add).parameters["properties"]) == ["item"]
    await outcome(add, basket, item="tea")
    assert basket == ["tea"]
    assert (await outcome(add, basket, item="x", context="forged")).failed


async def test_sync_tools_run_off_the_event_loop():
    def where():
        return threading.current_thread() is threading.main_thread()

    assert (await outcome(where)).text == "false"


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (ToolError("no stock"), "Error: no stock"),
        (KeyError("x"), "Error: KeyError: 'x'"),
        (StopIteration(), "Error: RuntimeError: StopIteration"),
    ],
)
async def test_an_exception_goes_back_to_the_model(error, text):
    def fail():
        raise error

    assert (await outcome(fail)).text.startswith(text)


async def test_partials_methods_and_callable_objects_are_tools():
    class Counter:
        async def __call__(self, by: int):
            return by + 1

        def double(self, n: int):
            return 2 * n

    def greet(name: str, greeting: str):
        return f"{greeting} {name}"

    assert (await outcome(Counter(), by=1)).text == "2"
    assert (await outcome(Counter().double, n=4)).text == "8"
    assert (await outcome(functools.partial(greet, greeting="Hi"), name="Al")).text == "Hi Al"


async def test_results_are_bounded_and_encodable():
    def say(size: int):
        return "\ud83d" * size

    assert (await outcome(say, size=1)).text == "?"
    assert "over 2,000,000 characters" in (await outcome(say, size=2_000_001)).text


def test_a_decorated_function_can_still_be_called():
    @tool(name="plus")
    def add(a: int, b: int):
        return a + b

    assert (add.name, add(1, 2)) == ("plus", 3)


def takes_anything(*args): ...
def takes_a_lock(lock: threading.Thread): ...


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda: 1, "cannot name a tool"), (takes_anything, "by name"), (takes_a_lock, "JSON cannot"), (3, "a function")],
)
def test_unusable_functions_are_refused(function, message):
    with pytest.raises(ValueError, match=message):
        Tool(function)


def test_namesakes_are_both_kept_and_the_same_function_is_offered_once():
    first, second = tool(lambda: 1, name="find"), tool(lambda: 2, name="find")
    again = tool(first.function, name="find")
    assert list(name_tools([("shop", first), ("bank", again)])) == ["find"]
    assert name_tools([("shop", first), ("bank", second)]) == {"shop_find": first, "bank_find": second}
    assert list(name_tools([("shop", first), ("shop", second)])) == ["shop_find", "shop_find_2"]


def test_any_text_gets_a_legal_name_of_its_own():
    names = [legal_name(text, "transfer_to_") for text in ("销售", "支持", "é", "è", "!!", "x" * 99, "x" * 98)]
    assert len(set(names)) == len(names)
    assert all(Tool(lambda: 1, name=name).name == name for name in names)


def test_the_shortcut_for_plain_types_writes_what_pydantic_would(monkeypatch):
    def plain(a: str, b: list[float], _id: bool, schema: int = 3, c: str = "", d: list[str] = "odd"): ...
    def optional(a: int = 0): ...
    def none(): ...

    quick = [json.dumps(Tool(function).parameters) for function in (plain, optional, none)]
    monkeypatch.setattr("scrimmage.core.tools.signatures._plain_schema", lambda parameters: None)
    assert quick == [json.dumps(Tool(function).parameters) for function in (plain, optional, none)]


async def test_generators_run_off_the_loop_and_numpy_values_stay_numbers():
    import numpy as np

    def pieces():
        yield threading.current_thread() is threading.main_thread()

    async def async_pieces():
        yield "a"
        yield "b"

    def measure():
        return {"count": np.int64(3), "all": np.arange(2000)}

    model = ScriptedModel([[call("pieces"), call("async_pieces"), call("measure")], "Done."])
    await Agent("a", tools=[pieces, async_pieces, measure], model=model).run("go")
    answers = [json.loads(message.text) for message in model.requests[-1].messages[-3:]]
    assert answers == [[False], ["a", "b"], {"count": 3, "all": list(range(2000))}]


async def test_a_sync_tool_that_hangs_cannot_keep_the_program_from_exiting():
    def is_daemon() -> bool:
        return threading.current_thread().daemon

    model = ScriptedModel([call("is_daemon"), "Done."])
    await Agent("a", tools=[is_daemon], model=model).run("go")
    assert model.requests[-1].messages[-1].text == "true"
