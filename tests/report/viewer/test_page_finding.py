"""Finding episodes and getting about, in real Chromium."""

import re
import socket
import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from scrimmage import Agent, ScriptedModel, Task, compare
from scrimmage.analysis.comparison import read_comparison
from scrimmage.analysis.failures.findings import ReplayFinding, RerunCount, keep_findings, version_of
from scrimmage.harness.record import Diagnosis, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.harness.sweep_state import SweepState
from scrimmage.report.viewer.server import Viewer
from scrimmage.util.event_loop import in_background
from tests.support.viewing import off_thread, save, says, uses

SMALL_TALK = [says("a", f"Remark {number}") for number in range(40)]


def save_scores(folder, **by_team):
    """For each team, the scores of each task's trials."""
    with Store(folder, write=True) as store:
        for team, tasks in by_team.items():
            for task, scores in enumerate(tasks):
                for trial, score in enumerate(scores):
                    summary = Summary(team=team, distractors=0, task=task, trial=trial, status="ok", score=score)
                    store.save(Record(summary, [says("a", "Hello.")], {}))


def test_a_search_and_a_tool_open_at_the_hit_even_one_that_is_folded_away(browse, tmp_path):
    looked_up = uses("a", "look_up", result="Filler. " * 200 + "A blue kettle.")
    save(tmp_path, [*SMALL_TALK, says("a", "The Kettle is blue."), *SMALL_TALK, *looked_up])
    save(tmp_path, [says("a", "A red kettle."), *uses("a", "refund")], task=1)
    page = browse(tmp_path)
    page.get_by_label("Search", exact=True).fill("blue kett")
    expect(page.locator("#list .hit")).to_have_text(["The Kettle is blue."])
    page.locator("#list a").click()
    chosen = page.locator(".chosen")
    expect(chosen.locator("mark")).to_have_text(["Kettle", "blue"])
    expect(chosen).to_be_in_viewport()
    page.keyboard.press("n")
    expect(chosen).to_contain_text("A blue kettle.match 2 of 2")
    expect(chosen.locator("mark").first).to_be_in_viewport()

    page.keyboard.press("o")
    page.get_by_role("button", name="Clear filters").click()
    expect(page.get_by_label("Tool").locator("option")).to_have_text(["Any tool", "look_up (1)", "refund (1)"])
    page.get_by_label("Tool").select_option("look_up")
    expect(page.locator("#list .hit")).to_have_text(["look_up {}"])
    page.locator(".overview td a").click()
    expect(chosen).to_have_attribute("data-event", "81")
    expect(chosen).to_be_in_viewport()


def test_a_group_of_failure_opens_at_the_blamed_step_which_replays_overrule(browse, tmp_path):
    diagnosis = Diagnosis("wrong_tool", "refund", "a called refund.", "a", 40)
    save(tmp_path, [*SMALL_TALK, *uses("a", "refund")], score=0.0, diagnosis=diagnosis)
    save(tmp_path, SMALL_TALK, task=1, score=0.0, status="limit", reason="model_calls")
    page = browse(tmp_path)
    page.get_by_label("Group of failure").select_option(label="A wrong tool in place of the expected one (1)")
    expect(page.locator("#list .what")).to_have_text(["team task 0"])
    page.locator("#list a").click()
    expect(page.locator(".chosen:has-text('refund') .blamed")).to_be_in_viewport()
    expect(page.locator(".blame")).to_contain_text("Blamed: a at step #40. Read from the log")
    with Store(tmp_path) as store:
        failed, reruns = store.summaries()[0], [RerunCount(7, 4, 3), RerunCount(8, 4, 0)]
        found = {"outcome": "lost_at_step", "agent": "a", "step": 7, "reruns": reruns}
        keep_findings(store, [ReplayFinding(key=failed.key, version=version_of(failed), **found)])
    expect(page.locator(".blame")).to_contain_text(re.compile(r"step #7\. Reruns confirm it.*3 of 4 reruns passed"))
    expect(page.locator(".piece:has(.blamed)")).to_contain_text(["Remark 7Lost at this step"])


def test_the_tasks_on_which_two_teams_differ_open_side_by_side(browse, tmp_path):
    save_scores(tmp_path, a=[[1], [1], [0], [1], [1]], b=[[0], [1], [1], [None], [0.5]], c=[[0]] * 5)
    page = browse(tmp_path)
    page.get_by_label("First of two").select_option(label="a")
    page.get_by_label("Second of two").select_option(label="b")
    expect(page.locator(".overview tbody th")).to_have_text(["0", "2", "4"])
    told = "Of 4 tasks with a score for both, a did better on 2 and b on 1. They are level on 1."
    expect(page.locator(".pairing")).to_have_text(told)
    page.locator(".overview td .failed").last.click()
    expect(page.locator(".episode h1")).to_have_text(["a task 2 · trial 0", "b task 2 · trial 0"])


