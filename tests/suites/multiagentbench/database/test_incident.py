import asyncio
import re
from dataclasses import replace

import pytest

from scrimmage.core.errors import ToolError
from scrimmage.suites.multiagentbench.database.incident import MAX_ROWS, Incident
from scrimmage.suites.multiagentbench.database.server import find_programs

pytestmark = pytest.mark.xdist_group("postgres")

NAMES = """
SELECT string_agg(name, ' ' ORDER BY name) FROM (
    SELECT datname::text FROM pg_database UNION SELECT rolname FROM pg_roles WHERE rolname NOT LIKE 'pg%'
    UNION SELECT relname FROM pg_stat_user_tables UNION SELECT application_name FROM pg_stat_activity
    UNION SELECT description FROM pg_description JOIN pg_stat_user_tables ON relid = objoid
) AS names (name)
"""
KEYWORDS = "SELECT DISTINCT split_part(query, ' ', 1) FROM pg_stat_statements ORDER BY 1"


async def test_only_the_evidence_differs_between_episodes_and_they_do_not_see_each_other(suite, task_with):
    locked = task_with("LOCK_CONTENTION", "REDUNDANT_INDEX")
    other = replace(locked, data=replace(locked.data, id=0, causes=["VACUUM", "INSERT_LARGE_DATA", "FETCH_LARGE_DATA"]))
    async with await suite.environment(locked) as first, await suite.environment(other) as second:
        await asyncio.gather(first.ready(), second.ready())

        async def both(sql):
            return [await first.query(sql), await second.query(sql)]

        assert await both("SELECT count(*) FROM pg_locks WHERE NOT granted") == ["count\n3", "count\n0"]
        for sql in (NAMES, KEYWORDS):
            assert len(set(await both(sql))) == 1
        assert "VACUUM" in await first.query(KEYWORDS)
        texts = "SELECT query FROM pg_stat_statements UNION SELECT query FROM pg_stat_activity WHERE usename = 'app'"
        texts = f"SELECT count(*) FROM ({texts} UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public') t"
        assert (
            await both(f"{texts} WHERE query ~* 'large|contention|redundant|anomal|block|pg_locks'") == ["count\n0"] * 2
        )


async def test_a_query_can_read_and_do_nothing_else(task_with, monkeypatch):
    for name, value in {"PGHOSTADDR": "127.0.0.1", "PGPORT": "1", "PGOPTIONS": "-c nonsense=1"}.items():
        monkeypatch.setenv(name, value)
    async with Incident(task_with("VACUUM").data, find_programs(), deadline=60) as incident:
        await incident.ready()
        assert (
            await incident.query("SELECT '5%' AS a, NULL AS b, 'infinity'::date AS c")
            == "a | b | c\n5% | NULL | infinity"
        )
        assert await incident.query("SELECT 1 WHERE false") == "(no rows)"
        assert "Index" in await incident.query("EXPLAIN SELECT * FROM app_jobs WHERE id = 1;")
        refusals = {
            "DELETE FROM app_jobs": "read-only",
            "DO $$ BEGIN COMMIT; SET TRANSACTION READ WRITE; DELETE FROM app_jobs; END $$": "permission denied",
            "DO $$ BEGIN COMMIT; SET TRANSACTION READ WRITE; CREATE TEMP TABLE t (); END $$": "permission denied",
            "SELECT pg_stat_statements_reset()": "permission denied",
            "SELECT pg_read_file('PG_VERSION')": "permission denied",
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'": "member|permission",
            "SELECT 1; SELECT 2": "multiple commands",
            "COPY app_jobs TO STDOUT": "COPY",
            "SELEC": "syntax error",
        }
        for sql, why in refusals.items():
            with pytest.raises(ToolError, match=why):
                await incident.query(sql)
        endless = await incident.query("SELECT generate_series(1, 1e12), repeat('x', 50)")
        assert (len(endless.splitlines()), "more rows" in endless) == (MAX_ROWS + 2, True)
        assert len(await incident.query("SELECT repeat('x', 100000)")) < 400


async def test_the_deadline_holds_against_a_query_that_ignores_it(task_with):
    stubborn = "DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(9); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$"
    async with Incident(task_with("VACUUM").data, find_programs(), deadline=0.2) as incident:
        await incident.ready()
        with pytest.raises(ToolError, match=re.escape("deadline of 0.2 seconds")):
            await incident.query(stubborn)
        while await incident.ask("SELECT count(*) FROM pg_stat_activity WHERE usename = 'monitor'"):
            await asyncio.sleep(0.01)
