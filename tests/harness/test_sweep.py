import asyncio

import pytest

from scrimmage import InputError
from scrimmage.harness.record import Key, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.harness.sweep import Sweep


class Player:
    """Each episode costs a dollar, and takes as many turns of the event loop as its task's number says."""

    def __init__(self, **ending):
        self.started, self.running, self.most, self._ending = [], 0, 0, {"status": "ok", "score": 1} | ending

    async def __call__(self, key):
        self.started.append(key)
        self.running += 1
        self.most = max(self.most, self.running)
        try:
            for _ in range(key.task):
                await asyncio.sleep(0)
        finally:
            self.running -= 1
        return Record(Summary(team=key.team, distractors=0, task=key.task, trial=0, spent=1, **self._ending), [], {})


def keys(team, *tasks):
    return [Key(team, 0, task, 0) for task in tasks]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, write=True) as opened:
        yield opened


async def test_callers_share_the_slots_and_the_cap(store):
    async with Sweep(player := Player(), store, concurrency=3, max_cost=10) as sweep:
        found = await asyncio.gather(*(sweep.results(keys(team, *range(5, 11))) for team in "abcd"))
    assert (player.most, len(player.started), store.spent()) == (3, 10, 10)
    assert sum(summary is None for summaries in found for summary in summaries) == 14
    assert "--max-cost 10" in sweep.stopped


async def test_an_episode_is_played_once_whoever_asks_and_stored_ones_are_answered_past_the_cap(store):
    async with Sweep(player := Player(), store) as sweep:
        first, second = await asyncio.gather(sweep.results(keys("a", 3, 4, 3)), sweep.results(keys("a", 4, 3)))
    assert ([s.task for s in first + second], len(player.started)) == ([3, 4, 3, 4, 3], 2)
    told = []
    async with Sweep(player, store, max_cost=2) as sweep:
        await sweep.play(keys("a", 3, 4), told.append)
    assert ([s.task for s in told], len(player.started), sweep.stopped) == ([3, 4], 2, "")


async def test_a_generator_chooses_from_the_results_so_far(store):
    results, known = [], []

    def choose():
        for key in keys("a", 10, 100, 30, 40):
            known.append(len(results))
            yield key

    async with Sweep(Player(), store, concurrency=2) as sweep:
        await sweep.play(choose(), results.append)
    assert (known, len(results)) == ([0, 0, 1, 2], 4)


async def test_a_refused_key_reaches_every_caller_and_cancels_the_rest(store):
    player = Player(status="provider_error", score=None, reason="key_refused", detail="No such key.")
    async with Sweep(player, store) as sweep:
        asked = sweep.play(keys("a", 5)), sweep.play(keys("b", 10**9))
        errors = await asyncio.gather(*asked, return_exceptions=True)
    assert [(type(error), str(error)) for error in errors] == [(InputError, "No such key.")] * 2
    assert (player.running, [summary.team for summary in store.summaries()]) == (0, ["a"])
