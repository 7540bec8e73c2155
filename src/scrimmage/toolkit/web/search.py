"""Web search."""

import os
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from scrimmage.core.errors import ToolError
from scrimmage.core.messages import encodable
from scrimmage.core.tools.tool import Tool
from scrimmage.toolkit.web import duckduckgo, google
from scrimmage.toolkit.web.json_api import JsonApi
from scrimmage.toolkit.web.options import clean_key, require_positive, require_web_extra, service_url
from scrimmage.toolkit.web.search_results import SearchResult, as_markdown
from scrimmage.util.errors import InputError

MAX_REPLY_BYTES = 5_000_000


class SearchProvider(NamedTuple):
    name: str
    base_url: str
    key_variable: str
    search: Callable[[JsonApi, str, int | None], Awaitable[list[SearchResult]]]


PROVIDERS = {
    "duckduckgo": SearchProvider("DuckDuckGo", "https://html.duckduckgo.com", "", duckduckgo.search),
    "serper": SearchProvider("Serper", "https://google.serper.dev", "SERPER_API_KEY", google.serper),
    "serpapi": SearchProvider("SerpAPI", "https://serpapi.com", "SERPAPI_API_KEY", google.serpapi),
}


def web_search(
    provider: str = "duckduckgo",
    *,
    api_key: str | None = None,
    base_url: str | None = None,
    max_results: int = 10,
    timeout: float = 30,
) -> Tool:
    """Make the tool `web_search(query, year=None)`, which returns links with extracts.

    Args:
        provider: `duckduckgo`, which needs no key, `serper` or `serpapi`.
        api_key: By default `SERPER_API_KEY` or `SERPAPI_API_KEY`.
        base_url: Replaces the provider's address.
        max_results: The most links that one search returns.
        timeout: Seconds for one search.
    """
    if provider not in PROVIDERS:  # Not echoed: a key passed by position would land here.
        raise InputError(f"Unknown search provider. Choose from: {', '.join(PROVIDERS)}.")
    require_positive(max_results=max_results, timeout=timeout)
    chosen = PROVIDERS[provider]
    url = service_url(base_url or chosen.base_url)
    service = JsonApi(chosen.name, url, timeout, MAX_REPLY_BYTES, _key(chosen, api_key))
    if provider == "duckduckgo":
        require_web_extra("DuckDuckGo search")

    async def search(query: str, year: int | None = None) -> str:
        """Search the web. Returns titles, links and short extracts.

        Args:
            query: What to search for.
            year: Only find pages from this year.
        """
        if not query.strip():
            raise ToolError("the query is empty.")
        if year and not 1000 <= year <= 9999:
            raise ToolError("the year must have four digits.")
        hits = await chosen.search(service, encodable(query), year)
        return as_markdown(hits[:max_results]) or f"No results. Try a broader query{', or no year' if year else ''}."

    return Tool(search, name="web_search")


def _key(provider: SearchProvider, given: str | None) -> str:
    if not provider.key_variable:
        if given:
            raise InputError(f"{provider.name} takes no key. Pass provider='serper' or provider='serpapi' with it.")
        return ""
    if not (key := clean_key(given or os.environ.get(provider.key_variable))):
        raise InputError(f"{provider.name} needs a key. Set {provider.key_variable}, or pass api_key=.")
    return key
