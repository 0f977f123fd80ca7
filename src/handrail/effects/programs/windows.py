"""Windows' own programs: the shells' launchers, the tree copiers, and those that only read."""

from __future__ import annotations

import os
import re
from base64 import b64decode
from collections.abc import Callable, Sequence
from dataclasses import replace
from subprocess import list2cmdline

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.disk import Node
from handrail.effects.simulation import Program, Simulation
from handrail.model import Language, Op, Rule

Choice = Callable[[str, Node], bool]  # whether a copier takes a file, or goes into a folder

_READERS = """
    choice clip driverquery fc findstr getmac ipconfig netstat nslookup pathping qwinsta systeminfo taskkill tasklist
    tracert where wslpath chcp
"""
_POWERSHELL_VALUED = """
    executionpolicy ep windowstyle outputformat of inputformat if configurationname configurationfile
    custompipename settingsfile psconsolefile encodedarguments
"""


def run_native(sim: Simulation, command: Command) -> Outcome:
    """Follow a program that cmd or PowerShell starts, and so one that may be given Windows paths."""
    name = command.argv[0] if drives.WINDOWS else command.argv[0].replace("\\", "/")
    if re.sub(r".*[\\/]|\.(exe|com)$", "", name.lower()) in PROGRAMS:
        return replace(sim.run(replace(command, argv=(name, *command.args))), cwd=None)
    args = (drives.for_program(sim, command.cwd, arg) for arg in command.args)
    cwd = UNKNOWN if drives.unseen(command.cwd) else command.cwd
    return replace(sim.run(replace(command, argv=(name, *args), cwd=cwd)), cwd=None)


def run_cmd(sim: Simulation, line: str, command: Command) -> Outcome:
    """Follow cmd.exe. It reads `line`, the text after its name, as it stands, and not as arguments."""
    switch = re.search(r"/+([ckr])", line, re.IGNORECASE)
    if not switch:
        return Outcome() if "/?" in line else _typed(sim, "cmd", command)
    options, text = line[: switch.start()].lower(), line[switch.end() :].strip()
    names_program = re.fullmatch(r'"([a-z]:|\.)[^"&<>()@^|]*\.(exe|bat|cmd|com)"[^"]*', text, re.IGNORECASE)
    if text.startswith('"') and ("/s" in options or not names_program):
        text = "".join(text[1:].rsplit('"', 1))
    if "/v" in options and "/v:off" not in options:
        text = "setlocal enabledelayedexpansion\n" + text
    outcome = sim.interpret("cmd", text, replace(command, argv=("cmd",)))
    if switch[1].lower() == "k":
        sim.prompt(command)
    return replace(outcome, cwd=None)


def _cmd(sim: Simulation, command: Command) -> Outcome:
    # Most callers escape a quote as \", which cmd does not understand. Some pass it as it is.
    escaped = list2cmdline(command.args)
    plain = " ".join(f'"{arg}"' if " " in arg else arg for arg in command.args)
    if escaped == plain:
        return run_cmd(sim, plain, command)
    with sim.unsure():
        run_cmd(sim, escaped, command)
        return replace(run_cmd(sim, plain, command), ok=None)


def _typed(sim: Simulation, language: Language, command: Command) -> Outcome:
    if command.stdin is None:
        return sim.prompt(command)
    return _source(sim, language, command.stdin(), replace(command, stdin=None))


def _source(sim: Simulation, language: Language, text: str, command: Command) -> Outcome:
    if not known(text):
        sim.gap(f"the text that {command.argv[0]} runs is not wholly known")
    return replace(sim.interpret(language, text, replace(command, argv=command.argv[:1])), cwd=None)


