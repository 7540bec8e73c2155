"""The block world's rules. An action either happens whole, or raises `ToolError` and changes nothing."""

from collections import Counter
from dataclasses import dataclass, field

from scrimmage.core.errors import ToolError
from scrimmage.suites.multiagentbench.minecraft import terrain
from scrimmage.suites.multiagentbench.minecraft.blueprint import NOT_ITEMS, Block, Blocks, Cell
from scrimmage.suites.multiagentbench.minecraft.terrain import GROUND, SIDES, moved

CHEST = (-4, -60, 0)
START = (-4, -60, 1)
SCAFFOLDING = {"dirt": 128, "ladder": 128}


class OutOfReach(ToolError):
    pass


@dataclass
class MinecraftPlayer:
    name: str
    feet: Cell = START
    items: Counter[str] = field(default_factory=Counter)
    equipped: dict[str, str] = field(default_factory=dict)

    def need(self, item: str, count: int = 1) -> None:
        if self.items[item] < count:
            raise ToolError(f"you have {self.items[item]} {item}, and need {count}. Use withdrawItem, or ask for it.")


class World:
    def __init__(self, wanted: Blocks) -> None:
        self.blocks = {CHEST: Block("chest", "W")}
        self.chest = Counter(block.name for block in wanted.values() if block.name not in NOT_ITEMS)
        self.chest.update(SCAFFOLDING)
        self.players: dict[str, MinecraftPlayer] = {}
        self._towers: dict[Cell, set[Cell]] = {}

    def player(self, name: str) -> MinecraftPlayer:
        """Whoever acts has a body. Others may have changed the ground under it."""
        player = self.players.setdefault(name, MinecraftPlayer(name))
        player.feet = terrain.settled(self.blocks, player.feet)
        return player

    def place(self, player: MinecraftPlayer, item: str, cell: Cell, facing: str) -> Block:
        player.need(item)
        self._check_empty(cell)
        if not terrain.is_supported(self.blocks, cell, facing):
            where = f" along the {facing} axis" if facing in terrain.AXES else ""
            raise ToolError(f"{list(cell)} has no block next to it{where}. Place one first; dirt can be mined later.")
        self.approach(player, cell)
        is_on_wall = item == "torch" and facing in SIDES
        self._put(player, cell, Block("wall_torch" if is_on_wall else item, facing))
        player.equipped["hand"] = item
        return self.blocks[cell]

    def mine(self, player: MinecraftPlayer, cell: Cell) -> Block:
        if cell == CHEST or cell[1] <= GROUND:
            raise ToolError("the chest and the ground cannot be mined.")
        if cell not in self.blocks:
            raise ToolError(f"there is no block at {list(cell)}.")
        self.approach(player, cell)
        return self.take(player, cell)

    def take(self, player: MinecraftPlayer, cell: Cell) -> Block:
        block = self.blocks.pop(cell)
        player.items[item_of(block)] += 1
        for tower in self._towers.values():
            tower.discard(cell)
        return block

    def go(self, player: MinecraftPlayer, cell: Cell) -> None:
        """To the cell, or else beside or on top of it."""
        for near in ({cell}, set(terrain.neighbours(cell))):
            if feet := terrain.walk(self.blocks, player.feet, near.__contains__):
                player.feet = feet
                return
        raise ToolError(f"there is no way to {list(cell)} from {list(player.feet)}.")

    def withdraw(self, player: MinecraftPlayer, item: str, count: int) -> int:
        if not self.chest[item]:
            raise ToolError(f"the chest has no {item}. It holds: {listed(self.chest)}.")
        self.approach(player, CHEST)
        count = min(count, self.chest[item])
        self.chest[item] -= count
        player.items[item] += count
        return count

    def hand_over(self, player: MinecraftPlayer, other: MinecraftPlayer, item: str, count: int) -> None:
        player.need(item, count)
        self.approach(player, other.feet)
        player.items[item] -= count
        other.items[item] += count

    def erect(self, player: MinecraftPlayer, top: Cell) -> None:
        self._check_empty(top)
        column = [(top[0], y, top[2]) for y in range(GROUND + 1, top[1] + 1)]
        for cell in column:
            self._check_empty(cell)
        for item in SCAFFOLDING:
            player.need(item, len(column))
        for facing, side in SIDES.items():
            rungs = [moved(cell, side) for cell in column]
            if all(terrain.is_on_site(cell) and cell not in self.blocks for cell in rungs):
                self.approach(player, column[0])
                tower = dict.fromkeys(column, Block("dirt")) | dict.fromkeys(rungs, Block("ladder", facing))
                for cell, block in tower.items():
                    self._put(player, cell, block)
                self._towers[top] = set(tower)
                return
        raise ToolError("no side of that column has room for the ladder.")

    def dismantle(self, player: MinecraftPlayer, top: Cell) -> None:
        if top not in self._towers:
            standing = ", ".join(str(list(cell)) for cell in self._towers) or "none"
            raise ToolError(f"no dirt ladder has its top at {list(top)}. Standing: {standing}.")
        self.approach(player, (top[0], GROUND + 1, top[2]))
        for cell in sorted(self._towers.pop(top) & self.blocks.keys()):
            self.take(player, cell)

    def approach(self, player: MinecraftPlayer, cell: Cell) -> None:
        feet = terrain.walk(self.blocks, player.feet, lambda place: terrain.can_reach(place, cell))
        if feet is None:
            raise OutOfReach(
                f"{list(cell)} is over {terrain.REACH} blocks from anywhere that you can get to from "
                f"{list(player.feet)}. Erect a dirt ladder near it, or mine your way out."
            )
        player.feet = feet

    def _put(self, player: MinecraftPlayer, cell: Cell, block: Block) -> None:
        player.items[item_of(block)] -= 1
        self.blocks[cell] = block

    def _check_empty(self, cell: Cell) -> None:
        if not terrain.is_on_site(cell):
            raise ToolError(
                f"{list(cell)} is off the site, which is {list(terrain.LOWEST)} to {list(terrain.HIGHEST)}."
            )
        if cell in self.blocks:
            raise ToolError(f"{list(cell)} already holds {self.blocks[cell]}.")


def item_of(block: Block) -> str:
    return "torch" if block.name == "wall_torch" else block.name


def listed(items: Counter[str]) -> str:
    return ", ".join(f"{count} {item}" for item, count in sorted(items.items()) if count) or "nothing"
