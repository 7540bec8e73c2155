"""DuckDuckGo, through its page for browsers without JavaScript. It has no API, and blocks those who ask too often."""

import asyncio
import threading
from asyncio import sleep
from time import monotonic

from yarl import URL

from scrimmage.core.errors import ToolOutage
from scrimmage.toolkit.web.download import send, web_address
from scrimmage.toolkit.web.json_api import JsonApi
from scrimmage.toolkit.web.search_results import SearchResult

SECONDS_BETWEEN_QUERIES = 1.0
_BLOCKED = "DuckDuckGo is refusing automated searches for now. Try again later, or work with what you have."

# Shared by every tool and event loop of the process, as DuckDuckGo counts them all together.
_next_turn: dict[URL, float] = {}
_lock = threading.Lock()


async def search(service: JsonApi, query: str, year: int | None) -> list[SearchResult]:
    await _wait_for_turn(service.url)
    form = {"q": query} | ({"df": f"{year}-01-01..{year}-12-31"} if year else {})
    response = await send(
        "POST",
        service.url / "html/",
        data=form,
        seconds=service.seconds,
        max_bytes=service.max_bytes,
        allow_private=True,
        failure=ToolOutage,
    )
    if response.status in (202, 403, 418, 429):
        raise ToolOutage(_BLOCKED)
    if response.status != 200:
        raise ToolOutage(f"DuckDuckGo answered HTTP {response.status}.")
    return await asyncio.to_thread(_hits, response.body.decode(errors="replace"), response.url)


async def _wait_for_turn(url: URL) -> None:
    with _lock:
        now = monotonic()
        turn = max(now, _next_turn.get(url, now))
        _next_turn[url] = turn + SECONDS_BETWEEN_QUERIES
    await sleep(turn - now)


def _hits(html: str, base: URL) -> list[SearchResult]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "html.parser")
    if page.select_one("#challenge-form, [class*=anomaly-modal]"):
        raise ToolOutage(_BLOCKED)
    if not page.select_one(".result__a, .no-results, .result--no-result"):
        raise ToolOutage("DuckDuckGo's reply is not a page of results. Its layout may have changed.")
    hits = []
    for result in page.select(".result:not(.result--ad, .result--no-result)"):
        anchor, snippet = result.select_one("a.result__a[href]"), result.select_one(".result__snippet")
        if anchor and (link := web_address(str(anchor["href"]), base)):
            target = link.query.get("uddg", str(link))  # Some links pass through DuckDuckGo's own redirect.
            hits.append(SearchResult(anchor.get_text(), target, snippet.get_text() if snippet else ""))
    return hits
