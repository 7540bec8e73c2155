"""Reading episodes of every kind, in real Chromium."""

import asyncio
import json
import re

import aiohttp
from playwright.sync_api import expect

from scrimmage import Agent, ScriptedModel, Task, compare
from scrimmage.cli.main import main
from scrimmage.core.events import Message, Note, Round
from scrimmage.core.messages import Image
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key
from scrimmage.suites.commons.suite import commons
from scrimmage.suites.multiagentbench.werewolf.suite import werewolf
from tests.support import logs
from tests.support.scripts import call
from tests.support.served import Shop, served
from tests.support.viewing import off_thread, played_into, save, says, uses
from tests.support.werewolf import notes, play_game, random_players

FIRST = "#episode=team/0/0/0"
LEFT_OF = """(node, word) => {
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
  while (!walker.nextNode().data.includes(word));
  range.setStart(walker.currentNode, walker.currentNode.data.indexOf(word));
  range.setEnd(walker.currentNode, range.startOffset + word.length);
  return range.getBoundingClientRect().left;
}"""


def test_a_broadcast_is_heard_by_others_and_its_senders_results_are_not_and_twenty_are_told_apart(browse, tmp_path):
    def settler(request):
        if len(model.requests) > 1:
            return "Done."
        return [call("send_message", to=["everyone"], text="Who has a saw?"), call("work", problem="P99")]

    suite, model = commons(agents=20, rounds=2), ScriptedModel(settler)
    config = EpisodeConfig(suite.games["open"](suite.agents), model, True, model, model, suite.limits, {})
    played_into(tmp_path, play(suite, config, suite.tasks[0], Key("team", 0, 0, 0)))
    page = browse(tmp_path, FIRST)
    expect(page.locator(".card:has(.heard):has-text('Who has a saw?')")).to_contain_text(["and 13 more"])
    expect(page.locator(".card .result")).to_have_count(2)
    expect(page.locator("li:has(.result) :is(.heard, .wire)")).to_have_count(0)
    expect(page.locator(".graph text")).to_have_count(20)
    assert set(page.locator(".graph text").all_text_contents()) == {agent.name for agent in suite.agents}


def test_long_names_keep_what_tells_them_apart(browse, tmp_path):
    names = [f"customer_support_{number}" for number in range(14)]
    save(tmp_path, [says(name, "Hello.", names[0]) for name in names])
    page = browse(tmp_path, FIRST)
    for labels in (page.locator(".graph text"), page.locator(".names b")):
        expect(labels).to_have_count(14)
        assert {text.rpartition("_")[2] for text in labels.all_text_contents()} == set(map(str, range(14)))
    assert page.locator(".names b").evaluate_all("all => all.every(b => b.scrollHeight <= b.clientHeight + 1)")


def test_werewolf_has_roles_on_its_lanes_votes_in_words_and_opponents(browse, tmp_path):
    record = played_into(tmp_path, play_game(werewolf(days=1), random_players(1)[0]))
    page = browse(tmp_path, "#episode=graph/0/0/0")
    expect(page.locator(".facts span")).to_have_text([re.compile(r"^Opponents \(wolves\): \d+ model calls")])
    (roles,), vote = notes(record, "deal"), notes(record, "vote")[0]
    assert set(page.locator(".names b").all_text_contents()) == {"user", *map(" ".join, roles.items())}
    expect(page.locator(".said", has_text="votes").first).to_have_text(f"{vote['by']} votes for {vote['for']} (attack)")
    expect(page.locator(".lanes")).not_to_contain_text('{"')


def test_an_outage_is_not_marked_as_misrouted_and_odd_notes_are_shown(browse, tmp_path):
    odd = [Note(sender="team/a", kind=kind, data=[1]) for kind in ("vote", "deal", "constructor")]
    save(tmp_path, [says("a", "Hello."), *odd], status="provider_error", score=None, routed=False, seconds=None)
    save(tmp_path, trial=1, score=0.0, routed=False)
    page = browse(tmp_path, FIRST + "&beside=team/0/0/1")
    expect(page.locator(".episode .chips")).to_have_text(["", "never reached the right agent"])
    expect(page.locator(".Note code")).to_have_text(["[1]"] * 3)


def test_each_line_runs_in_its_own_direction_and_escapes_are_letters(browse, tmp_path):
    arguments = json.dumps({"to": ["أحمد", "سارة"], "id": 12345678901234567890, "path": "\\u0645\n😀"})
    save(tmp_path, [says("a", "مرحبا order بك\nHello شكرا there!"), *uses("a", "greet", arguments, arguments)])
    page = browse(tmp_path, FIRST)
    readable = r'{"to": ["أحمد", "سارة"], "id": 12345678901234567890, "path": "\\u0645\n😀"}'
    expect(page.locator(".card pre")).to_have_text([readable] * 2)
    prose, called = page.locator(".prose").first, page.locator(".tool pre")
    for node, words in [(prose, "بك order مرحبا"), (prose, "Hello شكرا there !"), (called, "أحمد سارة")]:
        lefts = [node.evaluate(LEFT_OF, word) for word in words.split()]
        assert lefts == sorted(lefts), words


