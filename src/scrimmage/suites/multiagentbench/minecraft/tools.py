"""The benchmark's tools, under its names. Each walks the player to where it can be done."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.decorator import tool
from scrimmage.suites.multiagentbench.minecraft.site import Site
from scrimmage.suites.multiagentbench.minecraft.world import CHEST, MinecraftPlayer, World, listed

Count = Annotated[int, Field(ge=1)]
Facing = Literal["N", "S", "E", "W", "x", "y", "z", "A"]


@tool(name="placeBlock")
async def place_block(context: Context[Site], item_name: str, x: int, y: int, z: int, facing: Facing = "A") -> str:
    """Place a block from your inventory, next to an existing block or the ground.

    Args:
        facing: A direction, an axis, or A for any. An axis needs a neighbouring block along that axis.
    """

    def place(world: World, player: MinecraftPlayer) -> str:
        return f"Placed {world.place(player, _item(item_name), (x, y, z), facing)} at {[x, y, z]}."

    return await context.state.act(context.turn, place)


@tool(name="MineBlock")
async def mine_block(context: Context[Site], x: int, y: int, z: int) -> str:
    """Take a block into your inventory. The blocks around it stay where they are."""
    return await context.state.act(context.turn, lambda world, player: f"Mined {world.mine(player, (x, y, z))}.")


@tool(name="navigateTo")
async def navigate_to(context: Context[Site], x: int, y: int, z: int) -> str:
    """Walk to a position. The other tools walk for you."""

    def go(world: World, player: MinecraftPlayer) -> str:
        world.go(player, (x, y, z))
        return f"You are at {list(player.feet)}."

    return await context.state.act(context.turn, go)


@tool(name="withdrawItem")
async def withdraw_item(context: Context[Site], item_name: str, item_count: Count, from_name: str = "chest") -> str:
    """Take items from the chest into your own inventory."""

    def withdraw(world: World, player: MinecraftPlayer) -> str:
        _check_chest(from_name)
        taken = world.withdraw(player, _item(item_name), item_count)
        return f"Took {taken} {_item(item_name)}. You have: {listed(player.items)}."

    return await context.state.act(context.turn, withdraw)


@tool(name="fetchContainerContents")
async def fetch_container_contents(
    context: Context[Site], item_name: str = "chest", position: Sequence[int] = CHEST
) -> str:
    """Look into the chest."""

    def look(world: World, player: MinecraftPlayer) -> str:
        _check_chest(item_name, position)
        world.approach(player, CHEST)
        return f"The chest holds: {listed(world.chest)}."

    return await context.state.act(context.turn, look)


@tool(name="handoverBlock")
async def handover_block(context: Context[Site], target_player_name: str, item_name: str, item_count: Count) -> str:
    """Give items from your inventory to a teammate."""
    site, item = context.state, _item(item_name)

    def give(world: World, player: MinecraftPlayer) -> str:
        # An agent that stands in for the whole crew would lose what it gave them.
        present = [*site.crew, *world.players] if player.name in site.crew else list(world.players)
        others = [name for name in dict.fromkeys(present) if name != player.name]
        if target_player_name not in others:
            raise ToolError(f"you can hand things to: {', '.join(others) or 'nobody'}.")
        world.hand_over(player, world.player(target_player_name), item, item_count)
        site.suppliers[target_player_name, item] |= {player.name, *site.suppliers[player.name, item]}
        return f"Gave {item_count} {item} to {target_player_name}."

    return await site.act(context.turn, give)


@tool(name="equipItem")
async def equip_item(
    context: Context[Site], item_name: str, slot: Literal["hand", "off-hand", "head", "torso", "legs", "feet"] = "hand"
) -> str:
    """Hold or wear an item from your inventory. placeBlock does this for you."""

    def equip(world: World, player: MinecraftPlayer) -> str:
        player.need(_item(item_name))
        player.equipped[slot] = _item(item_name)
        return f"Equipped {_item(item_name)} ({slot})."

    return await context.state.act(context.turn, equip)


@tool(name="erectDirtLadder")
async def erect_dirt_ladder(context: Context[Site], top_x: int, top_y: int, top_z: int) -> str:
    """Build a climbable column from the ground up to a position. Takes one dirt and one ladder for each level."""

    def erect(world: World, player: MinecraftPlayer) -> str:
        world.erect(player, (top_x, top_y, top_z))
        return f"Erected a dirt ladder up to {[top_x, top_y, top_z]}."

    return await context.state.act(context.turn, erect)


@tool(name="dismantleDirtLadder")
async def dismantle_dirt_ladder(context: Context[Site], top_x: int, top_y: int, top_z: int) -> str:
    """Take down the dirt ladder whose top is at a position, and keep its materials."""

    def dismantle(world: World, player: MinecraftPlayer) -> str:
        world.dismantle(player, (top_x, top_y, top_z))
        return "Dismantled it."

    return await context.state.act(context.turn, dismantle)


@tool(name="scanNearbyEntities")
async def scan_nearby_entities(context: Context[Site], item_name: str, radius: Count = 32, item_num: Count = 10) -> str:
    """Find the nearest blocks, or the player, of a name."""

    def scan(world: World, player: MinecraftPlayer) -> str:
        cells = [cell for cell, block in world.blocks.items() if block.name == _item(item_name)]
        cells += [world.player(item_name).feet] if item_name in (*context.state.crew, *world.players) else []
        near = sorted((distance, cell) for cell in cells if (distance := math.dist(cell, player.feet)) <= radius)
        return ", ".join(str(list(cell)) for _, cell in near[:item_num]) or f"There is none within {radius} blocks."

    return await context.state.act(context.turn, scan)


@tool
async def get_environment_info(context: Context[Site]) -> str:
    """Where the players are, what you carry, and every block above the ground."""

    def describe(world: World, player: MinecraftPlayer) -> str:
        equipped = "".join(f" {slot}: {item}." for slot, item in player.equipped.items() if player.items[item])
        lines = [f"You are {player.name}, at {list(player.feet)}, with {listed(player.items)}.{equipped}"]
        lines += [f"{name} is at {list(world.player(name).feet)}." for name in world.players if name != player.name]
        by_block: dict[str, list[str]] = {}
        for cell, block in sorted(world.blocks.items()):
            by_block.setdefault(str(block), []).append(str(list(cell)))
        return "\n".join([*lines, *(f"{block}: {' '.join(cells)}" for block, cells in by_block.items())])

    return await context.state.act(context.turn, describe)


def _item(name: str) -> str:
    return name.strip().lower().removeprefix("minecraft:").replace(" ", "_")


def _check_chest(name: str, position: Sequence[int] = CHEST) -> None:
    if _item(name) != "chest" or tuple(position) != CHEST:
        raise ToolError(f"the only container is the chest at {list(CHEST)}.")


TOOLS = (
    place_block,
    mine_block,
    navigate_to,
    withdraw_item,
    fetch_container_contents,
    handover_block,
    equip_item,
    erect_dirt_ladder,
    dismantle_dirt_ladder,
    scan_nearby_entities,
    get_environment_info,
)
