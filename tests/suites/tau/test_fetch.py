"""Fetching and loading, on a miniature repository shaped like tau-bench's."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from scrimmage.suites import upstream
from scrimmage.suites.tau import manifest
from scrimmage.suites.tau.data import Action, load_domain, upstream_user_prompt
from scrimmage.suites.tau.fetch import DATA
from scrimmage.util.errors import InputError

fetch = DATA.fetch
RETAIL = "tau_bench/envs/retail"
USERS = f"{RETAIL}/data/users.json"
NEVER_RUN = "raise SystemExit('this file was run')\n"
TOOL = (
    NEVER_RUN + "class Tool:\n    def invoke():\n        return 1\n    def get_info():\n        return {'name': %r}\n"
)
SOURCES = {
    USERS: '{\n"ann": {"balance": 1.0}\n}',
    f"{RETAIL}/wiki.md": "Be kind.\n",
    f"{RETAIL}/tools/b.py": TOOL % "b",
    f"{RETAIL}/tools/a.py": TOOL % "a",
    f"{RETAIL}/tasks_test.py": NEVER_RUN
    + "TASKS = [Task(annotator='0', user_id='ann', instruction='Shop.', outputs=['7'],\n"
    + "              actions=[Action(name='a', kwargs={'n': [-1]})])]\n",
    manifest.USER_SOURCE: NEVER_RUN
    + "class Other:\n    def build_system_prompt(self):\n        return f'No{x}No'\n"
    + "class LLMUserSimulationEnv:\n    def build_system_prompt(self):\n        return f'Act.{shown}Be {{brief}}.'\n",
}
TASK = {
    "user_id": "ann",
    "instruction": "Shop.",
    "actions": [{"name": "a", "kwargs": {"n": [-1]}}],
    "outputs": ["7"],
    "annotator": "0",
}
DERIVED = {
    f"{RETAIL}/tasks_test.json": json.dumps([TASK], indent=1),
    f"{RETAIL}/tools.json": json.dumps([{"name": "a"}, {"name": "b"}], indent=1),
    manifest.USER_PROMPT: "Act.\n\nInstruction: {instruction}\nBe {brief}.",
}
STORED = {path: text.encode() for path, text in (SOURCES | DERIVED).items() if not path.endswith(".py")}


def pinned(files):
    return [
        {"path": path, "size": len(text), "sha256": sha256(text.encode()).hexdigest()} for path, text in files.items()
    ]


def stored_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "MANIFEST.json"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


class Upstream(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path.lstrip("/")
        self.server.requests.append(self.path)
        mishap = self.server.mishaps.pop(path, None)
        if mishap == "silence":
            self.server.finished.wait()
        elif mishap == "busy" or path not in self.server.files:
            self.send_error(503 if mishap else 404)
        else:
            body = self.server.files[path].encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:3] if mishap == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    listing = {"repository": "x/y", "commit": "abc123", "files": pinned(SOURCES), "derived": pinned(DERIVED)}
    (tmp_path / "manifest.json").write_text(json.dumps(listing))
    monkeypatch.setattr(manifest, "MANIFEST_FILE", tmp_path / "manifest.json")
    monkeypatch.setattr(upstream, "RETRY_PAUSES", (0,))
    for name in ["SCRIMMAGE_DATA", *(name for name in os.environ if name.lower().endswith("_proxy"))]:
        monkeypatch.delenv(name, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.files, server.mishaps, server.requests, server.finished = dict(SOURCES), {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("SCRIMMAGE_TAU_URL", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


async def test_fetch_fills_the_cache_even_inside_an_event_loop(server, tmp_path, capsys):
    folder = fetch()
    assert folder == tmp_path / "cache" / "data" / "tau-bench"
    assert stored_in(folder) == STORED
    printed = capsys.readouterr()
    assert printed.out == ""
    assert server.url in printed.err


def test_first_use_downloads_once_for_all_who_ask(server):
    with ThreadPoolExecutor(4) as pool:
        domain, *_ = pool.map(load_domain, ["retail"] * 4)
    assert (domain.policy, domain.base.tables) == ("Be kind.\n", {"users": {"ann": {"balance": 1.0}}})
    assert domain.tasks()[0].actions == (Action("a", {"n": [-1]}),)
    assert upstream_user_prompt() == DERIVED[manifest.USER_PROMPT]
    assert load_domain("retail") is load_domain("retail")
    assert len(server.requests) == len(SOURCES)


def test_a_clone_with_windows_line_ends(server, tmp_path):
    for path, text in SOURCES.items():
        (tmp_path / "clone" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "clone" / path).write_text(text, newline="\r\n")
    assert stored_in(fetch(tmp_path / "clone", tmp_path / "out")) == STORED
    assert server.requests == []


def test_a_folder_that_is_no_clone(server, tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        fetch(tmp_path / "nothing")
    with pytest.raises(InputError, match=r"users\.json.*at commit abc123"):
        fetch(tmp_path)


@pytest.mark.parametrize("mishap", ["busy", "cut"])
def test_passing_failures_are_retried(server, mishap):
    server.mishaps[USERS] = mishap
    assert stored_in(fetch()) == STORED


def test_a_silent_server_times_out_and_leaves_nothing(server, tmp_path, monkeypatch):
    monkeypatch.setattr(upstream, "SILENCE_SECONDS", 0.2)
    server.mishaps[USERS] = "silence"
    with pytest.raises(InputError, match="timed out"):
        fetch(destination=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_failure_leaves_earlier_data_intact(server):
    folder = fetch()
    server.files[USERS] = "{}"
    with pytest.raises(InputError, match=r"users\.json .* wrong hash"):
        fetch()
    del server.files[USERS]
    with pytest.raises(InputError, match=r"Cannot download .*users\.json: Not Found"):
        fetch()
    assert stored_in(folder) == STORED


def test_the_user_prompt_is_optional(server):
    del server.files[manifest.USER_SOURCE]
    assert load_domain("retail").policy == "Be kind.\n"
    assert upstream_user_prompt() is None


def test_a_proxy_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    assert stored_in(fetch(server.url + "/")) == STORED
    assert f"{server.url}/{USERS}" in server.requests  # Only a proxy is sent the whole URL.


def test_an_unwritable_destination(server, tmp_path):
    with pytest.raises(InputError, match="Cannot write to"):
        fetch(destination=tmp_path / "manifest.json" / "out")


def test_damaged_data_is_named_and_fetch_repairs_it(server):
    (fetch() / USERS).write_text("{}")
    with pytest.raises(InputError, match=r"users\.json is damaged.*\nRun `scrimmage data fetch tau-bench`"):
        load_domain("retail")
    fetch()
    assert "ann" in load_domain("retail").base.tables["users"]


def test_a_given_data_folder_is_never_fetched_into(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_DATA", str(tmp_path / "data"))
    with pytest.raises(InputError, match=r"Cannot read .*wiki\.md.*\nPoint SCRIMMAGE_DATA"):
        load_domain("retail")
    assert server.requests == []


def test_the_packaged_manifest_matches_the_published_one(data_folder):
    published = json.loads((data_folder / "tau-bench" / "MANIFEST.json").read_bytes())
    ours = manifest.load_manifest()
    assert ours.commit == published["commit"]
    hashes = {(file.path, file.size, file.sha256) for file in ours.files + ours.derived}
    assert hashes >= {
        (file["path"], file["size"], file["sha256"]) for file in published["files"] + published["derived"]
    }
