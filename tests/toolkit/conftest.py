import os
import socket

import pytest
from aiohttp import web


class Network:
    """The test's own servers and a fake resolver. Nothing else can be reached, whatever the guard does."""

    def __init__(self):
        self.names = {}
        """A host's answers, one for each look-up. The last is repeated."""
        self.requests = []
        self.connections = []
        self.runners = []

    async def serve(self, handler):
        async def record(request):
            await request.read()
            self.requests.append(request)
            return await handler(request)

        runner = web.ServerRunner(web.Server(record, handler_cancellation=True, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.runners.append(runner)
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    async def answer(self, body=None, **response):
        """A server that always gives the same reply: JSON for a mapping."""

        async def handler(request):
            return (
                web.json_response(body, **response) if isinstance(body, dict) else web.Response(body=body, **response)
            )

        return await self.serve(handler)

    def resolve(self, host, port, *args, **kwargs):
        answers = [host] if host == "127.0.0.1" else self.names.get(host)
        if not answers:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        address = answers.pop(0) if len(answers) > 1 else answers[0]
        if ":" in address:
            return [(socket.AF_INET6, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port, 0, 0))]
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port))]


@pytest.fixture
async def network(monkeypatch):
    network, real_connect = Network(), socket.socket.connect

    def connect(sock, address):
        network.connections.append(address)
        if not any(address in runner.addresses for runner in network.runners):
            raise ConnectionRefusedError(111, "not one of this test's servers")
        real_connect(sock, address)

    monkeypatch.setattr(socket, "getaddrinfo", network.resolve)
    monkeypatch.setattr(socket.socket, "connect", connect)
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    yield network
    for runner in network.runners:
        await runner.cleanup()
