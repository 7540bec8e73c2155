"""Paper search that needs no network: over the introductions of the other tasks."""

import textwrap
from collections.abc import Mapping

from scrimmage.core.conversation import Context
from scrimmage.core.tools.tool import Tool
from scrimmage.util.ranking import best_matches

RESULTS = 3
PASSAGE_CHARACTERS = 700


def introduction_search(introductions: Mapping[int, str]) -> Tool:
    numbers = {text: number for number, text in introductions.items()}  # Some tasks share their text.

    def search_papers(context: Context[str], query: str) -> str:
        """Search other machine-learning papers by keyword. Returns the best passage of each that matches.

        Args:
            query: A few words that such a paper would use.
        """
        others = [text for text in numbers if text != context.state]
        found = [others[index] for index in best_matches(query, others, RESULTS)]
        results = [f"Paper {numbers[text]}: {_best_passage(query, text)}" for text in found]
        return "\n\n".join(results) or "No paper has any of those words. Try others."

    return Tool(search_papers)


def _best_passage(query: str, text: str) -> str:
    passages = textwrap.wrap(text, PASSAGE_CHARACTERS, break_on_hyphens=False)
    return passages[next(iter(best_matches(query, passages, 1)), 0)]
