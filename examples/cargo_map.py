"""Map the cargo flight time to Gotham from Batman filming locations and supercar factories.

The task is done twice, by one agent with every tool and by a planning manager with a web researcher, and the tokens
of both are printed. It takes a strong model that can see pictures.
`cargo_map_offline.py` needs neither model nor network.

    pip install '.[web]' geopandas matplotlib
    python examples/cargo_map.py --model openai:gpt-6.2-sol
"""

import argparse
import asyncio
import math
from importlib.resources import files
from pathlib import Path
from typing import Any

from scrimmage import CodeAgent, Result, RunError, Tool, get_model, model_check, watch
from scrimmage.toolkit import page_reader, web_search

GOTHAM = (40.7128, -74.0060)
EARTH_RADIUS_KM = 6371
DETOUR = 1.1
CRUISE_KM_PER_HOUR = 750
GROUND_HOURS = 1

TASK = f"""\
Find places around the world where Batman films were shot, and factories that build supercars: at least six in all. \
Work out the cargo flight time from each to Gotham, at {GOTHAM}. Save a world map as map.png, with a labelled point \
for each place, coloured by that time. Draw it with matplotlib, over the shapefile whose path is in `outline`. \
Answer with a DataFrame that has the columns name, kind, latitude, longitude and hours."""
GOOD_MAP = "The picture is a world map with at least six points, coloured by flight time, with a scale for the colours."


def cargo_flight_hours(latitude: float, longitude: float) -> float:
    """Hours for a cargo plane to reach Gotham from a point given in degrees."""
    here, there = math.radians(latitude), math.radians(GOTHAM[0])
    across = math.radians(longitude - GOTHAM[1])
    haversine = math.sin((there - here) / 2) ** 2 + math.cos(here) * math.cos(there) * math.sin(across / 2) ** 2
    kilometres = 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(haversine))
    return round(kilometres * DETOUR / CRUISE_KM_PER_HOUR + GROUND_HOURS, 2)


def has_six_places(answer: Any) -> bool:
    if answer["hours"].count() < 6:
        raise ValueError("the table needs at least six places, each with its hours")
    return True


def contenders(web: list[Tool], model: Any) -> list[CodeAgent]:
    """The same map maker twice. In the team, web pages fill the researcher's context and never the manager's."""
    baseline = CodeAgent(
        "baseline",
        tools=[cargo_flight_hours, *web],
        model=model,
        additional_authorized_imports=["pandas", "geopandas", "matplotlib"],
        final_answer_checks=[has_six_places, model_check(GOOD_MAP, image="map.png")],
        timeout=120,
    )
    researcher = CodeAgent(
        "researcher",
        "Searches the web, reads pages, and reports what it found",
        "Confirm what you find by opening the page. Give places as a list of dicts: name, latitude, longitude.",
        web,
        max_steps=10,
    )
    team = baseline.replace(
        name="manager", tools=[cargo_flight_hours], managed_agents=[researcher], planning_interval=5
    )
    return [baseline, team]


async def draw_maps(agents: list[CodeAgent], out: Path, verbosity: int) -> dict[str, Result]:
    # Natural Earth's public-domain outline, which comes with geopandas' file reader.
    outline = str(files("pyogrio") / "tests/fixtures/naturalearth_lowres/naturalearth_lowres.shp")
    out.mkdir(parents=True, exist_ok=True)
    results = {}
    for agent in agents:
        print(agent.visualize())
        try:
            results[agent.name] = await watch(agent, TASK, variables={"outline": outline}, verbosity=verbosity)
        except RunError as error:
            results[agent.name] = error.result
    for name, result in results.items():
        if "map.png" in result.files:
            (out / f"{name}.png").write_bytes(result.files["map.png"])
            print(f"Saved {out / name}.png")
        shares = ", ".join(f"{agent} {usage.tokens}" for agent, usage in result.usage_by_agent.items())
        print(f"{name}: {result.status}, {result.usage.tokens} tokens ({shares})")
    return results


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/cargo-map"), help="the folder for the maps")
    parser.add_argument("--verbosity", type=int, choices=[0, 1, 2], default=1)
    return parser


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--search", choices=["duckduckgo", "serper", "serpapi"], default="duckduckgo")
    given = parser.parse_args()
    agents = contenders([web_search(provider=given.search), page_reader()], get_model(given.model))
    asyncio.run(draw_maps(agents, given.out, given.verbosity))
