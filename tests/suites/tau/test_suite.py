import json

import pytest

from scrimmage import ScriptedModel, compare
from scrimmage.suites.tau.suite import retail
from tests.support.players import RecordedRuns
from tests.support.scripts import call

pytestmark = pytest.mark.usefixtures("data_folder")
THINK = call("think", thought="")
HAND_OVER = call("transfer_to_human_agents")
FREE_TASK = 10


def test_the_study_gives_the_recorded_score_in_every_cell_and_the_servers_token_count(
    cli, openai_server, oracle_folder
):
    runs = json.loads((oracle_folder / "retail-recorded.json").read_bytes())[:100]
    player = RecordedRuns(runs, retail().tasks)
    server = openai_server(lambda body: server.bodies.clear() or server.requests.clear() or player(body))
    teams = "single,swarm,supervisor,supervisor-naive"
    done = cli(
        "compare",
        "tau-retail",
        "--tasks",
        100,
        "--teams",
        teams,
        "--distractors",
        "0,6",
        "--model",
        "openai:gpt-4o",
        "--json",
    )
    cells = done.json["cells"]
    assert done.code == 0
    assert [(cell["scored"], cell["score"]) for cell in cells] == [(100, pytest.approx(0.71))] * 8
    assert sum(run["reward"] for run in runs) == 71
    assert [sum(cell[key] for cell in cells) for key in ("input_tokens", "output_tokens")] == player.tokens["team"]
    assert sum(cell["user_usage"]["input_tokens"] for cell in cells) == player.tokens["user"][0]
    assert "not tau-bench's" in done.json["setup"]["user prompt"]
    assert (done.json["blind_policies"]["do nothing"]["score"], done.json["floor"]) == pytest.approx((0.06, 0.08))


def play(tmp_path, script, user, team="single", **settings):
    suite = retail()
    suite = type(suite)(**vars(suite) | {"tasks": [suite.tasks[FREE_TASK]]})
    model, user_model = ScriptedModel(script), ScriptedModel(user)
    result = compare(suite, teams=team, model=model, user_model=user_model, out=tmp_path, progress=False, **settings)
    return result.episodes[0], model, user_model


def test_the_single_agent_is_sent_upstreams_policy_and_tools_and_the_user_only_replies(tmp_path, data_folder):
    _, model, user = play(tmp_path, [["Aside.", THINK], "Hello."], ["Hi. ###STOP###", "Bye ###STOP###"])
    folder = data_folder / "tau-bench/tau_bench/envs/retail"
    request = model.requests[0]
    assert request.instructions == (folder / "wiki.md").read_text()
    schemas = [tool["function"] for tool in json.loads((folder / "tools.json").read_bytes())]
    assert [
        {"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.prompt.tools
    ] == schemas
    assert (request.settings, user.requests[0].settings) == ({"temperature": 0}, {})
    assert [message.text for message in user.requests[1].messages][1:] == ["Hi. ###STOP###", "Hello."]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([THINK] * 29 + ["Bye."], ""),
        ([THINK] * 29 + [HAND_OVER], ""),
        ([THINK] * 30 + ["Bye."], "step_limit"),
        ([[THINK] * 30 + [HAND_OVER]], "step_limit"),
        (
            [
                [
                    HAND_OVER,
                    call(
                        "modify_user_address",
                        user_id="mia_garcia_4516",
                        address1="",
                        address2="",
                        city="",
                        state="",
                        country="",
                        zip="",
                    ),
                ]
            ],
            "",
        ),
    ],
)
def test_thirty_steps_and_the_endings(tmp_path, script, reason):
    episode, *_ = play(tmp_path, script, ["Hi.", "###STOP###"])
    assert (episode.score, episode.reason) == (float(not reason), reason)


def test_routing_uses_no_steps(tmp_path):
    turn = [call("transfer_to_retail"), "More?", call("forward_message", from_agent="retail")]
    episode, *_ = play(tmp_path, turn * 30, ["Hi."] * 30 + ["###STOP###"], team="supervisor")
    assert (episode.score, episode.usage.model_calls) == (1, 90)


def test_a_failed_state_check_shows_the_paths(tmp_path):
    address = dict.fromkeys(("address1", "address2", "city", "state", "country", "zip"), "X")
    episode, *_ = play(
        tmp_path, [call("modify_user_address", user_id="mia_garcia_4516", **address), HAND_OVER], ["Hi."]
    )
    assert episode.reason == "wrong_state"
    assert "users.mia_garcia_4516.address.city: expected 'Indianapolis', found 'X'" in episode.detail


@pytest.mark.parametrize("last_turn", [False, True])
def test_a_user_who_agrees_and_stops_at_once_is_flagged_and_may_be_answered(tmp_path, last_turn):
    episode, model, _ = play(tmp_path, ["Shall I proceed?", "Done."], ["Hi.", "Yes. ###STOP###"], last_turn=last_turn)
    assert episode.flags == ("simulator_fault",)
    assert model.unused == ([] if last_turn else ["Done."])


@pytest.mark.parametrize(
    ("suite", "free"),
    [
        ("tau-retail", [10, 12, 25, 50, 57, 65, 106]),
        ("tau-airline", [12, 13, 15, 17, 18, 21, 24, 29, *range(35, 43), 47, 48, 49]),
    ],
)
def test_audit_finds_the_free_tasks(cli, suite, free):
    found = cli("audit", suite, "--json").json
    assert (found["do_nothing_passes"], found["reference_failures"], found["unchecked"]) == (free, [], [])


def test_rescore_on_the_command_line(cli, oracle_folder):
    file = oracle_folder / "airline-recorded.json"
    assert cli("rescore", file, "--suite", "tau-airline", "--json").json["pass_k"] == pytest.approx(
        {"1": 0.43, "2": 0.24}
    )
    assert "Observations that differ: 59" in cli("rescore", file, "--suite", "tau-airline").out
