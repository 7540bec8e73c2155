import socket
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from benchmarks.mab_minecraft import builder
from scrimmage import ScriptedModel, compare
from scrimmage.core.events import FinalState, Note, ToolResult
from scrimmage.harness.store import Store
from scrimmage.suites.multiagentbench.minecraft.suite import minecraft
from tests.support.scripts import call

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def suite(data_folder):
    return minecraft()


@pytest.fixture
def play(suite, tmp_path):
    def run(ids, script, teams="single"):
        chosen = replace(suite, tasks=[suite.tasks[number] for number in ids])
        model, judge = ScriptedModel(script), ScriptedModel(lambda _: "")
        episodes = compare(chosen, teams=teams, model=model, judge_model=judge, out=tmp_path, progress=False).episodes
        with Store(tmp_path) as store:
            return episodes, store.events(episodes[0].key)

    return run


def take(item):
    return call("withdrawItem", item_name=item, item_count=1)


def put(item, y):
    return call("placeBlock", item_name=item, x=-8, y=y, z=0)


def test_the_solutions_build_all_that_can_be_built_and_doing_nothing_builds_nothing(cli, data_folder):
    found = cli("audit", "mab-minecraft", "--json").json
    assert (found["do_nothing_passes"], found["reference_failures"], found["unchecked"]) == ([], [11, 57, 95], [])
    assert all("cannot be built" in reason and "and has" not in reason for reason in found["reasons"].values())


def test_doing_nothing_scores_0(play):
    assert [episode.score for episode in play([0, 99], lambda _: "…")[0]] == [0, 0]


def test_every_architecture_runs_to_a_score(suite, play):
    episodes, _ = play([9], builder, teams=suite.teams)
    assert {episode.team: episode.score for episode in episodes} == dict.fromkeys(suite.teams, 1)


def test_half_built_is_half_the_score_and_the_picture_shows_it(play):
    script = [[take("cut_sandstone"), take("dirt"), put("minecraft:cut_sandstone", -60), put("dirt", -59)], "Done."]
    (episode,), events = play([0], script)
    assert episode.score == pytest.approx(1 / 3)
    assert "wants terracotta, and has dirt" in episode.detail
    pictures = next(event for event in events if isinstance(event, FinalState)).state["pictures"]
    wanted, built = (ElementTree.fromstring(pictures[key]).find(f"{SVG}g") for key in ("Wanted", "Built: 1 of 3 right"))
    assert [use.get("href") for use in wanted.iter(f"{SVG}use")] == ["#cube"] * 3
    assert [use.get("href") for use in built.iter(f"{SVG}use")] == ["#cube", "#cube", "#wrong", "#missing"]


def test_a_layer_is_a_milestone_for_its_builders_and_suppliers_until_it_is_broken(play):
    give = call("handoverBlock", target_player_name="agent2", item_name="cut_sandstone", item_count=1)
    second = [put("cut_sandstone", -60), take("terracotta"), put("terracotta", -59)]
    script = [[take("cut_sandstone"), give], "Given.", second, "Placed.", call("MineBlock", x=-8, y=-59, z=0), "Mined."]
    (episode,), events = play([0], script, teams="sequential")
    notes = [event.data for event in events if isinstance(event, Note) and event.kind == "milestone"]
    assert [(note["text"][-14:], note["undone"]) for note in notes] == [
        ("y=-60 is built", False),
        ("y=-59 is built", False),
        ("y=-59 is built", True),
    ]
    assert [episode.metrics[name] for name in ("milestones", "kpi_agent1", "kpi_agent2", "kpi_agent3")] == [1, 1, 1, 0]


def test_what_the_other_tools_say(play):
    steps = {
        call("fetchContainerContents", item_name="chest", position=[-4, -60, 0]): "1 cut_sandstone, 128 dirt",
        call("fetchContainerContents", position=[0, 0, 0]): "Error: the only container",
        call("withdrawItem", item_name="dirt", item_count=-1): "Error",
        call("withdrawItem", item_name="Dirt", from_name="chest", item_count=500): "Took 128 dirt",
        call("equipItem", slot="hand", item_name="dirt"): "Equipped dirt",
        call("equipItem", item_name="torch"): "Error: you have 0 torch",
        call("handoverBlock", target_player_name="agent2", item_name="dirt", item_count=1): "nobody",
        call("erectDirtLadder", top_x=-9, top_y=-59, top_z=0): "Error: you have 0 ladder, and need 2",
        call("dismantleDirtLadder", top_x=-9, top_y=-59, top_z=0): "Standing: none",
        call("MineBlock", x=-4, y=-60, z=0): "Error: the chest",
        call("navigateTo", x=-10, y=-60, z=3): "You are at [-10, -60, 3]",
        call("navigateTo", x=-10, y=-50, z=3): "Error: there is no way",
        call("scanNearbyEntities", item_name="chest", radius=3, item_num=1): "none within 3",
        call("scanNearbyEntities", item_name="chest"): "[-4, -60, 0]",
        call("get_environment_info"): "with 128 dirt. hand: dirt.\nchest facing W: [-4, -60, 0]",
    }
    _, events = play([0], [list(steps), "Done."])
    for result, expected in zip([e for e in events if isinstance(e, ToolResult)], steps.values(), strict=True):
        assert expected in result.text


def test_a_bad_server_is_named_before_the_sweep(cli, monkeypatch, tmp_path):
    def refusal(server):
        result = cli("compare", "mab-minecraft", "--option", f"server={server}")
        assert result.code == 2
        return result.err

    monkeypatch.setenv("PATH", str(tmp_path))
    assert "must be HOST:PORT" in refusal("127.0.0.1:port")
    assert "needs Node.js" in refusal("127.0.0.1")
    node = tmp_path / "node"
    node.write_text("#!/bin/sh\nexit 1")
    node.chmod(0o755)
    assert "npm install mineflayer" in refusal("127.0.0.1")
    node.write_text("#!/bin/sh\nexit 0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "No server answers" in refusal(f"127.0.0.1:{closed.getsockname()[1]}")
