"""Talking to one worker. It runs untrusted code, so whatever it says is bounded and checked."""

import asyncio
import json
import os
from contextlib import suppress
from typing import Any

import msgspec

from scrimmage.sandbox import isolation
from scrimmage.sandbox.folder import Folder
from scrimmage.sandbox.guest.values import MAX_BYTES
from scrimmage.sandbox.process import Process
from scrimmage.sandbox.settings import Sandbox
from scrimmage.util.errors import InputError

START_SECONDS = 60
_CHUNK = 1 << 16


class HostCall(msgspec.Struct, tag="Call"):
    name: str
    arguments: str


class SnippetDone(msgspec.Struct, tag="Done"):
    error: str = ""
    names: list[str] = []
    variables: dict[str, str] = {}


class WorkerLost(Exception):
    """The message finishes the sentence "It was stopped because ..."."""


class Worker:
    def __init__(self, sandbox: Sandbox, folder: Folder) -> None:
        self._sandbox, self._folder = sandbox, folder
        self._backend = isolation.choose(sandbox.isolation)
        self.process = Process(self._backend, sandbox, folder)
        self._head, self._tail, self._printed = b"", b"", 0

    async def start(self) -> None:
        setup = {
            "isolation": self._backend,
            "packages": isolation.package_folders(),
            "readable": isolation.readable_paths(),
            "writable": [str(self._folder.work), str(self._folder.temporary)],
            "memory": self._sandbox.memory_mb << 20,
            "disk": self._sandbox.disk_mb << 20,
        }
        try:
            await self.exchange(setup, START_SECONDS)
        except (WorkerLost, TimeoutError) as error:
            cause = self.take_output().strip().rpartition("\n")[2] or str(error) or "it did not answer"
            raise InputError(
                f"The {self._backend} sandbox did not start ({cause}). Try Sandbox(...) with other settings."
            ) from None
        self.take_output()

    async def exchange(self, message: dict[str, Any], seconds: float) -> HostCall | SnippetDone:
        """Let the worker run until it has something to say."""
        loop, process = asyncio.get_running_loop(), self.process
        loop.add_reader(process.output, self._read_output)
        process.resume()
        try:
            async with asyncio.timeout(seconds):
                await loop.sock_sendall(process.channel, json.dumps(message).encode() + b"\n")
                line = bytearray()
                while not line.endswith(b"\n"):
                    chunk = await loop.sock_recv(process.channel, _CHUNK)
                    line += chunk
                    if not chunk:
                        raise ConnectionError
                    if len(line) > 3 * MAX_BYTES:  # Quoting can double a value's size.
                        raise ValueError
            reply: HostCall | SnippetDone = msgspec.convert(json.loads(line), HostCall | SnippetDone)
            return reply
        except ConnectionError:
            status = process.kill()
            raise WorkerLost(process.breach or f"its process died (exit status {status})") from None
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise WorkerLost("it sent the host something unreadable") from None
        finally:
            process.pause()
            loop.remove_reader(process.output)

    def take_output(self) -> str:
        """What was printed since the last time, without its middle if it is too long."""
        for _ in range(16):  # No pipe holds more, and a writer that is still alive must not keep us here.
            if not self._read_output():
                break
        head, tail, printed = self._head, self._tail, self._printed
        self._head, self._tail, self._printed = b"", b"", 0
        text, most = (head + tail).decode(errors="replace"), self._sandbox.output_characters
        if len(text) <= most and printed == len(head) + len(tail):
            return text
        return f"{text[: most // 2]}\n[The middle was cut, from {printed:,} bytes in all.]\n{text[-(most // 2) :]}"

    def _read_output(self) -> bool:
        with suppress(BlockingIOError):
            if chunk := os.read(self.process.output, _CHUNK):
                half = 2 * self._sandbox.output_characters  # A character takes up to four bytes.
                room = half - len(self._head)
                self._head, self._tail = self._head + chunk[:room], (self._tail + chunk[room:])[-half:]
                self._printed += len(chunk)
                return True
            asyncio.get_running_loop().remove_reader(self.process.output)
        return False
