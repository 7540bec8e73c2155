import pytest

from scrimmage.toolkit import document_search
from scrimmage.util.errors import InputError

TEXTS = {
    "returns": "Our refund policies: 30 days.",
    "food": "Our café opens at nine.",
    "tokyo": "東京の店は十時に開きます",
}


@pytest.mark.parametrize(
    ("query", "title"), [("REFUNDS", "returns"), ("policy", "returns"), ("cafe", "food"), ("東京", "tokyo")]
)
async def test_only_matching_passages_are_returned(query, title):
    assert await document_search(texts=TEXTS)(query) == f"[{title}]\n{TEXTS[title]}"


async def test_the_best_passage_comes_first():
    assert await document_search(texts=TEXTS.values(), max_results=1)("our café") == f"[text 2]\n{TEXTS['food']}"


@pytest.mark.parametrize("query", ["", "?", "zebra"])
async def test_no_match_is_advice(query):
    assert "Try others" in await document_search(texts=TEXTS)(query)


async def test_long_texts_are_cut_at_paragraphs():
    search = document_search(
        texts="Bats sleep all day long.\n\nOwls hunt at night. They eat mice.", passage_characters=50
    )
    assert await search("owl") == "[text 1]\nOwls hunt at night. They eat mice."


async def test_folders_are_searched_for_visible_text_files(tmp_path):
    for name in ("guide/a.md", "b.TXT", ".git/c.md", "d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("bats", encoding="utf-16")
    assert await document_search(tmp_path)("bat") == "[b.TXT]\nbats\n\n[guide/a.md]\nbats"


def test_mistakes_are_refused_at_construction(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7")
    for paths, message in [
        ((), "no text"),
        (tmp_path, "has no .md"),
        (tmp_path / "a.pdf", "not UTF-8"),
        (["word " * 99], "use texts="),
    ]:
        with pytest.raises(InputError, match=message):
            document_search(paths)
