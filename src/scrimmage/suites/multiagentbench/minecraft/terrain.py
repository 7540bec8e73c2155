"""Where a player can stand, walk and reach."""

import math
from collections import deque
from collections.abc import Callable, Iterator

from scrimmage.suites.multiagentbench.minecraft.blueprint import Blocks, Cell

GROUND = -61
LOWEST, HIGHEST = (-28, GROUND + 1, -14), (2, -40, 14)
"""The corners of the site, which leaves room around every blueprint."""
REACH = 4.5
EYES = 1.62
SIDES = {"E": (1, 0, 0), "W": (-1, 0, 0), "S": (0, 0, 1), "N": (0, 0, -1)}
UP, DOWN = (0, 1, 0), (0, -1, 0)
AXES = {"x": (SIDES["E"], SIDES["W"]), "y": (DOWN, UP), "z": (SIDES["S"], SIDES["N"])}


def moved(cell: Cell, step: Cell) -> Cell:
    return cell[0] + step[0], cell[1] + step[1], cell[2] + step[2]


def is_on_site(cell: Cell) -> bool:
    x, y, z = cell
    return LOWEST[0] <= x <= HIGHEST[0] and LOWEST[1] <= y <= HIGHEST[1] and LOWEST[2] <= z <= HIGHEST[2]


def neighbours(cell: Cell, facing: str = "") -> list[Cell]:
    """The cells that a block may be placed against. A pillar's axis follows the face that it is placed on."""
    return [moved(cell, step) for step in AXES.get(facing) or (DOWN, *SIDES.values(), UP)]


def is_supported(blocks: Blocks, cell: Cell, facing: str = "") -> bool:
    return any(other in blocks or other[1] == GROUND for other in neighbours(cell, facing))


def can_reach(feet: Cell, cell: Cell) -> bool:
    """Nobody works on a cell that their own body is in."""
    eyes = (feet[0], feet[1] + EYES - 0.5, feet[2])
    return math.dist(eyes, cell) <= REACH and cell not in (feet, moved(feet, UP))


def settled(blocks: Blocks, feet: Cell) -> Cell:
    """Where a player ends up who was built over, or whose floor was taken away."""
    while not _fits(blocks, feet):
        feet = moved(feet, UP)
    while feet[1] > GROUND + 1 and feet not in blocks and moved(feet, DOWN) not in blocks:
        feet = moved(feet, DOWN)
    return feet


def walk(blocks: Blocks, feet: Cell, will_do: Callable[[Cell], bool]) -> Cell | None:
    """The nearest place that will do, by walking, stepping up one block, dropping and climbing ladders."""
    queue, seen = deque([feet]), {feet}
    while queue:
        if will_do(here := queue.popleft()):
            return here
        for there in _steps(blocks, here):
            if there not in seen and is_on_site(there):
                seen.add(there)
                queue.append(there)
    return None


def _steps(blocks: Blocks, feet: Cell) -> Iterator[Cell]:
    above, below = moved(feet, UP), moved(feet, DOWN)
    can_rise = _fits(blocks, above)
    for side in SIDES.values():
        if _fits(blocks, beside := moved(feet, side)):
            yield settled(blocks, beside)
        elif can_rise and _fits(blocks, step := moved(beside, UP)):
            yield step
    if feet in blocks and can_rise:
        yield above
    if below in blocks and _fits(blocks, below):
        yield below


def _fits(blocks: Blocks, feet: Cell) -> bool:
    """A ladder is the only block that a player can be in."""
    low, high = blocks.get(feet), blocks.get(moved(feet, UP))
    return (low is None or low.name == "ladder") and (high is None or high.name == "ladder")
