"""Fixtures for tests that read tables."""

import openpyxl
import pytest

from scrimmage.util.errors import InputError


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes, or a workbook's rows, and returns the path."""

    def save(content, suffix="csv", edit=None):
        path = tmp_path / f"file.{suffix}"
        if isinstance(content, list):
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            if edit:
                edit(book.active)
            book.save(path := path.with_suffix(".xlsx"))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def refusal():
    """The message with which a reader refuses a file, checked to be short and to name it."""

    def refuse(read, path):
        with pytest.raises(InputError) as caught:
            read(path)
        message = str(caught.value)
        assert path.name in message
        assert "\n" not in message
        assert len(message) < 300
        return message

    return refuse
