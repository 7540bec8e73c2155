"""One episode's building site: the world, who earned what, and the server when there is one."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Self

from scrimmage.core.addresses import name_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.harness.scoring.milestones import reach
from scrimmage.suites.multiagentbench.minecraft.blueprint import Block, Blocks, Cell, hits
from scrimmage.suites.multiagentbench.minecraft.bridge import Bridge
from scrimmage.suites.multiagentbench.minecraft.world import CHEST, MinecraftPlayer, World


class Site:
    def __init__(self, wanted: Blocks, crew: Sequence[str], bridge: Bridge | None = None) -> None:
        self.wanted, self.crew, self._bridge = wanted, crew, bridge
        self.world = World(wanted)
        self.suppliers: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        """By player and item, who handed it over."""
        self._credit: dict[Cell, set[str]] = {}
        self._turn = asyncio.Lock()  # It is fair, so the calls of one reply happen in their order.

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        if self._bridge:
            await self._bridge.close()

    @property
    def built(self) -> Blocks:
        return {cell: block for cell, block in self.world.blocks.items() if cell != CHEST}

    async def act(self, turn: TurnContext, action: Callable[[World, MinecraftPlayer], str]) -> str:
        async with self._turn:
            player, before = self.world.player(name_of(turn.address)), dict(self.world.blocks)
            text = action(self.world, player)
            if self.world.blocks == before:
                return text
            try:
                if self._bridge:
                    with turn.conversation.meter.waiting():
                        await self._bridge.connect()
                    await self._repeat_on_server(self._bridge, player, before)
            finally:
                self._note_progress(turn, player, before)
            is_complete = len(hits(self.wanted, self.world.blocks)) == len(self.wanted)
            return f"{text} The building is complete." if is_complete else text

    async def _repeat_on_server(self, bridge: Bridge, player: MinecraftPlayer, before: Blocks) -> None:
        """What the server makes of a change is what counts."""
        blocks = self.world.blocks
        placed = {cell: block for cell, block in blocks.items() if cell not in before}
        # Ladders go first, or they would drop off by themselves.
        for cell in sorted(before.keys() - blocks.keys(), key=lambda cell: before[cell].name != "ladder"):
            await bridge.dig(cell)
        for cell, block in placed.items():
            await bridge.place(cell, block)
        actual = await bridge.read()
        for cell in placed.keys() - actual.keys():
            self.world.take(player, cell)
        self.world.blocks = actual | {CHEST: blocks[CHEST]}
        for cell, block in placed.items():
            found = actual.get(cell)
            if found != Block(block.name) and not block.is_met_by(found):
                raise ToolError(f"the server left {found or 'nothing'} at {list(cell)}, not {block}.")

    def _note_progress(self, turn: TurnContext, player: MinecraftPlayer, before: Blocks) -> None:
        """Each finished layer is a milestone, for those who placed its blocks and those who brought them."""
        was_right, right = hits(self.wanted, before), hits(self.wanted, self.world.blocks)
        for cell in right - was_right:
            self._credit[cell] = {player.name, *self.suppliers[player.name, self.wanted[cell].name]}
        for y in sorted({cell[1] for cell in self.wanted}):
            layer = {cell for cell in self.wanted if cell[1] == y}
            is_done = layer <= right
            if is_done != (layer <= was_right):
                agents = sorted({name for cell in layer for name in self._credit.get(cell, ())})
                reach(turn, f"The layer at y={y} is built", *agents, undone=not is_done)
