"""The mineflayer bridge against flying-squid. Run it with `make test-bridge`."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.mab_minecraft import builder
from scrimmage import ScriptedModel, compare
from scrimmage.suites.multiagentbench.minecraft.suite import minecraft

HERE = Path(__file__).parent
call = ScriptedModel.call


@pytest.fixture
def squid(monkeypatch, tmp_path):
    monkeypatch.setenv("NODE_PATH", str(HERE / "node_modules"), prepend=os.pathsep)
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path / "cache"))
    pipe = subprocess.PIPE
    with subprocess.Popen(["node", HERE / "server.js"], stdin=pipe, stdout=pipe, text=True, cwd=tmp_path) as server:
        server.port = next(line for line in server.stdout if line.startswith("port ")).split()[1]
        yield server
        server.kill()


@pytest.fixture
def play(squid, tmp_path):
    def run(ids, model):
        suite = minecraft(f"127.0.0.1:{squid.port}")
        suite = replace(suite, tasks=[suite.tasks[number] for number in ids], metrics=())
        return compare(suite, teams="single", model=model, out=tmp_path / "out", progress=False).episodes

    return run


def test_the_builder_completes_blueprints_that_share_one_site(play):
    # Plain blocks, axes with props, trapdoors that face four ways, stairs, and one that needs dirt ladders.
    episodes = play([0, 9, 24, 49, 55], ScriptedModel(builder))
    assert [(episode.score, episode.metrics["extra_blocks"]) for episode in episodes] == [(1, 0)] * 5


def test_the_server_has_the_last_word(play):
    # The block world lets a block rest on a torch. The bot finds no face to click.
    items = [call("withdrawItem", item_name=item, item_count=1) for item in ("torch", "terracotta")]
    torch = call("placeBlock", item_name="torch", x=-8, y=-60, z=0)
    terracotta = call("placeBlock", item_name="terracotta", x=-8, y=-59, z=0)
    model = ScriptedModel([[*items, torch, terracotta, call("get_environment_info")], "Done."])
    (episode,) = play([0], model)
    refusal, info = (message.text for message in model.requests[-1].messages[-2:])
    assert (episode.score, "the server left nothing" in refusal, "with 1 terracotta" in info) == (0, True, True)


def test_a_server_that_goes_away_leaves_the_episode_unscored(play, squid):
    def after_a_crash(request):
        squid.kill()
        squid.wait()
        return call("placeBlock", item_name="dirt", x=-9, y=-60, z=0)

    first = [
        call("withdrawItem", item_name="dirt", item_count=2),
        call("placeBlock", item_name="dirt", x=-8, y=-60, z=0),
    ]
    (episode,) = play([0], ScriptedModel([first, after_a_crash]))
    assert (episode.score, episode.reason) == (None, "server_failed")
