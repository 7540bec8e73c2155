"""Matching a request's words with the names and descriptions of agents and tools."""

import re
from collections.abc import Sequence
from functools import lru_cache

from scrimmage.util.ranking import best_matches, words_in

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ings?|ies|e[ds]?|y|(?<!s)s)(?![a-z])")
_DOUBLED = re.compile(r"([a-z])\1(?![a-z])")
_FILLERS = re.compile(
    r"\b(?:[adimst]|about|an|and|are|at|be|but|can|could|do|for|from|have|hello|help|hi|if|in|is|it|like|me|my|need|of"
    r"|on|or|please|some|that|the|there|this|to|want|was|with|would|you)\b"
)


def matching(query: str, texts: Sequence[str], most: int) -> list[int]:
    """The indexes of at `most` so many `texts` that match `query` by BM25, best first. Word endings are ignored."""
    return best_matches(_stems.__wrapped__(query), [_stems(text) for text in texts], most)


@lru_cache(maxsize=1024)
def keywords(text: str) -> frozenset[str]:
    """The words of `text` that `matching` goes by."""
    return frozenset(words_in(_stems.__wrapped__(text)))


@lru_cache(maxsize=4096)
def _stems(text: str) -> str:
    words = _FILLERS.sub("", _HUMP.sub(" ", text).replace("_", " ").lower())
    return _DOUBLED.sub(r"\1", _ENDING.sub("", words))
