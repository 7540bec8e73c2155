"""Quick, seeded samples of the grids in benchmarks/verdict_simulation.py and regret_simulation.py."""

import pytest

from benchmarks import regret_simulation
from benchmarks.verdict_simulation import WORLDS, simulate


@pytest.mark.parametrize(
    ("world", "tasks", "trials", "teams"),
    [
        ("alike", 20, 1, 6),
        ("alike", 100, 4, 2),
        ("specialists", 50, 8, 3),
        ("skewed-5", 20, 8, 2),
        ("skewed-15", 40, 8, 2),
    ],
)
def test_equal_teams_rarely_get_a_winner(world: str, tasks: int, trials: int, teams: int) -> None:
    rates = simulate(WORLDS[world], tasks=tasks, trials=trials, teams=teams, experiments=300)
    assert rates.full_run <= 0.05
    assert rates.stopped <= 0.05


def test_the_bound_on_regret_holds_and_is_narrow() -> None:
    found = regret_simulation.simulate(WORLDS["alike"], [0] * 5 + [0.1], tasks=100, experiments=40)
    assert min(found.held, found.held_after_stopping) >= 0.95
    assert max(found.mean, found.mean_after_stopping) <= 0.2


def test_a_15_point_gap_is_found() -> None:
    rates = simulate(WORLDS["alike"], tasks=100, trials=4, teams=2, gap=0.15, experiments=150)
    assert rates.full_run >= 0.9
    assert rates.stopped >= 0.9


def test_stopping_at_a_20_point_gap_saves_episodes() -> None:
    assert simulate(WORLDS["alike"], tasks=100, trials=4, teams=2, gap=0.2, experiments=100).saved >= 0.4
