import pytest

from scrimmage.util.text import decode, printable

WESTERN = ["£5", "niño", "é", "½ ± 3° ©", "“Größe” €", "\x1b[2J é", "$$$ {}[]<>|| é", "# coding: cp437 é"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", WESTERN)
def test_short_and_odd_text_is_read_as_it_was_written(text, encoding):
    for whole in (f"input\n{text}", f"input\n{text}\n", "input\n" + "Where is it?\n" * 500 + text):
        assert decode(whole.encode(encoding))[0] == whole


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("word", ["£5", "niño", "Привет", "注文"])
def test_utf16_needs_no_mark(word, encoding):
    assert decode(f"input,expected\n{word},b".encode(encoding))[0] == f"input,expected\n{word},b"


@pytest.mark.parametrize("text", ["", "a", "Привет", "注文", "😀", "├──┤ ░▒▓"])
def test_valid_utf8_is_never_taken_for_something_else(text):
    assert decode(text.encode()) == (text, "utf_8")


def test_control_characters_go_and_layout_stays():
    assert printable("a\x1b[2J\x9b\t\n", "") == "a[2J\t\n"
