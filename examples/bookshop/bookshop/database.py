"""The database, and the customer on whose behalf it is used."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

LIVE = Path("shop.db")
SAMPLE_DATA = Path(__file__).with_name("shop.sql")


@dataclass(frozen=True)
class Session:
    db: sqlite3.Connection
    login: str
    name: str


@contextmanager
def session(path: Path | str, login: str) -> Iterator[Session]:
    """An empty database is filled with the sample data."""
    # Tools run on threads of their own, and each of their statements commits.
    with closing(sqlite3.connect(path, check_same_thread=False, isolation_level=None)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(SAMPLE_DATA.read_text("utf-8"))
        customer = db.execute("SELECT name FROM customers WHERE login = ?", [login]).fetchone()
        if customer is None:
            raise PermissionError("There is no such customer.")
        yield Session(db, login, customer[0])