def _powershell(sim: Simulation, command: Command) -> Outcome:
    args = list(command.args)
    while args and (switch := re.fullmatch(r"(?:--?|//?)([a-z?]+)", args[0].lower())):
        name, args = switch[1], args[1:]
        if "command".startswith(name):
            return _powershell_text(sim, args, command)
        if "file".startswith(name):
            return _powershell_file(sim, args, command)
        if name in ("cwa", "commandwithargs"):
            return _powershell_text(sim, args[:1], command)
        if name == "ec" or "encodedcommand".startswith(name):
            return _source(sim, "pwsh", _decoded("".join(args[:1])), command)
        if name == "?" or "help".startswith(name) or ("version".startswith(name) and not args):
            return Outcome()
        if name == "wd" or (len(name) > 1 and "workingdirectory".startswith(name)):
            command, args = replace(command, cwd=drives.resolve(sim, command.cwd, "".join(args[:1]))), args[1:]
        elif name not in ("i", "s") and any(full.startswith(name) for full in [*_POWERSHELL_VALUED.split(), "version"]):
            args = args[1:]
    # With no switch, pwsh takes a file and Windows PowerShell takes a command.
    takes_file = "pwsh" in command.argv[0].lower() and args and sim.disk.is_file(command.cwd, args[0])
    if takes_file or (args and args[0].lower().endswith(".ps1")):
        return _powershell_file(sim, args, command)
    return _powershell_text(sim, args, command)


def _powershell_text(sim: Simulation, args: Sequence[str], command: Command) -> Outcome:
    if not args or args[0] == "-":
        return _typed(sim, "pwsh", command)
    return _source(sim, "pwsh", " ".join(args), command)


def _powershell_file(sim: Simulation, args: Sequence[str], command: Command) -> Outcome:
    if not args or args[0] == "-":
        return _typed(sim, "pwsh", command)
    script = drives.resolve(sim, command.cwd, args[0])
    return replace(sim.run_script("pwsh", replace(command, argv=(script, *args[1:]))), cwd=None)


def _decoded(text: str) -> str:
    try:
        return b64decode(text, validate=True).decode("utf-16-le")
    except ValueError:
        return UNKNOWN


def _wsl(sim: Simulation, command: Command) -> Outcome:
    args, cwd, direct = list(command.args), command.cwd, False
    while args and args[0].startswith("-"):
        option = args.pop(0)
        if option in ("--", "-e", "--exec"):
            direct = option != "--"
            break
        if option == "--unregister":
            sim.risk(Rule.UNSEEN, "it erases a WSL distribution with all its files")
        if option not in ("-d", "--distribution", "-u", "--user", "--cd", "--shell-type"):
            return sim.opaque(command)
        value = args.pop(0) if args else ""
        if option == "--cd":
            cwd = UNKNOWN if value.startswith("~") else drives.resolve(sim, cwd, value)
    if not args:
        return _typed(sim, "bash", command)
    # Seen from Windows, the Linux home folder is nowhere on the disk.
    env = {**command.env, "HOME": UNKNOWN} if drives.WINDOWS else command.env
    inner = Command(tuple(args), UNKNOWN if drives.unseen(cwd) else cwd, env, command.stdin)
    if direct:
        return sim.run(inner)
    return _source(sim, "bash", list2cmdline(args), replace(inner, argv=("bash",)))


def _switches(args: Sequence[str], listing: Sequence[str] = ()) -> tuple[list[str], dict[str, list[str]]]:
    """Return the operands, and each switch with its values. Those in `listing` take the words that follow."""
    operands: list[str] = []
    switches: dict[str, list[str]] = {}
    into = operands
    for arg in args:
        if switch := re.fullmatch(r"//?([-+\w?]+)(?::(.*))?", arg):
            values = switches.setdefault(switch[1].lower(), [])
            if switch[2]:
                values.append(switch[2])
            into = values if switch[1].lower() in listing else operands
        else:
            into.append(arg)
    return operands, switches


