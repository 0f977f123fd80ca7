"""Paths as Windows spells them, on whichever system Handrail runs.

Away from Windows a drive is found under /mnt, as in WSL. One that is not there, and any network share,
is *unseen*: it gets a stand-in path such as `/D:/work`, and whatever destroys something on it is a risk.
All but `resolve` take the absolute paths that it returns, which may be partly unknown.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase

from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM, Stream, known
from handrail.effects.disk import Node
from handrail.effects.simulation import Simulation
from handrail.errors import LimitError
from handrail.model import Op, Rule

WINDOWS = sys.platform == "win32"
MOUNTS = "/mnt"
MAX_PATH = 32_767
MAX_LISTED = 50_000
PATH_STEPS = 25  # for finding a path, and for what is then done there
ROOT = os.sep  # the working directory to give with a path that is already absolute

_DRIVE = re.compile(r"([A-Za-z]):(.*)", re.DOTALL)
_UNSEEN = re.compile(r"/([A-Z]|UNC):(?=/|$)")
_DEVICE = re.compile(r"(nul|con|prn|conout\$):?", re.IGNORECASE)


def resolve(sim: Simulation, cwd: str, name: str, *, any_case: bool = False) -> str:
    """Return the absolute path. Windows takes `..` out before it looks at the disk, and so does PowerShell."""
    if len(name) > MAX_PATH:
        raise LimitError(f"a path is longer than {MAX_PATH} characters")
    sim.step(PATH_STEPS + len(name) // 8)
    name = re.sub(r"^\\\\[?.]\\(UNC\\)?", lambda prefix: "\\\\" if prefix[1] else "", name)
    if not WINDOWS:
        any_case = any_case or bool(_DRIVE.match(name))
        name = _from_windows(cwd, name)
    if name.startswith(UNKNOWN):
        return name
    path = os.path.normpath(os.path.join(cwd, name))
    if not os.path.isabs(path) and known(path):
        path = os.path.join(os.path.splitdrive(path)[0] + os.sep, UNKNOWN, os.path.splitdrive(path)[1])
    if WINDOWS:
        path = re.sub(r"(?<=[^\\. *])[. ]+$", "", path)  # Windows drops dots and spaces at the end
    elif any_case and known(path):
        path = _in_disk_case(sim, path)
    return os.path.join(path, "") if name.endswith(("/", "\\")) else path


def _from_windows(cwd: str, name: str) -> str:
    slashed = name.replace("\\", "/")
    if drive := _DRIVE.match(slashed):
        mount = f"{MOUNTS}/{drive[1].lower()}"
        root = mount if os.path.isdir(mount) else f"/{drive[1].upper()}:"
        return drive[2] or "." if _root_of(cwd) == root and not drive[2].startswith("/") else f"{root}/{drive[2]}"
    if re.match(r"\\\\[^\\]", name):
        return "/UNC:" + slashed[1:]
    return _root_of(cwd) + "/" + slashed.lstrip("/") if name.startswith("\\") else slashed


def _root_of(cwd: str) -> str:
    found = _UNSEEN.match(cwd) or re.match(rf"{re.escape(MOUNTS)}/[a-z](?=/|$)", cwd)
    return found[0] if found else ""


def _in_disk_case(sim: Simulation, path: str) -> str:
    if node(sim, path, follow=False):
        return path
    found = ROOT
    for part in filter(None, path.split("/")):
        folder = node(sim, found)
        names = [entry.name for entry in folder.entries()] if folder and not folder.child(part) else []
        sim.step(4 + len(names) // 8)
        found = os.path.join(found, next((name for name in names if name.lower() == part.lower()), part))
    return found


def unseen(path: str) -> bool:
    return bool(_UNSEEN.match(path))


def examinable(path: str) -> bool:
    return known(path) and not unseen(path)


def is_device(name: str) -> bool:
    return bool(_DEVICE.fullmatch(name))


def for_program(sim: Simulation, cwd: str, argument: str) -> str:
    """Respell an argument that is a Windows path for a program that knows only this system's paths."""
    if WINDOWS or not (re.match(r"[A-Za-z]:[\\/]", argument) or "\\" in argument):
        return argument
    path = resolve(sim, cwd, argument)
    if _DRIVE.match(argument):
        return UNKNOWN if unseen(path) else path
    return argument.replace("\\", "/") if argument.strip("\\.") and node(sim, path) else argument


