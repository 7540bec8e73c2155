import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy
import PIL.Image
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_flight_time_is_the_great_circle_plus_a_tenth_at_750_plus_an_hour():
    hours = runpy.run_path(str(EXAMPLES / "cargo_map.py"))["cargo_flight_hours"]
    assert hours(40.7128, -74.0060) == 1
    assert hours(51.5074, -0.1278) == pytest.approx(5570 * 1.1 / 750 + 1, abs=0.01)  # London is 5,570 km away.


def test_the_team_and_the_baseline_each_draw_the_map(tmp_path):
    command = [sys.executable, EXAMPLES / "cargo_map_offline.py", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    assert re.search(r"^baseline: ok, \d+ tokens", done.stdout, re.MULTILINE)
    assert re.search(r"^manager: ok, \d+ tokens \(manager \d+, researcher \d+, reviewer \d+\)", done.stdout, re.M)
    assert re.search(r"Chicago +41.88 +-87.63 .* 2.68", done.stdout)
    assert "manager plans:" in done.stderr
    for name in ("baseline", "manager"):
        pixels = numpy.asarray(PIL.Image.open(tmp_path / f"{name}.png").convert("RGB"), dtype=int)
        land = (abs(pixels - 230) <= 1).all(axis=2)
        coloured = numpy.ptp(pixels[:, : pixels.shape[1] * 9 // 10], axis=2) > 80
        assert land.mean() > 0.1
        assert coloured.sum() > 6 * 50
