"""The model's tools as an MCP server on standard input and output."""

from __future__ import annotations

import asyncio
import os
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.hosts.events import SERVER
from handrail.serve import tools


def serve(guard: Guard) -> None:
    """Serve until the host closes the input. The server starts even while the settings or the state are broken."""

    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in tools.TOOLS])

    async def call_tool(
        _context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # It runs on the event loop on purpose: a guard takes one call at a time.
        result = tools.run_tool(params.name, params.arguments or {}, tools.Caller(guard, os.getcwd()))
        said = "\n".join(str(result[key]) for key in ("text", "error") if result.get(key))
        return types.CallToolResult(content=[types.TextContent(type="text", text=said)], is_error=not result["ok"])

    server = Server(
        SERVER,
        version=version("handrail"),
        instructions=_instructions(guard),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())


def _described(tool: tools.Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=not tool.read_only, open_world_hint=False
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=dict(tool.parameters), annotations=hints
    )


def _instructions(guard: Guard) -> str:
    try:
        return tools.guidance(guard.settings)
    except HandrailError as error:
        return f"Handrail refuses every change to files until the user mends this: {error}"