def _robocopy(sim: Simulation, command: Command) -> Outcome:
    operands, switches = _switches(command.args, ("xd", "xf"))
    for name, change in (("log", drives.write), ("unilog", drives.write), ("log+", drives.append)):
        for log in switches.get(name, []):
            change(sim, drives.resolve(sim, command.cwd, log, any_case=True))
    if len(operands) < 2 or switches.keys() & {"l", "?", "quit"}:
        return Outcome()
    source, target = (drives.resolve(sim, command.cwd, name, any_case=True) for name in operands[:2])
    if drives.exists(sim, source) is False:
        return Outcome(ok=False)

    def named(path: str, node: Node) -> bool:
        excluded = switches.get("xd" if node.is_folder else "xf", [])
        for pattern in excluded:
            if drives.fits(node.name, pattern) or drives.resolve(sim, command.cwd, pattern, any_case=True) == path:
                return False
        return node.is_folder or any(drives.fits(node.name, pattern) for pattern in operands[2:] or ["*"])

    def chosen(path: str, node: Node) -> bool:
        return named(path, node) and (not node.is_folder or bool(switches.keys() & {"s", "e", "mir"}))

    if switches.keys() & {"mir", "purge"} and "xx" not in switches:
        _purge(sim, source, target, named, chosen)
    copied = _copy_tree(sim, source, target, chosen)
    if switches.keys() & {"mov", "move"}:
        whole = "move" in switches and switches.keys() & {"e", "mir"} and not operands[2:]
        _remove_copied(sim, source, copied, whole=bool(whole) and not switches.keys() & {"xd", "xf"})
    return Outcome()


def _purge(sim: Simulation, source: str, target: str, named: Choice, chosen: Choice) -> None:
    """Delete from `target` what `source` lacks: folders too, even when none is gone into."""
    if not drives.examinable(source) or not drives.examinable(target) or not drives.node(sim, source):
        drives.bound(sim, Op.DELETE, target, tree=True)
        return
    kept = {entry.name.lower(): entry for entry in folder.entries()} if (folder := drives.node(sim, source)) else {}
    if not (folder := drives.node(sim, target)):
        return
    for entry in folder.entries():
        path, twin = os.path.join(target, entry.name), kept.get(entry.name.lower())
        if not named(path, entry):
            continue
        if twin is None or twin.is_folder != entry.is_folder:
            # It goes through a junction, and empties the folder behind it.
            if entry.is_link:
                for behind in drives.matching(sim, os.path.join(path, "*")):
                    drives.delete(sim, behind, recursive=True)
            drives.delete(sim, path, recursive=True)
        elif entry.is_folder and chosen(path, entry):
            _purge(sim, os.path.join(source, twin.name), path, named, chosen)


def _copy_tree(sim: Simulation, source: str, target: str, chosen: Choice) -> dict[str, bool | None]:
    """Copy the chosen files, and return how it went for each."""
    entries = drives.below(sim, source, chosen) if drives.examinable(source) else None
    if drives.make_folder(sim, target) is False:
        return {}
    if entries is None or not drives.node(sim, source):
        if not drives.unseen(target):
            drives.bound(sim, Op.OVERWRITE, target)
        return {os.path.join(source, UNKNOWN): None}
    copied: dict[str, bool | None] = {}
    for path, entry in entries:
        to = os.path.join(target, path[len(source) :].lstrip(os.sep))
        if chosen(path, entry) and entry.is_folder:
            drives.make_folder(sim, to)
        elif chosen(path, entry):
            copied[path] = drives.copy(sim, path, to)
    return copied


def _remove_copied(sim: Simulation, source: str, copied: dict[str, bool | None], *, whole: bool) -> None:
    for path, result in copied.items():
        if result:
            drives.delete(sim, path)
        elif result is None:
            with sim.unsure():
                drives.delete(sim, path)
    if whole and copied and all(copied.values()):
        folders = [path for path, _ in drives.below(sim, source) or []]
        for folder in [*reversed(folders), source]:
            drives.delete_empty_folder(sim, folder)


