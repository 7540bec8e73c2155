"""Keyword search over the user's own documents."""

import asyncio
import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from scrimmage.core.tools.tool import Tool
from scrimmage.toolkit.web.options import require_positive
from scrimmage.util.errors import InputError
from scrimmage.util.paths import read_limited
from scrimmage.util.ranking import ranked, words_in
from scrimmage.util.text import file_text

SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".txt")
MAX_FILE_BYTES = 50_000_000


def document_search(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    *,
    texts: str | Iterable[str] | Mapping[str, str] = (),
    max_results: int = 5,
    passage_characters: int = 1000,
    name: str = "search_documents",
    description: str | None = None,
) -> Tool:
    """Make the tool `search_documents(query)`, which finds passages in your documents by their words.

    Args:
        paths: Text files, or folders of them.
        texts: More documents: a list of texts, or a mapping from title to text.
        max_results: The most passages that one search returns.
        passage_characters: The length of the passages that documents are split into.
        name: The tool's name.
        description: What the model is told of the tool. Give one when an agent has several collections.
    """
    require_positive(max_results=max_results, passage_characters=passage_characters)
    documents = [*_read_files([paths] if isinstance(paths, str | os.PathLike) else paths), *_titled(texts)]
    passages = [(title, passage) for title, text in documents for passage in _passages(text, passage_characters)]
    passages.reverse()  # Among equals, ranking prefers the last.
    words = [_words(passage) for _, passage in passages]
    if not any(words):
        raise InputError("document_search has no text to search. Pass files or folders, or texts=[...].")

    async def search(query: str) -> str:
        """Search the documents by keyword. Returns the best passages, each under the name of its source.

        Args:
            query: Words that the passage itself is likely to use.
        """
        best = [passages[place] for place in await asyncio.to_thread(ranked, _words(query), words, max_results)]
        if not best:
            return "No passage has any of those words. Try others."
        return "\n\n".join(f"[{title}]\n{passage}" for title, passage in best)

    return Tool(search, name=name, description=description)


def _titled(texts: str | Iterable[str] | Mapping[str, str]) -> Iterator[tuple[str, str]]:
    if not isinstance(texts, Mapping):
        texts = {f"text {number}": text for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1)}
    for title, text in texts.items():
        if not isinstance(text, str):
            raise InputError(f"texts must hold strings, but {title!r} is a {type(text).__name__}.")
        yield title, text


def _read_files(paths: Iterable[str | os.PathLike[str]]) -> Iterator[tuple[str, str]]:
    """Titles leave out the folders above the one given, which a model has no need to know."""
    for path in (Path(path).expanduser() for path in paths):
        if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a long text passed as a path.
            yield path.name, _read(path)
            continue
        inside = [
            file.relative_to(path) for file in path.rglob("*") if file.suffix.lower() in SUFFIXES and file.is_file()
        ]
        visible = sorted(file for file in inside if not any(part.startswith(".") for part in file.parts))
        if not visible:
            raise InputError(f"{path} has no {', '.join(SUFFIXES)} files. Name any other text files one by one.")
        yield from ((file.as_posix(), _read(path / file)) for file in visible)


def _read(path: Path) -> str:
    data = read_limited(path, MAX_FILE_BYTES, if_missing="For text itself, use texts=.")
    if data.startswith((b"%PDF-", b"PK\x03\x04")):
        raise InputError(f"{path} is not UTF-8 text. Convert it, or extract its text and pass that as texts=.")
    return file_text(data, str(path))


def _passages(text: str, size: int) -> Iterator[str]:
    """Cut at the last heading that fits, or failing that at a paragraph, a line, a sentence or a word."""
    text, start = text.replace("\r\n", "\n"), 0
    while start < len(text):
        end = start + size
        if end < len(text):
            cuts = (text.rfind(mark, start + size // 3, end) for mark in ("\n#", "\n\n", "\n", ". ", " "))
            end = next((cut + 1 for cut in cuts if cut >= 0), end)
        if passage := text[start:end].strip():
            yield passage
        start = end


def _words(text: str) -> Counter[str]:
    """Without case, accents and English plurals."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return Counter(sys.intern(_singular(word)) for word in words_in(plain))


def _singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us")):
        return word
    if word.endswith(("sses", "xes", "shes")):
        return word[:-2]
    return f"{word[:-3]}y" if word.endswith("ies") else word[:-1]
