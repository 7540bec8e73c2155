import copy
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.core.errors import ToolError
from scrimmage.suites.multiagentbench.minecraft.blueprint import Block
from scrimmage.suites.multiagentbench.minecraft.world import CHEST, OutOfReach, World, item_of


def stocked():
    world = World({(0, 0, 0): Block("log"), (1, 0, 0): Block("torch"), (2, 0, 0): Block("fire")})
    me = world.player("me")
    for item in list(world.chest):
        world.withdraw(me, item, 999)
    return world, me


def test_items_come_from_the_chest_and_belong_to_one_player():
    world, me = stocked()
    you = world.player("you")
    assert me.items == {"log": 1, "torch": 1, "dirt": 128, "ladder": 128}
    with pytest.raises(ToolError, match="you have 0 log"):
        world.place(you, "log", (-8, -60, 0), "A")
    with pytest.raises(ToolError, match="the chest has no log"):
        world.withdraw(you, "log", 1)
    world.hand_over(me, you, "log", 1)
    assert world.place(you, "log", (-8, -60, 0), "y") == Block("log", "y")


@pytest.mark.parametrize(
    ("cell", "facing", "why"),
    [
        ((-8, -59, 0), "A", "no block next to it"),
        ((-8, -60, 0), "x", "along the x axis"),
        (CHEST, "A", "already holds chest"),
        ((-8, -61, 0), "A", "off the site"),
        ((10**400, -60, 0), "A", "off the site"),
    ],
)
def test_where_a_block_cannot_go(cell, facing, why):
    world, me = stocked()
    with pytest.raises(ToolError, match=why):
        world.place(me, "log", cell, facing)


def test_a_block_stays_when_its_support_is_mined():
    world, me = stocked()
    world.place(me, "dirt", (-8, -60, 0), "A")
    world.place(me, "log", (-8, -59, 0), "A")
    world.mine(me, (-8, -60, 0))
    assert (set(world.blocks), me.items["dirt"]) == ({CHEST, (-8, -59, 0)}, 128)


def test_heights_need_a_ladder():
    world, me = stocked()
    for y in range(-60, -54):
        world.place(me, "dirt", (-12, y, 0), "A")
    with pytest.raises(OutOfReach):
        world.place(me, "log", (-12, -54, 0), "A")
    world.erect(me, (-12, -57, 2))
    world.place(me, "log", (-12, -54, 0), "A")
    assert me.feet[1] > -60
    world.dismantle(me, (-12, -57, 2))
    assert (len(world.blocks), me.items["ladder"], world.player("me").feet[1]) == (8, 128, -60)


def test_walls_hold_a_player_in_until_they_are_mined():
    world, me = stocked()
    world.go(me, (-20, -60, 0))
    world.blocks |= {(-20 + x, y, z): Block("dirt") for x, z in [(1, 0), (-1, 0), (0, 1), (0, -1)] for y in (-60, -59)}
    with pytest.raises(ToolError, match="no way"):
        world.go(me, CHEST)
    world.mine(me, (-19, -59, 0))
    world.go(me, CHEST)
    assert me.feet[0] > -6


cells = st.tuples(st.integers(-6, -4), st.integers(-61, -58), st.integers(0, 1))
moves = st.one_of(
    st.tuples(st.just("place"), st.sampled_from(["dirt", "ladder", "torch"]), cells, st.sampled_from("AxN")),
    st.tuples(st.sampled_from(["mine", "erect", "dismantle"]), cells),
)


@given(st.lists(moves, max_size=25))
def test_nothing_is_made_or_lost_and_a_refusal_changes_nothing(steps):
    world, me = stocked()
    total = me.items + Counter(["chest"])
    for action, *arguments in steps:
        before = copy.copy(world.blocks)
        try:
            getattr(world, action)(world.player("me"), *arguments)
        except ToolError:
            assert world.blocks == before
        assert me.items + Counter(map(item_of, world.blocks.values())) == total
        assert min(me.items.values()) >= 0
