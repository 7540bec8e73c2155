import pytest

from scrimmage.suites.multiagentbench.minecraft.blueprint import Block, hits, read_blueprint
from scrimmage.suites.multiagentbench.minecraft.suite import minecraft


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("material: a facing: N position: [1, 0, 0]", {1: "a facing N"}),
        ("[material:a facing:A positions:[[1 0 0] [3 0 0]]]", {1: "a", 3: "a"}),
        (
            "[material:a facing:A positions:[start:[1 0 0] end:[3 0 0] single:[5 0 0]]]",
            dict.fromkeys([1, 2, 3, 5], "a"),
        ),
        ("[material:a facing:A shape:rectangle corners:[[1 0 0] [3 0 0]] missing:[[2 0 0]]]", {1: "a", 3: "a"}),
        ("[material:a positions:[pos:[1 0 0] facing:E pos:[2 0 0] facing:W]]", {1: "a facing E", 2: "a facing W"}),
        (
            "[material:a positions:[start:[1 0 0] facing:y start:[3 0 0] end:[4 0 0] facing:x]]",
            {1: "a facing y", 3: "a facing x", 4: "a facing x"},
        ),
        ("[name:a facing:A positions:[[1 0 0] [2 0 0]] name:b facing:A position:[2 0 0]]", {1: "a", 2: "b"}),
        ("[material:water facing:A position:[1 0 0]]", {}),
    ],
)
def test_each_notation(text, blocks):
    assert {cell[0]: str(block) for cell, block in read_blueprint(text).items()} == blocks


def test_a_hit_needs_the_name_and_any_facing_that_is_asked_for():
    wanted = dict(enumerate([Block("a"), Block("a", "N"), Block("a", "N"), Block("a", "N"), Block("a"), Block("a")]))
    built = dict(enumerate([Block("a", "E"), Block("a", "N"), Block("a", "E"), Block("a"), Block("b")]))
    assert hits(wanted, built) == {0, 1}


def test_the_public_blueprints(data_folder):
    sizes = [len(task.data) for task in minecraft().tasks]
    assert (len(sizes), sum(sizes), min(sizes), max(sizes)) == (100, 3591, 3, 101)
    # As in the benchmark's own structured file.
    assert sizes[:26] == [3, 4, 5, 6, 6, 6, 6, 6, 7, 7, 7, 7, 7, 8, 10, 10, 10, 11, 11, 12, 12, 12, 12, 12, 14, 15]
