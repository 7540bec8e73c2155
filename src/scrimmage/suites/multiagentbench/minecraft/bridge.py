"""A mineflayer bot that repeats the block world's changes on a Minecraft server, and reads back what they became."""

import asyncio
import json
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from scrimmage.core.errors import ProviderError
from scrimmage.core.prompt import digest
from scrimmage.suites.multiagentbench.minecraft import terrain
from scrimmage.suites.multiagentbench.minecraft.blueprint import Block, Cell
from scrimmage.suites.multiagentbench.minecraft.world import item_of
from scrimmage.util.errors import InputError
from scrimmage.util.paths import cache_folder

SCRIPT = Path(__file__).with_name("bridge.js")
DEFAULT_PORT = 25565
PATIENCE = 120


def find_server(server: str) -> tuple[str, int]:
    """Its host and port, once all that the bridge needs is known to be there."""
    try:
        parts = urlsplit(f"//{server}")
        host, port = parts.hostname, parts.port or DEFAULT_PORT
    except ValueError:
        host = None
    if not host:
        raise InputError(f"--option server must be HOST:PORT, such as 127.0.0.1:{DEFAULT_PORT}, not {server!r}.")
    if not shutil.which("node"):
        raise InputError("--option server needs Node.js. Run: sudo apt-get install nodejs npm")
    if subprocess.run(["node", "-e", "require.resolve('mineflayer')"], capture_output=True, check=False).returncode:
        raise InputError("--option server needs mineflayer. In this folder, run: npm install mineflayer@4.39.0")
    try:
        socket.create_connection((host, port), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"No server answers at {server} ({error}). Start it, or leave out --option server.") from None
    return host, port


class Bridge:
    """Connects when it is first needed. A server has one site, so episodes take turns, across processes too."""

    def __init__(self, host: str, port: int) -> None:
        self._host, self._port = host, port
        self._site = FileLock(cache_folder() / f"minecraft-{digest(f'{host}:{port}')[:12]}.lock", thread_local=False)
        self._process: asyncio.subprocess.Process | None = None

    async def connect(self) -> None:
        if self._process:
            return
        while not self._site.is_locked:
            try:
                self._site.acquire(blocking=False)
            except Timeout:
                await asyncio.sleep(0.2)
        pipe = asyncio.subprocess.PIPE
        self._process = await asyncio.create_subprocess_exec(
            "node", SCRIPT, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, start_new_session=True
        )
        await self._ask("join", host=self._host, port=self._port, lowest=terrain.LOWEST, highest=terrain.HIGHEST)

    async def place(self, cell: Cell, block: Block) -> None:
        await self._ask("place", cell=cell, item=item_of(block), facing=block.facing)

    async def dig(self, cell: Cell) -> None:
        await self._ask("dig", cell=cell)

    async def read(self) -> dict[Cell, Block]:
        """Every block on the site. A real server drops, grows and adds some by itself."""
        return {(x, y, z): Block(name, facing) for x, y, z, name, facing in await self._ask("read")}

    async def close(self) -> None:
        """The bot clears the site and leaves when its input closes, so it does that after kill -9 too."""
        try:
            if process := self._process:
                assert process.stdin
                process.stdin.close()
                try:
                    await asyncio.wait_for(process.wait(), PATIENCE)
                except TimeoutError:
                    with suppress(ProcessLookupError):
                        process.kill()
        finally:
            self._site.release()

    async def _ask(self, action: str, **arguments: Any) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps({"action": action, **arguments}).encode() + b"\n")
        try:
            line = await asyncio.wait_for(self._process.stdout.readline(), PATIENCE)
        except TimeoutError:
            line = b""
        reply = json.loads(line) if line else {"error": "The bot stopped answering."}
        if "error" in reply:
            raise ProviderError("server_failed", f"Minecraft at {self._host}:{self._port}: {reply['error']}")
        return reply.get("result")
