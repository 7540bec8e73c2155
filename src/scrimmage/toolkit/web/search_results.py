"""Search results, as the model reads them."""

from collections.abc import Sequence
from typing import NamedTuple


class SearchResult(NamedTuple):
    title: str
    link: str
    snippet: str = ""
    date: str = ""


def as_markdown(hits: Sequence[SearchResult]) -> str:
    entries = []
    for number, hit in enumerate(hits, start=1):
        title, link, snippet, date = (" ".join(part.split()) for part in hit)
        title = (title or link).replace("[", r"\[").replace("]", r"\]")
        link = link.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
        entries.append(f"{number}. [{title}]({link}){date and f' ({date})'}\n   {snippet}".rstrip())
    return "\n".join(entries)
