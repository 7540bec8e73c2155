import pytest

from tests.support.served import Shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_APPROVALS", str(tmp_path / "ledger"))
    return Shop()
