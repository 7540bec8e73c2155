import asyncio
import json
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from scrimmage import load, load_team
from scrimmage.experiment.improve import run
from scrimmage.experiment.improve.setup import ImproveSetup
from scrimmage.experiment.runner import Runner

FIX = "Give amounts in euros."
SHOP = '''
import asyncio
import json
from pathlib import Path

from scrimmage import Agent, ProviderError, Reply, ScriptedModel

FIX = "Give amounts in euros."


def look_up(order: str) -> str:
    """Finds an order."""
    return "Found."


def note(who, text):
    with Path(who).open("a") as calls:
        print(json.dumps(text), file=calls)


def answer(request):
    question = request.messages[0].text
    told = " ".join([request.instructions, *(tool.description for tool in request.prompt.tools)])
    if "front desk" in request.instructions:
        is_misled = Path("misled").exists() and FIX not in told
        return ScriptedModel.call(f"transfer_to_{'billing' if 'cost' in question and not is_misled else 'shipping'}")
    note("played", question)
    if Path("outage").exists() and FIX in told and question in Path("outage").read_text():
        raise ProviderError("server_error", "down", retry=False)
    if "cost" not in question or "bills" not in request.instructions:
        return "It comes tomorrow."
    return "Five euros." if FIX in told or question in told or Path("misled").exists() else "Five dollars."


def writing(change, price=(100, 100)):
    def reply(request):
        note("asked", request.messages[0].text)
        return change(*request.messages[0].text.split("```")[:3])

    return ScriptedModel(reply, name="writer", price=price)


def mending(title):
    return writing(lambda heading, text, _: f"Here:\\n```\\n{text.strip()} {FIX if title in heading else ''}\\n```")


async def hang(*_):
    await asyncio.Event().wait()


agents = [
    Agent("billing", "Prices.", "You handle bills. Be brief.", [look_up]),
    Agent("shipping", "Parcels.", "You handle parcels.", [look_up]),
]
model = ScriptedModel(answer, name="shop", price=(100, 100))
writer, for_tool = mending("instructions of billing"), mending("tool look_up")
for_description, for_triage = mending("description of billing"), mending("instructions of triage")
by_heart = writing(lambda _, text, rest: " ".join([text, *(line for line in rest.splitlines() if " cost?" in line)]))
rubbish = iter(["", "```\\n```", "x" * 5000, Reply(text="You ha", finish="length"), "What?\\nWhat went wrong: all"] * 9)
useless, unpriced = writing(lambda *_: next(rubbish)), writing(lambda *_: "Hello.", None)
down, stuck = writing(lambda *_: ProviderError("server_error", "It is down.", retry=False)), writing(hang)
'''


def question(number):
    return f"When does #{number} come?" if number % 4 == 0 else f"What does #{number} cost?"


def write_tasks(count, heading="", more=lambda _: ""):
    rows = (f"{n},{question(n)},{'euros' if n % 4 else 'tomorrow'}{more(n)}\n" for n in range(count))
    Path("tasks.csv").write_text(f"id,input,expected{heading}\n" + "".join(rows))


def calls(who):
    return [json.loads(line) for line in Path(who).read_text().splitlines()] if Path(who).exists() else []


def winner():
    return tomllib.loads(Path("out/winner.toml").read_text())


@pytest.fixture
def improve(cli, monkeypatch):
    monkeypatch.setattr("scrimmage.report.html.charts", lambda _: {})  # Drawing them takes most of the time.
    Path("shop.py").write_text(SHOP)
    write_tasks(48)

    def run(*more, writer="writer", teams="swarm", episodes=90):
        flags = ["--agents", "shop.py", "--teams", teams, "--model", "shop.py:model", "--max-episodes", episodes]
        return cli(
            "improve", "tasks.csv", *flags, "--writer-model", f"shop.py:{writer}", "--no-floor", "--out", "out", *more
        )

    return run


def test_a_fix_is_found_without_the_held_out_tasks_proven_on_them_and_shipped(improve, cli):
    done = improve("--json")
    found, held_out = done.json, [int(task) for task in done.json["held_out"]]
    assert (done.code, len(held_out), found["verdict"], found["after"]) == (0, 16, "better", 1)
    assert found["before"] == sum(task % 4 == 0 for task in held_out) / 16
    assert 0 < found["low"] < 1 - found["before"] < found["high"]
    old = "You handle bills. Be brief."
    change = {"part": "instructions", "agents": ["billing"], "tool": "", "before": old, "after": f"{old} {FIX}"}
    assert found["changes"] == [change]
    assert found["cost_after"] > found["cost_before"] > 0
    assert sum(found["episodes"].values()) == len(calls("played")) <= 90

    (request,) = calls("asked")
    assert "Five dollars." in request and "euros" in request and len(request) < 1500
    unseen = set(map(question, held_out))
    assert not any(text in request for text in unseen)
    assert unseen.isdisjoint(calls("played")[:-32]) and sorted(calls("played")[-32:]) == sorted([*unseen] * 2)

    assert Path("shop.py").read_text() == SHOP
    assert load_team("out/winner.toml").run_sync(question(1)).output == "Five euros."
    assert cli("compare", "out/winner.toml", "--tasks", 4, "--out", "again", "--json").json["cells"][0]["score"] == 1


