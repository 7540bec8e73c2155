import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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
