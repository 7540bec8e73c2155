import re
from html.parser import HTMLParser

from scrimmage import Score, ScriptedModel, Suite, Task, compare, teams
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
    assert [attributes["id"] for tag, attributes in tags if tag == "figure"] == ["score", "tokens", "cost", "frontier"]
    assert re.search(r"<h1>[^<]*(ship|cannot say)", page, re.IGNORECASE)
    assert "does nothing scores 50%" in page
    shown = cli("report", "out").out
    assert "[bold]" in shown and "\x1b" not in shown
