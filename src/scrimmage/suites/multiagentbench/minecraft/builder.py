"""The reference solution: tool calls that build a blueprint, found by trying them out in a private world."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.suites.multiagentbench.minecraft import terrain
from scrimmage.suites.multiagentbench.minecraft.blueprint import ANY, Block, Blocks, Cell, can_be_built
from scrimmage.suites.multiagentbench.minecraft.world import START, MinecraftPlayer, OutOfReach, World

Calls = list[tuple[str, dict[str, Any]]]


def plan(wanted: Blocks) -> Calls:
    builder = _Builder(wanted)
    left = sorted((cell for cell in wanted if can_be_built(wanted[cell])), key=lambda cell: (cell[1], cell))
    while left:
        lowest = [cell for cell in left if cell[1] == left[0][1]]
        cell = next((cell for cell in lowest if builder.is_supported(cell, wanted[cell].facing)), left[0])
        builder.build(cell, wanted[cell])
        left.remove(cell)
    return builder.calls


class _Builder:
    def __init__(self, wanted: Blocks) -> None:
        self._world = World(wanted)
        self.calls: Calls = []
        for item, count in list(self._world.chest.items()):
            self._world.withdraw(self._me(), item, count)
            self.calls.append(("withdrawItem", {"item_name": item, "item_count": count}))

    def is_supported(self, cell: Cell, facing: str) -> bool:
        return terrain.is_supported(self._world.blocks, cell, facing)

    def build(self, cell: Cell, block: Block) -> None:
        props = [] if self.is_supported(cell, block.facing) else self._props(cell, block.facing)
        for prop in props:
            self._place(prop, Block("dirt"))
        self._place(cell, block)
        for prop in reversed(props):
            self._mine(prop)

    def _props(self, cell: Cell, facing: str) -> list[Cell]:
        """The shortest row of empty cells from something solid to where the block needs a neighbour."""
        paths = deque([first] for first in terrain.neighbours(cell, facing))
        seen = {cell}
        while not self.is_supported((path := paths.popleft())[0], ANY):
            fresh = [other for other in terrain.neighbours(path[0]) if other not in seen]
            seen.update(fresh)
            paths.extend([other, *path] for other in fresh)
        return [prop for prop in path if prop != cell]

    def _place(self, cell: Cell, block: Block) -> None:
        call = "placeBlock", {"item_name": block.name, **_xyz(cell), "facing": block.facing}
        self._within_reach(cell, call, lambda: self._world.place(self._me(), block.name, cell, block.facing))

    def _mine(self, cell: Cell) -> None:
        self._within_reach(cell, ("MineBlock", _xyz(cell)), lambda: self._world.mine(self._me(), cell))

    def _within_reach(self, cell: Cell, call: tuple[str, dict[str, Any]], action: Callable[[], object]) -> None:
        try:
            action()
        except OutOfReach:
            top = self._erect_near(cell)
            action()
            self._world.dismantle(self._me(), top)
            self.calls += [call, ("dismantleDirtLadder", _xyz(top, "top_"))]
        else:
            self.calls.append(call)

    def _erect_near(self, cell: Cell) -> Cell:
        tops = (terrain.moved(cell, (x, -2, z)) for x in range(-4, 5) for z in range(-4, 5) if x or z)
        for top in sorted(tops, key=lambda top: (math.dist(top, cell), math.dist(top, START))):
            with suppress(ToolError):
                self._world.erect(self._me(), top)
                self.calls.append(("erectDirtLadder", _xyz(top, "top_")))
                return top
        raise ValueError(f"no dirt ladder fits near {cell}")

    def _me(self) -> MinecraftPlayer:
        return self._world.player("builder")


def _xyz(cell: Cell, prefix: str = "") -> dict[str, int]:
    return {prefix + axis: value for axis, value in zip("xyz", cell, strict=True)}
