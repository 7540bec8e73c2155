import json
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scrimmage.suites import upstream
from scrimmage.suites.multiagentbench import data
from scrimmage.suites.multiagentbench.tasks import DEFAULT_ROUNDS, lineup, rows
from scrimmage.suites.pinned import PinnedFile
from scrimmage.util.errors import InputError

MINECRAFT = "multiagentbench/minecraft/minecraft_main.jsonl"


@pytest.fixture
def copy(data_folder, tmp_path, monkeypatch):
    monkeypatch.delenv("SCRIMMAGE_DATA")
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(data_folder / "multiagentbench", tmp_path / "copy", copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o700)
    return folder


@pytest.mark.parametrize("scenario", DEFAULT_ROUNDS)
def test_every_task_loads_with_its_agents(data_folder, scenario):
    found = rows(scenario)
    assert len({row.id for row in found}) == 100
    for row in found:
        team = lineup(row, lambda _: ())
        assert {end for edge in team.edges for end in edge[:2]} <= {agent.name for agent in team.agents}
        assert team.rounds == DEFAULT_ROUNDS[scenario]
        assert "\0" not in row.content
        assert all(agent.instructions and agent.model is None for agent in team.agents)


def test_the_packaged_manifest_matches_the_published_one(data_folder):
    published = json.loads((data_folder / "multiagentbench" / "MANIFEST.json").read_bytes())["files"]
    pinned = data.manifest()
    for ours, theirs in zip(pinned.files, published, strict=True):
        assert (ours.path, ours.commit or pinned.commit) == (theirs["path"], theirs["commit"])
        assert (ours.sha256 == theirs["sha256"]) == (ours.path != MINECRAFT)
        assert ours.bargaining_task == theirs.get("bargaining_task_id")


def test_the_minecraft_file_is_checked_by_its_content(cli, copy):
    tasks = [json.loads(line) for line in (copy / MINECRAFT).read_bytes().splitlines()]
    (copy / MINECRAFT).write_text("\n".join(json.dumps(task, sort_keys=True) for task in tasks))
    assert cli("data", "fetch", "multiagentbench", "--from", copy).code == 0
    for wrong in ((json.dumps(tasks[0]) + "\n") * 100, "[]", "<html>"):
        (copy / MINECRAFT).write_text(wrong)
        refused = cli("data", "fetch", "multiagentbench", "--from", copy)
        assert refused.code == 2
        assert "minecraft_main.jsonl" in refused.err
    assert len(rows("minecraft")) == 100


def test_first_use_downloads_each_file_from_its_own_commit(copy, tmp_path, monkeypatch):
    pinned = data.manifest()
    for file in pinned.files:
        target = tmp_path / "site" / pinned.repository / (file.commit or pinned.commit) / file.path
        target.parent.mkdir(parents=True, exist_ok=True)
        (copy / file.path).rename(target)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 16)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(upstream, "GITHUB", f"http://127.0.0.1:{server.server_port}")
        try:
            assert len(rows("coding")) == 100
        finally:
            server.shutdown()
    assert not (data.DATA.folder() / MINECRAFT).exists()
    (data.DATA.folder() / data.task_file("coding")).write_text("{}")
    with pytest.raises(InputError, match=r"damaged.*\nRun `scrimmage data fetch multiagentbench`"):
        rows("coding")


def test_a_missing_file_stops_only_the_suite_that_needs_it(cli, copy, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_MAB_URL", str(copy))
    (copy / MINECRAFT).unlink()
    assert len(rows("research")) == 100
    with pytest.raises(InputError, match=r"minecraft_main\.jsonl"):
        rows("minecraft")
    assert cli("data", "fetch", "mab-minecraft").code == 2
    whole = cli("data", "fetch", "multiagentbench")
    assert whole.code == 0
    assert "mab-minecraft was not fetched" in whole.err
    shutil.rmtree(copy)
    assert [len(rows(scenario)) for scenario in ("coding", "database", "bargaining")] == [100] * 3


def test_a_clone_is_read_at_the_pinned_commit_whatever_is_checked_out(tmp_path):
    def git(*arguments):
        command = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    (tmp_path / "file").write_bytes(b"abc")
    for step in (["init"], ["add", "file"], ["commit", "-m", "Add"]):
        git(*step)
    (tmp_path / "file").unlink()
    digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    file = PinnedFile("file", 3, digest, git("rev-parse", "HEAD"))
    assert upstream.Upstream("set", "x/y", "other", tmp_path).read_all([file]) == {"file": b"abc"}
