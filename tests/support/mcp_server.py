"""A real MCP server. Run as a program, it speaks over stdio."""

import asyncio
import os

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError

PICTURE = b"\x89PNG not really"


def make_server():
    server = MCPServer("desk", log_level="CRITICAL")

    @server.tool()
    def pid() -> int:
        """The server's process."""
        return os.getpid()

    @server.tool(name="orders.get")
    def dotted(order_id: str) -> dict[str, str]:
        return {"order": order_id}

    @server.tool(name="orders_get")
    def plain() -> str:
        return os.environ.get("DESK", "") + os.environ.get("OPENAI_API_KEY", "")

    @server.tool(name="查询" + "x" * 70)
    def picture() -> list:
        return ["A cat.", Image(data=PICTURE, format="png")]

    @server.tool()
    def refuse() -> str:
        raise ToolError("We are closed.")

    @server.tool()
    async def hang() -> str:
        await asyncio.Event().wait()

    @server.tool()
    def die() -> str:
        os._exit(1)

    return server


if __name__ == "__main__":
    make_server().run()
