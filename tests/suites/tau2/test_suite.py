import json
from dataclasses import replace

import pytest

from scrimmage import ScriptedModel, compare, teams
from scrimmage.analysis.blind_play import policy_scores
from scrimmage.core.events import ToolResult
from scrimmage.core.messages import ToolCall
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key
from scrimmage.suites.distractors.agents import with_distractors
from scrimmage.suites.tau2.suite import tau2_suite, telecom
from tests.support.players import RecordedTau2Runs
from tests.support.scripts import call, everything_in

pytestmark = pytest.mark.usefixtures("vectors")
DOMAINS = ["airline", "retail", "telecom"]
MET = '{"results": [{"metExpectation": true}]}'
JUDGED_TASK = "24"
"""In retail, it changes nothing and has assertions for the judge."""


def only(suite, ids):
    return replace(suite, tasks=[task for task in suite.tasks if task.id in ids])


async def played(suite, task_id, agent, user, judge=lambda request: MET, team=teams.single):
    models = [ScriptedModel(script) for script in (agent, user, judge)]
    config = EpisodeConfig(team(suite.agents), models[0], True, *models[1:], suite.limits, {})
    (task,) = only(suite, [task_id]).tasks
    return await play(suite, config, task, Key("team", 0, task_id, 0)), *models


def observations(record):
    return [event.text for event in record.events if isinstance(event, ToolResult) and not event.routing]


def script_of(run, role):
    def reply(message):
        calls = [ToolCall("", **each["function"]) for each in message.get("tool_calls") or ()]
        return [message["content"] or "", *calls]

    return [reply(message) for message in run["traj"][1:] if message["role"] == role]


def coordinated(script, suite):
    """The agent's script, behind a front desk or a supervisor that never errs."""
    steps, answers, (agent,) = iter(script), [], suite.agents

    def respond(request):
        if agent.tools[0].name in request.tool_names:
            step = next(steps)
            answers[:] = step if len(step) == 1 else []
            return step
        return answers.pop() if answers else call(f"transfer_to_{agent.name}")

    return respond


@pytest.mark.parametrize("team", [teams.single, teams.swarm, teams.supervisor])
@pytest.mark.parametrize("domain", DOMAINS)
async def test_recorded_runs_replay_to_their_rewards_and_observations(vectors, domain, team):
    suite = tau2_suite(domain)
    for run in json.loads((vectors / f"{domain}-recorded.json").read_bytes()):
        agent = coordinated(script_of(run, "assistant"), suite)
        record, *_ = await played(suite, run["task_id"], agent, script_of(run, "user"), team=team)
        assert (record.summary.status, record.summary.score) == ("ok", run["reward"])
        assert observations(record) == [message["content"] for message in run["traj"] if message["role"] == "tool"]


def test_a_comparison_among_distractors_is_exported_rescored_and_forecast(cli, openai_server, vectors):
    recorded = json.loads((vectors / "telecom-recorded.json").read_bytes())
    player = RecordedTau2Runs([next(run for run in recorded if run["reward"] == score) for score in (0, 1)], "telecom")
    openai_server(player)
    result = compare(player.suite, distractors=[1], model="openai:gpt-4o", out="out", progress=False)
    cli("export", "out", "--format", "tau", "--out", "runs.json")
    runs = cli("rescore", "runs.json", "--suite", "tau2-telecom", "--json").json["runs"]
    assert sorted((run["reward"], run["recorded_reward"]) for run in runs) == [(0, 0)] * 3 + [(1, 1)] * 3
    assert not any(run["differences"] for run in runs)
    cells = cli("forecast", "out", "--teams", "single", "--json").json["cells"]
    assert cells[0]["model_calls"] == sum(each.usage.model_calls for each in result.episodes if each.team == "single")


@pytest.mark.parametrize("domain", DOMAINS)
async def test_endings_and_rewards_in_play_are_upstreams(vectors, domain):
    suite, endings = tau2_suite(domain), {"step_limit": "max_steps", "too_many_errors": "too_many_errors"}
    checked = set()
    for run in json.loads((vectors / f"{domain}-mutated.json").read_bytes()):
        if not suite.user_tools and any(m["role"] == "user" and m.get("tool_calls") for m in run["traj"]):
            continue  # A model that is offered no tools calls none.
        record, *_ = await played(suite, run["task_id"], script_of(run, "assistant"), script_of(run, "user"))
        ending = endings.get(record.summary.reason, "user_stop")
        assert (ending, record.summary.score) == (run["info"]["ending"], run["reward"]), run["info"]["case"]
        assert observations(record) == [message["content"] for message in run["traj"] if message["role"] == "tool"]
        checked.add(ending)
    assert checked == {"user_stop", *endings.values()}


