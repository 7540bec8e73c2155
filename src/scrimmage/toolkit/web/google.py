"""Google's results, through Serper or SerpAPI."""

from typing import Any

from scrimmage.core.errors import ToolOutage
from scrimmage.toolkit.web.json_api import JsonApi
from scrimmage.toolkit.web.search_results import SearchResult


async def serper(service: JsonApi, query: str, year: int | None) -> list[SearchResult]:
    reply = await service.call("POST", "search", json=_terms(query, year), headers={"X-API-KEY": service.key})
    return _hits(service, reply, "organic")


async def serpapi(service: JsonApi, query: str, year: int | None) -> list[SearchResult]:
    terms = _terms(query, year) | {"engine": "google", "api_key": service.key}
    match reply := await service.call("GET", "search.json", params=terms):
        # A search that finds nothing has an `error` and no list, and still counts as a success.
        case {"search_metadata": {"status": "Success"}} if "organic_results" not in reply:
            return []
    return _hits(service, reply, "organic_results")


def _terms(query: str, year: int | None) -> dict[str, str]:
    return {"q": query} | ({"tbs": f"cdr:1,cd_min:01/01/{year},cd_max:12/31/{year}"} if year else {})


def _hits(service: JsonApi, reply: dict[str, Any], key: str) -> list[SearchResult]:
    if not isinstance(reply.get(key), list):
        raise ToolOutage(f"{service.name}'s reply has no list of results. {service.complaint(reply)}".strip())
    found = [item for item in reply[key] if isinstance(item, dict) and item.get("link")]
    return [
        SearchResult(*(service.without_key(str(item.get(part) or "")) for part in SearchResult._fields))
        for item in found
    ]
