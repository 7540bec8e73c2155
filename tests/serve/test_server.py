import shutil
import sqlite3
from contextlib import closing

import aiohttp
import pytest

from scrimmage import InputError
from scrimmage.serve.cors import checked_origin
from tests.support.served import served

HELLO = {"messages": [{"role": "user", "content": "hi"}]}
PAGE = "https://shop.example.com"


async def health(url):
    async with aiohttp.request("GET", f"{url}/health") as reply:
        return reply.status, (await reply.json())["status"]


async def test_health_fails_while_the_store_is_locked_and_then_recovers(shop, tmp_path, monkeypatch):
    async with served(shop.team, tmp_path) as url:
        with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as other, monkeypatch.context() as patch:
            patch.setattr("scrimmage.serve.conversation_store.PROBE_SECONDS", 0.05)
            other.execute("BEGIN IMMEDIATE")
            assert await health(url) == (503, "store_unwritable")
        assert await health(url) == (200, "ok")


async def test_health_fails_once_the_folder_is_gone(shop, tmp_path):
    async with served(shop.team, tmp_path / "out") as url:
        assert await health(url) == (200, "ok")
        shutil.rmtree(tmp_path / "out")
        assert await health(url) == (503, "store_unwritable")


async def test_health_fails_while_there_is_room_for_a_few_bytes_but_not_for_a_conversation(shop, tmp_path):
    async with served(shop.team, tmp_path) as url:
        with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as other:
            refuse = "BEGIN SELECT abs(-9223372036854775808); END"  # An OperationalError, as a full disk gives.
            other.execute(f"CREATE TRIGGER full BEFORE INSERT ON settings WHEN length(NEW.value) > 100 {refuse}")
            async with aiohttp.request("POST", f"{url}/v1/chat/completions", json=HELLO) as reply:
                assert reply.status == 500
            assert await health(url) == await health(url) == (503, "store_unwritable")
            other.execute("DROP TRIGGER full")
        assert await health(url) == (200, "ok")


async def test_only_a_named_origins_pages_may_call(shop, tmp_path):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    async with served(shop.team, tmp_path, keys=["k"], origins=[checked_origin(f"{PAGE}/")]) as url:
        for origin, status, allowed in ((PAGE, 204, PAGE), ("https://other.example.com", 403, None)):
            async with aiohttp.request("OPTIONS", f"{url}/v1/responses", headers=asking | {"Origin": origin}) as reply:
                assert (reply.status, reply.headers.get("Access-Control-Allow-Origin")) == (status, allowed)
            headers, body = {"Origin": origin, "Authorization": "Bearer k"}, HELLO | {"stream": True}
            async with aiohttp.request("POST", f"{url}/v1/chat/completions", json=body, headers=headers) as reply:
                assert reply.headers.get("Access-Control-Allow-Origin") == allowed
    with pytest.raises(InputError, match="is not an origin"):
        checked_origin("*")
