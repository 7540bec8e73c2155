"""report.html as Chromium shows it."""

import re
import shutil
from itertools import product
from pathlib import Path

import pytest

from scrimmage import Agent, ScriptedModel, Task, compare, load
from scrimmage.core.usage import Usage
from scrimmage.harness.record import Diagnosis, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.report.charts import charts
from scrimmage.report.html import write_report
from tests.experiment.improve.test_run import FIX, improve  # noqa: F401
from tests.experiment.search.test_run import search  # noqa: F401
from tests.report.viewer.conftest import tab  # noqa: F401

TASKS = [Task(number, f"Question {number}", expected="done") for number in range(6)]


@pytest.fixture
def read(tab):  # noqa: F811
    def open_report(folder, width=1200):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((Path(folder) / "report.html").resolve().as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        return tab

    return open_report


@pytest.fixture
def no_charts(monkeypatch):
    monkeypatch.setattr("scrimmage.report.html.charts", lambda _: {})  # Drawing them takes most of the time.


def episode(team, task, score, cost=0.01, trial=0, cause="missing_call"):
    return Summary(
        team=team,
        distractors=0,
        task=task,
        trial=trial,
        score=score,
        status="provider_error" if score is None else "ok",
        usage=Usage(model_calls=1, input_tokens=100, output_tokens=0, cost=cost),
        diagnosis=Diagnosis(cause, "refund", "<i>No refund</i>", "clerk") if score == 0 else None,
    )


def stored(folder, episodes):
    with Store(folder, write=True) as store:
        for each in episodes:
            store.save(Record(each, [], {}))
    write_report(load(folder))
    return folder


def sweep(folder, reply=lambda _: "done", tasks=TASKS, **settings):
    model = ScriptedModel(reply, price=(0, 500_000))  # A dollar a call.
    return compare(tasks, agents=[Agent("a")], teams="single", model=model, out=folder, concurrency=1, **settings)


def test_it_opens_with_the_choice_beside_the_frontier_and_then_the_failures(read, tmp_path, monkeypatch):
    monkeypatch.setattr("scrimmage.report.html.charts", lambda results: {"frontier": charts(results)["frontier"]})
    teams = [("dear", 19, 0.13), ("<u>fair</u>", 19, 0.06), ("cheap", 2, 0.02)]
    episodes = [
        episode(team, task, float(task < solved), cost, cause="wrong_tool" if task == 19 else "missing_call")
        for (team, solved, cost), task in product(teams, range(20))
    ]
    page = read(stored(tmp_path, episodes))
    assert page.inner_text("h1") == "Best bet: <u>fair</u>"
    risk = f"{load(tmp_path).choice.regret * 100:.0f} points"
    assert page.locator(".figures b").all_inner_texts() == ["95%", "$0.0600", risk]
    assert page.locator(".next code").all_inner_texts() == [f"scrimmage why {tmp_path}"]
    words, chart = (page.locator(part).bounding_box() for part in (".next", "#frontier"))
    assert words["x"] + words["width"] < chart["x"] and chart["y"] < words["y"] < chart["y"] + chart["height"] < 800

    def middle(text):
        box = page.locator("#frontier").get_by_text(text, exact=True).bounding_box()
        return box["x"] + box["width"] / 2

    assert middle("Choice") == pytest.approx(middle("$0.06"), abs=3)
    ticks = [text for text in page.locator("#frontier text").all_text_contents() if text.startswith("$")]
    assert ticks == [f"$0.{cents:02}" for cents in range(0, 15, 2)]

    assert page.locator("h2").all_inner_texts()[:3] == ["What goes wrong", "Team against team", "Score and cost"]
    largest, other = page.locator(".group").all_inner_texts()
    assert re.match(r"17 85%\s+An expected call was never made", largest) and "<i>No refund</i>" in largest
    assert "The choice has none of these." in largest and "The choice has 1 of these." in other
    win = page.locator(".pair.better").first
    assert win.inner_text().startswith("<u>fair</u> is better than cheap by 85.0 points (+")
    assert win.locator(".zero").bounding_box()["x"] < win.locator(".range").bounding_box()["x"]


def test_81_teams_with_long_names_fit_a_phone(read, tmp_path):
    names = [
        f"planner={'Long' * 12}-{a} + solver=A rather long model's name {b}" for a, b in product(range(9), repeat=2)
    ]
    episodes = [
        episode(team, task, float(task < place % 3), cost=0.0002 * 1.07**place)
        for (place, team), task in product(enumerate(names), range(2))
    ]
    page = read(stored(tmp_path, episodes), width=360)
    assert page.inner_text("h1") == f"Best bet: {names[2]}"
    drawn = page.locator("#frontier").text_content()
    assert "73 other teams" in drawn and "log scale" in drawn and "$0.0003" in drawn and "…" not in drawn
    scales = page.locator("svg").evaluate_all("all => all.map(svg => svg.getScreenCTM().a)")
    assert len(scales) == 4 and min(scales) * 12 >= 8.5
    assert page.locator(".pair:visible").count() == 10 and page.locator(".pair").count() == 80
    rows = page.locator("#teams tr:has(td)")
    assert rows.count() == 81 and rows.first.locator("th").inner_text() == f"{names[2]} choice"
    score = rows.first.locator("td").first.bounding_box()
    assert score["x"] + score["width"] < 360
    assert page.evaluate("document.documentElement.scrollHeight") < 15 * 800


@pytest.mark.usefixtures("no_charts")
def test_an_outage_costs_pass_2_a_task_and_not_the_figure(read, tmp_path):
    scores = [(1, 1), (1, 1), (1, 0), (0, 0), (1, None)]
    stored(tmp_path, [episode("a", n, each[trial], trial=trial) for n, each in enumerate(scores) for trial in (0, 1)])
    (cell,) = load(tmp_path).cells
    assert (cell.pass_k, cell.pass_k_tasks) == ({"1": 0.7, "2": 0.5}, {"1": 5, "2": 4})
    page = read(tmp_path)
    assert page.locator("table:has-text('pass^2') td").all_inner_texts() == ["70%", "50% on 4 of 5 tasks"]
    assert "--trials" not in page.inner_text("body")
    assert "--trials" in (stored(tmp_path / "once", [episode("a", 0, 1)]) / "report.html").read_text()


@pytest.mark.usefixtures("no_charts")
def test_a_capped_or_killed_sweep_says_so_above_its_choice(read, cli, tmp_path):
    sweep("out", max_cost=2)
    page = read("out")
    assert re.match(r"These results are incomplete\..*Episodes left: 4 of 6\.", page.inner_text(".alert"))
    assert page.locator(".alert").bounding_box()["y"] < page.locator("h1").bounding_box()["y"]
    assert "$2.00 spent" in page.inner_text(".kicker")
    sweep("out")

    def leave_as_a_kill_would(_):
        shutil.copytree(tmp_path / "out", tmp_path / "killed", dirs_exist_ok=True)
        return "done"

    sweep("out", leave_as_a_kill_would, trials=2)
    assert read("out").locator(".alert").count() == 0
    assert "out of date" in read("killed").inner_text(".alert")
    assert cli("report", "killed", "--json").json["remaining"] == 1
    assert "killed before it ended. Episodes left: 1 of 12." in read("killed").inner_text(".alert")


@pytest.mark.usefixtures("no_charts")
def test_after_a_failed_gate_nothing_says_to_serve(read, cli):
    Path("tasks.csv").write_text("input,expected\n" + "".join(f"q{n},right\n" for n in range(10)))
    Path("agents.py").write_text(
        "from scrimmage import Agent, ScriptedModel\nagents = [Agent('a')]\n"
        "good, bad = ScriptedModel(lambda _: 'right'), ScriptedModel(lambda _: 'wrong')"
    )
    command = ("compare", "tasks.csv", "--agents", "agents.py", "--teams", "single", "--model")
    cli(*command, "agents.py:good", "--out", "before")
    assert "scrimmage serve before/winner.toml" in Path("before/report.html").read_text()
    for arguments in ((*command, "agents.py:bad", "--out", "now", "--gate", "before"), ("report", "now")):
        said, page = cli(*arguments).err, read("now")
        assert "Next: scrimmage why now" in said and "serve" not in said + page.inner_text(".next")
        assert page.inner_text("h1") == "The gate fails" and "fell from 100% to 0%" in page.inner_text(".alert")
    cli(*command, "agents.py:bad", "--out", "now", "--trials", 2)
    assert load("now").gate is None


def test_a_search_shows_where_its_money_went(read, search):  # noqa: F811
    tried = sorted(search("--json", budget=0.15).json["search"]["tried"], key=lambda each: -each["spent"])
    page = read("out", width=360)
    rows = page.locator("#search tr:has(td)")
    assert rows.locator("td:first-of-type").all_inner_texts() == [f"${each['spent']:.4f}" for each in tried]
    shades = rows.evaluate_all(
        "rows => rows.map(r => [...r.querySelectorAll('.periods i')].map(i => +i.style.opacity))"
    )
    assert [sum(shade**2 for shade in period) for period in zip(*shades, strict=True)] == pytest.approx([1] * 20, 0.03)
    assert "writer: large" in page.inner_text("#search") and page.locator("#pairs").count() == 0


def test_a_rewrite_that_is_not_proven_is_shown_as_not_adopted(read, improve):  # noqa: F811
    improve(writer="by_heart")
    page = read("out", width=360)
    assert page.inner_text("h1") == "Keep swarm as it is"
    assert page.locator("h2").first.inner_text() == "What was tried, and not adopted"
    assert page.locator("#teams th:has-text('choice')").all_inner_texts() == ["swarm choice"]


def test_an_improvement_shows_its_diff_and_where_its_money_went(read, improve):  # noqa: F811
    improve()
    page = read("out", width=360)
    assert page.inner_text("h1") == "Ship the rewrite of swarm"
    assert page.locator("h2").all_inner_texts()[:2] == ["What changed", "Where the money went"]
    assert (page.locator("ins").all_inner_texts(), page.locator("del").count()) == ([FIX], 0)
    assert re.search(r"Spent: \S+ \(tuning \S+, writer \S+, held-out", page.inner_text("#improvement"))
    assert page.locator(".next code").all_inner_texts() == ["scrimmage serve out/winner.toml"]
