"""Running git, without running anything that the repository names. Only `tell` writes to it."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from handrail.errors import HandrailError
from handrail.log import log
from handrail.model import Environment

TIMEOUT_SECONDS = 10
WRITE_TIMEOUT_SECONDS = 120

# Only built-in subcommands are asked, because an alias cannot replace one. Each has the options that keep it inert.
_NO_DIFF_HELPERS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_QUESTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("branch", "cat-file", "check-ignore", "config", "for-each-ref", "ls-files", "ls-tree"), ()),
    **dict.fromkeys(("merge-base", "patch-id", "rev-list", "rev-parse", "symbolic-ref", "worktree"), ()),
    **dict.fromkeys(("diff", "diff-tree", "log", "show"), _NO_DIFF_HELPERS),
    "grep": ("--no-textconv", "--no-recurse-submodules"),
    "status": ("--ignore-submodules=dirty",),
}
# These compare files with the index, which runs their filters.
_READS_FILES = frozenset({"diff", "grep", "ls-files", "status", "update-index"})
_EXITS_WITH_1_ON_NONE = frozenset({"check-ignore", "grep"})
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


class GitError(HandrailError):
    """git cannot be run, or has refused."""


@dataclass(frozen=True, slots=True)
class _Scope:
    env: Environment
    settings: dict[tuple[str, str | None], dict[str, str] | None] = field(default_factory=dict)


_scope: ContextVar[_Scope | None] = ContextVar("git", default=None)


@contextmanager
def environment(env: Environment) -> Iterator[None]:
    """Run git with this PATH, home folder and configuration. Settings are read once, so wrap a single event."""
    token = _scope.set(_Scope(env))
    try:
        yield
    finally:
        _scope.reset(token)


def ask(cwd: str, *args: str, stdin: str = "", git_dir: str | None = None) -> str | None:
    """Return what a read-only git subcommand prints; None if it fails or takes too long.

    With `git_dir`, that is the repository and `cwd` is the top of its work tree.
    """
    subcommand, *rest = args
    if subcommand not in _QUESTIONS:
        return None
    overrides = {} if subcommand == "config" else dict(_SETTINGS)
    if subcommand in _READS_FILES:
        if (found := settings(cwd, git_dir)) is None:
            return None
        overrides |= _switched_off(found)
    try:
        done = _run([*_place(cwd, git_dir), subcommand, *_QUESTIONS[subcommand], *rest], overrides, stdin)
    except GitError as error:
        log.warning("git %s in %s: %s", subcommand, cwd, error)
        return None
    worst = 1 if subcommand in _EXITS_WITH_1_ON_NONE else 0
    return os.fsdecode(done.stdout) if 0 <= done.returncode <= worst else None


def tell(cwd: str, *args: str, stdin: str = "", git_dir: str | None = None) -> None:
    """Have git change a repository, at the person's word. Its hooks and filters do not run."""
    overrides = _SETTINGS | _switched_off(settings(cwd, git_dir) or {})
    done = _run([*_place(cwd, git_dir), *args], overrides, stdin, WRITE_TIMEOUT_SECONDS)
    if done.returncode:
        raise GitError("git refused: " + os.fsdecode(done.stderr).strip().partition("\n")[0])


def settings(cwd: str, git_dir: str | None = None) -> dict[str, str] | None:
    """Return the last value of each setting that is in force there."""
    scope = _scope.get()
    known = scope.settings if scope else {}
    if (cwd, git_dir) not in known:
        listed = ask(cwd, "config", "--list", "-z", git_dir=git_dir)
        rows = (row.partition("\n") for row in (listed or "").split("\0") if row)
        found = {key: value if has_value else "true" for key, has_value, value in rows}
        known[cwd, git_dir] = None if listed is None else found
    return known[cwd, git_dir]


def _switched_off(found: Mapping[str, str]) -> dict[str, str]:
    """Filters, and hooks that are given as settings, can only be switched off by name."""
    names = {key.rpartition(".")[0] for key in found}
    filters = (name for name in names if name.startswith("filter."))
    off = {f"{name}.{key}": "" for name in filters for key in ("clean", "smudge", "process", "required")}
    return off | {f"{name}.event": "" for name in names if name.startswith("hook.")}


def _place(cwd: str, git_dir: str | None) -> list[str]:
    return ["-C", cwd, f"--git-dir={git_dir}", "--work-tree=."] if git_dir else ["-C", cwd]


def _run(
    args: Sequence[str], overrides: Mapping[str, str], stdin: str, seconds: float = TIMEOUT_SECONDS
) -> subprocess.CompletedProcess[bytes]:
    scope = _scope.get()
    given = scope.env if scope else os.environ
    env = {key: value for key, value in given.items() if not key.startswith("GIT_") or key in _INHERITED}
    env |= _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(overrides))}
    for number, (key, value) in enumerate(overrides.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    # git before 2.31 reads settings only from `-c`, which cannot spell a name with `=` in it.
    options = [arg for key, value in overrides.items() if "=" not in key for arg in ("-c", f"{key}={value}")]
    argv = [_program(given), "--no-pager", *options, *args]
    try:
        return subprocess.run(argv, input=os.fsencode(stdin), env=env, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git gave no answer within {seconds} seconds") from error
    except (OSError, ValueError) as error:
        raise GitError(f"git cannot be run: {error}") from error


def _program(env: Environment) -> str:
    """Never a `git` in the current folder, where Windows and a relative PATH entry would look."""
    name = "git.exe" if sys.platform == "win32" else "git"
    folders = os.get_exec_path(env if "PATH" in env else None)
    for path in (os.path.join(folder, name) for folder in folders if os.path.isabs(folder)):
        if os.path.isfile(path):
            return path
    raise GitError("git is not on PATH")
