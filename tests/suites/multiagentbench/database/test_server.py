import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.processes import assert_ends, wait_until
from tests.support.server import completion


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_a_run(how, openai_server, data_folder, postgres, tmp_path):
    def reply(body):
        has_queried = body["messages"][-1]["role"] == "tool"
        return asyncio.Event().wait() if has_queried else completion(None, ("query_db", {"sql": "SELECT 1"}))

    model = openai_server(reply)
    flags = ["--tasks", "1", "--teams", "single", "--model", "openai:m"]
    with subprocess.Popen(
        [sys.executable, "-m", "scrimmage", "compare", "mab-database", *flags],
        cwd=tmp_path,
        env=os.environ | {"SCRIMMAGE_DATA": str(data_folder), "TMPDIR": str(tmp_path)},  # Private, and long.
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            wait_until(lambda: len(model.bodies) == 2)
            children = psutil.Process(run.pid).children(recursive=True)
            keepers = psutil.Process(run.pid).children()
            folders = [Path(word) for keeper in keepers for word in keeper.cmdline() if "scrimmage-pg-" in word]
            (server,) = [child for keeper in keepers for child in keeper.children()]
            assert (server.name(), server.uids().effective != 0) == ("postgres", True)
            assert "OPENAI_API_KEY" not in server.parent().environ()
            assert folders and all(folder.exists() for folder in folders)
        finally:
            os.killpg(run.pid, how)
        assert b"Traceback" not in run.stderr.read()
    for child in children:
        assert_ends(child)
    assert not any(folder.exists() for folder in folders)
