"""Choosing a folder's episodes by the parts of their keys."""

from scrimmage.analysis.plan import Plan
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError


def episodes_with(store: Store, *, only_one: bool = False, **wanted: object) -> list[Summary]:
    """A part that is None may be anything. With `only_one`, that is so only where the folder has one value of it."""
    episodes = Plan.of(store).in_order(store.summaries())
    if not episodes:
        raise InputError(f"{store.folder} holds no episode yet. Run compare first.")
    for part, value in wanted.items():
        known = list(dict.fromkeys(str(getattr(episode, part)) for episode in episodes))
        if (only_one and len(known) > 1) if value is None else (str(value) not in known):
            problem = f"Say which {part}" if value is None else f"No such episode has {part} {value!r}"
            raise InputError(f"{problem}. Give --{part} one of: {', '.join(known[:20])}{'...' * (len(known) > 20)}")
        episodes = [episode for episode in episodes if value is None or str(getattr(episode, part)) == str(value)]
    return episodes
