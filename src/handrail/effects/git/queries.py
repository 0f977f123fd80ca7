"""What the reading subcommands print. git is really asked, but only if the output is used and every option is known."""

from __future__ import annotations

import os
import re

from handrail.effects.command import UNKNOWN, known
from handrail.effects.git.baseline import UnansweredError
from handrail.effects.git.invocation import GitRun, NoRepositoryError
from handrail.git import process

_NAMES = r"-z|--name-only|--name-status|--diff-filter=\w+|--no-renames|--relative|--cached|--staged|--no-color"
# A format may not ask for signatures, since checking one runs a program.
_REFS = r"--(no-)?(merged|contains)(=.*)?|--sort=-?(refname|\w+date)|--format=(?!.*signature).*"
_OPTIONS = {
    "branch": rf"{_REFS}|-[arlv]+|--all|--remotes|--list|--show-current|--no-color",
    "check-ignore": r"-z",
    "diff": rf"{_NAMES}|--binary|-p",
    "for-each-ref": rf"{_REFS}|--count=\d+",
    "grep": r"-[lLzIiwEFPGrne]+|--files-with(out-match|-matches)|--name-only|--untracked|--full-name|--null",
    "log": rf"{_NAMES}|-n?\d+|-n|--oneline|--reverse|--(format|pretty)=(?!.*%G)(t?format:.*|%.*|)",
    "ls-files": r"-[zcdmoiux]+|--(cached|deleted|modified|others|ignored|directory|full-name|exclude(-standard|=.*))",
    "ls-tree": r"-[rdz]+|--name-only|--full-(name|tree)",
    "merge-base": r"--fork-point",
    "rev-list": r"-n?\d+|-n|--count|--max-(count|parents)=\d+|--reverse",
    "rev-parse": r"-q|--(show-(toplevel|prefix|cdup)|[a-z-]*git(-common)?-dir|abbrev-ref|short(=\d+)?|verify|quiet)",
    "show": rf"{_NAMES}|--(format|pretty)=(format:)?",
    "status": r"-[sz]+|--short|--porcelain(=v?1)?|-u(no|all|normal)?|--untracked-files(=\w+)?|--ignored",
    "symbolic-ref": r"-q|--short|--quiet",
    "worktree": r"--porcelain|-z",
}
_LISTS_FILES = ("ls-files", "ls-tree", "grep", "check-ignore")


def output(call: GitRun) -> str:
    """Return the output as it would have been before the call, or what is known of it."""
    name, args = call.name, call.args
    try:
        answer = _answer(call, name, args)
    except (NoRepositoryError, UnansweredError):
        return UNKNOWN
    if answer is not None:
        return answer
    lists_files = name in _LISTS_FILES or "--name-only" in args
    return f"./{UNKNOWN}" + ("\0" if "-z" in args else "\n") if lists_files else UNKNOWN


def _answer(call: GitRun, name: str, args: tuple[str, ...]) -> str | None:
    if name == "rev-parse" and args == ("--show-toplevel",):
        return call.top.replace(os.sep, "/") + "\n"
    if (name, *args) == ("stash", "list"):
        return "".join(f"stash@{{{n}}}: {entry.subject}\n" for n, entry in enumerate(call.tree.history.stashes))
    options = [arg for arg in args[: args.index("--") if "--" in args else None] if arg.startswith("-")]
    if name not in _OPTIONS or not all(map(known, args)):
        return None
    if not all(re.fullmatch(_OPTIONS[name], option) for option in options):
        return None
    if name == "symbolic-ref" and len(args) - len(options) != 1:  # with two operands it writes
        return None
    if call.history.baseline.top != call.top or call.git_dir or call.work_tree:
        return None
    if name in ("log", "show") and not any(re.match("--(format|pretty|oneline)", option) for option in options):
        args = ("--pretty=medium", *args)  # the repository's own default may ask for signatures
    if name == "diff" and "--name-only" in args:
        return _changed_names(call.cwd, args)
    return process.ask(call.cwd, name, *args)


def _changed_names(cwd: str, args: tuple[str, ...]) -> str | None:
    """Leave out files that were only touched, which git lists by name when it may not refresh its index."""
    names = process.ask(cwd, "diff", *args)
    counted = process.ask(cwd, "diff", "--numstat", "--no-renames", *(arg for arg in args if arg != "--name-only"))
    if names is None or counted is None:
        return None
    end = "\0" if "-z" in args else "\n"
    changed = {row.split("\t", 2)[-1] for row in counted.split(end)}
    return "".join(name + end for name in names.split(end) if name and name in changed)
