import pydantic
import pytest

from scrimmage import Agent, Context, RunError, ScriptedModel, Tool, ToolError
from scrimmage.agents.chat.chat import Chat
from scrimmage.agents.code.agent import CodeAgent, as_code
from scrimmage.agents.code.blocks import find_code
from scrimmage.agents.view import view
from scrimmage.core.conversation import Conversation
from scrimmage.core.errors import Finished, ProviderError
from scrimmage.core.events import ModelCall
from scrimmage.harness.scoring.score import Episode
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.sandbox.settings import Sandbox
from scrimmage.util.errors import InputError
from tests.support.sandboxes import coder, last_seen, py
from tests.support.scripts import assert_every_call_answered_once, assert_valid, call, everything_in, order_status, shop


class Sum(pydantic.BaseModel):
    total: int


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("First:\n```python\na = 1\n```\nthen\n```py\nb = 2\n```", "a = 1\nb = 2"),
        ("```python\na = 1", "a = 1"),
        ("```python\r\na = 1\r\n```\r\n", "a = 1"),
        ("```python\na = 1```", "a = 1"),
        ("```python\na = 1\n``` and that is all", "a = 1"),
        ("```python final_answer(1)```", "final_answer(1)"),
        ("1. Run:\n   ```python\n   a = 1\n   b = 2\n   ```", "a = 1\nb = 2"),
        ("```python\nprint('```')\n```", "print('```')"),
        ("```json\n{}\n```\n```python\na = 1\n```", "a = 1"),
        ("```\nprint(1)\n```", "print(1)"),
        ("<code>a = 1</code>", "a = 1"),
        ("final_answer(3)", "final_answer(3)"),
        ("```python\na = 1\n```\nObservation: 5\n```python\nfinal_answer(5)\n```", "a = 1"),
        ("Done", ""),
        ("Answer: 42", ""),
        ("(" * 5000, ""),
    ],
    ids=lambda text: text[:30],
)
def test_code_is_found_in_the_forms_that_models_write(reply, code):
    assert find_code(reply)[0] == code


async def test_prints_the_last_value_and_errors_go_back_and_variables_last():
    agent = coder("x = 6\nprint('six')\nx * 2", "print('before')\nx / 0", "def broken(:", "y = 1", "final_answer([x])")
    result = await agent.run("go")
    assert (result.output, result.variables) == ([6], {"x": 6, "y": 1})
    assert last_seen(agent, 1) == "[system]: Output:\nsix\n12"
    assert last_seen(agent, 2).endswith("before\nError: ZeroDivisionError: division by zero\n  at line 2: x / 0")
    assert "SyntaxError" in last_seen(agent, 3)
    assert "printed nothing" in last_seen(agent, 4)
    calls = [event for event in result.events if isinstance(event, ModelCall)]
    for logged, request in zip(calls, agent.model.requests, strict=True):
        assert_valid(request)
        assert view(result.events[: logged.seen], logged.sender) == request.messages


async def test_a_reply_without_code_is_shown_the_form_but_not_for_ever():
    agent = CodeAgent("a", model=ScriptedModel(["It is 4.", call("add"), py("final_answer(4)")]))
    assert (await agent.run("go")).output == 4
    assert "```python\nfinal_answer(" in last_seen(agent)
    assert_valid(agent.model.requests[-1])
    with pytest.raises(RunError, match="wrote no code"):
        await CodeAgent("a", model=ScriptedModel(lambda _: "It is 4.")).run("go")


@pytest.mark.parametrize(
    "code",
    [
        "try: final_answer('first')\nexcept Exception: final_answer('second')",
        "try: final_answer('first')\nexcept: final_answer('second')",
        "try: final_answer('first')\nfinally: order_status('1')",
        "while True:\n    try: final_answer('first')\n    except BaseException: pass",
        "import contextlib\nwith contextlib.suppress(BaseException): final_answer('first')\nfinal_answer('second')",
        "try: final_answer('first')\nfinally:\n    while True: pass",
    ],
)
async def test_the_first_answer_stands_whatever_the_code_catches(code):
    result = await coder(code, tools=[order_status], additional_authorized_imports=["contextlib"]).run("go")
    assert result.output == "first"
    assert Episode(None, result.events, None, None).calls == []


