"""The subcommands that write files of the person's choosing: apply, config, archive and the like."""

from __future__ import annotations

import os
import re

from handrail.effects.command import Outcome, known
from handrail.effects.git.invocation import UNCERTAIN, GitRun
from handrail.effects.options import parse
from handrail.model import Op

_FILE_HEADER = re.compile(r'(?m)^--- "?([^\t\n"]+).*\n\+\+\+ "?([^\t\n"]+)')
# Changes that have no `---` and `+++` lines.
_OTHER_HEADER = re.compile(r"(?m)^(rename from|copy from|old mode|GIT binary patch|Binary files)")


def apply(call: GitRun) -> Outcome:
    options = parse(call.args, "-p -C --directory --exclude --include --whitespace")
    if options.has("--check", "--stat", "--numstat", "--summary") and not options.has("--apply"):
        return UNCERTAIN
    if options.has("--cached"):
        return UNCERTAIN
    text = "\n".join(map(call.read, options.operands or ["-"])).replace("\r\n", "\n")
    pairs = _FILE_HEADER.findall(text)
    if not known(text) or _OTHER_HEADER.search(text) or len(pairs) < text.count("diff --git "):
        call.unforeseen()
    if options.has("--exclude", "--include", "--reject"):
        return call.unforeseen()
    depth = options.value("-p") or "1"
    # A patch that git made names files from the top, and any other from the current folder.
    folder = call.top if "diff --git " in text and call.in_repository else call.cwd
    folder = os.path.join(folder, options.value("--directory") or "")
    for old, new in pairs:
        old, new = (new, old) if options.has("-R", "--reverse") else (old, new)
        name = (old if new == "/dev/null" else new).split("/", int(depth) if depth.isdecimal() else 1)[-1]
        if new == "/dev/null":
            call.sim.delete(folder, name)
        elif (old == "/dev/null") == (call.sim.disk.find(folder, name) is None):
            call.sim.write(folder, name, op=Op.MODIFY, parents=True)
    return UNCERTAIN


def config(call: GitRun) -> Outcome:
    options = parse(call.args, "-f -t --file --type --default --blob --comment --value")
    action, *operands = options.operands or ("list",)
    if action not in ("get", "list", "set", "unset", "edit", "rename-section", "remove-section"):
        action, operands = "set" if operands else "get", [action, *operands]
    unsets = options.has("--unset", "--unset-all", "--remove-section", "--rename-section", "-e", "--edit")
    if not unsets and (action in ("get", "list") or any(flag.startswith("--get") for flag, _ in options.flags)):
        return UNCERTAIN
    personal = call.command.env.get("GIT_CONFIG_GLOBAL") or os.path.join(call.sim.locations.home, ".gitconfig")
    if file := options.value("-f", "--file") or (options.has("--global") and personal):
        call.sim.write(call.command.cwd, file, op=Op.MODIFY)
    elif options.has("--system"):
        call.unforeseen()
    elif call.in_repository and (node := call.sim.disk.find(call.cwd, own := call.in_git_dir("config"))):
        with call.sim.as_git():
            call.sim.write(call.cwd, own, node.reader(), Op.MODIFY)
    if action == "set" and len(operands) > 1 and not unsets and call.in_repository:
        call.history.settings[operands[0].lower()] = operands[1]
    return UNCERTAIN


def archive(call: GitRun) -> Outcome:
    if file := parse(call.args, "-o --output --format --prefix --remote").value("-o", "--output"):
        call.sim.write(call.command.cwd, file)
    return UNCERTAIN


def bundle(call: GitRun) -> Outcome:
    match parse(call.args).operands:
        case ("create", file, *_) if file != "-":
            call.sim.write(call.command.cwd, file)
    return UNCERTAIN


def format_patch(call: GitRun) -> Outcome:
    return UNCERTAIN if "--stdout" in call.args else call.unforeseen()
