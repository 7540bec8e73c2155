"""The viewer in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from scrimmage.analysis.coordination.transcript import JUDGED
from scrimmage.core.events import FinalState, Message, ModelCall, Note, Retry, Round, RunEnded, ToolResult
from scrimmage.core.messages import Image, Private, ToolCall
from scrimmage.core.prompt import Prompt, ToolSchema
from scrimmage.core.usage import UNREPORTED
from scrimmage.harness.store import Store
from tests.experiment.search.test_run import search  # noqa: F401
from tests.support.viewing import save, says

HOSTILE = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"


def test_from_the_overview_to_a_failure_its_lanes_and_what_the_model_saw(browse, sweep):
    page = browse(sweep)
    assert "swarm" in page.request.get(page.get_by_role("link", name="Report").evaluate("a => a.href")).text()
    page.locator(".overview td .failed").click()
    expect(page.locator(".why tr").last.locator("th, td")).to_have_text(["order.status", "'shipped'", "'lost'"])
    expect(page.locator(".metric").first).to_have_text("patience 0.25")
    expect(page.locator(".names b")).to_have_text(["user", "triage", "shop"])
    expect(page.locator(".handoff")).to_contain_text("triage hands off to shop")
    expect(page.locator("[data-who=shop]").first).to_contain_text(re.compile(r'order_status.*"17".*"shipped"'))
    expect(page.locator(".heard").last).to_have_text("heard by user, triage")
    lefts = [page.locator(f"[data-who={name}] .card").first.bounding_box()["x"] for name in ("user", "triage", "shop")]
    assert lefts == pytest.approx([name.bounding_box()["x"] for name in page.locator(".names b").all()], abs=1)
    assert lefts[0] + 50 < lefts[1] < lefts[2] - 50

    page.locator("button.model").last.click()
    expect(page.locator("#call h3")).to_have_text(["answer", "system", "tools", "user", "assistant", "tool"])
    expect(page.locator("#call")).to_contain_text("You run the shop.")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#call h2")).to_have_text("What shop saw call 2 of 3")
    expect(page.locator("#call")).not_to_contain_text("shipped")
    expect(page.locator("#call .answer")).to_contain_text(re.compile(r'order_status.*"17"'))
    page.goto(page.locator("#call").get_by_role("link", name="Link").evaluate("a => a.href"))
    page.reload()
    expect(page.locator("#call h2")).to_have_text("What shop saw call 2 of 3")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"#episode=swarm/0/1/0$"))


def test_filters_keys_side_by_side_and_links(browse, sweep):
    page = browse(sweep, "#team=swarm")
    rows = page.locator("#list .what")
    expect(rows).to_have_text(["swarm task 0", "swarm task 1"])
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Outcome").select_option("failed")
    expect(rows).to_have_text(["swarm task 1"])
    page.get_by_role("button", name="Clear filters").click()
    page.keyboard.type("/TAG0 sing")
    expect(rows).to_have_text(["single task 0"])
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Only where teams disagree").check()
    expect(rows).to_have_text(["single task 1", "swarm task 1"])
    page.keyboard.type("jjc")
    titles = page.locator(".episode h1")
    expect(titles).to_have_text(["swarm task 1 · trial 0", "single task 1 · trial 0"])
    left, right = (title.bounding_box() for title in titles.all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    page.reload()
    expect(titles).to_have_count(2)
    page.go_back()
    expect(titles).to_have_count(1)
    page.goto(page.url.replace("swarm/0/1/0", "swarm/0/9/0"))
    expect(page.locator("main")).to_contain_text("no episode swarm/0/9/0")


def test_markup_stays_text_everywhere(browse, tmp_path):
    name = HOSTILE.replace("/", "%2F")
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>top.ran=1</script></svg>'
    prompt = Prompt(HOSTILE, (ToolSchema(HOSTILE, HOSTILE, {HOSTILE: HOSTILE}),))
    said = {"text": HOSTILE, "private": Private(HOSTILE), "images": (Image("http://127.0.0.1:1/a.png"),)}
    asked = {"sender": name, "model": HOSTILE, "usage": UNREPORTED, "seconds": 1, "prompt": prompt.digest, "seen": 0}
    events = [
        Retry(sender=name, reason=HOSTILE, delay=1),
        ModelCall(**asked, role="judge", characters=9000),
        ModelCall(**asked, role="worker"),
        Message(sender=name, audience=(name, "b"), calls=(ToolCall("1", HOSTILE, HOSTILE),), **said),
        ToolResult(sender=name, audience=(name, "b"), call_id="1", tool=HOSTILE, text=HOSTILE),
        Message(sender="b", audience=(name,), text=HOSTILE),
        Note(sender=name, kind=HOSTILE, data={HOSTILE: HOSTILE}),
        RunEnded(sender=name, status="limit", reason=HOSTILE, detail=HOSTILE),
        FinalState(sender="@system", state={"pictures": {HOSTILE: picture}, HOSTILE: HOSTILE}),
    ]
    texts = dict.fromkeys(("team", "task", "reason", "detail"), HOSTILE)
    lists = {"flags": (HOSTILE,), "tags": (HOSTILE,), "metrics": {HOSTILE: None}}
    save(tmp_path, events, {prompt.digest: prompt}, score=0.0, **texts, **lists)
    page = browse(tmp_path)
    page.locator(".overview td a").click()
    expect(page.locator(".Message .prose").first).to_have_text(HOSTILE)
    expect(page.locator(".retry")).to_contain_text(HOSTILE)
    expect(page.locator(".metric")).to_have_text(f"{HOSTILE} unknown")
    expect(page.locator(".graph")).to_be_visible()
    page.keyboard.press("m")
    expect(page.locator("#call")).to_contain_text("cannot be rebuilt")
    for _ in range(2):
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        expect(page.locator("details:not(:has(> div))[open]")).to_have_count(0)
    expect(page.locator(".state")).to_contain_text(HOSTILE)
    expect(page.locator("main img, dialog img, aside img")).to_have_count(1)
    expect(page.locator(".pictures img")).to_have_js_property("naturalWidth", 9)
    assert page.locator(".pictures img").get_attribute("src").startswith("data:image/svg+xml")
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#call")).to_contain_text("only its usage was logged")


def test_it_follows_a_running_sweep_and_a_served_conversation_is_no_error(browse, tmp_path):
    with Store(tmp_path, write=True):
        page = browse(tmp_path)
        expect(page.locator("main")).to_contain_text("No episode has ended yet")
    page.get_by_label("Follow").check()
    save(tmp_path, [says("a", "Hello.")], score=None)
    expect(page.locator(".outcome")).to_contain_text("not scored")
    expect(page.locator(".error, .why")).to_have_count(0)
    save(tmp_path, [says("a", "Hello."), says("a", "More.")], score=None, seconds=2)
    expect(page.locator(".Message .prose")).to_have_text(["Hello.", "More."])


def test_a_link_reaches_deep_into_a_long_log_in_a_narrow_dark_window(browse, tmp_path):
    save(tmp_path, [says(f"agent{number % 40}", f"Remark {number} " + "x" * 200, "agent0") for number in range(400)])
    page = browse(tmp_path)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(page.url + "#episode=team/0/0/0&event=390")
    expect(page.locator(".chosen")).to_contain_text("Remark 390")
    expect(page.locator(".chosen")).to_be_in_viewport()
    assert page.evaluate("[document.body, document.querySelector('main')].map(e => e.scrollWidth)") == [360, 360]
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")


def test_coordination_is_stepped_through_the_rounds_and_leads_to_its_events(browse, tmp_path):
    def looks(number):
        asked = Message(sender="team/cy", audience=("team/cy",), text="", calls=(ToolCall(number, "dig", "{}"),))
        return [asked, ToolResult(sender="team/cy", audience=("team/cy",), call_id=number, tool="dig", text="Rock.")]

    events = [
        Round(sender="team", number=1),
        says("ann", "Bob, open gate 7.", "bob"),
        Note(sender="team/bob", kind="milestone", data={"text": "Gate 7 is open", "agents": ["bob"]}),
        Round(sender="team", number=2),
        says("bob", "It is open.", "ann", "cy"),
        *[event for number in "1234" for event in looks(number)],
        Note(sender="@judge", kind=JUDGED, data={"failures": [], "agent": "ann", "step": 1, "reason": "Wrong gate."}),
    ]
    save(tmp_path, events)
    page = browse(tmp_path, "#episode=team/0/0/0")
    expect(page.locator(".band.Round b")).to_have_text(["Round 1", "Round 2"])
    expect(page.locator(".curve circle")).to_have_count(2)
    expect(page.locator(".talk title")).to_have_text(["ann → bob: 1"])
    page.get_by_role("slider", name="Round").press("ArrowRight")
    expect(page.locator(".talk title")).to_have_text(["bob → ann: 1", "bob → cy: 1"])
    page.get_by_label("Previous round").click()
    expect(page.locator(".rounds output")).to_contain_text("Round 1 of 2")
    expect(page.get_by_label("Roles")).to_contain_text("bob champion")
    expect(page.get_by_label("Roles")).not_to_contain_text("null")
    page.get_by_label("Milestones").locator("li", has_text="Gate 7 is open").get_by_role("link").click()
    expect(page.locator(".chosen")).to_have_attribute("data-event", "2")
    page.get_by_label("Flags").locator("li", has_text="repeated step").get_by_role("link").first.click()
    expect(page.locator(".chosen")).to_contain_text("dig")
    page.get_by_label("A judge's findings").locator("li", has_text="Wrong gate.").get_by_role("link").click()
    expect(page.locator(".chosen")).to_contain_text("Bob, open gate 7.")


def test_a_search_fits_the_window_and_warns_of_its_plain_means(browse, search, tmp_path):  # noqa: F811
    search(budget=0.2)
    page = browse(tmp_path / "out")
    page.set_viewport_size({"width": 1100, "height": 800})
    expect(page.locator(".overview .notice")).to_contain_text("means are over different tasks")
    last = page.locator(".overview thead th").nth(4).bounding_box()
    assert last["x"] + last["width"] <= 1100
