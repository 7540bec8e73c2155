"""A copy-on-write database, so that a thousand episodes share one loaded copy of the data."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from scrimmage.harness.scoring.state_diff import differences

Record = dict[str, Any]
Tables = dict[str, dict[str, Record]]
Changes = Tables
"""The records that differ from the base, by table and key. A table without any is left out."""


class Base:
    """The untouched tables. Nothing may write to them."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._texts: dict[str, dict[str, str]] = {table: {} for table in tables}

    def text(self, table: str, key: str) -> str:
        """What a record contributes to the hash."""
        texts = self._texts[table]
        if key not in texts:
            texts[key] = _entry_text(key, self.tables[table][key])
        return texts[key]


class Database:
    """One episode's view of a base."""

    def __init__(self, base: Base) -> None:
        self._base = base
        self._edited: Tables = {table: {} for table in base.tables}

    def get(self, table: str, key: str) -> Record | None:
        """A record to read. It may be the base's own: use `edit` to write."""
        return self._edited[table].get(key, self._base.tables[table].get(key))

    def table(self, table: str) -> Mapping[str, Record]:
        """Every record, to read, in the order of the data file and then of creation."""
        base, edited = self._base.tables[table], self._edited[table]
        return base | edited if edited else base

    def edit(self, table: str, key: str) -> Record:
        """This database's own copy of a record, to change in place."""
        if key not in self._edited[table]:
            self.put(table, key, self._base.tables[table][key])
        return self._edited[table][key]

    def put(self, table: str, key: str, record: Record) -> None:
        self._edited[table][key] = copied(record)

    def changes(self) -> Changes:
        """A snapshot of the records that would hash differently from the base: `100.0` for `100` is a change."""
        changes: Changes = {}
        for table, records in self._edited.items():
            for key, record in records.items():
                if key not in self._base.tables[table] or _entry_text(key, record) != self._base.text(table, key):
                    changes.setdefault(table, {})[key] = copied(record)
        return changes

    def hash(self) -> str:
        """tau-bench's hash of the whole database. To compare two states, `same_state` is far cheaper."""
        tables = [f"({table!r}, {self._table_text(table)})" for table in sorted(self._edited)]
        return sha256(_tuple_text(tables).encode()).hexdigest()

    def _table_text(self, table: str) -> str:
        edited = self._edited[table]
        keys = sorted(self.table(table))
        return _tuple_text(
            [_entry_text(key, edited[key]) if key in edited else self._base.text(table, key) for key in keys]
        )


def same_state(first: Changes, second: Changes) -> bool:
    """Whether two sets of changes to one base give the same hash. `==` would take `100.0` for `100`."""
    return repr(_canonical(first)) == repr(_canonical(second))


def state_differences(base: Base, expected: Changes, actual: Changes) -> list[str]:
    """A line for each path at which two sets of changes to one base leave different values."""
    wanted, found = (_changed_records(base, side, expected, actual) for side in (expected, actual))
    return list(differences(wanted, found, typed=True))


def _changed_records(base: Base, side: Changes, *touched: Changes) -> Changes:
    """One side's version of every record that either side changed."""
    records: Changes = {}
    for changes in touched:
        for table, rows in changes.items():
            for key in rows:
                if (record := side.get(table, {}).get(key, base.tables[table].get(key))) is not None:
                    records.setdefault(table, {})[key] = record
    return records


def copied(value: Any) -> Any:
    """A deep copy of JSON data, several times faster than `copy.deepcopy`."""
    if isinstance(value, dict):
        return {key: copied(item) for key, item in value.items()}
    if isinstance(value, list):
        return [copied(item) for item in value]
    return value


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple([(key, _canonical(value[key])) for key in sorted(value)])
    if isinstance(value, list):
        return tuple([_canonical(item) for item in value])
    return value


def _entry_text(key: str, record: Record) -> str:
    return repr((key, _canonical(record)))


def _tuple_text(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
