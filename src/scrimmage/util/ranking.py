"""Finding the texts that bear on a query, by BM25 over their words.

A library would bring numpy and scipy, and so hold up the first reply of every team that routes by keyword.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

SATURATION = 1.5
LENGTH_WEIGHT = 0.75


def best_matches(query: str, texts: Sequence[str], most: int) -> list[int]:
    """The indexes of the texts that share a word with the query, best first, and among equals newest first."""
    return ranked(_counted(query), [_counted(text) for text in texts], most)


def ranked(query: Counter[str], documents: Sequence[Counter[str]], most: int) -> list[int]:
    """`best_matches`, for words that are counted already."""
    shared = [sorted(query.keys() & document.keys()) for document in documents]
    holders = Counter(word for words in shared for word in words)
    rarity = {word: math.log(1 + (len(documents) - count + 0.5) / (count + 0.5)) for word, count in holders.items()}
    usual_length = sum(document.total() for document in documents) / max(1, len(documents))

    def score(index: int) -> float:
        counts = documents[index]
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * counts.total() / usual_length)
        return sum(rarity[word] * counts[word] / (counts[word] + damping) for word in shared[index])

    return sorted((i for i, words in enumerate(shared) if words), key=lambda i: (-score(i), -i))[:most]


def words_in(text: str) -> list[str]:
    # Chinese and Japanese have no spaces, so there each character counts as a word.
    return re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text.casefold())


@lru_cache(maxsize=2048)
def _counted(text: str) -> Counter[str]:
    return Counter(words_in(text))
