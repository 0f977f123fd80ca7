"""Running git, without running anything that the repository names. Only `tell` writes to it."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from handrail.errors import HandrailError
from handrail.log import log
from handrail.model import Environment
from handrail.system import stamps

TIMEOUT_SECONDS = 10
WRITE_TIMEOUT_SECONDS = 120
SETTINGS_SECONDS = 60  # after which they are read again, in case a file has appeared in an unusual place
MAX_LISTINGS = 100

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


class _Listing(NamedTuple):
    """Settings, and the stamps of the files that they came from or might come from."""

    found: dict[str, str]
    sources: dict[str, str]
    at: float


_environment: ContextVar[Environment] = ContextVar("git", default=os.environ)
_listings: dict[tuple[str | None, ...], _Listing] = {}


@contextmanager
def environment(env: Environment) -> Iterator[None]:
    """Run git with this PATH, home folder and configuration."""
    token = _environment.set(env)
    try:
        yield
    finally:
        _environment.reset(token)


def current_environment() -> Environment:
    return _environment.get()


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
    """Return the last value of each setting that is in force there. Git is asked again only once a file changes."""
    env = _environment.get()
    key = (cwd, git_dir, *map(env.get, ("HOME", "PATH", "XDG_CONFIG_HOME", *_INHERITED)))
    known = _listings.get(key)
    is_recent = known and time.monotonic() - known.at < SETTINGS_SECONDS
    if known and is_recent and all(stamps.stamp_at(path) == stamp for path, stamp in known.sources.items()):
        return known.found
    began = time.time_ns()
    if (listed := ask(cwd, "config", "--show-origin", "--list", "-z", git_dir=git_dir)) is None:
        return None
    fields = listed.split("\0")
    found, sources = {}, _usual_sources(cwd, git_dir, env)
    for origin, row in zip(fields[::2], fields[1::2], strict=False):
        name, has_value, value = row.partition("\n")
        found[name] = value if has_value else "true"
        sources.add(source := os.path.join(cwd, origin.removeprefix("file:")))
        if name.startswith("include"):
            sources.add(os.path.join(os.path.dirname(source), value.replace("~", env.get("HOME", "~"), 1)))
    if len(_listings) >= MAX_LISTINGS:
        _listings.clear()
    if not any(_is_racy(path, began) for path in sources):
        _listings[key] = _Listing(found, {path: stamps.stamp_at(path) for path in sources}, time.monotonic())
    return found


def _is_racy(path: str, now_ns: int) -> bool:
    try:
        return stamps.is_racy(os.stat(path), now_ns)
    except OSError:
        return False


def _usual_sources(cwd: str, git_dir: str | None, env: Environment) -> set[str]:
    """HEAD is among them because a file may be included only on one branch."""
    home, own = env.get("HOME", ""), git_dir or os.path.join(cwd, ".git")
    return {
        env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        env.get("GIT_CONFIG_GLOBAL", os.path.join(home, ".gitconfig")),
        os.path.join(env.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "git", "config"),
        *(os.path.join(own, name) for name in ("config", "config.worktree", "HEAD")),
    }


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
    given = _environment.get()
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
