"""No team wins or loses by how `compare` sets it up, and what a team is not made for is said."""

import inspect
import json
import shutil
from functools import partial

import pytest

from scrimmage import Agent, InputError, ScriptedModel, Suite, Task, Team, compare, teams
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import Experiment
from scrimmage.harness.suite import Lineup
from scrimmage.report.terminal import print_comparison
from scrimmage.teams.base.catalog import ARCHITECTURES
from tests.support.crews import crew
from tests.support.judging import played

CITIES = ["Paris", "Rome", "Oslo"]
SUITE = Suite("own", [Task(0, "Go.", expected="Done")], crew(["shop", "bank"]))
FANOUT = "fanout: not made for steps that depend on another agent's result (no agent hears another)."


def saying_done():
    return ScriptedModel(lambda request: "Done.")


@pytest.mark.parametrize("fanout", ["fanout", teams.fanout, partial(teams.fanout, name="panel")])
def test_fanout_gives_one_answer_and_so_cannot_pass_by_listing_guesses(tmp_path, fanout):
    def first_city_seen(request):
        seen = request.instructions + " ".join(message.text for message in request.messages)
        return min((city for city in CITIES if city in seen), key=seen.index)

    guessers = [Agent(f"guesser{n}", instructions=f"Always guess {city}.") for n, city in enumerate(CITIES)]
    suite = Suite("own", [Task(n, "Which city?", expected=city) for n, city in enumerate(CITIES)], guessers)
    result = compare(suite, teams={"f": fanout}, model=ScriptedModel(first_city_seen), out=tmp_path, progress=False)
    assert result.cells[0].score == pytest.approx(1 / 3)


def test_a_copy_of_a_built_in_architecture_is_compared_as_the_original_is(tmp_path):
    copied = shutil.copy(inspect.getfile(inspect.unwrap(teams.fanout)), tmp_path / "mine.py")
    result = compare(SUITE, teams=["fanout", f"{copied}:fanout"], model=saying_done(), out=tmp_path, progress=False)
    assert [episode.usage.model_calls for episode in result.episodes] == [3, 3]


def test_a_default_for_comparisons_must_be_an_option():
    with pytest.raises(InputError, match=r"takes the options of fanout.*'reduser'"):
        Team.compare_defaults(reduser="vote")(teams.fanout)


def test_a_reducer_that_the_user_chose_is_kept(tmp_path):
    variants = {"listing": {"team": "fanout", "reducer": None}}
    chosen = {"vote": partial(teams.fanout, reducer="vote"), "listing": "listing"}
    result = compare(SUITE, teams=chosen, variants=variants, model=saying_done(), out=tmp_path, progress=False)
    assert [episode.usage.model_calls for episode in result.episodes] == [2, 2]
    assert "outvoted" in result.plan.not_made_for["vote"]
    assert "it lists every agent's answer" in result.plan.not_made_for["listing"]


@pytest.mark.parametrize(
    ("team", "turns"), [("graph", 12), ("chain", 12), ("group-chat", 12), (partial(teams.chain, rounds=5), 5)]
)
async def test_a_lineups_rounds_are_the_same_number_of_turns_for_all(team, turns):
    def never_done(request):
        fields = (request.prompt.output_schema or {}).get("properties", {})
        if "next" in fields:
            return json.dumps({"next": fields["next"]["enum"][0], "task": "Go on."})
        return '{"done": false}' if fields else "Let us keep talking."

    model = ScriptedModel(never_done)
    suite = Suite("own", SUITE.tasks, lineup=lambda task: Lineup(crew("abcd"), rounds=3))
    await played(suite, team, model)
    assert sum(len(r.instructions) == 1 and not r.prompt.output_schema for r in model.requests) == turns


def built(names, levels, seed=0, suite=SUITE):
    experiment = Experiment(suite=suite, teams=names, distractors=levels, seed=seed, model=saying_done())
    return {key: config.team for key, config in PreparedExperiment(experiment).configs.items()}


@pytest.mark.parametrize("seed", range(3))
def test_distractors_change_neither_the_first_agent_nor_the_order_of_the_others(seed):
    by_level = built("tree,chain,sequential", [0, 2, 9], seed)
    assert {team.first.name for team in by_level.values()} == {"shop"}
    fewer, more = ([member.name for member in by_level["tree", level].members] for level in (2, 9))
    assert [name for name in more if name in fewer] == fewer


def test_a_root_that_the_suites_edges_name_stays_the_root():
    lineup = Lineup(crew("ab"), [("b", "a", "supervises")])
    by_level = built("tree", [0, 4], suite=Suite("own", SUITE.tasks, lineup=lambda task: lineup))
    assert [team.first.name for team in by_level.values()] == ["b", "b"]


def test_a_router_does_not_always_find_the_real_agents_first():
    assert {built("swarm", [6], seed)["swarm", 6].members[0].name for seed in range(3)} - {"shop"}


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if name != "code"])
async def test_prompts_and_tools_are_the_same_in_every_episode(name):
    first, second = saying_done(), saying_done()
    for model in (first, second):
        await played(SUITE, name, model, distractors=[3])
    assert [request.prompt for request in first.requests] == [request.prompt for request in second.requests]


def test_what_a_team_is_not_made_for_is_said_before_any_call_and_beside_its_result(tmp_path, capsys):
    before = []

    def respond(request):
        before.append(" ".join(capsys.readouterr().err.split()))
        return "Done."

    result = compare(SUITE, teams="single,fanout,chain", model=ScriptedModel(respond), out=tmp_path, progress=True)
    assert FANOUT in before[0] and "first agent: shop in chain" in before[0]
    assert result.notes[0] == f"† {FANOUT}"
    assert list(result.to_json()["not_made_for"]) == ["fanout"]
    print_comparison(result)
    for shown in (capsys.readouterr().out, repr(result), (tmp_path / "report.html").read_text()):
        assert "fanout †" in shown and "single †" not in shown and "(no agent hears another)" in shown


def test_a_users_declaration_is_said_and_kept_when_the_folder_gains_a_team(tmp_path):
    def mine(agents, *, model=None):
        return teams.swarm(agents, model=model).not_made_for(typed_answer="<b>prose</b> only")

    compare(SUITE, teams=[mine], model=saying_done(), out=tmp_path, progress=False)
    result = compare(SUITE, teams="single", model=saying_done(), out=tmp_path, progress=False)
    assert not any("†" in note for note in result.notes)
    assert "† mine: not made for typed answers (&lt;b&gt;prose" in (tmp_path / "report.html").read_text()


def test_a_declaration_that_holds_at_some_levels_names_them(tmp_path):
    result = compare(SUITE, teams="group-chat", distractors=[0, 6], model=saying_done(), out=tmp_path, progress=False)
    assert "(with 6 distractors, each agent speaks once" in result.notes[0]
