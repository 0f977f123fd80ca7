"""The MCP server, started as `install` registers it and driven by the SDK's client."""

import asyncio

import pytest

from handrail.hosts.installing.commands import mcp_server


def talk(box, *calls):
    mcp = pytest.importorskip("mcp", reason="Wine cannot load the SDK", exc_type=ImportError)

    async def run():
        server = mcp.StdioServerParameters(**mcp_server(str(box.state)), env=box.env, cwd=box.project)
        with open(box.tmp / "stderr", "w") as log:
            async with mcp.stdio_client(server, log) as streams, mcp.ClientSession(*streams) as session:
                started, listed = await session.initialize(), await session.list_tools()
                results = [await session.call_tool(name, arguments) for name, arguments in calls]
        return started.instructions, listed.tools, [(result.is_error, result.content[0].text) for result in results]

    return asyncio.run(run())
