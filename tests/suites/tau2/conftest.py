import pytest


@pytest.fixture(scope="session")
def vectors(data_folder):
    """Runs played and scored by tau2-bench's own code."""
    folder = data_folder.parent / "oracle" / "tau2-bench"
    if not (folder.is_dir() and (data_folder / "tau2-bench").is_dir()):
        pytest.skip("no tau2-bench in SCRIMMAGE_DATA, or no oracle/tau2-bench beside it")
    return folder
