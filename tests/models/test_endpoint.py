import asyncio
import json
import socket
import ssl
import subprocess
import sys

import pytest
import trustme
from aiohttp import web

from scrimmage import Agent, RunError, get_model
from tests.support.server import chunk


@pytest.fixture
def private_tls(serve, tmp_path):
    """A server whose certificate comes from an authority that nobody trusts, and that authority's file."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return serve(lambda _: "Hi.", tls=context), str(tmp_path / "ca.pem")


def use_proxy(monkeypatch, scheme, address):
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv(f"{scheme}_proxy", address)


async def ask(server, **options):
    model = get_model("openai:x", base_url=server.url, **options)
    await model.check()
    return (await Agent("a", model=model).run("go")).output


async def test_an_untrusted_certificate_is_explained(private_tls):
    server, _ = private_tls
    with pytest.raises(ValueError, match="SSL_CERT_FILE"):
        await ask(server)
    with pytest.raises(RunError, match="SSL_CERT_FILE"):
        await Agent("a", model=get_model("openai:x", base_url=server.url)).run("go")


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", None])
async def test_a_custom_bundle_is_trusted(private_tls, monkeypatch, variable):
    server, bundle = private_tls
    if variable:
        monkeypatch.setenv(variable, bundle)
    assert await ask(server, ca_bundle=None if variable else bundle) == "Hi."


async def test_http_goes_through_the_proxy_unless_no_proxy_says_otherwise(serve, monkeypatch):
    server, proxy = serve(["Direct."]), serve(["Proxied."])
    use_proxy(monkeypatch, "http", proxy.origin)
    assert await ask(server) == "Proxied."
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert await ask(server) == "Direct."


async def test_https_tunnels_through_the_proxy_with_its_password(private_tls, monkeypatch):
    server, bundle = private_tls
    heads = []

    async def pump(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        if head := await reader.read(65536):
            heads.append(head)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(server.origin.rpartition(":")[2]))
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))
        writer.close()

    proxy = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    use_proxy(monkeypatch, "https", f"http://al:pw@127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
    assert await ask(server, ca_bundle=bundle) == "Hi."
    proxy.close()
    assert heads[0].startswith(b"CONNECT 127.0.0.1:")
    assert b"Basic YWw6cHc=" in heads[0]


async def test_an_unreachable_server_is_found_out_without_a_request():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        model = get_model("openai:x", base_url=f"http://al:secret@127.0.0.1:{reserved.getsockname()[1]}")
        with pytest.raises(ValueError, match=r"Cannot reach the model's server at http://127\.0\.0\.1:"):
            await model.check()


def test_a_program_has_nothing_to_close(serve):
    program = (
        "from scrimmage import Agent, get_model\n"
        f"agent = Agent('a', model=get_model('vllm:x', base_url={serve(lambda _: 'Hi.').url!r}))\n"
        "print(agent.run_sync('1').output, agent.run_sync('2').output)"
    )
    done = subprocess.run([sys.executable, "-W", "always", "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Hi. Hi.\n", "")


def dripping(*pieces):
    async def handler(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for piece in pieces:
            await response.write(piece.encode())
            await asyncio.sleep(0.02)
        return response

    return handler


@pytest.mark.parametrize(
    "keep_alive",
    [
        ": busy\n\n",
        "\n",
        "event: ping\ndata: {}\n\n",
        'data: {"type": "keepalive"}\n\n',
        f"data: {json.dumps(chunk(content=''))}\n\n",
    ],
)
async def test_keep_alives_do_not_put_off_the_timeout(serve, keep_alive):
    with pytest.raises(RunError, match="no part of a reply") as caught:
        await ask(serve([dripping(*[keep_alive] * 500)]), timeout=0.15, retries=0)
    assert caught.value.result.status == "provider_error"


async def test_a_reply_may_take_longer_than_the_timeout_while_it_keeps_coming(serve):
    pieces = [f"data: {json.dumps(event)}\n\n" for event in [*[chunk(content="a")] * 75, chunk("stop")]]
    assert await ask(serve([dripping(*pieces)]), timeout=1, retries=0) == "a" * 75
