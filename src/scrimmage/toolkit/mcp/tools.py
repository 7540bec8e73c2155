"""The tools of an MCP server."""

import base64
import json
import mimetypes
import os
import shlex
import threading
import weakref
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.prompt import digest
from scrimmage.core.tools.adapters.base import ForeignTool
from scrimmage.core.tools.results import WithText, as_text
from scrimmage.core.tools.tool import Tool, call_function
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end
from scrimmage.util.extras import require
from scrimmage.util.json_schema import written_out

if TYPE_CHECKING:
    from mcp import Client

    from scrimmage.toolkit.mcp.connection import Address, McpConnection

MAX_PAGES = 1000


def mcp_tools(
    server: str | Sequence[str | Path],
    *,
    only: Iterable[str] | None = None,
    env: Mapping[str, str] | None = None,
    cwd: str | Path | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = 60,
    folder: str | Path | None = None,
) -> "McpTools":
    """Connect to a server and list its tools. They work on any event loop, and all share the one connection.

    Args:
        server: A URL, or the command that starts the server, as a list or as one line. No shell runs it.
        only: The tools to take, by the server's names for them.
        env: Variables for the command, which inherits only `PATH`, `HOME` and a few more.
        cwd: The command's working folder.
        headers: Sent to the URL with each request.
        timeout: Seconds for one call.
        folder: Where to save the pictures, sounds and files that tools return.
    """
    require("mcp_tools", "mcp", "mcp")
    if not (isinstance(timeout, int | float) and timeout > 0):
        raise InputError(f"timeout={timeout!r} is no time. Give seconds, above 0.")
    connection = _Server(_address(server, env or {}, cwd, headers or {}), timeout)
    try:
        listed = {item.name: item for item in run_to_end(connection.use(_list))}
        wanted = list(listed if only is None else dict.fromkeys([only] if isinstance(only, str) else only))
        if unknown := [name for name in wanted if name not in listed]:
            raise InputError.unknown("MCP tool", unknown[0], listed)
    except BaseException as error:
        connection.close()
        if isinstance(error, ToolError):
            raise InputError(f"Cannot list the tools: {error} Check the command or the URL, and its keys.") from None
        raise
    tools = McpTools(connection)
    taken = set(listed)
    for name in wanted:
        tools.append(_McpTool(connection, listed[name], taken - {name}, None if folder is None else Path(folder)))
        taken.add(tools[-1].name)
    return tools


class McpTools(list[Tool]):
    """The server stops on `close`, once its tools are collected, or when the program ends. A later call restarts it."""

    def __init__(self, server: "_Server") -> None:
        self.close = server.close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Server:
    def __init__(self, address: "Address", timeout: float) -> None:
        self._address, self._timeout = address, timeout
        self._link: McpConnection | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process makes a connection of its own."""
        return _Server, (self._address, self._timeout)

    def close(self) -> None:
        if self._link:
            self._link.close()

    async def use(self, work: Callable[["Client"], Coroutine[Any, Any, Any]]) -> Any:
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED, INVALID_REQUEST

        from scrimmage.toolkit.mcp.connection import McpConnection

        with self._lock:
            if not (self._link and self._link.is_open):
                self._link = McpConnection(self._address, self._timeout)
                weakref.finalize(self, self._link.hang_up)
            link = self._link
        try:
            return await link.use(work)
        except TimeoutError:
            problem = f"gave no answer within {self._timeout:g} seconds"
        except (MCPError, ConnectionError) as error:
            # A server that was restarted no longer knows the session, and calls the request invalid.
            if isinstance(error, ConnectionError) or error.code in (CONNECTION_CLOSED, INVALID_REQUEST):
                link.hang_up()
            problem = f"failed ({self._address.without_secrets(str(error))[:500]})"
        raise ToolError(f"the MCP server {self._address} {problem}.")


class _McpTool(ForeignTool):
    def __init__(self, server: _Server, listed: Any, taken: set[str], folder: Path | None) -> None:
        super().__init__(listed.name, listed.description or listed.title or "", listed.input_schema, taken)
        self._server, self._name, self._folder = server, listed.name, folder
        self.function = self._call
        if schema := listed.output_schema and written_out(listed.output_schema):
            fields = schema.get("properties", {})
            self.result_schema = fields["result"] if list(fields) == ["result"] and "$defs" not in schema else schema

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        return await self._call(**arguments)

    async def _call(self, /, **arguments: Any) -> Any:
        result = await self._server.use(lambda client: client.call_tool(self._name, arguments))
        data = result.structured_content
        blocks = await call_function(lambda: [self._written(block) for block in result.content])
        value: Any = "\n".join(blocks)
        if data is not None:
            # Servers wrap a value that is no object in one.
            bare = data["result"] if isinstance(data, dict) and list(data) == ["result"] else data
            news = "\n".join(_not_in(data, blocks))
            value = WithText(bare, news) if news else bare
        if result.is_error:
            text = self._server._address.without_secrets(as_text(value))
            raise ToolError(text or "the tool failed, and did not say why.")
        return value

    def _written(self, block: Any) -> str:
        if block.type == "resource_link":
            return f"[{block.name}]({block.uri})"
        part = block.resource if block.type == "resource" else block
        if hasattr(part, "text"):
            return str(part.text)
        encoded = part.blob if block.type == "resource" else part.data
        content, kind = base64.b64decode(encoded), part.mime_type or "application/octet-stream"
        if self._folder is None:
            return f"[{kind}, {len(content):,} bytes, not shown]"
        path = self._folder / f"{digest(content)}{mimetypes.guess_extension(kind) or ''}"
        self._folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return f"[{kind}, {len(content):,} bytes, saved as {path}]"


def _not_in(data: object, blocks: list[str]) -> list[str]:
    """Those that say more than the data. Most servers repeat it as text: whole, or a block for each item."""
    parts = {_comparable(part) for part in _parts(data, 3)}
    return [block for block in blocks if block.strip() and not parts & {_comparable(block), _comparable(_read(block))}]


def _parts(data: object, depth: int) -> Iterator[object]:
    yield data
    if depth and isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _parts(item, depth - 1)


def _read(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _comparable(value: object) -> str:
    """One text for equal values: a server may write 2 in one place and 2.0 in the other."""
    alike = json.loads(json.dumps(value), parse_int=lambda digits: f"{digits}.0", parse_float=str)
    return json.dumps(alike, sort_keys=True)


def _address(server: object, env: Mapping[str, str], cwd: str | Path | None, headers: Mapping[str, str]) -> "Address":
    from yarl import URL

    from scrimmage.toolkit.mcp.connection import Address

    if not all(isinstance(value, str) for value in (*env.values(), *headers.values())):
        raise InputError("Each value in env and headers must be text. Is one of your variables not set?")
    is_url = isinstance(server, str) and server.startswith(("http://", "https://"))
    if (env or cwd) if is_url else headers:
        raise InputError("env and cwd go with a command, and headers with a URL. Leave out the others.")
    try:
        if is_url and URL(str(server)).host:
            return Address(url=str(server), headers=dict(headers))
        words = shlex.split(server, posix=os.name != "nt") if isinstance(server, str) else server
    except ValueError:
        words = None
    if is_url or not (isinstance(words, list | tuple) and words):
        raise InputError('An MCP server is a URL, or a command such as ["python", "server.py"].')
    return Address(tuple(map(str, words)), env=dict(env), cwd=None if cwd is None else str(cwd))


async def _list(client: "Client") -> list[Any]:
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise ToolError(f"the list does not end after {MAX_PAGES} pages.")
