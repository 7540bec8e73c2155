"""The example runs from its logs to a served winner by its README's commands."""

import json
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from scrimmage.harness.store import Store

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "bookshop"
BLOCKS = re.findall(r"^```sh\n(.*?)^```", (EXAMPLE / "README.md").read_text("utf-8"), re.DOTALL | re.MULTILINE)
TASK, COMPARE, SERVE, CURL = "".join(BLOCKS).splitlines()


def arguments(command):
    return [sys.executable, "-m", *shlex.split(command)]


def send(curl):
    """What the command sends, on a machine that may have no curl."""
    _, _, address, *options = shlex.split(curl)
    host, _, path = address.partition("/")
    *headers, body = options[1::2]
    with closing(HTTPConnection(host)) as connection:
        connection.request("POST", f"/{path}", body, dict(header.split(": ") for header in headers))
        return json.load(connection.getresponse())


def test_the_main_readme_gives_the_same_commands():
    assert BLOCKS[0] in (ROOT / "README.md").read_text("utf-8")


def test_it_goes_from_logs_to_a_served_winner(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("runs", "tasks.*", "*.db"))
    for command in (TASK, COMPARE, COMPARE.replace("runs/first", "runs/recorded --tools recorded")):
        done = subprocess.run(arguments(command), cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    for name in ("first", "recorded"):
        with Store(folder / "runs" / name) as store:
            assert [episode.score for episode in store.summaries()] == [1] * 16
    assert not (folder / "shop.db").exists()

    with subprocess.Popen(
        arguments(SERVE.replace("8000", "0")), cwd=folder, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            announced = server.stderr.readline()
            assert announced.startswith("Serving"), announced
            port = re.search(r"127\.0\.0\.1:(\d+)", announced)[1]

            def ask(customer, text="Cancel order 102"):
                reply = send(CURL.replace("8000", port).replace("ada", customer).replace("Cancel order 102", text))
                return reply["error"]["code"] if reply["error"] else reply["output"][0]["content"][0]["text"]

            assert ask("bo") == "You have no open order 102."
            assert ask("ada") == "Order 102 is cancelled."
            assert ask("eve") == "forbidden"
            assert ask("cy", "Charge 4111 1111 1111 1111") == "We never handle card numbers here."
        finally:
            server.terminate()
    with closing(sqlite3.connect(folder / "shop.db")) as db:
        assert db.execute("SELECT id FROM orders WHERE status = 'cancelled'").fetchall() == [(102,)]
    with Store(next((folder / "runs").glob("served-*"))) as store:
        calls = [e for each in store.summaries() for e in store.events(each.key) if hasattr(e, "prompt")]
        told = " ".join(store.prompt(call.prompt).instructions for call in calls)
    assert set(re.findall(r"helping (\w+)", told)) == {"Ada", "Bo"}
