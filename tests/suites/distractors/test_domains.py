import json
import re

import pytest
from jsonschema import Draft202012Validator

from scrimmage.suites.distractors.domains import NAMES, load
from scrimmage.util.errors import InputError

RESERVED_NAMES = {
    *("cancel_order", "change_delivery_address", "return_order", "get_order"),
    *("freeze_card", "unfreeze_card", "set_card_limit", "get_card"),
    *("cancel_booking", "change_booking_date", "add_breakfast", "get_booking"),
}
TOOL_NAMES = [tool.name for name in NAMES for tool in load(name).tools]


@pytest.fixture(params=NAMES)
def domain(request):
    return load(request.param)


def read_tau(data_folder, name):
    folder = data_folder / "tau-bench" / "tau_bench" / "envs" / name
    return json.loads((folder / "tools.json").read_bytes()), (folder / "wiki.md").read_text(encoding="utf-8")


def schemas_of(domain):
    return [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in domain.tools
    ]


def size(schemas, policy):
    return len(json.dumps(schemas, separators=(",", ":"))) + len(policy)


def phrases(text, length=8):
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}


def test_domains_come_in_a_fixed_order():
    assert NAMES == ("home_improvement", "tech_support", "pharmacy", "automotive", "restaurant", "music_playlists")


def test_a_domain_is_loaded_once(domain):
    assert load(domain.name) is domain


def test_an_unknown_domain_is_refused_with_a_hint():
    with pytest.raises(InputError, match="Did you mean 'pharmacy'"):
        load("farmacy")


def test_a_domain_has_a_one_line_description_and_18_tools(domain):
    assert re.fullmatch(r"[A-Z][a-z ]+: .{60,130}\.", domain.description)
    assert len(domain.tools) == 18


def test_tool_names_are_distinct_and_not_reserved():
    assert len(set(TOOL_NAMES)) == 108
    assert not RESERVED_NAMES.intersection(TOOL_NAMES)
    assert all(re.fullmatch(r"(?!transfer_to_)[a-z_]{1,64}", name) for name in TOOL_NAMES)


@pytest.mark.parametrize("tau_domain", ["retail", "airline"])
def test_nothing_is_shared_with_tau_bench(data_folder, tau_domain):
    tools, policy = read_tau(data_folder, tau_domain)
    assert not {tool["function"]["name"] for tool in tools}.intersection(TOOL_NAMES)
    ours = " ".join(load(name).policy + " ".join(tool.description for tool in load(name).tools) for name in NAMES)
    assert not phrases(ours) & phrases(policy + json.dumps(tools))


def test_a_domain_is_about_as_large_as_retail(data_folder, domain):
    tools, policy = read_tau(data_folder, "retail")
    (transfer,) = (tool for tool in tools if tool["function"]["name"] == "transfer_to_human_agents")
    assert size([*schemas_of(domain), transfer], domain.policy) == pytest.approx(size(tools, policy), rel=0.1)
    assert len(domain.policy) == pytest.approx(len(policy), rel=0.1)


def test_parameters_are_described_json_schemas(domain):
    for tool in domain.tools:
        schema = tool.parameters
        Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object"
        assert set(schema["required"]) <= set(schema["properties"])
        assert all(parameter["description"] for parameter in schema["properties"].values())


def test_seed_rows_have_distinct_ids_and_refer_to_rows_that_exist(domain):
    tables = domain.new_state().values()
    ids = {table["key"]: [row[table["key"]] for row in table["rows"]] for table in tables}
    for table in tables:
        own = ids[table["key"]]
        assert len(set(own)) == len(own)
        assert "next_id" not in table or all(taken < table["next_id"] for taken in own)
        assert all(row[key] in ids[key] for row in table["rows"] for key in row.keys() & ids.keys())


def test_preconditions_are_on_rows_that_the_tool_refers_to(domain):
    state = domain.new_state()
    for tool in domain.tools:
        for name, conditions in tool.effect.when.items():
            assert state[name]["key"] in tool.properties
            assert all(conditions.keys() <= row.keys() for row in state[name]["rows"])
