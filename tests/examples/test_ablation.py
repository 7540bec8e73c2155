from pathlib import Path

from scrimmage import ScriptedModel, compare
from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import Experiment
from tests.support.scripts import call

FILE = Path(__file__).parents[2] / "examples" / "ablation.toml"


def supervised(request):
    """Passes the first message on, whatever the tools are called, and then talks."""
    handoffs = [name for name in request.tool_names if name.endswith("_to_retail")]
    return call(handoffs[0]) if handoffs and len(request.messages) == 1 else "Hello."


async def test_each_variant_differs_from_the_naive_supervisor_as_its_name_says(data_folder):
    prepared = PreparedExperiment(Experiment.of(with_file({"suite": FILE, "model": ScriptedModel(supervised)})))
    assert (len(list(prepared.episodes())), prepared.levels) == (9100, [0, 1, 2, 3, 4, 5, 6])
    seen = {}
    for label in ("supervisor-naive", "no-handoff-messages", "forward-message", "delegate-to", "all-three"):
        await prepared.configs[label, 0].team.run("Hi.")
        lead, worker, _ = prepared.model.requests[-3:]
        seen[label] = (
            len(worker.messages) == 1,
            "forward_message" in lead.tool_names,
            "delegate" in lead.tool_names[0],
        )
    assert list(seen.values()) == [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]


def test_one_token_budget_holds_every_team_of_it(data_folder, tmp_path):
    def model(request):
        if request.prompt.output_schema:
            return '{"agent": "retail"}'
        return supervised(request)

    talker = ScriptedModel(lambda request: "And another thing.", price=(1, 1))
    settings = {"tasks": 1, "distractors": 1, "max_episode_tokens": 3000, "out": tmp_path, "progress": False}
    done = compare(FILE, model=ScriptedModel(model, price=(1, 1)), user_model=talker, **settings)
    assert len(done.episodes) == 13
    assert {(episode.score, episode.reason) for episode in done.episodes} == {(0, "tokens")}
    assert all(3000 <= episode.usage.tokens < 12_000 for episode in done.episodes)
