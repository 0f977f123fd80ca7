"""DSH's tools as Handrail's actions. DSH checks arguments only after we have seen them, so they may be anything."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping
from importlib import resources
from typing import Any, TypeGuard

import msgspec

from handrail.hosts.events import opaque
from handrail.model import Action, Edit, Language, Read, Reconfigure, Remove, Run

# The bundle lets these through by itself, even when the sidecar is down.
READING = frozenset(json.loads(resources.files(__package__).joinpath("bundle", "reading-tools.json").read_bytes()))
# These change no file either. The calls of an agent that they start come to us one by one.
STEERING = frozenset({
    "create_goal", "update_goal", "subagent", "subagent_fork", "send_message", "interrupt_agent", "wait_agent",
    "spawn_teammate", "team_task_create", "team_task_get", "team_task_list", "team_task_update", "ralph",
    "schedule_create", "schedule_delete", "schedule_list", "schedule_update", "plugin_market", "present",
    "terminal_open", "terminal_close", "terminal_signal",
})  # fmt: skip


class PersistentShell(msgspec.Struct, frozen=True):
    """A shell that outlives the call: where it started, and what has been typed into it but not yet entered."""

    id: str
    cwd: str
    typed: str = ""


class DshTool(msgspec.Struct, frozen=True):
    name: str
    arguments: Any = None
    shell: PersistentShell | None = None
    language: str | None = None  # of the runtime behind `run_code`


def translate(tool: DshTool, cwd: str) -> tuple[Action, str]:
    """Return what a call does, and the directory that it will really use."""
    if tool.name in READING or tool.name in STEERING:
        return Read(), cwd
    arguments = tool.arguments if isinstance(tool.arguments, dict) else {}
    action = _edit(tool.name, arguments) or _run(tool, arguments) or _reconfigure(tool.name, arguments)
    if tool.shell:
        cwd = tool.shell.cwd
    elif tool.name in ("bash", "pwsh") and _is_path(workdir := arguments.get("workdir")):
        # The shell finds itself in the real folder, so `..` leads from there. For pwsh, DSH drops `..` first.
        joined = os.path.join(cwd, workdir)
        cwd = os.path.realpath(joined if tool.name == "bash" else os.path.normpath(joined))
    # DSH will reject a malformed call. Should a plugin accept it, what it names is saved all the same.
    return action or opaque(tool.arguments), cwd


def _edit(name: str, arguments: Mapping[str, Any]) -> Action | None:
    command = arguments.get("command") if name == "str_replace_editor" else None
    keys = ("path", "file_path") if name == "str_replace_editor" else ("file_path", "path")
    path = next(filter(_is_path, map(arguments.get, keys)), None)
    match name, command, arguments:
        case _, "view", _:
            return Read()
        case _ if path is None:
            return None
        case ("write", _, {"content": str(text)}) | (_, "create", {"file_text": str(text)}):
            return Edit(path, text)
        case "edit", _, {"new_string": str(text), "old_string": str(old), "replace_all": True}:
            return Edit(path, text, whole=False, replaces_all=old)
        case ("edit", _, {"new_string": str(text)}) | (_, "str_replace" | "insert", {"new_str": str(text)}):
            return Edit(path, text, whole=False)
        case _, "str_replace" | "insert", _ if arguments.get("new_str") is None:
            return Edit(path, "", whole=False)
        case _, "delete" | "remove", _:
            return Remove(path)
    return None


def _run(tool: DshTool, arguments: Mapping[str, Any]) -> Run | None:
    background = arguments.get("run_in_background") is True
    shell_id, typed = (tool.shell.id, tool.shell.typed) if tool.shell else (None, "")
    language: Language
    match tool.name, arguments:
        case "bash" | "pwsh", {"command": str(text)}:
            return Run(text, "bash" if tool.name == "bash" else "pwsh", shell_id, background)
        case "terminal_send", {"text": str(text)}:
            # It returns when the terminal falls silent, which need not be when the command ends.
            language = "pwsh" if sys.platform == "win32" else "bash"
            return Run(typed + text.replace("\r\n", "\n").replace("\r", "\n"), language, shell_id, background=True)
        case "run_code", {"code": str(text)}:
            return Run(text, "python" if tool.language == "python" else "javascript")
        case "workflow", {"script": str(text)}:
            return Run(text, "javascript", background=background)
    return None


def _reconfigure(name: str, arguments: Mapping[str, Any]) -> Action | None:
    if name == "plugin_manager" and str(arguments.get("action")).startswith("list_"):
        return Read()
    if name in ("plugin_manager", "cordis_run"):
        return Reconfigure(f"{name} {json.dumps(arguments, ensure_ascii=False, sort_keys=True)}")
    return None


def _is_path(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value
