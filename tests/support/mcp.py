"""The MCP server, started as `install` registers it and driven by the SDK's client."""

import asyncio

from mcp import ClientSession, StdioServerParameters, stdio_client

from handrail.hosts.installing.commands import mcp_server


def talk(box, *calls):
    async def run():
        server = StdioServerParameters(**mcp_server(str(box.state)), env=box.env, cwd=box.project)
        with open(box.tmp / "stderr", "w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                started, listed = await session.initialize(), await session.list_tools()
                results = [await session.call_tool(name, arguments) for name, arguments in calls]
        return started.instructions, listed.tools, [(result.is_error, result.content[0].text) for result in results]

    return asyncio.run(run())