def variable(sim: Simulation, env: Mapping[str, str], name: str) -> str:
    """Return an environment variable, whose name has no case. The folders that Windows always sets are known."""
    name = name.upper()
    for key, value in env.items():
        if key.upper() == name:
            return value
    home, temporary = sim.locations.home, sim.disk.temporary
    usual = {
        "USERPROFILE": home,
        "HOMEDRIVE": os.path.splitdrive(home)[0],
        "HOMEPATH": os.path.splitdrive(home)[1],
        "APPDATA": os.path.join(home, "AppData", "Roaming"),
        "LOCALAPPDATA": os.path.join(home, "AppData", "Local"),
        "TEMP": temporary,
        "TMP": temporary,
    }
    return usual.get(name, UNKNOWN)


def with_variable(env: Mapping[str, str], name: str, value: str) -> dict[str, str]:
    return {key: old for key, old in env.items() if key.upper() != name.upper()} | {name: value}


# Looking


def node(sim: Simulation, path: str, *, follow: bool = True) -> Node | None:
    return sim.disk.find(ROOT, path, follow=follow)


def is_folder(sim: Simulation, path: str) -> bool:
    return sim.disk.is_folder(ROOT, path)


def exists(sim: Simulation, path: str) -> bool | None:
    """None if it cannot be told: after a step that was not followed, anything may have come or gone."""
    return bool(node(sim, path, follow=False)) if sim.exact and examinable(path) else None


def can_enter(sim: Simulation, path: str) -> bool | None:
    return is_folder(sim, path) or (sim.failure() if examinable(path) else None)


def read(sim: Simulation, path: str) -> Stream:
    return found.reader() if (found := node(sim, path)) else UNKNOWN_STREAM


def name_of(path: str) -> str:
    return os.path.basename(path.rstrip("/" + os.sep))


