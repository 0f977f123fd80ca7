"""The model's tools as an MCP server on standard input and output."""

from __future__ import annotations

import asyncio
import sqlite3
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from handrail.actions import proposals
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.log import tolerating
from handrail.model import SERVER
from handrail.render.guidance import guidance
from handrail.serve import tools


def serve(guard: Guard) -> None:
    """Serve until the host closes the input. The server starts even while the settings or the state are broken."""
    # Another host's tools are not offered, but whoever knows their names may call them.
    parts = [part for spec in guard.locations.hosts if (part := spec.part("tools"))]
    callable_tools = {name: tool for part in parts for name, tool in part.TOOLS.items()} | tools.TOOLS

    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_described, tools.TOOLS.values())))

    async def call_tool(
        _context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # It runs on the event loop on purpose: a guard takes one call at a time.
        result = tools.run_tool(_session(guard, params), params.arguments or {}, callable_tools)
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


def _session(guard: Guard, params: types.CallToolRequestParams) -> Session:
    """A host may say which of its calls this is, in the request's metadata. The model writes only the arguments."""
    ids = [value for value in (params.meta or {}).values() if isinstance(value, str)]
    if ids and params.name == tools.SafetyBringBack.name:
        with tolerating(HandrailError, sqlite3.Error, doing="looking up a call that the person was asked about"):
            if asked := proposals.note_running(guard, params.name, ids):
                return Session(guard, asked.cwd, tool=params.name, conversation=asked.agent, from_model=True)
    return Session(guard, tool=params.name, from_model=True)


def _described(tool: type[tools.Tool]) -> types.Tool:
    # None destroys: what one deletes or replaces is kept.
    hints = types.ToolAnnotations(read_only_hint=tool.only_reads, destructive_hint=False, open_world_hint=False)
    declared = tools.declared(tool)
    return types.Tool(
        name=tool.name, description=declared["description"], input_schema=declared["parameters"], annotations=hints
    )


def _instructions(guard: Guard) -> str:
    try:
        return guidance(Session(guard, from_model=True).settings)
    except HandrailError as error:
        return f"Handrail refuses every change to files until the user fixes this: {error}"
