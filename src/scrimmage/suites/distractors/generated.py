"""Further distractor domains, made by filling one template with a trade's words and the seed's numbers."""

import json
import random
import re
from functools import cache
from string import Template
from typing import Any

from scrimmage.suites.distractors.domains import DistractorDomain, domain_from, read

TOOLS_PER_THING = 6
ALWAYS = 3
"""How many of the template's first tools every thing has."""


def trades(seed: int) -> list[str]:
    """In the order that they are added, so that a larger team holds a smaller one's."""
    names = list(_file("trades"))
    return random.Random(f"{seed} trades").sample(names, len(names))


def generate(name: str, seed: int) -> DistractorDomain:
    draw, things, trade = random.Random(f"{seed} {name}"), _file("trades")[name], name.replace("_", " ")
    parts = [_filled(trade, thing, draw) for thing in things]
    policy, tables, tools = [parts[0]["policy"]], {}, {}
    parameters = {key: value for part in parts for key, value in part["parameters"].items()}
    for thing, part in zip(things, parts, strict=True):
        table, names = _plural(thing), list(part["tools"])
        key, first = next(iter(part["rows"][0].items()))
        tables[table] = {"key": key, "next_id": first.replace("101", "104"), "rows": part["rows"]}
        rules = []
        for tool in names[:ALWAYS] + draw.sample(names[ALWAYS:], TOOLS_PER_THING - ALWAYS):
            tools[tool] = entry = part["tools"][tool]
            rules.append(f"- {entry.pop('rule')}\n")
            stages = entry["effect"].get("when")
            entry["effect"] |= {"table": table, "when": {table: {"status": stages}} if stages else {}}
        policy.append(f"{part['section']}\n{''.join(rules)}")
    description = "{}: {}, {} and {}.".format(trade.capitalize(), *map(_plural, things))
    content = {"policy": "\n".join(policy), "parameters": parameters, "tables": tables, "tools": tools}
    return domain_from(name, {"description": description, **content})


def _filled(trade: str, thing: str, draw: random.Random) -> Any:
    words = {"trade": trade, "Trade": trade.capitalize(), "thing": thing, "things": _plural(thing)}
    words |= {"id": thing.replace(" ", "_"), "ids": _plural(thing).replace(" ", "_")}
    numbers = {
        "opens": draw.randint(7, 10),
        "closes": draw.randint(5, 9),
        "days": draw.randint(2, 10),
        "hours": draw.choice((12, 24, 48, 72)),
        "years": draw.randint(2, 7),
        "most": draw.randint(2, 5),
        "fee": draw.randrange(20, 400, 10),
        "percent": draw.randrange(10, 55, 5),
    }
    code = thing.replace(" ", "")[:3].upper()
    return json.loads(Template(json.dumps(_file("template"))).substitute(words | numbers, code=code))


def _plural(thing: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", thing) + ("es" if thing.endswith(("s", "x", "ch", "sh")) else "s")


@cache
def _file(name: str) -> Any:
    return read("generated", f"{name}.yaml")