def below(
    sim: Simulation, folder: str, enter: Callable[[str, Node], bool] = lambda _path, _node: True
) -> list[tuple[str, Node]] | None:
    """Return all that is under a folder, going only into the real folders that `enter` accepts. None if too many."""
    found: list[tuple[str, Node]] = []
    pending = [(folder, top)] if (top := node(sim, folder)) else []
    while pending:
        path, parent = pending.pop()
        entries = [(os.path.join(path, entry.name), entry) for entry in parent.entries()]
        found += entries
        sim.step(1 + len(entries) // 4)
        if len(found) > MAX_LISTED:
            return None
        pending += [(name, entry) for name, entry in entries[::-1] if entry.is_folder and enter(name, entry)]
    return found


def fits(name: str, pattern: str) -> bool:
    """Match as the Windows file system does: without case, and `*.*` needs no dot."""
    name, pattern = name.lower(), pattern.lower()
    patterns = [pattern, pattern[:-2]] if pattern.endswith(".*") else [pattern]
    if pattern.endswith(".") and "." not in name:
        patterns.append(pattern[:-1])
    return any(fnmatchcase(name, one.replace("[", "[[]")) for one in patterns)


def like(text: str, pattern: str, *, case: bool = False) -> bool:
    """Match as PowerShell does, where a backtick makes a wildcard plain and no set is negated."""
    pattern = re.sub(r"`([*?[])|`(.)", lambda found: found[2] or f"[{found[1]}]", pattern.replace("[!", "[\0!"))
    return fnmatchcase(text, pattern) if case else fnmatchcase(text.lower(), pattern.lower())


def matching(sim: Simulation, path: str, fit: Callable[[str, str], bool] = fits, wild: str = "*?") -> Iterator[str]:
    """Yield the existing paths that a path with wildcards stands for."""
    folder, last = os.path.split(path.rstrip("/" + os.sep) or path)
    if not last or not any(sign in path for sign in wild):
        yield from [path] if node(sim, path, follow=False) else []
        return
    for parent in matching(sim, folder, fit, wild):
        entries = found.entries() if (found := node(sim, parent)) else []
        sim.step(5 + len(entries))
        yield from (os.path.join(parent, entry.name) for entry in entries if fit(entry.name, last))


# Changing


def destroys_unseen(sim: Simulation, verb: str, path: str) -> bool:
    """Note the risk, and answer True, if the path is on a drive that cannot be examined."""
    if _misses(sim, path):
        spelt = path[1:].replace("UNC:", "/", 1).replace("/", "\\")
        sim.risk(Rule.UNSEEN, f"it {verb} {spelt}, on a drive that cannot be examined from here")
    return unseen(path)


def _misses(sim: Simulation, path: str) -> bool:
    if unseen(path):
        sim.gap("it changes files on a drive that cannot be examined from here")
    return unseen(path)


def delete(sim: Simulation, path: str, *, recursive: bool = False) -> bool | None:
    return None if destroys_unseen(sim, "deletes", path) else sim.delete(ROOT, path, recursive=recursive)


def delete_empty_folder(sim: Simulation, path: str) -> bool | None:
    return None if _misses(sim, path) else sim.delete_empty_folder(ROOT, path)


def write(sim: Simulation, path: str, content: Stream = UNKNOWN_STREAM, *, parents: bool = False) -> bool | None:
    if is_device(name_of(path)) or destroys_unseen(sim, "may overwrite", path):
        return None
    return sim.write(ROOT, path, content, parents=parents)


def append(sim: Simulation, path: str, content: Stream = UNKNOWN_STREAM) -> bool | None:
    return None if is_device(name_of(path)) or _misses(sim, path) else sim.append(ROOT, path, content)


def put(sim: Simulation, path: str, content: Stream, *, appends: bool) -> bool | None:
    return append(sim, path, content) if appends else write(sim, path, content)


def create(sim: Simulation, path: str, content: Stream = UNKNOWN_STREAM) -> bool | None:
    """Write a file only if there is none."""
    if not examinable(path):
        sim.gap("it creates a file whose place cannot be examined")
        return None
    return sim.failure() if node(sim, path) else sim.write(ROOT, path, content)


def make_folder(sim: Simulation, path: str) -> bool | None:
    return None if _misses(sim, path) else sim.make_folder(ROOT, path, parents=True)


def link(sim: Simulation, path: str, target: str) -> bool | None:
    return None if _misses(sim, path) else sim.link(ROOT, path, UNKNOWN if unseen(target) else target)


def chmod(sim: Simulation, path: str, *, recursive: bool = False) -> bool | None:
    """Change attributes, rights or times."""
    return None if _misses(sim, path) else sim.chmod(ROOT, path, recursive=recursive)


def inside(sim: Simulation, source: str, destination: str) -> str:
    """Return where something lands: in `destination` if that is a folder, else under that very name."""
    into = is_folder(sim, destination) or destination.endswith(os.sep)
    name = name_of(source) if name_of(source) != source else UNKNOWN
    return os.path.join(destination, name) if into else destination


def move(sim: Simulation, source: str, destination: str, *, replace: bool) -> bool | None:
    if destroys_unseen(sim, "moves away", source):
        return write(sim, destination) if replace else create(sim, destination)
    if _misses(sim, destination):
        return sim.move(ROOT, source, UNKNOWN)
    there = node(sim, destination, follow=False)
    if there and there is not node(sim, source, follow=False) and not replace:
        if sim.doubtful(sim.disk.locate(ROOT, destination, follow=False)):  # the way may be clear after all
            with sim.unsure():
                sim.move(ROOT, source, UNKNOWN)
        return sim.failure()
    return sim.move(ROOT, source.rstrip(os.sep) or source, destination)


def copy(sim: Simulation, source: str, destination: str) -> bool | None:
    if unseen(destination):
        # Copying a file to a name of its own may replace one; a folder copied there is taken to be new.
        replaces = (
            not is_folder(sim, source) and os.path.splitext(destination)[1] and name_of(source) != name_of(destination)
        )
        return write(sim, destination) if replaces else create(sim, destination)
    if unseen(source):
        sim.gap("what is copied from a drive that cannot be examined is not known")
        return sim.write(ROOT, destination)
    return sim.copy(ROOT, source, destination)


def bound(sim: Simulation, op: Op, folder: str, *, tree: bool = False) -> None:
    if not destroys_unseen(sim, "deletes under" if op is Op.DELETE else "changes files under", folder):
        sim.bound(op, ROOT, folder, tree=tree)
