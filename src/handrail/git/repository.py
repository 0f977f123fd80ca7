"""Asking git about a repository, without running anything that the repository names and without writing to it."""

from __future__ import annotations

import hashlib
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable

from handrail.paths import lineage

TIMEOUT_SECONDS = 10

_READS_OBJECTS = frozenset(
    {"cat-file", "check-ignore", "config", "for-each-ref", "ls-tree", "merge-base", "rev-list", "rev-parse"}
)
# Only built-in subcommands are asked, because an alias cannot replace one. Each has the options that keep it inert.
_NO_DIFF_HELPERS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_QUESTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*_READS_OBJECTS, "branch", "ls-files", "symbolic-ref", "worktree"), ()),
    **dict.fromkeys(("diff", "log", "show"), _NO_DIFF_HELPERS),
    "grep": ("--no-textconv", "--no-recurse-submodules"),
    "status": ("--ignore-submodules=dirty",),
}
_SETTINGS = {
    "color.ui": "false",
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "diff.autoRefreshIndex": "false",  # `git diff` writes the index even without optional locks
    "log.showSignature": "false",
    "status.submoduleSummary": "false",
    "submodule.recurse": "false",
}
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
_INHERITED = ("GIT_CEILING_DIRECTORIES", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM")
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def ask(cwd: str, *args: str, stdin: str = "", git_dir: str | None = None) -> str | None:
    """Return what a read-only git subcommand prints; None if it fails or takes too long.

    With `git_dir`, that is the repository and `cwd` is the top of its work tree.
    """
    subcommand, *rest = args
    if subcommand not in _QUESTIONS:
        return None
    place = ["-C", cwd, *([f"--git-dir={git_dir}", "--work-tree=."] if git_dir else [])]
    settings = {} if subcommand == "config" else dict(_SETTINGS)
    if subcommand not in _READS_OBJECTS:
        # Comparing a file with the index runs its filter, and filters can only be switched off by name.
        if (names := _run([*place, "config", "--list", "--name-only", "-z"], {})) is None:
            return None
        for driver in {name.rpartition(".")[0] for name in names.split("\0") if name.startswith("filter.")}:
            settings |= {f"{driver}.{key}": "" for key in ("clean", "smudge", "process", "required")}
    # These two exit with 1 when they find nothing.
    worst = 1 if subcommand in ("check-ignore", "grep") else 0
    return _run([*place, subcommand, *_QUESTIONS[subcommand], *rest], settings, stdin, worst)


def tell(cwd: str, *args: str) -> bool:
    """Have git change a ref, at the person's word. The repository's hooks do not run."""
    return _run(["-C", cwd, *args], _SETTINGS) is not None


def ignored(paths: Iterable[str]) -> set[str]:
    """Return those of the absolute paths that git ignores, whether they exist or not."""
    tops: dict[str, str | None] = {}
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        if (folder := os.path.dirname(path)) not in tops:
            tops[folder] = top_of(folder)
        if top := tops[folder]:
            name = _name(top, path)
            names[top][name] = path
            if not os.path.lexists(path):  # it may become a folder, which `build/` would match
                names[top][name + "/"] = path
    found: set[str] = set()
    for top, spellings in names.items():
        # git gives up on the whole list if one path lies beyond a link.
        linked = {folder for folder in tops if os.path.realpath(folder) != os.path.realpath(top) + folder[len(top) :]}
        asked = "".join(f"{name}\0" for name, path in spellings.items() if os.path.dirname(path) not in linked)
        answer = ask(top, "check-ignore", "-z", "--stdin", stdin=asked) or ""
        found.update(spellings[name] for name in answer.split("\0") if name in spellings)
    return found


def holds(path: str, content: bytes) -> bool:
    """Tell whether HEAD or the index has this content for the path, with either kind of line ending."""
    if not (top := top_of(os.path.dirname(path))):
        return False
    name = _name(top, path)
    answer = ask(top, "cat-file", "--batch-check=%(objectname)", stdin=f"HEAD:{name}\n:{name}\n") or ""
    blobs = filter(_OBJECT_ID.fullmatch, answer.splitlines())
    forms = (content, content.replace(b"\r\n", b"\n"))
    return any(blob_id(form, len(blob)) == blob for blob in blobs for form in forms)


def head(folder: str) -> str | None:
    """Return the commit that HEAD is at; None outside a repository and before its first commit."""
    if not (top := top_of(folder)):
        return None
    git_dir = git_dir_of(top)
    commit = _line(git_dir, "HEAD")
    if commit.startswith("ref: "):
        commit = _line(common_dir_of(git_dir), commit.removeprefix("ref: "))
    if _OBJECT_ID.fullmatch(commit):
        return commit
    return (ask(top, "rev-parse", "--quiet", "--verify", "HEAD") or "").strip() or None


def top_of(folder: str) -> str | None:
    """Return the top of the work tree that a folder lies in."""
    return next((above for above in lineage(folder) if os.path.lexists(os.path.join(above, ".git"))), None)


def git_dir_of(top: str) -> str:
    """Return a work tree's own git folder. A linked work tree or a submodule names it in a file."""
    return os.path.normpath(os.path.join(top, _line(top, ".git").removeprefix("gitdir: ") or ".git"))


def common_dir_of(git_dir: str) -> str:
    """Return the folder with the refs, hooks and settings that all of a repository's work trees share."""
    return os.path.normpath(os.path.join(git_dir, _line(git_dir, "commondir")))


def blob_id(content: bytes, digits: int = 40) -> str:
    """Return the name that git gives to content, in a repository whose names have this many digits."""
    algorithm = "sha1" if digits == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def _run(args: list[str], settings: dict[str, str], stdin: str = "", worst: int = 0) -> str | None:
    # Never a `git` in the current folder, where Windows and a relative PATH entry would look.
    name = "git.exe" if sys.platform == "win32" else "git"
    places = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    if not (program := next(filter(os.path.isfile, places), None)):
        return None
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_") or key in _INHERITED}
    env |= _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    # git before 2.31 reads settings only from `-c`, which cannot spell a name with `=` in it.
    options = [arg for key, value in settings.items() if "=" not in key for arg in ("-c", f"{key}={value}")]
    argv = [program, "--no-pager", *options, *args]
    try:
        done = subprocess.run(argv, input=os.fsencode(stdin), env=env, capture_output=True, timeout=TIMEOUT_SECONDS)
        return os.fsdecode(done.stdout) if 0 <= done.returncode <= worst else None
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None


def _name(top: str, path: str) -> str:
    """Spell a path so that git takes no leading `:` for magic."""
    return "./" + os.path.relpath(path, top).replace(os.sep, "/")


def _line(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""
