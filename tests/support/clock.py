"""Time that passes on request, so that tests of time limits do not race the machine."""

import asyncio
import time

import pytest

LIMIT = 600
"""Seconds that no test really takes, however busy the machine is."""


@pytest.fixture
def let_time_pass(monkeypatch):
    """`await let_time_pass()` moves the clock beyond `LIMIT`, and lets the timers that are then due go off."""

    async def skip():
        monotonic = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 2 * LIMIT)
        await asyncio.sleep(1e-9)  # A timer, so it comes after those.

    return skip