def test_the_folder_tells_the_same_story_and_its_tuning_has_no_verdict(improve, cli):
    done = improve()
    assert f"Adopted: the instructions of billing\n    You handle bills.\n    Be brief.\n  + {FIX}\n" in done.out
    assert "Cost of a task: $" in done.out and "Next: scrimmage serve out/winner.toml" in done.err
    assert "Rewrite 1: the instructions of billing, for missing_text." in done.err
    assert cli("report", "out").out == done.out
    assert "The rewrite is better" in Path("out/report.html").read_text()
    results = load("out")
    assert {episode.task for episode in results.episodes} == set(results.improvement.record.held_out)
    tuning = cli("report", "out/tuning", "--json").json
    assert (tuning["choice"], tuning["pairs"]) == (None, []) and "flatter" in tuning["summary"]
    assert "holds an improvement" in cli("compare", "out/winner.toml", "--out", "out").err


def test_a_rewrite_that_learns_its_tasks_by_heart_is_not_shipped(improve):
    found = improve("--json", writer="by_heart").json
    assert found["changes"] and max(attempt["tuning_score"] or 0 for attempt in found["attempts"]) > found["before"]
    assert (found["verdict"], found["adopted"], found["after"]) == ("undecided", False, found["before"])
    assert found["choice"]["team"] == "swarm" and found["choice"]["regret"] == found["high"] > 0
    assert winner()["teams"] == ["swarm"] and "variants" not in winner()
    assert len(calls("played")) <= 90


def test_a_gain_that_breaks_a_requirement_is_not_shipped(improve):
    found = improve("--json").json
    between = (found["cost_before"] + found["cost_after"]) / 2
    found = improve("--json", "--max-task-cost", between).json
    assert (found["verdict"], found["adopted"], winner()["teams"]) == ("better", False, ["swarm"])


@pytest.mark.parametrize("team", ["swarm", "single"])
def test_a_shared_tool_is_described_anew_for_all_who_hold_it(improve, team):
    with Path("tasks.csv").open("w") as tasks:
        print("input,expected_calls", *(f"{question(4 * n + 1)},look_up" for n in range(24)), sep="\n", file=tasks)
    calling = (
        'ScriptedModel.call("look_up", order="1") if FIX in told and request.messages[-1].role != "tool" else "No."'
    )
    Path("shop.py").write_text(SHOP.replace('return "Five euros."', f"return {calling}  #"))
    assert improve("--json", writer="for_tool", teams=team).json["verdict"] == "better"
    described = {"tools": {"look_up": f"Finds an order. {FIX}"}}
    assert winner()["variants"][f"{team}-rewritten"]["agents"] == {"billing": described, "shipping": described}
    assert load_team("out").agents["shipping"].tools[0].description == f"Finds an order. {FIX}"


@pytest.mark.parametrize(
    ("writer", "agent", "part", "attempts"),
    [("for_triage", "triage", "instructions", 1), ("for_description", "billing", "description", 2)],
)
def test_a_wrong_route_points_to_the_coordinator_and_then_to_the_description(improve, writer, agent, part, attempts):
    Path("misled").touch()
    write_tasks(48, ",agent", lambda n: ",billing" if n % 4 else ",shipping")
    found = improve("--json", writer=writer).json
    assert (found["verdict"], len(found["attempts"])) == ("better", attempts)
    assert winner()["variants"]["swarm-rewritten"]["agents"][agent][part].endswith(FIX)


def test_a_winner_is_improved_with_the_wording_that_it_has(improve, cli):
    Path("experiment.toml").write_text(
        'suite = "tasks.csv"\nagents = "shop.py"\nmodel = "shop.py:model"\nout = "first"\n[variants.polite]\n'
        'team = "swarm"\nagents.shipping.instructions = "Be kind."\nagents.billing.tools.look_up = "Looks."\n'
    )
    cli("compare", "experiment.toml")
    assert cli("improve", "first/winner.toml", "--writer-model", "shop.py:writer", "--out", "out").code == 0
    billing = {"tools": {"look_up": "Looks."}, "instructions": f"You handle bills. Be brief. {FIX}"}
    agents = {"shipping": {"instructions": "Be kind."}, "billing": billing}
    assert winner()["variants"] == {"polite-rewritten": {"team": "swarm", "agents": agents}}
    assert "holds other results" in cli("improve", "first", "--out", "first").err
    assert cli("improve", "experiment.toml", "--writer-model", "shop.py:writer").code == 0
    assert load("first-improve-polite").improvement.adopted


def test_a_writer_of_rubbish_costs_no_episode_and_changes_nothing(improve):
    done = improve("--json", writer="useless")
    found = done.json
    assert (done.code, found["changes"], found["verdict"], found["after"]) == (0, [], "equivalent", found["before"])
    assert len(calls("asked")) == 8 and all(attempt["problem"] for attempt in found["attempts"])
    assert found["episodes"] == {"tuning": 11, "held_out": 16} and winner()["teams"] == ["swarm"]
    assert improve("--json", writer="useless").json == found and len(calls("asked")) == 8


