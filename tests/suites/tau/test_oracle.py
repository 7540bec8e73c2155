"""Agreement with runs that tau-bench's own code scored."""

import json

import pytest

from scrimmage.suites.tau.rescore import rescore

DOMAINS = ["retail", "airline"]


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("kind", ["gold", "noop", "random", "mutated", "malformed"])
def test_generated_runs_agree_on_reward_hash_and_observations(oracle_folder, domain, kind):
    path = oracle_folder / f"{domain}-{kind}.json"
    for expected, run in zip(json.loads(path.read_bytes()), rescore(path, domain)["runs"], strict=True):
        assert run == {
            "task_id": expected["task_id"],
            "trial": expected["trial"],
            "reward": expected["reward"],
            "recorded_reward": expected["reward"],
            "data_hash": expected["info"]["data_hash"],
            "differences": run["differences"],
        }
        # Python's own messages change between versions. Those about argument names are ours, so they may not.
        for difference in run["differences"]:
            assert difference["index"] in expected["info"].get("loose", [])
            assert difference["replayed"].startswith("Error: ")
            assert ".invoke()" not in expected["traj"][difference["index"]]["content"]


@pytest.mark.parametrize(("domain", "pass_k"), [("retail", {"1": 76 / 115}), ("airline", {"1": 0.43, "2": 0.24})])
def test_recorded_runs_replay_as_they_do_upstream(oracle_folder, domain, pass_k):
    result = rescore(oracle_folder / f"{domain}-recorded.json", domain)
    expected_runs = json.loads((oracle_folder / "expected" / f"{domain}-recorded.json").read_bytes())
    for expected, run in zip(expected_runs, result["runs"], strict=True):
        replayed = run | {"stale": [difference["index"] for difference in run["differences"]]}
        assert {key: replayed[key] for key in expected} == expected
    assert result["pass_k"] == pytest.approx(pass_k)
