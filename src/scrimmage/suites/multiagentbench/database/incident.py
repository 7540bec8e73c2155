"""One episode's database, with its anomalies in it."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psycopg
from psycopg.types.string import TextLoader

from scrimmage.core.errors import ProviderError, ToolError
from scrimmage.suites.multiagentbench.database.load import WAITERS, Application, Connection
from scrimmage.suites.multiagentbench.database.server import cluster

MAX_ROWS = 50
MAX_CELL = 300
MAX_CHARACTERS = 8000
MAX_QUERIES_AT_ONCE = 8

# Only the application's statements are recorded, so agents find no trace of the set-up or of each other.
ROLES = """
CREATE EXTENSION pg_stat_statements;
CREATE ROLE app LOGIN;
CREATE ROLE monitor LOGIN IN ROLE pg_monitor;
ALTER ROLE monitor SET pg_stat_statements.track = 'none';
REVOKE TEMP ON DATABASE postgres FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO app;
ALTER DEFAULT PRIVILEGES FOR ROLE app GRANT SELECT ON TABLES TO monitor;
"""
WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted"


@dataclass(frozen=True)
class IncidentCase:
    id: int
    schema: str
    causes: Sequence[str]
    labels: Sequence[str]
    guesses: int
    """How many causes the team may name."""


class Incident:
    """The server starts when it is first needed, so a team that never asks costs nothing."""

    application: Application

    def __init__(self, case: IncidentCase, programs: Path, deadline: float) -> None:
        self.case, self._programs, self._deadline = case, programs, deadline
        self._stack = AsyncExitStack()
        self._starting: asyncio.Task[None] | None = None
        self._slots = asyncio.Semaphore(MAX_QUERIES_AT_ONCE)
        self.repairing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        try:
            if self._starting:
                self._starting.cancel()
                await asyncio.gather(self._starting, return_exceptions=True)
        finally:
            await self._stack.aclose()

    @property
    def was_touched(self) -> bool:
        return self._starting is not None

    async def ready(self) -> None:
        self._starting = self._starting or asyncio.create_task(self._start())
        await asyncio.shield(self._starting)

    async def query(self, sql: str) -> str:
        """Run an agent's statement, on a connection of its own so that it leaves nothing behind."""
        async with self._slots:
            try:
                connection = await self._connect("monitor", "-c default_transaction_read_only=on")
            except psycopg.Error as error:
                raise _outage(error) from error
            # The deadline is kept from outside: a statement can catch a timeout, or switch it off.
            reading = asyncio.create_task(_read(connection, sql))
            try:
                if not (await asyncio.wait([reading], timeout=self._deadline))[0]:
                    raise ToolError(f"the query was stopped at its deadline of {self._deadline:g} seconds.")
                return reading.result()
            except psycopg.Error as error:
                raise ToolError(str(error)[:MAX_CHARACTERS]) from None
            finally:
                if not reading.done():
                    with suppress(ProviderError):
                        await self.ask("SELECT pg_terminate_backend(%s)", connection.info.backend_pid)
                    await asyncio.gather(reading, return_exceptions=True)
                await connection.close()

    async def ask(self, sql: str, *parameters: object) -> Any:
        """The first value of one of our own queries, run as the superuser."""
        try:
            row = await (await self._admin.execute(sql, parameters or None)).fetchone()
        except psycopg.Error as error:
            raise _outage(error) from error
        return row and row[0]

    async def change(self, statement: psycopg.sql.Composed) -> None:
        """Run a statement with the rights of the tables' owner."""
        async with await self._connect("app", f"-c statement_timeout={round(self._deadline * 1000)}") as connection:
            try:
                await connection.execute(statement)
            except psycopg.Error as error:
                raise ToolError(str(error)) from None

    async def _start(self) -> None:
        try:
            self._socket = await self._stack.enter_async_context(cluster(self._programs))
            self._admin = await self._keep("admin", "-c pg_stat_statements.track=none")
            await self._admin.execute(ROLES)
            self.application = Application(lambda: self._keep("app"), await self._keep("app"), self.case.id)
            await self.application.install(self.case.schema)
            # Or loading the tables would look like a bulk insert.
            await self._admin.execute("SELECT pg_stat_reset(), pg_stat_statements_reset()")
            await self.application.work(self.case.causes)
            async with asyncio.timeout(60):
                while self.application.blocker and await self.ask(WAITING) < WAITERS:
                    await asyncio.sleep(0.01)
        except Exception as error:
            raise _outage(error) from error

    async def _keep(self, role: str, options: str = "") -> Connection:
        connection = await self._connect(role, options)
        self._stack.push_async_callback(connection.close)
        return connection

    async def _connect(self, role: str, options: str) -> Connection:
        # All that libpq would otherwise take from PG* variables, which may point at a database that matters.
        return await psycopg.AsyncConnection.connect(
            host=str(self._socket),
            hostaddr="",
            port=5432,
            dbname="postgres",
            user=role,
            options=options,
            application_name=role,
            client_encoding="UTF8",
            target_session_attrs="any",
            sslmode="disable",
            gssencmode="disable",
            channel_binding="disable",
            autocommit=True,
            prepare_threshold=None,
        )


def _outage(error: Exception) -> ProviderError:
    """Like a model's server failing, it says nothing about the team."""
    return ProviderError("database_failed", f"The episode's database failed. {error or type(error).__name__}")


async def _read(connection: Connection, sql: str) -> str:
    cursor = connection.cursor()
    for kind in psycopg.postgres.types:  # Values are shown as the server writes them.
        cursor.adapters.register_loader(kind.oid, TextLoader)
        cursor.adapters.register_loader(kind.array_oid, TextLoader)
    lines: list[str] = []
    async with aclosing(cursor.stream(sql)) as rows:  # type: ignore[type-var]
        async for row in rows:
            lines = lines or [_line([column.name for column in cursor.description or ()])]
            line = _line(row)
            if len(lines) > MAX_ROWS or sum(map(len, lines)) + len(line) > MAX_CHARACTERS:
                await connection.close()  # Or the rest would be read, to be thrown away.
                return "\n".join([*lines, "(more rows are left out: narrow the query, or sort it)"])
            lines.append(line)
    return "\n".join(lines) or "(no rows)"


def _line(values: Sequence[object]) -> str:
    texts = ("NULL" if value is None else str(value) for value in values)
    cells = (text if len(text) <= MAX_CELL else text[:MAX_CELL] + "…" for text in texts)
    return " | ".join(" ".join(cell.split()) for cell in cells)[: MAX_CHARACTERS // 2]
