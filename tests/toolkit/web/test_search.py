import asyncio
import logging

import pytest
from aiohttp import web

from scrimmage import Agent, ScriptedModel, ToolError
from scrimmage.toolkit import web_search
from scrimmage.toolkit.web import duckduckgo
from scrimmage.util.errors import InputError
from tests.support.scripts import call, results

KEY = "s3cret+key/0123456789"
HITS = [
    {"title": "Bat [cave]", "link": "https://a.test/x_(y)", "snippet": "Dark\nand damp", "date": "May 2020"},
    {"title": "No link"},
    {"title": "Manor", "link": "https://b.test", "snippet": None},
]
LISTED = "1. [Bat \\[cave\\]](https://a.test/x_%28y%29) (May 2020)\n   Dark and damp\n2. [Manor](https://b.test)"
PAGE = """
<div class="result result--ad"><a class="result__a" href="https://ad.test">Buy</a></div>
<div class="result web-result">
  <a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F%3Fq%3D1&amp;rut=0">
  Bat <b>cave</b></a><a class="result__snippet">Dark &amp; damp</a></div>
<div class="result web-result"><a class="result__a" href="https://b.test/">Manor</a></div>
"""


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(duckduckgo, "sleep", sleep)
    monkeypatch.setattr(duckduckgo, "monotonic", lambda: 100.0)
    monkeypatch.setattr(duckduckgo, "_next_turn", {})
    return waits


async def test_serper(network, monkeypatch):
    monkeypatch.setenv("SERPER_API_KEY", f"{KEY}\n")
    assert await web_search("serper", base_url=await network.answer({"organic": HITS}))("bats", 2020) == LISTED
    [request] = network.requests
    assert (request.method, request.path_qs, request.headers["X-API-KEY"]) == ("POST", "/search", KEY)
    assert await request.json() == {"q": "bats", "tbs": "cdr:1,cd_min:01/01/2020,cd_max:12/31/2020"}


async def test_serpapi(network):
    url = await network.answer({"organic_results": HITS})
    assert await web_search("serpapi", api_key=KEY, base_url=url)("bats & caves") == LISTED
    [request] = network.requests
    assert (request.method, request.path) == ("GET", "/search.json")
    assert dict(request.query) == {"q": "bats & caves", "engine": "google", "api_key": KEY}


async def test_duckduckgo(network):
    url = await network.answer(text=PAGE)
    first = "1. [Bat cave](https://a.test/?q=1)\n   Dark & damp"
    assert await web_search(base_url=url)("bats", 2020) == f"{first}\n2. [Manor](https://b.test/)"
    assert await web_search(base_url=url, max_results=1)("bats") == first
    assert network.requests[0].path == "/html/"
    assert dict(await network.requests[0].post()) == {"q": "bats", "df": "2020-01-01..2020-12-31"}


async def test_duckduckgo_is_asked_once_a_second_by_all_tools_together(network, waits):
    url = await network.answer(text=PAGE)
    await asyncio.gather(*(web_search(base_url=url)("bats") for _ in range(3)))
    assert waits == [0, 1, 2]


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("serper", {"organic": []}),
        ("serpapi", {"search_metadata": {"status": "Success"}, "error": "No results for this query."}),
        ("duckduckgo", b'<div class="result result--no-result"><span class="no-results">None</span></div>'),
    ],
)
async def test_no_results_is_advice(network, provider, reply):
    search = web_search(
        provider, api_key=None if provider == "duckduckgo" else KEY, base_url=await network.answer(reply)
    )
    assert await search("zzz") == "No results. Try a broader query."


@pytest.mark.parametrize(
    ("provider", "status", "reply", "message"),
    [
        ("duckduckgo", 202, b"", "refusing automated searches"),
        ("duckduckgo", 200, b'<form id="challenge-form"></form>', "refusing automated searches"),
        ("duckduckgo", 200, b"<p>New look</p>", "not a page of results"),
        ("serper", 403, {"message": "Unauthorized."}, "HTTP 403.*will not help.*Unauthorized"),
        ("serper", 200, b"<html>", "not a JSON object"),
        ("serper", 200, {"organic": 3}, "no list of results"),
        ("serpapi", 429, {"error": "Out of searches."}, "quota.*Out of searches"),
    ],
)
async def test_failures_are_told_to_the_model(network, provider, status, reply, message):
    url = await network.answer(reply, status=status)
    with pytest.raises(ToolError, match=message):
        await web_search(provider, api_key=None if provider == "duckduckgo" else KEY, base_url=url)("bats")


@pytest.mark.parametrize("behaviour", ["error", "result", "redirect", "garbage", "hang"])
async def test_the_key_reaches_no_event_error_or_log(network, caplog, behaviour):
    async def handler(request):
        echo = f"{request.raw_path} {request.query['api_key']}"
        if behaviour == "garbage":
            request.transport.write(f"{echo}\r\n\r\n".encode())
        if behaviour in ("garbage", "hang"):
            await asyncio.Event().wait()
        if behaviour == "result":
            return web.json_response({"organic_results": [{"title": echo, "link": echo}]})
        status = 302 if behaviour == "redirect" else 401
        return web.json_response({"error": echo}, status=status, headers={"Location": request.raw_path})

    caplog.set_level(logging.DEBUG)
    url = await network.serve(handler)
    search = web_search("serpapi", api_key=KEY, base_url=url, timeout=0.05 if behaviour == "hang" else 30)
    model = ScriptedModel([call("web_search", query="bats"), "done"])
    run = await Agent("reader", tools=[search], model=model).run("go")
    assert results(run.events)[0].failed == (behaviour != "result")
    assert len(network.requests) <= 1
    assert "s3cret" not in f"{run.events} {caplog.text}"
    if behaviour != "result":
        with pytest.raises(ToolError) as caught:
            await search("bats")
        assert caught.value.__context__ is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"provider": "serper"}, "Set SERPER_API_KEY"),
        ({"provider": "serpapi"}, "Set SERPAPI_API_KEY"),
        ({"provider": KEY}, "duckduckgo, serper, serpapi"),
        ({"api_key": KEY}, "takes no key"),
        ({"provider": "serper", "api_key": f"{KEY}\nmore"}, "line break"),
        ({"base_url": f"search.test?key={KEY}"}, "base_url"),
    ],
)
async def test_mistakes_are_refused_at_construction(network, given, message):
    with pytest.raises(InputError, match=message) as caught:
        web_search(**given)
    assert KEY not in str(caught.value)
