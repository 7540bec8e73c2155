"""Blueprints: the loose notation at the end of a task's text, and how much of one is built."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

MARK = "*** The blueprint ***"
ANY = "A"
UNSCORED = ("air", "water", "lava")
NOT_ITEMS = ("fire", "sweet_berry_bush")

_GROUP = re.compile(r"\b(?:material|name): ?(\w+)")
_TOKEN = re.compile(r"facing: ?(?P<facing>\w)|(?P<key>\w+):|\[(?P<point>-?\d+,? -?\d+,? -?\d+)\]")

Cell = tuple[int, int, int]


class Block(NamedTuple):
    name: str
    facing: str = ANY
    """N, S, E or W; the axis x, y or z; or A, for any."""

    def __str__(self) -> str:
        return self.name if self.facing == ANY else f"{self.name} facing {self.facing}"

    def is_met_by(self, built: "Block | None") -> bool:
        return built is not None and built.name == self.name and self.facing in (ANY, built.facing)


Blocks = Mapping[Cell, Block]


def read_blueprint(text: str) -> dict[Cell, Block]:
    """Where the text gives a cell two contents, the later one wins."""
    parts = _GROUP.split(text.rpartition(MARK)[2])
    blocks: dict[Cell, Block] = {}
    for name, description in zip(parts[1::2], parts[2::2], strict=True):
        blocks |= {cell: Block(name, facing) for cell, facing in _facings(description).items()}
    return {cell: block for cell, block in blocks.items() if block.name not in UNSCORED}


def hits(wanted: Blocks, built: Blocks) -> set[Cell]:
    return {cell for cell, block in wanted.items() if block.is_met_by(built.get(cell))}


def can_be_built(block: Block) -> bool:
    """A torch that faces somewhere is a `wall_torch`, which is another block."""
    return block.name not in NOT_ITEMS and not (block.name == "torch" and block.facing != ANY)


def _facings(description: str) -> dict[Cell, str]:
    """A facing stands either before all of a material's points, or after each."""
    cells: dict[Cell, str] = {}
    for_all, key = "", ""
    shape: list[Cell] = []
    for token in _TOKEN.finditer(description):
        if facing := token["facing"]:
            for_all = for_all if cells else facing
            cells = {cell: old or facing for cell, old in cells.items()}
        elif token["key"]:
            key = token["key"]
            shape = shape if key == "end" else []
        else:
            x, y, z = map(int, token["point"].replace(",", "").split())
            shape = [*shape, (x, y, z)] if key in ("end", "corners") else [(x, y, z)]
            if key == "missing":
                cells.pop((x, y, z), None)
            else:
                cells |= dict.fromkeys(_box(shape), for_all)
    return {cell: facing or ANY for cell, facing in cells.items()}


def _box(corners: Sequence[Cell]) -> Iterator[Cell]:
    xs, ys, zs = (range(min(values), max(values) + 1) for values in zip(*corners, strict=True))
    return product(xs, ys, zs)