async def test_each_side_is_sent_upstreams_prompt_and_tools_and_sees_only_its_own_calls(data_folder):
    suite, folder = telecom(), data_folder / "tau2-bench/data/tau2"
    task = suite.tasks[3]
    user_script = ["Hi.", ["Aside.", call("toggle_roaming"), call("get_status_bar")], "Done.", "###TRANSFER###"]
    agent_script = [call("get_customer_by_id", customer_id="C1001"), "Toggle it.", "Bye."]
    record, agent, user, _ = await played(suite, task.id, agent_script, user_script)
    for model, file in ((agent, "tools.json"), (user, "user_tools.json")):
        schemas = [each["function"] for each in json.loads((folder / "domains/telecom" / file).read_bytes())]
        assert [
            {"name": t.name, "description": t.description, "parameters": t.parameters}
            for t in model.requests[0].prompt.tools
        ] == schemas
    policy, manual = (
        (folder / f"domains/telecom/{name}.md").read_text() for name in ("main_policy", "tech_support_manual")
    )
    assert agent.requests[0].instructions.endswith(
        f"<policy>\n<main_policy>\n{policy}\n</main_policy>\n<tech_support_policy>\n{manual}\n</tech_support_policy>\n</policy>"
    )
    guidelines, scenario = user.requests[0].instructions.split("\n\n<scenario>\n")
    assert guidelines == (folder / "user_simulator/simulation_guidelines_tools.md").read_text()
    assert scenario.startswith("Persona:\n\n\tAs a 41-year-old")
    assert "\n\nInstructions:\n\tDomain: telecom\n\tReason for call:\n\t\tYou mobile data" in scenario
    assert "Unknown info" not in scenario
    assert user.requests[0].settings == {"temperature": 0}
    assert user.requests[2].messages[-1].text == "Error: Tool 'get_status_bar' not found."
    assert not any(word in everything_in(agent.requests[-1]) for word in ("Aside", "toggle_roaming", "Status Bar"))
    assert "C1001" not in everything_in(user.requests[-1])
    assert (record.summary.usage.model_calls, record.summary.user_usage.model_calls) == (3, 4)
    assert record.summary.reason == "wrong_state"
    assert "phone.device.data_saver_mode: expected False, found True" in record.summary.detail


@pytest.mark.parametrize(
    ("verdict", "score"),
    [
        (MET, 1),
        ('{"results": [{"metExpectation": true}, {"metExpectation": false}]}', 0),
        ('{"results": []}', None),
        ('{"results": [{"reasoning": "Hm."}]}', None),
        ("{}", None),
        ("All is well.", None),
    ],
)
async def test_the_judge_is_asked_once_and_an_unreadable_one_leaves_no_score(verdict, score):
    suite = tau2_suite("retail")
    script = [call("calculate", expression="1+1"), "It is {assertions}."]
    record, _, _, judge = await played(suite, JUDGED_TASK, script, ["Hi.", "###STOP###"], [verdict])
    assert record.summary.score == score
    (request,) = judge.requests
    start = "assistant: Hi! How can I help you today?\nuser: Hi.\nassistant: None\ntool: 2.0\n"
    assert start + "assistant: It is {assertions}.\nuser: ###STOP###\n" in request.messages[0].text
    assert str(list(only(suite, [JUDGED_TASK]).tasks[0].data.nl_assertions)) in request.messages[0].text


async def test_a_call_by_an_agent_that_lacks_the_tool_earns_nothing():
    suite = telecom()
    task = next(task for task in suite.tasks if "ACTION" in task.data.reward_basis)
    script = [call("transfer_to_human_agents", summary=""), "Hold on."]
    for team, reason in ((teams.single, ""), (teams.supervisor, "missing_call")):
        record, *_ = await played(suite, task.id, script, ["Hi.", "###TRANSFER###"], team=team)
        assert record.summary.reason == reason
        assert [event.unknown_tool for event in record.events if isinstance(event, ToolResult)] == [bool(reason)]


async def test_transferring_at_once_passes_twenty_telecom_tasks():
    suite, script = telecom(), [call("transfer_to_human_agents", summary=""), "Hold on."]
    records = [(await played(suite, task.id, script, ["Hi.", "###TRANSFER###"]))[0] for task in suite.tasks]
    assert (sum(record.summary.score for record in records), len(records)) == (20, 114)
    blind = await policy_scores(suite, *suite.blind_policies, suite.tasks)
    assert list(blind.values()) == [record.summary.score for record in records]


@pytest.mark.parametrize(("domain", "free", "unchecked"), [("airline", 23, 0), ("retail", 6, 40), ("telecom", 0, 0)])
def test_audit_finds_the_free_tasks_and_that_every_solution_works(cli, domain, free, unchecked):
    found = cli("audit", f"tau2-{domain}", "--json").json
    assert (len(found["do_nothing_passes"]), found["reference_failures"], len(found["unchecked"])) == (
        free,
        [],
        unchecked,
    )


def test_no_distractor_is_another_mobile_network():
    names = [agent.name for agent in with_distractors(telecom().agents, 100, 0, None)]
    assert (len(names), "mobile_network" in names) == (101, False)


def test_splits_and_the_workflow_policy(cli):
    assert [len(tau2_suite("airline", split).tasks) for split in ("base", "train", "test")] == [50, 30, 20]
    assert telecom(policy="workflow").agents[0].instructions != telecom().agents[0].instructions
    assert "Choose from: base, train, test" in cli("audit", "tau2-retail", "--split", "dev").err
