import json
import re

import pytest

from scrimmage import Agent
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.suites.distractors.domains import NAMES, load
from scrimmage.suites.distractors.generated import generate, trades
from tests.suites.distractors.test_domains import RESERVED_NAMES, read_tau, schemas_of, size
from tests.suites.distractors.test_engine import working_arguments


@pytest.fixture(scope="module")
def domains():
    return [generate(name, 0) for name in trades(0)]


def names(count, seed):
    return [agent.name for agent in with_distractors([], count, seed, None)]


def test_the_written_domains_come_first_and_the_seed_decides_the_rest():
    assert set(names(6, 1)) == set(NAMES)
    assert set(names(100, 0)) > set(names(20, 0)) != set(names(20, 1))
    assert len(set(names(100, 0))) == 100
    assert generate("zoo", 0) == generate("zoo", 0) != generate("zoo", 1)


def test_a_name_that_the_user_has_taken_is_passed_over():
    mine = [Agent("pharmacy"), Agent(trades(0)[0])]
    assert len({agent.name for agent in with_distractors(mine, 100, 0, None)}) == 102


def test_no_two_tools_share_a_name(domains):
    tools = [tool.name for domain in (*map(load, NAMES), *domains) for tool in domain.tools]
    assert len(set(tools) - RESERVED_NAMES) == len(tools) == 18 * (len(NAMES) + len(domains))
    assert all(re.fullmatch(r"[a-z_]{1,64}", name) for name in tools)


def test_each_is_about_as_large_as_retail_and_has_no_blank_left(domains, data_folder):
    retail = size(*read_tau(data_folder, "retail"))
    for domain in domains:
        assert size(schemas_of(domain), domain.policy) == pytest.approx(retail, rel=0.15)
        assert "$" not in domain.policy + json.dumps([schemas_of(domain), domain.new_state()])


def test_every_kind_of_tool_works(domains):
    tried = {tool.name.partition("_")[0]: (domain, tool) for domain in domains for tool in domain.tools}
    assert len(tried) == 10
    assert all(working_arguments(domain, tool) for domain, tool in tried.values())
