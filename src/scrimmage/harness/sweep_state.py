"""How far a folder's latest sweep got, and how it ended."""

from typing import Literal

import msgspec

from scrimmage.harness.store import Store

SETTING = "sweep"
State = Literal["running", "finished", "capped", "interrupted", "killed", "failed"]

_STOPPED = {
    "running": "The sweep is still running.",
    "interrupted": "The sweep was interrupted.",
    "killed": "The sweep was killed before it ended.",
}


class SweepState(msgspec.Struct, frozen=True, kw_only=True):
    state: State
    """`capped`: `max_cost` stopped it. `failed`: an error did, such as a refused key."""
    planned: int
    """Episodes, those that earlier runs finished included."""
    remaining: int
    spent: float | None = None
    """Dollars that the folder's episodes have cost, or None if that is unknown."""
    max_cost: float | None = None
    stopped: str = ""
    """Why it has not finished, as a sentence."""

    def save(self, store: Store) -> None:
        store.save_settings({SETTING: msgspec.structs.asdict(self) | {"finished": store.count_finished()}})

    def of_a_search(self, episodes: int) -> "SweepState":
        """A search plans no episodes ahead, and to reach its cap is to finish."""
        is_over = self.state == "capped" and self.spent is not None
        ending = {"state": "finished", "stopped": ""} if is_over else {}
        return msgspec.structs.replace(self, planned=episodes, **ending)

    @classmethod
    def read(cls, store: Store) -> "SweepState | None":
        """As it is now. None for a folder that no sweep wrote, or one of version 0.1 did."""
        stored = store.setting(SETTING)
        is_killed = stored and stored["state"] == "running" and not store.has_writer()
        if is_killed:
            stored = store.setting(SETTING)  # It may have ended in the meantime.
        if not stored:
            return None
        if stored["state"] == "running":
            stored["state"] = "killed" if is_killed else "running"
            stored["remaining"] = max(0, stored["remaining"] - (store.count_finished() - stored["finished"]))
        stopped = stored["stopped"] or _STOPPED.get(stored["state"], "")
        return msgspec.convert(stored | {"spent": store.spent(), "stopped": stopped}, cls)
