import pytest

from scrimmage import Agent, InputError, ScriptedModel, Task, compare, teams
from scrimmage.events import ModelCall
from scrimmage.harness.store import Store


def model_named(name):
    return ScriptedModel(lambda r: '{"agent": "shop"}' if r.prompt.output_schema else "shipped", name=name)


BIG, SMALL, OWN = map(model_named, ("big", "small", "own"))
AGENTS = [Agent("shop", "Orders", model=OWN), Agent("travel", "Flights", model=OWN)]


@pytest.fixture
def played(tmp_path):
    """The router's model and the worker's, and the notes on them."""

    def play(**settings):
        given = {"agents": AGENTS, "model": BIG, "out": tmp_path / "out", "progress": False, **settings}
        result = compare([Task(1, "Order?", expected="shipped")], **given)
        with Store(result.folder) as store:
            models = [e.model for e in store.events(result.episodes[0].key) if isinstance(e, ModelCall)]
        assert set(models) <= set(result.plan.setup["model"].split(", "))
        return models, [note for note in result.notes if "keep" in note]

    return play


@pytest.mark.parametrize(
    ("variant", "settings", "models"),
    [
        ({}, {}, ["big", "big"]),
        ({"router_model": SMALL}, {}, ["small", "big"]),
        ({"router_model": OWN}, {}, ["own", "big"]),
        ({"router_model": BIG, "model": SMALL}, {}, ["big", "small"]),
        ({"models": {"reception": SMALL}}, {}, ["small", "big"]),
        ({"models": {"shop": OWN}}, {}, ["big", "own"]),
        ({"models": {"shop": SMALL}}, {"keep_models": True}, ["big", "small"]),
        ({"models": {"shop": SMALL}}, {"model": None}, ["own", "small"]),
    ],
)
def test_what_a_variant_sets_wins(played, variant, settings, models):
    assert played(variants={"v": {"team": "switchboard", **variant}}, **settings) == (models, [])


@pytest.mark.parametrize("chosen", [SMALL, OWN])
def test_what_a_team_function_sets_wins_and_is_said(played, chosen):
    def cheap(agents, model):
        return teams.switchboard([agents[0].replace(model=chosen), agents[1]], model=model)

    note = f"cheap keeps the models that its function sets, in place of big: shop on {chosen.name}."
    assert played(teams=[cheap]) == (["big", chosen.name], [note])


def test_a_functions_model_for_a_whole_team_is_inherited(played):
    models, _ = played(
        teams=[lambda agents: teams.switchboard(agents, model=SMALL)], agents=[Agent("shop"), Agent("b")]
    )
    assert models == ["small", "small"]


def test_agents_own_models_are_replaced_even_where_a_function_ignores_its_argument(played):
    assert played(teams=[lambda agents, model: teams.switchboard(AGENTS, model=model)]) == (["big", "big"], [])


def test_replacing_the_models_of_a_built_team_is_said(played):
    note = "In switchboard, big replaces small and own. --keep-models keeps them."
    assert played(teams=[teams.switchboard(AGENTS, router_model=SMALL)]) == (["big", "big"], [note])


def test_a_variants_model_that_nobody_uses_is_said(played):
    models, [note] = played(variants={"v": {"team": "single", "model": SMALL}}, keep_models=True)
    assert (models, note) == (["own"], "v does not use its model, small, as each of its agents keeps another.")


def test_a_function_with_a_models_parameter_still_gets_it(played):
    def own(agents, models):
        return teams.switchboard(agents, router_model=models[0], model=models[1])

    assert played(variants={"v": {"team": own, "models": [SMALL, BIG]}})[0] == ["small", "big"]


def test_a_lone_agent_takes_a_model_too(played):
    assert played(variants={"v": {"team": AGENTS[0], "models": {"shop": SMALL}}})[0] == ["small"]


def test_a_folder_refuses_models_that_have_changed_places(played):
    played(variants={"v": {"team": "switchboard", "models": {"shop": SMALL, "reception": OWN}}})
    with pytest.raises(InputError, match="the definition of the team v"):
        played(variants={"v": {"team": "switchboard", "models": {"shop": OWN, "reception": SMALL}}})


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"team": "swarm", "models": {"shpo": SMALL}}, "shop"),
        ({"team": "single", "models": {"shop": SMALL}}, "would have no effect"),
        ({"team": "swarm", "models": "local"}, "must be a table by agent"),
        ({"team": "swarm", "models": {"shop": {"timeout": 3}}}, "needs its name"),
        ({"team": "swarm", "agents": {"shop": {"tools": []}}}, "descriptions by tool"),
        ({"team": "swarm", "agents": {"shop": {"prompt": "Be brief."}}}, "instructions"),
        ({"team": teams.swarm(AGENTS), "max_handoffs": 1}, "would have no effect"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(played, variant, message):
    with pytest.raises(InputError, match=message):
        played(variants={"v": variant})