def test_it_resumes_after_the_writer_fails_and_never_tries_the_held_out_tasks_twice(improve, cli):
    failed = improve(writer="down")
    assert failed.code == 1 and "The writer failed: It is down." in failed.err
    assert "Tuning has not finished" in cli("report", "out").out
    found = improve("--json").json
    assert found["adopted"] and len(calls("played")) == sum(found["episodes"].values())
    played, asked = calls("played"), calls("asked")
    assert improve("--json", episodes=500).json == found
    assert (calls("played"), calls("asked")) == (played, asked)
    write_tasks(60)
    assert "The tasks changed" in improve().err


async def test_an_interruption_while_the_writer_works_ends_the_search(improve):
    given = {"suite": "tasks.csv", "agents": "shop.py", "teams": "swarm", "model": "shop.py:model", "out": "out"}
    setup = ImproveSetup(given | {"writer_model": "shop.py:stuck", "progress": False})
    working = asyncio.create_task(run._improve(setup, Runner(setup.prepared.with_tasks(setup.split.held_out))))
    while not (calls("asked") or working.done()):
        await asyncio.sleep(0.01)
    working.cancel()
    with pytest.raises(asyncio.CancelledError):
        await working
    assert load("out").improvement.episodes == {"tuning": len(calls("played")), "held_out": 0}


def test_an_outage_is_no_failure_of_the_rewrite(improve):
    Path("outage").write_text(" ".join(question(n) for n in range(0, 48, 5)))
    found = improve("--json").json
    lost = sum(int(task) % 5 == 0 and int(task) % 4 > 0 for task in found["held_out"])
    assert lost and (found["tasks"], found["after"], found["verdict"]) == (16 - lost, 1, "better")


@pytest.mark.parametrize("episodes", [24, 31, 45])
def test_few_episodes_are_shared_with_the_final_comparison(improve, episodes):
    found = improve("--json", writer="by_heart", episodes=episodes).json
    assert len(calls("played")) <= episodes and found["changes"]
    assert (len(found["held_out"]), found["tasks"]) == (16, {24: 6, 31: 9, 45: 15}[episodes])


def test_the_cap_on_cost_covers_tuning_the_writer_and_the_verdict(improve):
    too_little = improve("--max-cost", 0.2)
    assert too_little.code == 2 and "too small to prove anything" in too_little.err
    found = improve("--json", "--max-cost", 1.5, writer="by_heart", episodes=500).json
    assert found["changes"] and found["tasks"] == 16 and "--max-cost" in found["tuning_ended"]
    episodes = [*load("out").episodes, *load("out/tuning").episodes]
    writer = sum(attempt["spent"] for attempt in found["attempts"])
    assert writer > 0 and found["spent"] == pytest.approx(writer + sum(each.spent for each in episodes))
    assert 1 < found["spent"] <= 1.5


def test_a_comparison_that_the_cap_cuts_short_gives_no_verdict_until_it_is_resumed(improve):
    whole = improve("--json").json
    with closing(sqlite3.connect("out/runs.sqlite")) as database:  # As if it had been killed when tuning ended.
        database.executescript("DELETE FROM logs; DELETE FROM episodes")
    cut = improve("--json", "--max-cost", whole["spent"] - 0.05)
    assert (cut.code, cut.json["verdict"], cut.json["pairs"], winner()["teams"]) == (1, "undecided", [], ["swarm"])
    assert cut.json["tasks"] > 12
    assert improve("--json").json["low"] == whole["low"]


def test_the_files_own_held_out_part_is_used(improve):
    write_tasks(30, ",split", lambda n: ",Held-out" if n < 8 else ",dev" if n < 12 else ",train")
    assert sorted(map(int, improve("--json").json["held_out"])) == list(range(8))


@pytest.mark.parametrize(
    ("tasks", "more", "keywords", "message"),
    [
        (15, [], {}, "5 of 15 would be held out, and it takes 6. Give at least 16 tasks"),
        (48, [], {"episodes": 23}, "Give at least 24."),
        (48, [], {"episodes": -1}, "--max-episodes cannot be -1"),
        (48, [], {"teams": "swarm,single"}, "Give --teams swarm"),
        (48, ["--distractors", "0,2"], {}, "Give --distractors 2"),
        (48, ["--max-cost", 5], {"writer": "unpriced"}, "the price of writer is unknown"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_spent(improve, tasks, more, keywords, message):
    write_tasks(tasks)
    done = improve(*more, **keywords)
    assert done.code == 2 and message in done.err
    assert not (calls("played") or Path("out").exists())


def test_the_writer_can_be_given_a_price(improve):
    found = improve("--json", "--max-cost", 50, "--price", "writer=0,1000000", writer="unpriced").json
    assert found["attempts"][0]["spent"] == 2