async def test_the_model_hears_that_a_variable_named_as_a_tool_will_not_last():
    agent = coder("order_status = order_status('1')", "final_answer(callable(order_status))", tools=[order_status])
    assert (await agent.run("go")).output is True
    assert "does not last beyond its block (order_status)" in last_seen(agent)


async def test_a_variable_may_be_called_final_answer():
    assert (await coder("final_answer = 3", "final_answer(final_answer + 1)").run("go")).output == 4


@pytest.mark.parametrize(
    ("allowed", "statement", "works"),
    [
        ([], "import math, collections.abc; import time; time.strptime('2020', '%Y')", True),
        ([], "import os", False),
        ([], "from xml import dom", False),
        (["xml"], "import xml.dom.minidom; from xml.etree import ElementTree", True),
        (["xml.*"], "import xml.dom", True),
        (["xml.dom"], "import xml; from xml import dom", True),
        (["xml.dom"], "from xml import etree", False),
        (["html"], "import html5", False),
        (["*"], "import os", True),
    ],
)
async def test_an_authorized_package_brings_its_submodules(allowed, statement, works):
    agent = coder(f"{statement}\nfinal_answer(True)", "final_answer(False)", additional_authorized_imports=allowed)
    assert (await agent.run("go")).output is works
    assert works or "You may import: bisect" in last_seen(agent)


async def test_tools_are_functions_that_run_on_the_host_and_return_values():
    def add(context: Context[list], a: int, b: int = 10) -> Sum:
        """Add two numbers."""
        context.state.append(a)
        return Sum(total=a + b)

    odd = Tool(lambda: "odd", name="2nd-try")
    agent, seen = coder("final_answer([add(1)['total'], add(2, b=3), _2nd_try()])", tools=[add, odd]), []
    assert (await agent.run("go", context=seen)).output == [11, {"total": 5}, "odd"]
    assert seen == [1, 2]
    (request,) = agent.model.requests
    assert 'def add(a: int, b: int = 10) -> dict:\n    """Add two numbers.\n' in request.instructions
    assert request.tool_names == []


async def test_a_tools_failure_can_be_caught_and_wrong_arguments_are_explained():
    def refuse() -> None:
        raise ToolError("closed today")

    caught = "try: refuse()\nexcept ToolError as error: print('caught', error)"
    agent = coder(caught, "order_status()", "order_status(1, 2)", "final_answer(0)", tools=[refuse, order_status])
    await agent.run("go")
    assert last_seen(agent, 1).endswith("caught closed today")
    assert "order_id: Field required" in last_seen(agent, 2)
    assert "takes (order_id)" in last_seen(agent, 3)


async def test_scorers_see_the_calls_but_not_the_snippet_and_the_model_sees_only_what_it_printed():
    agent = coder("for n in '12': order_status(n)", "final_answer('ok')", tools=[order_status])
    events = (await agent.run("go")).events
    episode = Episode(None, events, None, None)
    assert [(c.name, c.arguments) for c in episode.calls] == [("order_status", {"order_id": n}) for n in "12"]
    assert episode.replies == ["ok"]
    assert "shipped" not in everything_in(agent.model.requests[-1])
    assert_every_call_answered_once(events)


async def test_the_referee_stops_a_loop_of_calls():
    agent = coder("while True:\n    try: order_status('1')\n    except BaseException: pass", tools=[order_status])
    async with Chat(agent, Conversation(after_tool_call=StopCondition(max_steps=3).after_call)) as chat:
        with pytest.raises(RunError, match="within 3 steps"):
            await chat.send("go")
    assert len(Episode(None, chat.events, None, None).calls) == 3


async def test_a_halt_in_a_tool_ends_the_run_whatever_the_code_catches():
    def hang_up() -> None:
        raise Finished("hung_up", "The line is dead.")

    with pytest.raises(RunError, match="line is dead") as caught:
        await coder("try: hang_up()\nexcept BaseException: final_answer('fine')", tools=[hang_up]).run("go")
    assert_every_call_answered_once(caught.value.result.events)


