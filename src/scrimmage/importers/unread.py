"""A count of what a log holds that was not read."""

from collections import Counter

from scrimmage.util.text import printable

MAX_KINDS = 30


class Unread:
    def __init__(self) -> None:
        self.place = ""
        """The file and line being read."""
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, what: str) -> None:
        if what not in self._counts and len(self._counts) >= MAX_KINDS:
            what = "something of another kind"
        self._counts[what] += 1
        self._first.setdefault(what, self.place)

    def lines(self) -> list[str]:
        """Such as "a part of type 'audio' on line 2 of a.jsonl (3 in all)"."""
        return [
            printable(f"{what} on {self._first[what]}" + (f" ({count:,} in all)" if count > 1 else ""), " ")
            for what, count in self._counts.most_common()
        ]


def shape_of(value: object) -> str:
    """Names a value by its type or its keys, and never by its content, which may be personal."""
    if not isinstance(value, dict):
        return "that is not a JSON object"
    if isinstance(kind := value.get("type"), str):
        return f"of type {kind[:40]!r}"
    keys = [key[:30] for key, item in value.items() if item is not None]
    return f"with the keys {', '.join(keys[:6])}" if keys else "that is empty"
