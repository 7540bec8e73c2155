import pytest

from scrimmage.util.atomic import replacing, write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    write_whole(path, b"old")
    with pytest.raises(RuntimeError), replacing(path) as partial:
        partial.write_bytes(b"half")
        raise RuntimeError
    assert (list(tmp_path.iterdir()), path.read_bytes(), path.stat().st_mode & 0o777) == ([path], b"old", 0o600)
