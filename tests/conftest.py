import json
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.clock", "tests.support.table_files"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_folder():
    """The folder of third-party data, which is never committed."""
    folder = os.environ.get("SCRIMMAGE_DATA")
    if not folder or not Path(folder, "tau-bench").is_dir():
        pytest.skip("set SCRIMMAGE_DATA to a folder that holds tau-bench/")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def oracle_folder(data_folder):
    """Runs scored by tau-bench's own code."""
    folder = data_folder.parent / "oracle" / "tau-bench"
    if not folder.is_dir():
        pytest.skip("no oracle/tau-bench beside SCRIMMAGE_DATA")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr[2]}"
    return report


@pytest.fixture
def serve():
    """Starts strict model servers, and fails the test if any was sent an invalid request."""
    from tests.support.server import ModelServer

    servers = []

    def start(replies, **options):
        servers.append(ModelServer(replies, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    assert [violation for server in servers for violation in server.violations] == []


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("scrimmage.models.remote.FIRST_DELAY", 0.0001)


@pytest.fixture(autouse=True)
def no_real_providers(monkeypatch):
    """A developer's own keys and addresses must not reach a test."""
    from scrimmage.models.providers import PROVIDERS

    for provider in PROVIDERS.values():
        monkeypatch.delenv(provider.key_variable, raising=False)
        monkeypatch.delenv(provider.url_variable, raising=False)
    monkeypatch.setenv("no_proxy", ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("embedded"):  # One server, as it takes every core.
            item.add_marker(pytest.mark.xdist_group("embedded"))


@pytest.fixture(autouse=True, scope="session")
def own_ledger(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCRIMMAGE_APPROVALS", str(tmp_path_factory.mktemp("ledger")))
        yield


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    from scrimmage.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=json.loads(out) if out[:2] == "{\n" else None)

    return run


@pytest.fixture
def openai_server(serve, monkeypatch):
    """Starts a server that `openai:` models reach, in this process and in its children."""

    def start(replies):
        server = serve(replies, validate=False)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-to-be-logged")
        return server

    return start
