"""pi's tools. Its shim sends the events of `shims/events.py`."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from handrail.errors import HandrailError
from handrail.hosts.events import Before, Payload, edit, opaque, run, section, text
from handrail.hosts.installing.formats import JSON
from handrail.hosts.pi.spec import SPEC
from handrail.hosts.shims.events import adapter
from handrail.log import tolerating
from handrail.model import Action, Edit, Environment, Read
from handrail.settings import locate

# They read, or call other tools, which are announced by themselves.
HARMLESS = frozenset({"codemode", "find", "grep", "ls", "read", "tool_search"})
_OTHER_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def uses_zsh(env: Environment) -> bool:
    """It runs bash, whatever the person's shell is, unless its settings name another."""
    with tolerating(HandrailError, doing="reading a host's settings"):
        settings = JSON.read(os.path.join(locate(env).home_of(SPEC), "settings.json"))
        return os.path.basename(text(settings, "shellPath")) == "zsh"
    return False


def _before(call_id: str, tool: str, payload: Payload) -> Before:
    arguments = section(payload, "input")
    if tool in ("bash", "powershell") and "command" in arguments:
        return Before(call_id, tool, run(text(arguments, "command"), "bash" if tool == "bash" else "pwsh"))
    if tool == "write" and {"path", "content"} <= arguments.keys():
        return Before(call_id, tool, _edit(payload, arguments["content"], whole=True))
    if tool == "edit" and "path" in arguments and isinstance(edits := arguments.get("edits"), list):
        written = "".join(text(one, "newText") for one in edits if isinstance(one, dict))
        return Before(call_id, tool, _edit(payload, written, whole=False))
    # An extension may also have replaced one of those with a tool that takes other arguments.
    return Before(call_id, tool, Read() if tool in HARMLESS else opaque(arguments))


def _edit(payload: Payload, content: object, *, whole: bool) -> Action:
    action = edit(section(payload, "input").get("path"), content, whole=whole)
    if not isinstance(action, Edit):
        return action
    spellings = [action.path] if whole else _spellings(action.path)
    if action.path.startswith("@"):
        spellings.append(action.path[1:])  # as versions before 1.0 read it
    paths = list(dict.fromkeys(_resolved(spelling, text(payload, "cwd")) for spelling in spellings))
    likeliest = next(filter(os.path.lexists, paths), paths[0])
    return replace(action, path=likeliest, other_readings=tuple(path for path in paths if path != likeliest))


def _spellings(path: str) -> list[str]:
    """For a file to edit that is missing, pi tries the spellings that macOS gives to names."""
    found = []
    for form in (path, _OTHER_SPACES.sub(" ", path)):
        decomposed = unicodedata.normalize("NFD", form)
        found += [form, re.sub(r"(?i) (?=[AP]M\.)", "\u202f", form), decomposed]
        found += [one.replace("'", "\u2019") for one in (form, decomposed)]
    return found


def _resolved(path: str, cwd: str) -> str:
    """It expands `~`, takes a file's URL, and resolves `..` before links. On Windows it reads `/c/x` as `C:/x`."""
    if path.startswith("file://"):
        path = unquote(urlsplit(path).path)
    if sys.platform == "win32":
        path = re.sub(r"^(?:/mnt|/cygdrive)?/([A-Za-z]):?(?:/|$)", r"\1:/", path)
    if path == "~" or path.startswith(("~/", "~" + os.sep)):
        path = os.path.expanduser(path)
    return os.path.normpath(os.path.join(cwd, path))


ADAPTER = adapter(_before, uses_zsh)
