import itertools

import pytest

from scrimmage.harness.store import Store
from tests.support.players import helpdesk_player
from tests.support.server import completion, failure

COMPARE = ("compare", "--model", "openai:mine", "--price", "openai:mine=1000,0", "--teams", "single", "--json")


def test_max_cost_stops_starting_work_says_what_is_left_and_resumes(cli, openai_server):
    server = openai_server(lambda _: completion("No.", usage=(1000, 1)))
    stopped = cli(*COMPARE, "--tasks", 6, "--max-cost", 2.5)
    assert (stopped.code, stopped.json["cells"][0]["cost"], stopped.json["remaining"]) == (1, 3, 3)
    assert "3 episodes are left" in stopped.err
    assert cli(*COMPARE, "--tasks", 6, "--max-cost", 2.5).json["remaining"] == 3
    finished = cli(*COMPARE, "--tasks", 6, "--max-cost", 6)
    assert (finished.code, finished.json["remaining"], len(server.bodies)) == (0, 0, 6)


def test_max_cost_stops_when_a_server_reports_no_usage(cli, openai_server):
    server = openai_server(lambda _: completion("No.", usage=None))
    done = cli(*COMPARE, "--tasks", 6, "--max-cost", 100)
    assert (done.code, len(server.bodies), "cannot be kept" in done.err) == (1, 1, True)


def test_what_a_failed_attempt_cost_stays_spent(cli, openai_server):
    look_up = completion(None, ("get_order", {"order_id": "1"}), usage=(1000, 1))
    openai_server([look_up, failure(500), completion("No.", usage=(1000, 1))])
    for _ in range(2):
        done = cli(*COMPARE, "--tasks", 1, "--retries", 0, "--out", "out")
    with Store("out") as store:
        assert (store.spent(), done.json["cells"][0]["cost"]) == (2, 1)


def test_the_cache_makes_a_rerun_free_and_keeps_trials_apart(cli, openai_server, monkeypatch, tmp_path):
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path / "cache"))
    serial = itertools.count()

    def never_the_same_twice(body):
        reply = helpdesk_player(body)
        for call in reply["choices"][0]["message"].get("tool_calls", ()):
            call["id"] = f"call_{next(serial)}"
        return reply

    server = openai_server(never_the_same_twice)
    flags = (*COMPARE, "--tasks", 9, "--cache")
    first = cli(*flags, "--out", "a").json["cells"][0]
    paid = len(server.bodies)
    again = cli(*flags, "--out", "b").json["cells"][0]
    assert (len(server.bodies), again["score"], again["cost"]) == (paid, first["score"], pytest.approx(first["cost"]))
    with Store("b") as store:
        assert store.spent() == 0
    cli(*flags, "--out", "b", "--trials", 2)
    assert len(server.bodies) == 2 * paid
    cli(*flags, "--no-cache", "--out", "c")
    assert len(server.bodies) == 3 * paid
