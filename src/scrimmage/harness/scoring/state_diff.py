"""Where a final state departs from the expected one."""

from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from scrimmage.harness.scoring.score import Score

MAX_LINES = 30
ORDER_ONLY = "the same items in another order"
_ABSENT = object()


def compare_state(expected: Any, actual: Any, *, unordered: Collection[str] = ()) -> Score:
    """A score for a scorer to return: 1 if the states are equal, else 0 with the paths that differ.

    Args:
        expected: The state that the task should leave.
        actual: The state that it did leave, usually `episode.state`.
        unordered: Paths of lists whose order means nothing, such as `orders.*.items`.
    """
    expected, actual = (msgspec.to_builtins(state, enc_hook=str, order="deterministic") for state in (expected, actual))
    lines = list(differences(expected, actual, unordered=unordered))
    return mismatch(lines) if lines else Score(1.0)


def mismatch(lines: list[str]) -> Score:
    reason = "order_only" if lines and all(line.endswith(ORDER_ONLY) for line in lines) else "wrong_state"
    more = [f"and {len(lines) - MAX_LINES} more"] if len(lines) > MAX_LINES else []
    return Score(0.0, reason, "\n".join(lines[:MAX_LINES] + more))


def differences(
    expected: Any, actual: Any, path: str = "", *, unordered: Collection[str] = (), typed: bool = False
) -> Iterator[str]:
    """A line for each path that differs. With `typed`, 50 differs from 50.0."""

    def within(key: object, wanted: Any, found: Any) -> Iterator[str]:
        return differences(wanted, found, f"{path}.{key}" if path else str(key), unordered=unordered, typed=typed)

    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected | actual:
            yield from within(key, expected.get(key, _ABSENT), actual.get(key, _ABSENT))
    elif isinstance(expected, list | tuple) and isinstance(actual, list | tuple) and len(expected) == len(actual):
        lines = [line for index, pair in enumerate(zip(expected, actual, strict=True)) for line in within(index, *pair)]
        if not (lines and _is_permutation(expected, actual, within)):
            yield from lines
        elif not any(fnmatchcase(path, pattern) for pattern in unordered):
            yield f"{path or 'state'}: {ORDER_ONLY}"
    elif expected != actual or (typed and type(expected) is not type(actual)):
        yield f"{path or 'state'}: expected {_shown(expected)}, found {_shown(actual)}"


def _is_permutation(expected: Any, actual: Any, within: Any) -> bool:
    left = list(actual)
    for index, wanted in enumerate(expected):
        match = next((at for at, found in enumerate(left) if not any(within(index, wanted, found))), None)
        if match is None:
            return False
        del left[match]
    return True


def _shown(value: Any) -> str:
    text = "nothing" if value is _ABSENT else repr(value)
    return text if len(text) <= 200 else f"{text[:199]}…"
