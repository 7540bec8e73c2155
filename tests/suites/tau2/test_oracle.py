"""Agreement with runs that tau2-bench's own code played and scored."""

import json

import pytest

from scrimmage.suites.tau2.rescore import rescore


@pytest.mark.parametrize("domain", ["airline", "retail", "telecom"])
@pytest.mark.parametrize("kind", ["gold", "mutated", "random", "recorded"])
def test_runs_agree_on_observations_ending_hashes_and_reward(vectors, domain, kind):
    path = vectors / f"{domain}-{kind}.json"
    for expected, run in zip(json.loads(path.read_bytes()), rescore(path, domain)["runs"], strict=True):
        info = expected["info"]
        for difference in run["differences"]:
            assert difference["index"] in info.get("loose", []), expected["traj"][difference["index"]]
            assert difference["replayed"].startswith("Error: ")
        wanted = {key: info[key] for key in ("ending", "data_hash", "user_data_hash", "parts") if key in info}
        wanted |= {key: expected[key] for key in ("task_id", "trial", "reward")}
        assert {key: run[key] for key in wanted} == wanted
        assert ("user_data_hash" in run) == (domain == "telecom")
