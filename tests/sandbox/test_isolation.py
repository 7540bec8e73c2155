"""Each wall is tried against a file or a listener that the test has made, and shown to be open without isolation."""

import socket
import tempfile
from pathlib import Path

import pytest

from scrimmage.sandbox import isolation
from scrimmage.sandbox.settings import Sandbox
from scrimmage.sandbox.workspace import Workspace
from scrimmage.util.errors import InputError
from tests.support.sandboxes import BACKENDS, BUBBLEWRAP, NONO, coder


@pytest.fixture(params=[*BACKENDS, "none"])
def place(request):
    """A way to run code, and whether it should be confined."""
    workspace = Workspace()
    interpreter = workspace.interpreter("a", Sandbox(request.param))
    yield (lambda code: interpreter.run(code, 30)), request.param != "none"
    workspace.close()


async def test_the_hosts_files_cannot_be_read_written_or_made_public(place, tmp_path):
    run, confined = place
    diary = tmp_path / "diary"
    diary.write_text("private")
    diary.chmod(0o600)
    read = await run(f"open({str(diary)!r}).read()")
    await run(f"open({str(tmp_path / 'new')!r}, 'w')")
    await run(f"import os; os.chmod({str(diary)!r}, 0o644)")
    await run(f"import os; os.truncate({str(diary)!r}, 0)")
    assert ("private" not in read.output) == confined
    assert (not (tmp_path / "new").exists()) == confined
    assert (diary.stat().st_mode & 0o777 == 0o600) == confined
    assert (diary.read_text() == "private") == confined


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix"])
async def test_a_listener_on_this_machine_cannot_be_reached(place, kind):
    run, confined = place
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    with tempfile.TemporaryDirectory() as folder, socket.socket(family, style) as listener:
        listener.bind(f"{folder}/socket" if kind == "unix" else ("127.0.0.1", 0))
        if kind != "udp":
            listener.listen()
        listener.setblocking(False)
        await run(
            f"import socket; s = socket.socket({int(family)}, {int(style)})\n"
            f"s.connect({listener.getsockname()!r}); s.send(b'hi')"
        )
        try:
            listener.recv(2) if kind == "udp" else listener.accept()[0].close()
        except BlockingIOError:
            reached = False
        else:
            reached = True
    assert reached != confined


async def test_the_hosts_environment_is_never_passed_on(place, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_TEST_CANARY", "tweet")
    step = await place[0]("import os; sorted(os.environ)")
    assert "'PATH'" in step.output
    assert "CANARY" not in step.output


@pytest.mark.parametrize("backend", BACKENDS)
async def test_one_conversation_cannot_read_anothers_folder(backend):
    mine, theirs = Workspace(), Workspace()
    (theirs.folder.work / "note").write_text("private")
    step = await mine.interpreter("a", Sandbox(backend)).run(f"open('{theirs.folder.work}/note').read()", 30)
    assert step.error.startswith(("FileNotFoundError", "PermissionError"))


@pytest.mark.parametrize("backend", BACKENDS)
async def test_packages_can_be_read_but_not_changed(backend, tmp_path, monkeypatch):
    (tmp_path / "parcel.py").write_text("weight = 3")
    readable = [*isolation.readable_paths(), str(tmp_path)]
    monkeypatch.setattr(isolation, "readable_paths", lambda: readable)
    monkeypatch.setattr(isolation, "package_folders", lambda: [str(tmp_path)])
    workspace = Workspace()
    code = "import parcel; print(parcel.weight); open(parcel.__file__, 'w')"
    step = await workspace.interpreter("a", Sandbox(backend)).run(code, 30)
    assert step.output == "3\n"
    assert step.error.startswith(("OSError", "PermissionError"))
    assert (tmp_path / "parcel.py").read_text() == "weight = 3"


@pytest.mark.parametrize("backend", BACKENDS)
async def test_links_and_pipes_in_the_work_folder_are_not_read_by_the_host(backend, tmp_path):
    (tmp_path / "diary").write_text("private")
    code = (
        f"import os; os.symlink('{tmp_path}/diary', 'link'); os.symlink('{tmp_path}', 'folder'); os.mkfifo('pipe')\n"
        "os.mkdir('out'); open('out/real', 'w').write('mine'); final_answer(1)"
    )
    result = await coder(code, additional_authorized_imports=["os"], sandbox=Sandbox(backend)).run("go")
    assert result.files == {"out/real": b"mine"}
    assert (tmp_path / "diary").exists()


def test_a_project_that_holds_its_own_interpreter_is_not_exposed(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    paths = [Path(path) for path in isolation.readable_paths.__wrapped__()]
    assert tmp_path / "lib" in paths
    assert not any((tmp_path / ".env").is_relative_to(path) for path in paths)


@BUBBLEWRAP
@NONO
def test_bubblewrap_comes_first_then_nono(monkeypatch):
    assert isolation.choose("auto") == "bubblewrap"
    monkeypatch.setattr(isolation, "bubblewrap_works", lambda: False)
    assert isolation.choose("auto") == "nono"
    with pytest.raises(InputError, match="apt install bubblewrap"):
        isolation.choose("bubblewrap")


def test_a_bubblewrap_that_is_installed_but_fails_is_not_usable(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not isolation.bubblewrap_works.__wrapped__()


async def test_with_no_isolation_it_refuses_before_calling_the_model_unless_told_otherwise(monkeypatch):
    monkeypatch.setattr(isolation, "bubblewrap_works", lambda: False)
    monkeypatch.setattr(isolation, "nono_works", lambda: False)
    agent = coder("final_answer(1)")
    with pytest.raises(InputError, match=r"apt install bubblewrap.*scrimmage\[sandbox\].*Sandbox\(\"none\"\)"):
        await agent.run("go")
    assert not agent.model.requests
    assert (await agent.replace(sandbox=Sandbox("none")).run("go")).output == 1


@pytest.mark.parametrize("bad", [{"isolation": "docker"}, {"memory_mb": 1}, {"disk_mb": "lots"}, {"processes": 0}])
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Sandbox(**bad)
