import asyncio
import gzip
import subprocess
import sys
import tracemalloc

import pytest
from aiohttp import web

from scrimmage import ToolError
from scrimmage.toolkit import page_reader, web_search
from scrimmage.util.errors import InputError

read = page_reader(allow_private=True)


async def test_html_becomes_markdown_with_links_that_can_be_followed(network):
    html = """<!doctype html><title>Caves</title><style>p {}</style><nav>Menu</nav><script>alert(1)</script>
    <h2>Wayne_Manor</h2><p>See <a href="map?a=1">the map</a> <img src="data:image/png;base64,AAAA" alt="bats">
    <a href="javascript:go()">here</a></p><p hidden>unseen</p><br><br><br><ul><li>one</li></ul>"""
    page = await network.answer(text=html, content_type="text/html")
    url = await network.answer(status=301, headers={"Location": f"{page}/docs/"})
    assert await read(url) == f"# Caves\n\n## Wayne_Manor\n\nSee [the map]({page}/docs/map?a=1) bats\nhere\n\n- one"


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        ("<p>Привет".encode("cp1251"), "text/html; charset=windows-1251", "Привет"),
        ("<meta charset=shift_jis><p>日本".encode("shift_jis"), "text/html", "日本"),
        ("<p>café €".encode("cp1252"), "text/html; charset=iso-8859-1", "café €"),
        ("café".encode(), "text/plain; charset=nonsense", "café"),
        ("café".encode("utf-16"), "text/plain", "café"),
        (b'{"a": "<b>"}', "application/ld+json", '{"a": "<b>"}'),
        (b"<div>" * 2000 + b"deep", "text/html", "deep"),
    ],
    ids=range(7),
)
async def test_text_is_decoded(network, body, kind, text):
    assert await read(await network.answer(body, headers={"Content-Type": kind})) == text


async def test_a_long_page_is_read_in_parts(network):
    url, read = await network.answer(text="abcdefgh"), page_reader(allow_private=True, max_characters=5)
    assert await read(url) == "abcde\n\n[Cut at character 5 of 8. Use start=5 to read on.]"
    assert await read(url, start=5) == "fgh"
    with pytest.raises(ToolError, match="from 0 to 7"):
        await read(url, start=8)


async def test_an_endless_page_is_cut(network):
    async def endless(request):
        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(request)
        while True:
            await response.write(b"a" * 1000)
            await asyncio.sleep(0)

    text = await page_reader(allow_private=True, max_bytes=10)(await network.serve(endless))
    assert text == "aaaaaaaaaa\n\n[Only the first 10 bytes were read.]"


async def test_a_compressed_page_is_not_unpacked_past_the_limit(network):
    url = await network.answer(
        gzip.compress(b"a" * 50_000_000), headers={"Content-Encoding": "gzip", "Content-Type": "text/plain"}
    )
    await read(await network.answer(text="loads the libraries"))
    tracemalloc.start()
    try:
        text = await page_reader(allow_private=True, max_bytes=10)(url)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert text.startswith("aaaaaaaaaa\n")
    assert peak < 10_000_000


async def test_a_server_that_never_answers_times_out(network):
    url = await network.serve(lambda request: asyncio.Event().wait())
    with pytest.raises(ToolError, match=r"within 0\.05 seconds"):
        await page_reader(allow_private=True, timeout=0.05)(url)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ({"status": 404}, "HTTP 404"),
        ({"body": b"%PDF", "content_type": "application/pdf"}, "application/pdf"),
        ({"body": b"\x01\0\0", "content_type": "text/plain"}, "binary"),
        ({"text": "not gzip", "headers": {"Content-Encoding": "gzip"}}, "broken reply"),
        ({"status": 302, "headers": {"Location": "/"}}, "more than 10 times"),
        ({"status": 302, "headers": {"Location": "file:///notes.txt"}}, "other than an http"),
    ],
)
async def test_failures_are_told_to_the_model(network, response, message):
    with pytest.raises(ToolError, match=message):
        await read(await network.answer(**response))


@pytest.mark.parametrize(
    "url", ["", "site.test", "file:///notes.txt", "http://", "http://[x", "http://site.test:99999"]
)
async def test_only_web_addresses_are_taken(network, url):
    with pytest.raises(ToolError, match="full address"):
        await read(url)


async def test_an_unknown_host(network):
    with pytest.raises(ToolError, match=r"nowhere\.test was not found"):
        await read("http://nowhere.test")


@pytest.mark.parametrize("given", [{"allow_private": "false"}, {"timeout": 0}, {"max_bytes": None}])
def test_bad_options(given):
    with pytest.raises(InputError, match=next(iter(given))):
        page_reader(**given)


@pytest.mark.parametrize("build", [page_reader, web_search])
def test_a_missing_extra_is_named(monkeypatch, build):
    monkeypatch.setattr("scrimmage.util.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install 'scrimmage\[web\]'"):
        build()


def test_importing_the_toolkit_loads_no_library():
    code = "import sys, scrimmage.toolkit; print({'aiohttp', 'bs4', 'bm25s', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