def test_a_huge_result_is_all_there_and_only_what_is_in_sight_is_laid_out(browse, tmp_path):
    text = "مرحبا😀x" * 150_000 + " The end."
    save(tmp_path, uses("a", "dump", result=text))
    page = browse(tmp_path, FIRST)
    page.get_by_role("button", name="Show all").click()
    box = page.locator(".result pre")
    assert box.text_content() == text
    laid_out = """box => [...box.children].filter(block => block.innerText).length"""
    page.wait_for_function(f"() => ({laid_out})(document.querySelector('.result pre'))")
    assert box.evaluate(laid_out) < 10 and box.bounding_box()["height"] < 900


def test_a_late_event_leaves_the_other_side_readable_and_a_missing_one_is_explained(browse, tmp_path):
    for trial in (0, 1):
        save(tmp_path, [says("a", f"Remark {number}.") for number in range(330)], trial=trial)
    page = browse(tmp_path, FIRST + "&beside=team/0/0/1&event=320")
    left, right = (page.locator(".episode").nth(side) for side in (0, 1))
    expect(left.get_by_text("Remark 320.")).to_be_in_viewport()
    expect(right.get_by_text("Remark 0.")).to_be_in_viewport()
    for number in (149, 299, 329):
        right.get_by_text(f"Remark {number}.").scroll_into_view_if_needed()
    right.get_by_role("link", name="#328").press("Enter")
    expect(page.locator(".chosen .prose")).to_have_text(["Remark 320.", "Remark 328."])
    expect(left.locator(".chosen")).to_be_in_viewport()
    for event in ("330", "-1", "last"):
        page.goto(f"{page.url.partition('#')[0]}{FIRST}&event={event}")
        expect(page.get_by_role("alert")).to_contain_text(f"no event {event}. Its events are numbered 0 to 329.")
        expect(page.get_by_role("alert")).to_be_in_viewport()
    page.goto(page.url.replace("event=last", "call=3"))
    expect(page.locator("#call")).to_contain_text("no such model call")


def test_the_round_panel_and_the_lanes_follow_each_other(browse, tmp_path):
    talk = [says("ann", "Hello.", "bob")] * 19
    save(tmp_path, [event for number in range(1, 11) for event in (Round(sender="team", number=number), *talk)])
    page = browse(tmp_path, FIRST + "&event=45")
    shown = page.locator(".rounds output")
    expect(shown).to_contain_text("Round 3 of 10")
    page.get_by_role("slider", name="Round").press("End")
    expect(page.locator(".band.Round", has_text="Round 10")).to_be_in_viewport()
    expect(shown).to_contain_text("Round 10 of 10")
    page.locator("[data-event='105']").evaluate("piece => piece.scrollIntoView()")
    expect(shown).to_contain_text("Round 6 of 10")


def test_a_judges_verdict_and_its_call_are_shown(browse, tmp_path):
    judge = ScriptedModel(['{"reason": "It was curt.", "verdict": "fail"}'])
    terms = {"agents": [Agent("a")], "teams": "single", "out": tmp_path, "floor": False}
    off_thread(compare, [Task(0, "Hi", rubric="Polite")], model=ScriptedModel(["No."]), judge_model=judge, **terms)
    page = browse(tmp_path, "#episode=single/0/0/0")
    expect(page.locator(".why")).to_contain_text("It was curt.")
    expect(page.locator(".blame h2")).to_have_text("The judge failed it")
    page.locator("[data-who=judge] button.model").click()
    expect(page.locator("#call .answer")).to_contain_text('"verdict": "fail"')


def test_a_picture_in_a_message_is_drawn(browse, tmp_path):
    dot = Image("data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='7' height='7'/>")
    save(tmp_path, [Message(sender="@user", audience=("team",), text="What is this?", images=(dot,))])
    expect(browse(tmp_path, FIRST).get_by_alt_text("An attached picture")).to_have_js_property("naturalWidth", 7)


def test_an_imported_log_is_searched_and_read(browse, tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps({"messages": logs.CHAT}))
    off_thread(main, ["analyze", str(tmp_path / "chat.json"), "--out", str(tmp_path / "out")])
    page = browse(tmp_path / "out", "#search=54.20&tool=refund")
    page.locator("#list a").click()
    expect(page.locator("[data-who=boss] .chosen mark")).to_have_text("54.20")
    expect(page.locator(".names b")).to_have_text(["user", "boss", "shop"])
    expect(page.locator(".outcome")).to_contain_text("not scored")


def test_a_served_conversation_is_found_and_keeps_the_readers_place_as_it_grows(browse, tmp_path):
    async def say(text):
        body = {"model": "team", "messages": [{"role": "user", "content": text}]}
        async with served(Shop().team, tmp_path) as url, aiohttp.ClientSession(raise_for_status=True) as client:
            await client.post(f"{url}/v1/chat/completions", json=body, headers={"X-Conversation-Id": "ada"})

    off_thread(asyncio.run, say("add kettle"))
    page = browse(tmp_path, "#search=kettle")
    page.locator("#list a").click()
    expect(page.locator(".result").last).to_contain_text("cart=kettle")
    expect(page.locator(".error, .why, .blame")).to_have_count(0)
    anchor = page.locator(".anchor").nth(2)
    anchor.focus()
    off_thread(asyncio.run, say("add teapot"))
    expect(page.locator(".result").last).to_contain_text("teapot")
    expect(anchor).to_be_focused()
