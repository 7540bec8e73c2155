import asyncio

import pytest

from scrimmage.util.event_loop import in_background, on_a_lasting_loop, run_to_end


async def running_loop():
    return asyncio.get_running_loop()


def test_short_runs_share_one_lasting_loop():
    assert run_to_end(on_a_lasting_loop(running_loop())) is in_background(running_loop()).result(30)


def test_code_that_blocks_the_loop_can_still_reach_a_connection():
    async def block():
        return in_background(asyncio.sleep(0, "answer"), reserved=True).result(30)

    assert in_background(block()).result(60) == "answer"


def test_an_exit_ends_only_its_own_work():
    async def leave():
        raise SystemExit(3)

    with pytest.raises(RuntimeError, match=r"sys.exit\(3\)"):
        run_to_end(on_a_lasting_loop(leave()))
    assert isinstance(in_background(leave()).exception(30), SystemExit)
    assert in_background(running_loop()).result(30).is_running()
