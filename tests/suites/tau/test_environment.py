import copy
import inspect
import json

import pytest

from scrimmage.suites.tau.data import load_domain
from scrimmage.suites.tau.environment import TOOLS, Environment, UpstreamCrash
from scrimmage.suites.tau.reward import gold_changes, missing_outputs, reward
from scrimmage.util.errors import InputError

pytestmark = pytest.mark.usefixtures("data_folder")
TOO_LARGE = "Error: int too large to convert to float"


@pytest.fixture
def airline():
    return Environment(load_domain("airline"))


@pytest.mark.parametrize("name", TOOLS)
def test_tools_take_what_their_schemas_offer(name):
    schemas = [schema["function"] for schema in load_domain(name).tool_schemas]
    offered = {schema["name"]: list(schema["parameters"]["properties"]) for schema in schemas}
    assert offered == {name: list(inspect.signature(tool).parameters)[1:] for name, tool in TOOLS[name].items()}


@pytest.mark.parametrize(
    ("expression", "observation"),
    [
        ("  -(7 // 2) + 2 ** 3 / 3", "-0.33"),
        ("10**400 // 10**399", "10.0"),
        ("(-1)**10**100", "1.0"),
        ("__import__('os')", "Error: invalid characters in expression"),
        ("2(3)", "Error: 'int' object is not callable"),
        ("9**9**9**9", TOO_LARGE),
        pytest.param("*".join(["9**9999"] * 500), TOO_LARGE, id="many large factors"),
        pytest.param("1+" * 10_000 + "1", "Error: expression is too long", id="too long"),
    ],
)
def test_calculate(airline, expression, observation):
    assert airline.call("calculate", {"expression": expression}) == observation


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({}, "missing 3 required positional arguments: 'origin', 'destination', and 'date'"),
        ({"date": ""}, "missing 2 required positional arguments: 'origin' and 'destination'"),
        ({"database": ""}, "got an unexpected keyword argument 'database'"),
        ({"data": ""}, "got multiple values for keyword argument 'data'"),
    ],
)
def test_wrong_argument_names_are_worded_as_upstream_words_them(airline, arguments, problem):
    assert airline.call("search_direct_flight", arguments).endswith(f"SearchDirectFlight.invoke() {problem}")


def test_the_fourth_certificate_crashes(airline):
    arguments = {"user_id": "mia_li_3668", "amount": 5}
    assert all(airline.call("send_certificate", arguments).startswith("Certificate") for _ in range(3))
    with pytest.raises(UpstreamCrash):
        airline.call("send_certificate", arguments)


def test_later_calls_leave_earlier_arguments_alone(airline):
    (booking,) = airline.domain.tasks()[0].actions
    before = copy.deepcopy(booking.arguments)
    airline.call(booking.name, booking.arguments)
    assert json.loads(airline.call("cancel_reservation", {"reservation_id": "HATHAT"}))["status"] == "cancelled"
    assert booking.arguments == before


def test_split_payments_add_up_as_on_python_3_12(airline):
    (booking,) = airline.domain.tasks()[0].actions
    payments = [{"payment_id": "credit_card_4421486", "amount": 0.1}] * 10
    assert airline.call(booking.name, booking.arguments | {"payment_methods": payments}).endswith("but paid 1.0")


@pytest.mark.parametrize(
    ("name", "idle_passes", "untouched"), [("retail", 7, "5a4b2cb59f4d12de"), ("airline", 19, "4587e6b48ad2b2c4")]
)
def test_gold_passes_every_task_and_leaves_the_base_untouched(name, idle_passes, untouched):
    domain = load_domain(name)
    base_before = json.dumps(domain.base.tables)
    gold_changes.cache_clear()
    for task in domain.tasks():
        assert reward(domain, task, json.loads(json.dumps(gold_changes(domain, task))), task.outputs) == 1
    assert sum(reward(domain, task, {}, []) for task in domain.tasks()) == idle_passes
    assert (json.dumps(domain.base.tables) == base_before) is True  # Spares pytest a diff of megabytes.
    assert Environment(domain).database.hash().startswith(untouched)


def test_outputs_are_found_without_commas_or_word_boundaries():
    task = next(task for task in load_domain("retail").tasks() if task.outputs == ("10",))
    assert missing_outputs(task, ["Hello", "It is 2,1,00"]) == []
    assert missing_outputs(task, ["1", "0"]) == ["10"]


def test_splits_and_unknown_names():
    assert [len(load_domain("retail").tasks(split)) for split in ("test", "dev", "train")] == [115, 20, 500]
    with pytest.raises(InputError, match="airline split 'dev'"):
        load_domain("airline").tasks("dev")
    with pytest.raises(InputError, match="Did you mean 'retail'"):
        load_domain("retial")
