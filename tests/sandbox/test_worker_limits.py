import asyncio

import pytest

from scrimmage.sandbox import interpreter as interpreters
from scrimmage.sandbox.settings import Sandbox
from scrimmage.sandbox.workspace import Workspace
from tests.support.clock import LIMIT
from tests.support.sandboxes import BACKENDS, track_workers


@pytest.fixture
def workspace():
    workspace = Workspace()
    yield workspace
    workspace.close()


@pytest.fixture(params=BACKENDS)
def start(request, workspace):
    return lambda **limits: workspace.interpreter("a", Sandbox(request.param, **limits))


@pytest.mark.parametrize("stuck", ["while True: pass", "import time; time.sleep(600)", "10 ** 10 ** 9"])
async def test_a_snippet_that_never_ends_is_really_stopped(start, stuck, monkeypatch):
    footprints, python = track_workers(monkeypatch), start()
    await python.run("kept = 1", 30)
    step = await python.run(f"print('so far')\n{stuck}", 0.5)
    assert footprints.processes() == []
    assert (step.output, step.error) == ("so far\n", "The code was stopped because it timed out after 0.5 seconds.")
    assert "(kept)" in step.lost
    assert (await python.run("kept", 30)).error.startswith("NameError")


async def test_a_dead_worker_is_replaced_and_keeps_its_files_and_the_callers_variables(start, workspace):
    python = start()
    workspace.give("a", {"given": 5})
    await python.run("open('note', 'w').write('hi'); mine = 1", 30)
    step = await python.run("import os; os._exit(7)", 30)
    assert "exit status 7" in step.error
    assert "(mine)" in step.lost
    assert (await python.run("open('note').read(), given", 30)).output == "('hi', 5)\n"


async def test_waiting_for_the_host_is_not_the_snippets_time(start, let_time_pass):
    async def slow(positional, named):
        await let_time_pass()
        return "done"

    step = await start().run("slow()", LIMIT, {"slow": slow})
    assert (step.output, step.error) == ("done\n", "")


async def test_calling_the_host_does_not_reset_the_clock_or_go_on_for_ever(start, monkeypatch):
    async def ping(positional, named):
        return None

    python = start()
    assert (
        "timed out" in (await python.run("import time\nwhile True: time.sleep(0.1); ping()", 0.5, {"ping": ping})).error
    )
    monkeypatch.setattr(interpreters, "MAX_CALLS", 10)
    assert "over 10 calls" in (await python.run("while True: ping()", 30, {"ping": ping})).error


async def test_memory_is_limited_for_one_process_and_for_all_together(start):
    python = start(memory_mb=300)
    assert (await python.run("kept = 1; bytearray(400 << 20)", 30)).error.startswith("MemoryError")
    assert (await python.run("kept", 30)).output == "1\n"
    child = "import time; held = b'x' * (120 << 20); time.sleep(30)"
    code = f"import subprocess\nfor p in [subprocess.Popen(['python', '-c', {child!r}]) for _ in range(3)]: p.wait()"
    assert "over 300 MB of memory" in (await python.run(code, 30)).error


async def test_limits_cannot_be_raised_from_inside(start):
    step = await start().run("import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))", 30)
    assert step.error.startswith("ValueError")


async def test_processes_are_counted_and_cannot_detach(start):
    python = start(processes=4)
    detached = await python.run("import subprocess; subprocess.Popen(['sleep', '30'], start_new_session=True)", 30)
    assert detached.error.startswith("OSError")
    step = await python.run("for p in [subprocess.Popen(['sleep', '30']) for _ in range(6)]: p.wait()", 30)
    assert "over 4 processes" in step.error


async def test_disk_is_limited_for_one_file_and_for_all_together(start, workspace):
    python = start(disk_mb=2)
    assert "File too large" in (await python.run("open('big', 'wb').write(bytes(3 << 20))", 30)).error
    step = await python.run("import time\nfor n in 'abc': open(n, 'wb').write(bytes(1 << 20))\ntime.sleep(30)", 30)
    assert "over 2 MB" in step.error
    assert workspace.folder.files() == {}
    assert (await python.run("open('small', 'w').write('fits')", 30)).error == ""


async def test_files_without_a_name_count_too(start):
    code = (
        "import tempfile, time; held = [tempfile.TemporaryFile() for _ in range(4)]\n"
        "for file in held: file.write(bytes(1 << 20))\ntime.sleep(30)"
    )
    assert "over 2 MB" in (await start(disk_mb=2).run(code, 30)).error


async def test_a_folder_too_deep_to_walk_is_over_the_limit_and_is_still_deleted(start, workspace):
    code = "import os, time\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')\ntime.sleep(30)"
    assert "32 levels" in (await start().run(code, 30)).error
    assert list(workspace.folder.work.iterdir()) == []


async def test_long_output_keeps_both_ends(start):
    step = await start(output_characters=200).run("print('first' + 'é' * 5_000_000 + 'last')", 30)
    assert step.output.startswith("firstéé")
    assert step.output.endswith("éélast\n")
    assert "cut" in step.output
    assert len(step.output) < 300


async def test_a_thread_left_behind_is_paused_between_snippets(start, workspace):
    code = (
        "import threading, time\ndef scribble():\n    while True: open('log', 'a').write('x'); time.sleep(0.001)\n"
        "threading.Thread(target=scribble).start(); time.sleep(0.05)"
    )
    await start().run(code, 30)
    await asyncio.sleep(0.2)
    before = workspace.folder.files()
    await asyncio.sleep(0.2)
    assert before["log"]
    assert workspace.folder.files() == before


@pytest.mark.parametrize("code", ["input()", "raise SystemExit(3)", "raise KeyboardInterrupt", "def f(): f()\nf()"])
async def test_code_that_would_end_a_script_leaves_the_worker_alive(workspace, code):
    python = workspace.interpreter("a", Sandbox())
    step = await python.run(f"kept = 1\n{code}", 30)
    assert step.error
    assert (await python.run("kept", 30)).output == "1\n"


async def test_a_worker_whose_messages_are_garbled_is_replaced(workspace):
    python = workspace.interpreter("a", Sandbox())
    assert "unreadable" in (await python.run("import json; json.dumps = lambda *a, **k: 'oops'", 30)).error
    assert (await python.run("1 + 1", 30)).output == "2\n"
