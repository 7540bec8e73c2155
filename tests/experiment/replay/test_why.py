import json
import random

import msgspec
import pytest

from scrimmage import Agent, InputError, ProviderError, ScriptedModel, Suite, Task, compare, tool
from scrimmage.analysis.failures.explanation import explain
from scrimmage.analysis.failures.findings import read_findings
from scrimmage.analysis.failures.groups import failed_episodes
from scrimmage.experiment.replay.why import replay_failures
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store

NAMES = ("reader", "checker", "writer")
AGENTS = [Agent(name, "", f"You are the {name}.") for name in NAMES]
STEPS = {"reader": 2, "checker": 4, "writer": 6}
PRICE = (1000, 1000)


def relay(wrong):
    """Each agent repeats the last total that it heard, unless `wrong(name)`."""

    def reply(request):
        name = next(name for name in NAMES if f"You are the {name}" in request.instructions)
        heard = " ".join(message.text for message in request.messages)
        return "It is 41." if wrong(name) or "41" in heard else "It is 42."

    return ScriptedModel(reply, price=PRICE)


def failed(folder, culprit="checker", tasks=1, expected="42"):
    suite = Suite("sums", [Task(n, "What is the total?", expected=expected) for n in range(tasks)], AGENTS)
    compare(suite, teams="sequential", model=relay(culprit.__eq__), out=folder, progress=False)
    return suite


def replayed(folder, suite, model, **settings):
    with Store(folder) as store:
        stopped = replay_failures(store, failed_episodes(store), suite=suite, model=model, **settings)
        return explain(store, store.summaries()).to_json()["episodes"], stopped


def blamed(episode):
    return episode["agent"], episode["step"], episode["confirmed"], episode["replay"]["outcome"]


@pytest.mark.parametrize("culprit", NAMES)
def test_it_names_the_agent_and_the_step_among_noisy_reruns(tmp_path, culprit):
    draw = random.Random(1)
    model = relay(lambda _: draw.random() < 0.15)
    (episode,), _ = replayed(tmp_path, failed(tmp_path, culprit), model)
    assert blamed(episode) == (culprit, STEPS[culprit], True, "lost_at_step")
    assert episode["replay"]["model_calls"] == len(model.requests) <= 20 * len(NAMES)


def test_nobody_is_blamed_for_a_task_that_no_rerun_passes(tmp_path):
    model = relay(lambda _: False)
    (episode,), _ = replayed(tmp_path, failed(tmp_path, expected="43"), model)
    assert blamed(episode) == (None, None, False, "fails_from_start")
    assert len(model.requests) <= 20 * len(NAMES)


def test_an_outage_is_no_evidence(tmp_path):
    down = ScriptedModel(lambda _: ProviderError("server_error", "It is down.", retry=False))
    (episode,), _ = replayed(tmp_path, failed(tmp_path), down)
    assert (episode["confirmed"], episode["replay"]["outcome"], episode["replay"]["reruns"]) == (False, "undecided", [])
    assert "It is down." in episode["replay"]["note"]


def test_it_says_the_cost_first_keeps_to_the_cap_and_goes_on_without_paying_twice(tmp_path, capsys):
    suite, model = failed(tmp_path, tasks=4), relay(lambda _: False)
    with Store(tmp_path) as store:
        one = store.summaries()[0].spent
    episodes, stopped = replayed(tmp_path, suite, model, max_cost=3 * one)
    said = capsys.readouterr().err.splitlines()
    assert said[1].startswith("Likely cost: 96 model calls ($") and said[2].startswith("Tools really run again")
    assert "--max-cost" in stopped and not all(episode["confirmed"] for episode in episodes)
    with Store(tmp_path / "reruns") as reruns:
        assert 3 * one <= reruns.spent() <= 4 * one
    episodes, stopped = replayed(tmp_path, suite, model)
    assert not stopped and {blamed(episode) for episode in episodes} == {("checker", 4, True, "lost_at_step")}
    asked = len(model.requests)
    assert replayed(tmp_path, suite, model)[0] == episodes and len(model.requests) == asked


def test_a_cap_needs_a_price(tmp_path):
    with pytest.raises(InputError, match="price of scripted is unknown"):
        replayed(tmp_path, failed(tmp_path), ScriptedModel(["It is 42."]), max_cost=1)


@pytest.mark.parametrize(
    ("text", "expected", "note"),
    [
        ("It is 42.", ("checker", 4, True, "lost_at_step"), ""),
        ("Still 41.", (None, None, False, "fails_from_start"), ""),
        ("It is 42, by order W157.", (None, None, False, "fails_from_start"), "uses W157"),
        ("", (None, None, False, "fails_from_start"), "proposed no correction"),
    ],
)
def test_a_judges_correction_counts_only_if_reruns_bear_it_out(tmp_path, text, expected, note):
    judge = ScriptedModel([json.dumps({"reason": "It changed the total.", "step": 4, "text": text})], name="judge")
    (episode,), _ = replayed(tmp_path, failed(tmp_path), relay("checker".__eq__), judge_model=judge)
    assert blamed(episode) == expected and note in episode["replay"]["note"]
    assert "Never said" not in judge.requests[0].instructions + judge.requests[0].messages[0].text


def test_a_finding_is_dropped_once_its_episode_changes(tmp_path):
    replayed(tmp_path, failed(tmp_path), relay(lambda _: False))
    with Store(tmp_path, write=True) as store:
        (summary,) = store.summaries()
        assert read_findings(store)[summary.key].agent == "checker"
        store.save(Record(msgspec.structs.replace(summary, score=1.0), store.events(summary.key), {}))
        assert read_findings(store) == {}


def test_with_recorded_tools_none_runs_and_a_call_without_a_recording_is_no_evidence(tmp_path):
    ran = []

    @tool
    def total(order: int) -> str:
        """An order's total."""
        ran.append(order)
        return "42"

    def model(order, answer):
        return ScriptedModel(
            lambda r: answer if r.messages[-1].role == "tool" else ScriptedModel.call("total", order=order)
        )

    suite = Suite("sums", [Task(1, "Order 1?", expected="42")], [Agent("clerk", "", "", [total])])
    for folder in "ab":
        compare(suite, teams="single", model=model(1, "41"), out=tmp_path / folder, progress=False)
    ran.clear()
    (episode,), _ = replayed(tmp_path / "a", suite, model(1, "42"), tools="recorded")
    assert (episode["step"], episode["confirmed"]) == (5, True)
    stray = ScriptedModel(lambda r: "41" if "rror" in r.messages[-1].text else ScriptedModel.call("total", order=2))
    (episode,), _ = replayed(tmp_path / "b", suite, stray, tools="recorded")
    assert episode["replay"]["outcome"] == "undecided" and "no recorded result" in episode["replay"]["note"]
    assert ran == []
