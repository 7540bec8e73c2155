"""Google's results, through Serper or SerpAPI."""

from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.toolkit.hits import Hit
from scrimmage.toolkit.service import Service


async def serper(service: Service, query: str, year: int | None) -> list[Hit]:
    reply = await service.call("POST", "search", json=_terms(query, year), headers={"X-API-KEY": service.key})
    return _hits(service, reply, "organic")


async def serpapi(service: Service, query: str, year: int | None) -> list[Hit]:
    terms = _terms(query, year) | {"engine": "google", "api_key": service.key}
    match reply := await service.call("GET", "search.json", params=terms):
        # A search that finds nothing has an `error` and no list, and still counts as a success.
        case {"search_metadata": {"status": "Success"}} if "organic_results" not in reply:
            return []
    return _hits(service, reply, "organic_results")


def _terms(query: str, year: int | None) -> dict[str, str]:
    return {"q": query} | ({"tbs": f"cdr:1,cd_min:01/01/{year},cd_max:12/31/{year}"} if year else {})


def _hits(service: Service, reply: dict[str, Any], key: str) -> list[Hit]:
    if not isinstance(reply.get(key), list):
        raise ToolError(f"{service.name}'s reply has no list of results. {service.complaint(reply)}".strip())
    found = [item for item in reply[key] if isinstance(item, dict) and item.get("link")]
    return [Hit(*(service.without_key(str(item.get(part) or "")) for part in Hit._fields)) for item in found]
