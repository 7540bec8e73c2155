import re
from html.parser import HTMLParser

from scrimmage import Score, ScriptedModel, Suite, Task, compare, coordination, teams
from tests.support.judging import babbler
from tests.support.scripts import shop

HOSTILE = "<script>alert(1)</script>[bold]\x1b[2J"


def test_the_report_stands_alone_and_text_stays_text(tmp_path, cli):
    suite = Suite(
        HOSTILE, [Task(HOSTILE, "go", tags=[HOSTILE])], [shop], scorers=[lambda _: Score(0.5, HOSTILE, HOSTILE)]
    )
    model = ScriptedModel(lambda _: HOSTILE, name=HOSTILE, price=(1, 1))
    compare(suite, teams={HOSTILE: teams.single, "swarm": "swarm"}, distractors=[0, 1], model=model, out="out")
    page = (tmp_path / "out/report.html").read_text()
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not any(tag in ("script", "link", "img") or {"src", "href"} & set(attributes) for tag, attributes in tags)
    assert [attributes["id"] for tag, attributes in tags if tag == "figure"] == ["frontier", "score", "tokens", "cost"]
    assert re.search(r"<h1>[^<]*(ship|best bet)", page, re.IGNORECASE)
    assert "Doing nothing scores 50%" in page
    shown = cli("report", "out").out
    assert "[bold]" in shown and "\x1b" not in shown


def test_measures_keep_to_their_scales_and_those_of_one_agent_or_round_are_folded_away(tmp_path, cli, monkeypatch):
    def measures(episode):
        n = episode.task.id
        return {"runs": n, "safety": 3 + n, "price": 1234, "never": None, "kpi_ann": n, "coordination_round_1": 2}

    tasks = [Task(number, "go", expected="ok") for number in (0, 1)]
    suite = Suite("measured", tasks, [shop], metrics=[measures, coordination()])
    compare(suite, teams="single", model=ScriptedModel(lambda _: "ok"), judge_model=babbler(), out="out")
    shown = " ".join(cli("report", "out").out.split())
    assert (
        "runs 0.5 (0 to 1) safety 3.5 (1 to 5) price 1,234 " in shown
        and "never" not in shown
        and "_round_" not in shown
    )
    assert "could not be read: single 2 of 2" in shown
    folded = (tmp_path / "out/report.html").read_text().partition("<details>")[2]
    assert "kpi_ann" in folded and "coordination_round_1" in folded
    monkeypatch.setattr("scrimmage.report.terminal.PIPED_WIDTH", 20)
    assert "runs 0.5 safety 3.5 price 1,234 " in " ".join(cli("report", "out").out.split())