def test_a_team_has_the_reports_score_whatever_the_filters(browse, tmp_path):
    save_scores(tmp_path, a=[[1, 1, 1], [0, None], [1, 0], [1]])
    with Store(tmp_path) as store:
        (cell,) = read_comparison(store).cells
    assert cell.score == 0.625  # Over episodes it is 5 of 7, and a browser would round it up.
    page = browse(tmp_path)
    expect(page.locator("thead th").last).to_have_text(f"a{cell.score:.0%} over 4 tasks")
    page.get_by_label("Outcome").select_option("failed")
    expect(page.locator("thead th").last).to_have_text("a62% over all 4 tasks2 of 8 episodes shown")
    expect(page.locator(".overview h1")).to_have_text("2 tasks, 2 episodes of 8, filtered")


def test_a_capped_sweep_says_so_and_the_report_is_of_the_folder_as_it_is(browse, tmp_path):
    tasks = [Task(number, "Hello?", expected="yes") for number in range(30)]
    terms = {"agents": [Agent("a")], "teams": "single", "out": tmp_path, "concurrency": 1, "max_cost": 0.1}
    left = off_thread(compare, tasks, model=ScriptedModel(lambda _: "yes", price=(1000, 1000)), **terms).remaining
    assert 0 < left < 30
    page = browse(tmp_path)
    told = rf"Stopped by --max-cost · {30 - left} of 30 planned episodes · \$0\.\d+ spent, cap \$0\.1000"
    expect(page.locator(".progress")).to_have_text(re.compile(told))
    save(tmp_path, team="latecomer")
    assert "latecomer" in page.request.get(page.get_by_role("link", name="Report").evaluate("a => a.href")).text()


def test_a_running_sweep_is_seen_to_be_killed(browse, tmp_path):
    with Store(tmp_path, write=True) as store:
        SweepState(state="running", planned=9, remaining=9).save(store)
        page = browse(tmp_path)
        expect(page.locator(".progress")).to_contain_text("Running · 0 of 9 planned episodes")
    expect(page.locator(".notice")).to_contain_text("The sweep was killed before it ended.")


def test_back_returns_to_the_place_in_the_overview_and_an_update_keeps_the_focus(browse, tmp_path):
    save_scores(tmp_path, a=[[1]] * 70)
    page = browse(tmp_path)
    square = page.locator(".overview [data-id='a/0/65/0']")
    while not square.count():
        page.locator(".overview tbody tr").last.scroll_into_view_if_needed()
    square.focus()
    where = square.bounding_box()
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_be_visible()
    page.go_back()
    expect(square).to_be_focused()
    assert square.bounding_box() == where
    save(tmp_path, team="a", task=70)
    expect(page.locator(".overview h1")).to_contain_text("71 episodes")
    expect(square).to_be_focused()
    assert square.bounding_box() == where


def test_back_closes_a_calls_panel_and_the_keyboard_reaches_an_events_link(browse, sweep):
    page = browse(sweep)
    page.locator("#list a").first.click()
    page.locator("button.model").first.click()
    expect(page.locator("#call")).to_be_visible()
    page.go_back()
    expect(page.locator("#call")).to_be_hidden()
    page.go_forward()
    expect(page.locator("#call")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("0$"))
    page.locator("button.model").last.focus()
    page.keyboard.press("Tab")
    expect(page.locator(".anchor:focus")).to_have_css("opacity", "1")
    page.keyboard.press("Enter")
    expect(page.locator(".chosen")).to_contain_text("shipped")
    page.evaluate("history.go(-2)")
    expect(page.locator(".overview")).to_be_visible()


def test_a_narrow_window_reaches_the_overview_the_list_and_an_episode(browse, sweep):
    page = browse(sweep)
    page.set_viewport_size({"width": 390, "height": 700})
    expect(page.locator(".overview td a").first).to_be_in_viewport()
    page.get_by_role("link", name="Search and list").click()
    page.get_by_label("Search", exact=True).fill("lost")
    expect(page.locator("#list .what")).to_have_text(["swarm task 1"])
    page.locator("#list a").click()
    page.get_by_role("link", name="← Episodes").click()
    page.get_by_role("link", name="Overview", exact=True).click()
    expect(page.locator(".overview td a")).to_have_count(1)
    expect(page.locator(".overview td a")).to_be_in_viewport()


@contextmanager
def running(folder):
    viewer, stopped = Viewer(folder), threading.Event()

    async def serve():
        try:
            await viewer.serve()
        finally:
            stopped.set()

    serving = in_background(serve())
    try:
        yield viewer.url
    finally:
        serving.cancel()
        assert stopped.wait(15)


def test_a_restarted_viewer_has_its_address_again_and_the_open_page_goes_on(browse, sweep, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as another_viewer:
        monkeypatch.setattr("scrimmage.report.viewer.server.DEFAULT_PORT", another_viewer.getsockname()[1])
        with running(sweep) as url:
            page = browse(sweep, url=url)
            expect(page.get_by_label("Tool")).to_be_visible()
    expect(page.locator("#connection")).to_contain_text("The viewer has stopped")
    page.get_by_label("Search", exact=True).fill("question")
    expect(page.locator("#caveat")).to_contain_text("The viewer has stopped")
    with running(sweep) as again:
        assert again == url
        expect(page.locator("#connection")).to_be_empty()
        page.locator("#list a").first.click()
        expect(page.locator(".card").first).to_contain_text("Question 0")