async def test_a_model_error_ends_the_run():
    with pytest.raises(RunError) as caught:
        await CodeAgent("a", model=ScriptedModel([py("1"), ProviderError("down", "It is down.")])).run("go")
    assert caught.value.result.status == "provider_error"


async def test_the_model_is_told_of_a_timeout_and_of_what_it_cost():
    agent = coder("rows = [1]", "while True: pass", "final_answer('gave up')", timeout=1)
    assert (await agent.run("go")).output == "gave up"
    assert "timed out after 1 seconds" in last_seen(agent)
    assert "lost (rows)" in last_seen(agent)


async def test_variables_go_in_and_the_model_hears_of_them():
    agent = coder("prices.append(4); final_answer(sum(prices))")
    prices = [1, 2]
    result = await agent.run("go", variables={"prices": prices})
    assert (result.output, result.variables, prices) == (7, {"prices": [1, 2, 4]}, [1, 2])
    assert "- prices (list): [1, 2]" in last_seen(agent)


async def test_a_new_conversation_starts_with_nothing():
    agent = coder("x = open('f', 'w'); final_answer(1)", "final_answer('x' in globals())")
    await agent.run("one")
    result = await agent.run("two")
    assert (result.output, result.files) == (False, {})


async def test_a_typed_answer_is_validated_and_retried():
    agent = coder("final_answer({'total': 'many'})", "final_answer({'total': 3})", output_type=Sum)
    assert (await agent.run("go")).output == Sum(total=3)
    assert "does not fit" in last_seen(agent)


@pytest.mark.parametrize(
    ("value", "output"), [("''", ""), ("None", None), (r"b'\xff'", b"\xff"), (r"'\ud800'", "\ud800")]
)
async def test_any_answer_leaves_a_message_that_can_be_sent(value, output):
    result = await coder(f"final_answer({value})").run("go")
    assert result.output == output
    assert Episode(None, result.events, None, None).replies[0].encode().strip()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"additional_authorized_imports": "pandas"}, r"\['pandas'\]"),
        ({"additional_authorized_imports": ["no_such_package"]}, "not installed"),
        ({"additional_authorized_imports": ["scikit-learn"]}, "after `import`"),
        ({"timeout": 0}, "seconds above 0"),
        ({"sandbox": "none"}, r"Sandbox\("),
        ({"max_steps": 0}, "max_steps"),
        ({"planning_interval": 1.5}, "planning_interval"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        CodeAgent("a", **options)


@pytest.mark.parametrize(
    ("variables", "message"), [({"a b": 1}, "identifier"), ({"f": object()}, "'f' cannot enter"), ([1], "dict")]
)
async def test_bad_variables_are_named(variables, message):
    with pytest.raises(InputError, match=message):
        await coder().run("go", variables=variables)


async def test_variables_need_a_code_agent():
    with pytest.raises(InputError, match="for code agents"):
        await Agent("a", model=ScriptedModel([])).run("go", variables={"x": 1})


def test_replace_and_as_code_keep_every_argument():
    options = {"managed_agents": (shop,), "max_steps": 3, "planning_interval": 2, "final_answer_checks": (bool,)}
    (converted,) = as_code([Agent("a", **options).replace(name="b")])
    code_options = {"timeout": 5, "sandbox": Sandbox(disk_mb=3), "additional_authorized_imports": ("os",)}
    copy = converted.replace(**code_options).replace(name="c")
    assert type(copy) is CodeAgent
    assert {name: getattr(copy, name) for name in options | code_options} == options | code_options
    assert (Agent("a").max_steps, CodeAgent("a").max_steps) == (None, 20)


@pytest.mark.embedded
async def test_the_embedded_model_does_arithmetic_in_code():
    # Rounding differs between processors and thread counts, and can change a token, so one slip is allowed.
    sums = {"1234 * 5678 + 91": 7006743, "987 * 654 - 32": 645466, "4321 * 8765": 37873565}
    agent, missed = CodeAgent("calculator", model="local", max_steps=3), {}
    for question, answer in sums.items():
        try:
            result = await agent.run(f"What is {question}?")
        except RunError as error:
            result = error.result
        if (result.output, result.reason) != (answer, ""):
            missed[question] = result
    assert len(missed) <= 1, missed
