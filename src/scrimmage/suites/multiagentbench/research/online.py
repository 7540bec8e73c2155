"""Paper search through arXiv's and Semantic Scholar's public interfaces."""

import asyncio
import os
import re
import time
from collections.abc import Iterable
from typing import Annotated, Any
from xml.etree import ElementTree

import pydantic

from scrimmage.core.errors import ToolError
from scrimmage.core.tools.tool import Tool
from scrimmage.toolkit.web.download import download
from scrimmage.toolkit.web.json_api import JsonApi
from scrimmage.toolkit.web.options import clean_key, service_url

RESULTS = 5
SECONDS = 30
MAX_BYTES = 2 << 20
PAUSES = {"arxiv": 3.0, "semantic-scholar": 1.0}
"""The seconds between requests that each service's terms ask for."""
_ATOM = {"": "http://www.w3.org/2005/Atom"}

ArxivId = Annotated[str, pydantic.Field(pattern=r"^(\d{4}\.\d{4,5}|[a-z-]+(\.[A-Z]{2})?/\d{7})(v\d+)?$")]


def paper_tools(service: str, url: str) -> list[Tool]:
    source = Arxiv(url) if service == "arxiv" else SemanticScholar(url)
    next_request = 0.0

    async def wait_for_turn() -> None:
        nonlocal next_request
        now = time.monotonic()
        turn = max(now, next_request)
        next_request = turn + PAUSES[service]
        await asyncio.sleep(turn - now)

    async def search_papers(query: str) -> str:
        """Search published papers. Returns the title, authors, year and abstract of each that matches.

        Args:
            query: A few keywords, words of a title, or an author's name.
        """
        words = re.findall(r"[^\W_]+", query)  # Neither service's query syntax is the model's to use.
        if not words:
            raise ToolError("the query holds no words.")
        await wait_for_turn()
        return "\n\n".join(await source.search(words)) or "No paper matches. Try fewer words."

    async def get_paper(arxiv_id: ArxivId) -> str:
        """Look up one paper.

        Args:
            arxiv_id: Such as 1706.03762.
        """
        await wait_for_turn()
        return "\n\n".join(await source.look_up(arxiv_id)) or "No paper has that id."

    return [Tool(search_papers), Tool(get_paper)]


class Arxiv:
    def __init__(self, url: str) -> None:
        self._url = service_url(url or "https://export.arxiv.org/api") / "query"

    async def search(self, words: list[str]) -> list[str]:
        return await self._query(search_query=" AND ".join(f"all:{word.lower()}" for word in words))

    async def look_up(self, arxiv_id: str) -> list[str]:
        return await self._query(id_list=arxiv_id)

    async def _query(self, **query: str) -> list[str]:
        url = self._url.with_query(**query, max_results=RESULTS)
        response = await download(url, seconds=SECONDS, max_bytes=MAX_BYTES, allow_private=True)
        if response.status != 200:
            raise ToolError(f"arXiv answered HTTP {response.status}.")
        try:
            feed = ElementTree.fromstring(response.body)
        except ElementTree.ParseError:
            feed = None
        if feed is None or feed.tag != f"{{{_ATOM['']}}}feed":
            raise ToolError("arXiv's reply is not an Atom feed.")
        papers = []
        for entry in feed.iterfind("entry", _ATOM):
            link, title, date, summary = (entry.findtext(f, "", _ATOM) for f in ("id", "title", "published", "summary"))
            if "/api/errors" in link:  # An error comes as a feed of one entry.
                raise ToolError(f"arXiv refused the request: {summary.strip()[:300]}")
            authors = (name.text for name in entry.iterfind("author/name", _ATOM))
            papers += [_described(title, authors, date[:4], link, summary)] if title else []
        return papers


class SemanticScholar:
    def __init__(self, url: str) -> None:
        address = service_url(url or "https://api.semanticscholar.org/graph/v1")
        key = clean_key(os.environ.get("SEMANTIC_SCHOLAR_API_KEY"))
        self._service = JsonApi("Semantic Scholar", address, SECONDS, MAX_BYTES, key)

    async def search(self, words: list[str]) -> list[str]:
        reply = await self._get("paper/search", query=" ".join(words), limit=RESULTS)
        return [self._paper(paper) for paper in reply.get("data") or ()]

    async def look_up(self, arxiv_id: str) -> list[str]:
        return [self._paper(await self._get("paper/ARXIV:" + re.sub(r"v\d+$", "", arxiv_id)))]

    async def _get(self, path: str, **query: Any) -> dict[str, Any]:
        headers = {"x-api-key": self._service.key} if self._service.key else {}
        query["fields"] = "title,authors,year,url,abstract"
        return await self._service.call("GET", path, params=query, headers=headers)

    def _paper(self, paper: dict[str, Any]) -> str:
        authors = (author.get("name") for author in paper.get("authors") or ())
        text = _described(paper.get("title"), authors, paper.get("year"), paper.get("url"), paper.get("abstract"))
        return self._service.without_key(text)


def _described(title: object, authors: Iterable[str | None], year: object, link: object, abstract: object) -> str:
    lines = [f"{title} ({year or 'no date'})", ", ".join(filter(None, authors))[:300], link, abstract or "No abstract."]
    return "\n".join(" ".join(str(line).split())[:2000] for line in lines if line)
