"""OpenCode's tools. Its shim sends the events of `shims/events.py`."""

from __future__ import annotations

import os
import sys
from pathlib import PureWindowsPath

from handrail.hosts.events import NATIVE_SHELL, Before, Payload, edit, opaque, run, section, text
from handrail.hosts.shims.events import adapter
from handrail.model import Action, Environment, Language, Patch, Read

# They read, talk, plan, or start sub-agents and other tools, whose own calls are announced.
HARMLESS = frozenset({
    "codesearch", "glob", "grep", "invalid", "list", "list_mcp_resource_templates", "list_mcp_resources", "lsp",
    "plan_enter", "plan_exit", "question", "read", "read_mcp_resource", "skill", "task", "todoread", "todowrite",
    "webfetch", "websearch",
})  # fmt: skip
_NOT_USED = ("", "fish", "nu")  # for these it takes the system's usual shell
_LANGUAGES: dict[str, Language] = {"pwsh": "pwsh", "powershell": "pwsh", "cmd": "cmd"}


def uses_zsh(env: Environment) -> bool:
    """If OpenCode's settings name a shell, the shim has put that in SHELL."""
    shell = os.path.basename(env.get("SHELL", ""))
    return shell == "zsh" or (sys.platform == "darwin" and shell in _NOT_USED)


def _before(call_id: str, tool: str, payload: Payload) -> Before:
    arguments = section(payload, "input")
    if tool == "bash" and "command" in arguments:
        shell = PureWindowsPath(text(payload, "shell")).stem.lower()
        language = NATIVE_SHELL if shell in _NOT_USED else _LANGUAGES.get(shell, "bash")
        return Before(call_id, tool, run(text(arguments, "command"), language), folder=text(arguments, "workdir"))
    return Before(call_id, tool, _action(tool, arguments, text(payload, "cwd")))


def _action(tool: str, arguments: Payload, cwd: str) -> Action:
    path = text(arguments, "filePath")
    if path and not os.path.isabs(path):
        path = os.path.normpath(os.path.join(cwd, path))  # it resolves `..` before links, and does not expand `~`
    if tool == "write" and path and "content" in arguments:
        return edit(path, arguments["content"], whole=True)
    if tool == "edit" and path and "newString" in arguments:
        old = text(arguments, "oldString")  # with none, it writes the whole file
        every = old if arguments.get("replaceAll") else None
        return edit(path, arguments["newString"], whole=not old, replaces_all=every)
    if tool == "apply_patch" and (patch := text(arguments, "patchText")):
        return Patch(patch)
    # A plugin may also have replaced one of those with a tool that takes other arguments.
    return Read() if tool in HARMLESS else opaque(arguments)


ADAPTER = adapter(_before, uses_zsh)
