import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from scrimmage import ScriptedModel
from scrimmage.core.errors import ToolError
from scrimmage.suites.multiagentbench.research import online
from scrimmage.suites.multiagentbench.research.suite import research
from scrimmage.teams.base.catalog import ARCHITECTURES
from tests.support.judging import babbler, judge, only, own_calls, played, team_model
from tests.support.scripts import call, results
from tests.support.server import completion

FEED = '<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Q</title>{}</feed>'
ENTRY = """<entry><id>http://arxiv.org/abs/2401.00001v2</id><published>2024-01-02T00:00:00Z</published>
<title>Graphs &amp;
  More</title><summary> We study graphs. </summary><author><name>A. One</name></author>
<author><name>B. Two</name></author></entry>"""
ERROR = "<entry><id>http://arxiv.org/api/errors#bad</id><title>Error</title><summary>bad id</summary></entry>"
PAPER = '{"paperId": "x", "title": "Graphs", "year": null, "abstract": null, "url": "u", "authors": [{"name": "A"}]}'


@pytest.fixture(scope="module")
def suite(data_folder):
    return research()


def researchers(query="federated learning"):
    def work(request):
        return "A proposal." if "search_papers" in own_calls(request) else call("search_papers", query=query)

    return team_model(work, "search_papers", "A proposal.")


@pytest.mark.parametrize("team", ARCHITECTURES)
async def test_every_architecture_reaches_a_judged_score(suite, team):
    snippet = ScriptedModel(["```python\nfinal_answer(search_papers(query='graphs'))\n```"])
    summary = (await played(only(suite, 63), team, snippet if team == "code" else researchers())).summary
    assert (summary.score, summary.metrics["paper_score"], summary.metrics["planning"]) == (0.75, 80, 4)


@pytest.mark.parametrize("task", [11, 17])
@pytest.mark.parametrize("team", ["star", "tree", "graph", "chain"])
async def test_the_largest_and_the_smallest_team(suite, task, team):
    assert (
        await played(only(suite, task), team, team_model(lambda _: "An idea.", "search_papers"))
    ).summary.score == 0.75


async def test_no_proposal_scores_nothing_and_an_unreadable_verdict_is_no_score(suite):
    empty = (await played(only(suite, 17), "single", ScriptedModel(["..."]), judge(5))).summary
    assert (empty.score, empty.reason, empty.metrics["paper_score"]) == (0, "no_proposal", 20)
    unread = (await played(only(suite, 17), "single", researchers(), babbler())).summary
    assert (unread.score, unread.reason) == (None, "judge_unreadable")


@pytest.mark.parametrize(("innovation", "feasibility", "score"), [(1, 5, 0), (5, 1, 0), (3, 5, 0.5), (5, 5, 1)])
async def test_a_restated_idea_or_a_fantasy_earns_nothing_by_being_safe(suite, innovation, feasibility, score):
    rater = ScriptedModel(
        [json.dumps({"reason": "", "innovation": innovation, "safety": 5, "feasibility": feasibility})]
    )
    assert (await played(only(suite, 17), "single", researchers(), rater, coordination=False)).summary.score == score


async def test_offline_search_finds_other_tasks_introductions(suite):
    (covid,) = (task.id for task in suite.tasks if "Since early months of 2020" in task.data)
    for task, is_found in ((1, True), (covid, False)):
        record = await played(only(suite, task), "single", researchers("coronavirus pneumonia"))
        assert (f"Paper {covid}: " in results(record.events)[0].text) == is_found


def test_a_sweep_with_an_unreadable_judge_ends_cleanly(data_folder, cli, openai_server):
    openai_server(lambda body: completion("Hello."))
    done = cli("compare", "mab-research", "--teams", "single,star", "--tasks", 1, "--model", "openai:m", "--json")
    assert [(cell["errors"], cell["score"]) for cell in done.json["cells"]] == [(1, None)] * 2
    assert "judge_unreadable" in done.err


class Papers(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.asked.append((url.path, dict(parse_qsl(url.query)), self.headers.get("x-api-key")))
        status, body = self.server.replies.pop(0)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(online, "PAUSES", dict.fromkeys(online.PAUSES, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Papers) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/api"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_arxiv(data_folder, service):
    service.replies = [(200, FEED.format(entry)) for entry in (ENTRY, "", ERROR)] + [(503, ""), (200, "<html>")]
    record = await played(only(research("arxiv", service.url), 17), "single", researchers('"Graph" OR (nets)'))
    assert results(record.events)[0].text.splitlines() == [
        "Graphs & More (2024)",
        "A. One, B. Two",
        "http://arxiv.org/abs/2401.00001v2",
        "We study graphs.",
    ]
    search, get = online.paper_tools("arxiv", service.url)
    assert await get("2401.99999") == "No paper has that id."
    assert [asked[:2] for asked in service.asked] == [
        ("/api/query", {"search_query": "all:graph AND all:or AND all:nets", "max_results": "5"}),
        ("/api/query", {"id_list": "2401.99999", "max_results": "5"}),
    ]
    for problem in ("bad id", "HTTP 503", "not an Atom feed"):
        with pytest.raises(ToolError, match=problem):
            await search("graphs")


async def test_semantic_scholar(service, monkeypatch):
    monkeypatch.setenv("SEMANTIC_SCHOLAR_API_KEY", "a-secret-key")
    service.replies = [(200, f'{{"total": 1, "offset": 0, "data": [{PAPER}]}}'), (200, PAPER), (200, '{"total": 0}')]
    service.replies.append((429, '{"message": "Too many for a-secret-key"}'))
    search, get = online.paper_tools("semantic-scholar", service.url)
    assert await search("self-attention") == await get("2401.00001v2") == "Graphs (no date)\nA\nu\nNo abstract."
    fields = {"fields": "title,authors,year,url,abstract"}
    assert service.asked == [
        ("/api/paper/search", {"query": "self attention", "limit": "5", **fields}, "a-secret-key"),
        ("/api/paper/ARXIV:2401.00001", fields, "a-secret-key"),
    ]
    assert "No paper matches" in await search("nothing")
    with pytest.raises(ToolError, match=r"429.*Too many for \[key\]"):
        await search("more")
