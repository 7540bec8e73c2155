"""What the recorded vectors avoid."""

import json

import pytest

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau2.data import Tau2Task, load_domain
from scrimmage.suites.tau2.environment import Tau2Environment

pytestmark = pytest.mark.usefixtures("vectors")


def fresh(domain, fault=None):
    loaded = load_domain(domain)
    return Tau2Environment(loaded, next(t for t in loaded.tasks() if fault in t.id) if fault else Tau2Task("", ""))


def test_a_broken_vpn_stays_within_its_episode():
    broken, other = fresh("telecom", "bad_vpn"), fresh("telecom")
    for environment, performance in ((broken, "poor"), (other, "excellent")):
        environment.call("user", "disconnect_vpn", {})
        environment.call("user", "connect_vpn", {})
        assert f"'{performance}'>" in environment.call("user", "check_vpn_status", {})


def test_settings_of_the_wrong_type_are_refused_and_change_nothing():
    environment = fresh("telecom")
    before = environment.hashes()
    assert environment.call("user", "set_network_mode_preference", {"mode": ["4g_only"]}).startswith("Failed")
    with pytest.raises(ToolError, match="Invalid APN settings"):
        environment.call("user", "set_apn_settings", {"apn_settings": "internet"})
    assert environment.hashes() == before


@pytest.mark.parametrize("name", ["think", "calculate", "record", "sync", "break_vpn", "__init__"])
def test_only_what_the_schemas_name_can_be_called(name):
    with pytest.raises(ToolError, match=f"Tool '{name}' not found"):
        fresh("telecom").call("assistant", name, {})


def test_an_id_at_the_start_of_an_error_keeps_its_case():
    environment = fresh("retail")
    order = next(order for order in environment.database.table("orders").values() if order["status"] == "pending")
    swap = {"order_id": order["order_id"], "item_ids": ["lamp"], "new_item_ids": ["1"], "payment_method_id": ""}
    with pytest.raises(ToolError, match=r"^lamp not found$"):
        environment.call("assistant", "modify_pending_order_items", swap)


def test_a_search_for_no_date_finds_nothing():
    route = {"origin": "JFK", "destination": "SEA", "date": "tomorrow"}
    assert json.loads(fresh("airline").call("assistant", "search_onestop_flight", route)) == []
