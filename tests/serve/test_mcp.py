"""The MCP server, started as `install` registers it and driven by the SDK's client."""

import asyncio

from mcp import ClientSession, StdioServerParameters, stdio_client

from handrail.hosts.installing.commands import mcp_server
from handrail.render.guidance import guidance
from handrail.settings import Settings


def talk(box, *calls):
    async def run():
        server = StdioServerParameters(**mcp_server(str(box.state)), env=box.env, cwd=box.project)
        with open(box.tmp / "stderr", "w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                started, listed = await session.initialize(), await session.list_tools()
                results = [await session.call_tool(name, arguments) for name, arguments in calls]
        return started.instructions, listed.tools, [(result.is_error, result.content[0].text) for result in results]

    return asyncio.run(run())


def test_the_models_tools_are_offered_with_the_guidance_and_obey_the_zones(box):
    box.write("旧的/draft.md")
    box.write("json.py", "raise SystemExit('a module of the project was imported')")
    key = box.write("~/.ssh/id")
    instructions, offered, (deleted, refused, malformed, unknown) = talk(
        box,
        ("safe_delete", {"path": "旧的"}),
        ("safe_delete", {"path": str(key)}),
        ("safe_delete", {"path": 7}),
        ("no_such_tool", None),
    )
    assert instructions == guidance(Settings())
    writing = {tool.name for tool in offered if not tool.annotations.read_only_hint}
    assert writing == {"safe_delete", "safety_undo", "safety_ask", "safety_bring_back"}
    assert {(tool.annotations.destructive_hint, tool.annotations.open_world_hint) for tool in offered} == {
        (False, False)
    }
    assert not deleted[0] and not box.path("旧的").exists()
    assert refused[0] and "handrail allow" in refused[1] and key.exists()
    assert malformed[0] and "path" in malformed[1]
    assert unknown[0] and "no_such_tool" in unknown[1]


def test_with_broken_settings_the_server_starts_and_names_the_cause(box):
    box.configure("mode = 'lax'")
    kept = box.write("kept")
    instructions, _, [(failed, said)] = talk(box, ("safe_delete", {"path": "kept"}))
    assert "config.toml" in instructions and "config.toml" in said
    assert failed and kept.exists()
