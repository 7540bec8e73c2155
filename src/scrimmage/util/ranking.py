"""Finding the texts that bear on a query, by BM25 over their words."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

# Chinese and Japanese have no spaces, so there each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class KeywordIndex:
    def __init__(self, texts: Sequence[str], words: Callable[[str], list[str]] = words_in) -> None:
        import bm25s  # type: ignore[import-untyped]  # On first use, since it brings numpy and scipy.

        documents = [words(text) for text in texts]
        self.is_empty = not any(documents)
        self._words, self._index = words, bm25s.BM25(dtype="float64")
        if not self.is_empty:
            self._index.index(documents, show_progress=False)

    def best(self, query: str, most: int) -> list[int]:
        """The places of the texts that share a word with the query, best first, and among equals last first."""
        known = [] if self.is_empty else sorted(self._index.vocab_dict.keys() & self._words(query))
        if not known:
            return []
        scores = self._index.get_scores(known)
        return [int(place) for place in scores.argsort(kind="stable")[::-1][:most] if scores[place] > 0]


def best_matches(query: str, texts: Sequence[str], most: int) -> list[int]:
    """`KeywordIndex.best`, with the index kept for the next query over the same texts."""
    return _index_of(tuple(texts)).best(query, most) if texts else []


_index_of = lru_cache(maxsize=16)(KeywordIndex)
