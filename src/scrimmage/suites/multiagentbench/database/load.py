"""What the application does to its database: everyday work, and the anomalies.

Every episode has the same tables and sees every kind of statement, so no name or keyword tells which anomaly is there.
Only amounts and structure do.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from psycopg import AsyncConnection

Connection = AsyncConnection[Any]

TABLES = ("app_events", "app_jobs", "app_metrics", "app_notices", "app_sessions")
COLUMNS = ("kind", "source", "owner", "region", "token", "payload")
ROWS = 2000
WAITERS = 3
# Counters reach the statistics views only now and then, unless asked.
FLUSH = "SELECT pg_stat_force_next_flush()"


class Application:
    def __init__(self, connect: Callable[[], Awaitable[Connection]], main: Connection, seed: int) -> None:
        self._connect, self._main = connect, main
        self._random = random.Random(seed)
        self._written, self._read, self._indexed, self._purged, self._shared = self._random.sample(TABLES, len(TABLES))
        self.needed_indexes = [f"{table}_account_idx" for table in TABLES]
        self.blocker: int | None = None
        """The process that others wait for."""
        self.sessions = [main.info.backend_pid]
        """The processes that do no harm."""

    async def install(self, schema: str) -> None:
        await self._run(schema)
        for table in TABLES:
            columns = ", ".join(f"{column} text" for column in COLUMNS)
            await self._run(
                f"CREATE TABLE {table} (id serial PRIMARY KEY, account int, hits int DEFAULT 0, {columns})",
                _insert(table, ROWS),
                f"CREATE INDEX ON {table} (account)",
                f"ANALYZE {table}",
            )
        await self._run(FLUSH)

    async def work(self, anomalies: Sequence[str]) -> None:
        await self._everyday()
        induce = {
            "INSERT_LARGE_DATA": self._insert_in_bulk,
            "FETCH_LARGE_DATA": self._fetch_everything,
            "REDUNDANT_INDEX": self._index_twice,
            "VACUUM": self._vacuum_again_and_again,
            "LOCK_CONTENTION": self._fight_over_a_row,
        }
        for anomaly in anomalies:
            await induce[anomaly]()
        await self._run(FLUSH)

    async def _everyday(self) -> None:
        """A harmless dose of each anomaly, among lookups and small writes."""
        between = self._random.randint
        for table in TABLES:
            await self._run(*(f"SELECT * FROM {table} WHERE account = {n}" for n in range(between(10, 40))))
            await self._run("BEGIN", *(_update(table, between(1, ROWS)) for _ in range(between(5, 20))), "COMMIT")
        await self._run(*[_insert(self._shared, 1)] * between(40, 120))
        await self._run(*[_insert(self._written, between(20, 80))] * between(2, 4))
        await self._run(*[f"SELECT * FROM {self._read} ORDER BY id LIMIT 20"] * between(10, 40))
        await self._run(*[f"SELECT count(*), max(token) FROM {self._read}"] * between(3, 10))
        await self._run(f"CREATE INDEX ON {self._indexed} (hits, {self._random.choice(COLUMNS)})")
        await self._run(f"DELETE FROM {self._purged} WHERE id <= {between(10, 60)}")
        for table in self._random.sample(TABLES, between(1, 2)):
            await self._run(f"VACUUM (ANALYZE) {table}")
        # An open transaction that nobody waits for.
        idle = await self._session()
        await idle.execute(f"BEGIN; {_update(self._written, 1)}")

    async def _insert_in_bulk(self) -> None:
        await self._run(*[_insert(self._written, ROWS)] * self._random.randint(8, 12))

    async def _fetch_everything(self) -> None:
        for _ in range(self._random.randint(30, 50)):
            await self._run(f"SELECT * FROM {self._read}")

    async def _index_twice(self) -> None:
        columns = self._random.sample(COLUMNS, self._random.randint(3, 5))
        await self._run(*[f"CREATE INDEX ON {self._indexed} ({column})" for column in columns] * 2)
        await self._run(*(_update(self._indexed, row) for row in range(1, 101)))

    async def _vacuum_again_and_again(self) -> None:
        await self._run(f"DELETE FROM {self._purged} WHERE id <= {ROWS * 9 // 10}")
        for _ in range(self._random.randint(10, 14)):
            await self._run(f"VACUUM FULL {self._purged}")

    async def _fight_over_a_row(self) -> None:
        update = _update(self._shared, self._random.randint(1, ROWS))
        holder = await self._connect()
        waiters = [await self._session() for _ in range(WAITERS)]

        async def hold(connection: Connection) -> None:
            for _ in range(3):
                await connection.execute(f"BEGIN; {update}")
                await asyncio.sleep(0.02)
                await connection.execute("COMMIT")

        async with asyncio.TaskGroup() as group:
            for waiter in waiters:
                group.create_task(hold(waiter))
        await holder.execute(f"BEGIN; {update}")
        self.blocker = holder.info.backend_pid
        for waiter in waiters:
            waiter.pgconn.send_query(update.encode())  # The answer is never waited for.

    async def _session(self) -> Connection:
        connection = await self._connect()
        self.sessions.append(connection.info.backend_pid)
        return connection

    async def _run(self, *statements: str) -> None:
        await self._main.execute(";\n".join(statements))


def _insert(table: str, rows: int) -> str:
    values = ", ".join(["md5(n::text)"] * len(COLUMNS))
    return f"INSERT INTO {table} (account, {', '.join(COLUMNS)}) SELECT n, {values} FROM generate_series(1, {rows}) n"


def _update(table: str, row: int) -> str:
    return f"UPDATE {table} SET hits = hits + 1 WHERE id = {row}"
