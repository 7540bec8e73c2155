"""`cargo_map.py` with a scripted model and a small web on 127.0.0.1. The sandbox, the tools and the map are real.

The token counts show where text goes in each design. They say nothing of how a real model would behave.

    python examples/cargo_map_offline.py
"""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer
from cargo_map import contenders, draw_maps, options

from scrimmage import ScriptedModel
from scrimmage.toolkit import page_reader, web_search

PLACES = {
    "Batman filming location": [
        ("Chicago", 41.88, -87.63),
        ("Glasgow", 55.86, -4.25),
        ("Hong Kong", 22.32, 114.17),
        ("Jodhpur", 26.30, 73.02),
        ("Vatnajökull", 64.02, -16.88),
    ],
    "supercar factory": [
        ("Maranello", 44.53, 10.86),
        ("Ängelholm", 56.29, 12.86),
        ("Bowling Green", 37.01, -86.37),
        ("Toyota City", 35.07, 137.13),
    ],
}
FILLER = "Most of a real page is beside the point: opening hours, directions, comments and advertisements. " * 25

READ = r"""
import re
links = re.findall(r"\]\((http\S+)\)", web_search(kind))
pages = [read_page(link) for link in links]
print(*pages)
"""
EXTRACT = r"""
found = [re.search(r"(\w[\w ]+) lies at (\S+), (\S+)\.", page).groups() for page in pages]
places = [{"name": name, "latitude": float(north), "longitude": float(east)} for name, north, east in found]
"""
KEEP = "rows += [place | {'kind': kind} for place in places]"
TABULATE = """
import pandas
table = pandas.DataFrame(rows)
table["hours"] = [cargo_flight_hours(row.latitude, row.longitude) for row in table.itertuples()]
print(table)
"""
DRAW = """
import geopandas
import matplotlib.pyplot as plt
figure, axes = plt.subplots(figsize=(13, 6), layout="constrained")
geopandas.read_file(outline).plot(ax=axes, color="0.9", edgecolor="0.7", linewidth=0.4)
scale = plt.Normalize(table.hours.min(), table.hours.max())
styles = [("o", (0, 9), "center"), ("s", (7, -11), "left")]
for (kind, part), (marker, offset, side) in zip(table.groupby("kind"), styles):
    dots = axes.scatter(
        part.longitude, part.latitude, c=part.hours, norm=scale, cmap="plasma", marker=marker, s=80,
        edgecolor="black", label=kind,
    )
    for row in part.itertuples():
        axes.annotate(
            f"{row.name} {row.hours:.1f} h", (row.longitude, row.latitude), xytext=offset,
            textcoords="offset points", ha=side, size=8,
        )
axes.plot(-74.0060, 40.7128, "k*", markersize=13, label="Gotham")
axes.set(title="Cargo flight time to Gotham", xlim=(-180, 180), ylim=(-60, 85), xticks=[], yticks=[])
axes.set(xlabel="", ylabel="")
axes.legend(loc="lower left")
figure.colorbar(dots, label="hours", shrink=0.7)
figure.savefig("map.png")
final_answer(table)
"""
REVIEW = "The map has enough points, and a scale for their colours.\nPASS"


def python(*parts: str) -> str:
    return "\n".join(["```python", *(part.strip() for part in parts), "```"])


def baseline_replies() -> Iterator[str]:
    for number, kind in enumerate(PLACES):
        yield python("" if number else "rows = []", f"kind = {kind!r}", READ)
        yield python(EXTRACT, KEEP)
    yield from (python(TABULATE), python(DRAW), REVIEW)


def team_replies() -> Iterator[str]:
    yield "I need places and their coordinates. Ask the researcher for each kind, work out the hours, then draw."
    for number, kind in enumerate(PLACES):
        ask = "places = researcher('Find places of this kind, with coordinates.', {'kind': kind})"
        yield python("" if number else "rows = []", f"kind = {kind!r}", ask, KEEP)
        yield from (python(READ), python(EXTRACT, "final_answer(places)"))
    yield from (python(TABULATE), python(DRAW), REVIEW)


def small_web() -> web.Application:
    """A search service in Serper's format, and a page for each place."""
    pages = {name: f"{name} lies at {north}, {east}." for places in PLACES.values() for name, north, east in places}

    async def search(request: web.Request) -> web.Response:
        places = PLACES.get((await request.json())["q"], [])
        hits = [{"title": name, "link": str(request.url.with_path(f"/places/{name}"))} for name, _, _ in places]
        return web.json_response({"organic": hits})

    async def page(request: web.Request) -> web.Response:
        return web.Response(text=f"<p>{pages[request.match_info['name']]} {FILLER}</p>", content_type="text/html")

    application = web.Application()
    application.add_routes([web.post("/search", search), web.get("/places/{name}", page)])
    return application


async def main(out: Path, verbosity: int) -> None:
    async with TestServer(small_web(), host="127.0.0.1") as server:
        search = web_search(provider="serper", api_key="offline", base_url=str(server.make_url("")))
        model = ScriptedModel([*baseline_replies(), *team_replies()])
        results = await draw_maps(contenders([search, page_reader(allow_private=True)], model), out, verbosity)
    print("The models were scripted, so these tokens show only where text goes in each design.")
    print(results["manager"].output)


if __name__ == "__main__":
    given = options(__doc__).parse_args()
    asyncio.run(main(given.out, given.verbosity))