def _xcopy(sim: Simulation, command: Command) -> Outcome:
    operands, switches = _switches(command.args)
    if not operands or switches.keys() & {"l", "?"}:
        return Outcome()
    source, target = (drives.resolve(sim, command.cwd, name, any_case=True) for name in [*operands, "."][:2])
    pattern = "*"
    if not drives.is_folder(sim, source) and re.search(r"[*?]", source):
        source, pattern = os.path.split(source)
    elif not drives.is_folder(sim, source):
        return Outcome(drives.copy(sim, source, drives.inside(sim, source, target.rstrip("*"))))

    def chosen(_path: str, node: Node) -> bool:
        return bool(switches.keys() & {"s", "e"}) if node.is_folder else drives.fits(node.name, pattern)

    _copy_tree(sim, source, target, chosen)
    return Outcome()


def _forfiles(sim: Simulation, command: Command) -> Outcome:
    """The test of a file's date is not made, so with `/d` every match is one that may be taken."""
    args = [re.sub(r"^-(?=[pmscd]$)", "/", arg, flags=re.IGNORECASE) for arg in command.args]
    switches = _switches(args, ("p", "m", "c", "d"))[1]
    top = drives.resolve(sim, command.cwd, "".join(switches.get("p", ["."])), any_case=True)
    entries = drives.below(sim, top, lambda _path, _node: "s" in switches) if drives.examinable(top) else None
    if "c" not in switches:
        return Outcome()
    paths = [path for path, entry in entries or [] if drives.fits(entry.name, "".join(switches.get("m", ["*"])))]
    if entries is None:
        paths = [os.path.join(top, UNKNOWN)]
    for path in paths:
        folder, name = os.path.split(path)
        values = {"path": f'"{path}"', "file": f'"{name}"', "isdir": str(drives.is_folder(sim, path)).upper()}
        parts = re.split(r"(?i)@([a-z]+)", " ".join(switches["c"]).replace("0x22", '"'))
        parts[1::2] = [values.get(variable.lower(), UNKNOWN) for variable in parts[1::2]]
        with sim.unsure():
            sim.interpret("cmd", "".join(parts), replace(command, argv=("cmd",), cwd=folder))
    return Outcome()


def _format(sim: Simulation, command: Command) -> Outcome:
    for arg in command.args:
        if re.fullmatch(r"[A-Za-z]:\\?", arg):
            sim.risk(Rule.UNSEEN, f"it formats the drive {arg}")
    return sim.opaque(command)


def _diskpart(sim: Simulation, command: Command) -> Outcome:
    scripts = [drives.read(sim, drives.resolve(sim, command.cwd, name)) for name in _switches(command.args)[0]]
    text = "\n".join(script() for script in [*scripts, *filter(None, [command.stdin])])
    if not known(text) or re.search(r"^\s*(clean|format|delete)\b", text, re.IGNORECASE | re.MULTILINE):
        sim.risk(Rule.UNSEEN, "diskpart may erase a disk or a partition")
    return sim.prompt(command) if not text else sim.opaque(command)


def _attributes(sim: Simulation, command: Command) -> Outcome:
    """attrib, icacls and takeown, which only show things when they are given nothing but a path."""
    operands, switches = _switches(command.args)
    names = [name for name in operands if not re.fullmatch(r"[-+]\w", name)]
    if len(names) < len(operands) or switches.keys() - {"s", "d", "t", "c", "q", "l", "?", "verify"}:
        for path in drives.matching(sim, drives.resolve(sim, command.cwd, [*names, "*"][0], any_case=True)):
            drives.chmod(sim, path, recursive=bool(switches.keys() & {"s", "t", "r"}))
    return Outcome()


def _reg(sim: Simulation, command: Command) -> Outcome:
    return Outcome() if command.args and command.args[0].lower() in ("query", "compare") else sim.opaque(command)


def _reader(_sim: Simulation, _command: Command) -> Outcome:
    return Outcome()


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(_READERS.split(), _reader),
    **dict.fromkeys(("attrib", "icacls", "takeown"), _attributes),
    **dict.fromkeys(("powershell", "pwsh"), _powershell),
    "cmd": _cmd,
    "diskpart": _diskpart,
    "forfiles": _forfiles,
    "format": _format,
    "reg": _reg,
    "robocopy": _robocopy,
    "wsl": _wsl,
    "xcopy": _xcopy,
}
