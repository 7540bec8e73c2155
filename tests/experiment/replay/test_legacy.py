import shutil

import msgspec
import pytest

from scrimmage import Agent, ScriptedModel, compare, teams
from scrimmage.agents.cognitive import cognitive
from scrimmage.agents.memory.bounded import BoundedMemory
from scrimmage.events import ModelCall
from scrimmage.experiment.origin import Origin
from scrimmage.experiment.replay import legacy
from scrimmage.experiment.replay.recorded_replies import replies_in
from scrimmage.experiment.replay.whatif import whatif
from scrimmage.harness.store import Store
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from tests.formats.test_released_formats import HERE, TASKS, clerk, order_status


@pytest.mark.parametrize("planner", ["group_discussion", "cognitive"])
async def test_replies_are_found_in_a_log_that_does_not_hold_them(planner):
    first, second, third = stand_in_agents()
    agents = [cognitive(first, reasoning="react"), second, third.replace(memory=BoundedMemory(300))]
    events = (await teams.star(agents, planner=planner, model=StandIn()).run("Where is order 17?")).events
    bare = [msgspec.structs.replace(e, reply=None, purpose=None) if isinstance(e, ModelCall) else e for e in events]

    def said(log):
        return [(r.step, r.reply.text, [call.arguments for call in r.reply.calls]) for r in replies_in(log)]

    assert said(bare) == said(events) and len(said(events)) > 5


def test_the_fingerprint_gives_the_settings_that_are_now_stored(tmp_path):
    settings = {"seed": -3, "temperature": 0.5, "max_episode_calls": 7, "max_episode_seconds": 20.5, "last_turn": True}
    model = ScriptedModel(["late"], price=(1, 2))
    compare(TASKS, agents=[Agent("shop")], teams="single", tasks=1, model=model, out=tmp_path, **settings)
    with Store(tmp_path) as store:
        stored = Origin.read(store).settings
        assert legacy.settings_of(store.setting("facts")) == stored
        events = store.events(store.summaries()[0].key)
    assert [e.settings["temperature"] for e in events if isinstance(e, ModelCall)] == [0.5]
    assert {name: getattr(stored, name) for name in settings} == settings


def test_an_episode_of_version_1_is_replayed(tmp_path):
    shutil.copy(HERE / "store-1.sqlite", tmp_path / "runs.sqlite")
    model, agents = ScriptedModel(clerk), [Agent("shop", "Orders", tools=[order_status])]
    result = whatif(tmp_path, team="swarm", task=1, step=8, trials=1, suite=TASKS, agents=agents, model=model)
    assert (result.replayed_calls, len(model.requests), result.unchanged.score, result.notes) == (2, 1, 1, [])
