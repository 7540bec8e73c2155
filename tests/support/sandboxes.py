"""Shorthands for code agents, and a way to see what their workers leave behind."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

from scrimmage import ScriptedModel
from scrimmage.agents.code.agent import CodeAgent
from scrimmage.sandbox.isolation import bubblewrap_works, nono_works
from scrimmage.sandbox.process import Process

BUBBLEWRAP = pytest.mark.skipif(not bubblewrap_works(), reason="install bubblewrap, and allow it user namespaces")
NONO = pytest.mark.skipif(not nono_works(), reason="nono needs Landlock or macOS")
BACKENDS = [pytest.param("bubblewrap", marks=BUBBLEWRAP), pytest.param("nono", marks=NONO)]


def py(code):
    return f"```python\n{code}\n```"


def coder(*snippets, name="coder", **options):
    """A code agent whose model writes these snippets, in order."""
    return CodeAgent(name, model=ScriptedModel([py(code) for code in snippets]), **options)


def last_seen(agent, request=-1):
    return agent.model.requests[request].messages[-1].text


class Footprints:
    def __init__(self):
        self.groups, self.folders = [], set()

    def processes(self):
        """Those in any worker's process group that have not ended."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                state, _, group = (entry / "stat").read_text().rpartition(") ")[2].split()[:3]
                if int(group) in self.groups and state != "Z":
                    found.append(int(entry.name))
        return found

    def assert_gone(self):
        assert self.groups
        assert self.processes() == []
        assert [folder for folder in self.folders if folder.exists()] == []
        for leader in self.groups:
            with pytest.raises(ChildProcessError):
                os.waitpid(leader, os.WNOHANG)


def track_workers(monkeypatch):
    footprints, start = Footprints(), Process.__init__

    def tracked(self, backend, sandbox, folder):
        start(self, backend, sandbox, folder)
        footprints.groups.append(self.pid)
        footprints.folders.add(folder.work)

    monkeypatch.setattr(Process, "__init__", tracked)
    return footprints
