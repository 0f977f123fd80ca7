"""git's own options, its aliases, and the table of its subcommands."""

from __future__ import annotations

import shlex
from dataclasses import replace
from functools import cache

from handrail.effects.command import Command, Outcome, known
from handrail.effects.git import (
    checkout,
    folders,
    helpers,
    history_filters,
    index,
    known_options,
    outputs,
    queries,
    refs,
    remotes,
    removal,
    stash,
)
from handrail.effects.git.baseline import UnansweredError
from handrail.effects.git.invocation import FAILED, UNCERTAIN, GitRun, NoRepositoryError, Subcommand
from handrail.effects.options import parse
from handrail.effects.simulation import Simulation

SUBCOMMANDS: dict[str, Subcommand] = {
    **dict.fromkeys(("add", "stage"), index.add),
    **dict.fromkeys(("am", "cherry-pick", "merge", "pull", "rebase", "revert"), checkout.sequence),
    **dict.fromkeys(("filter-branch", "filter-repo"), history_filters.filter_history),
    "apply": outputs.apply,
    "archive": outputs.archive,
    "branch": refs.branch,
    "bundle": outputs.bundle,
    "checkout": checkout.checkout,
    "checkout-index": checkout.checkout_index,
    "clean": removal.clean,
    "clone": folders.clone,
    "commit": index.commit,
    "config": outputs.config,
    "fetch": remotes.fetch,
    "format-patch": outputs.format_patch,
    "init": folders.init,
    "mv": removal.mv,
    "push": remotes.push,
    "read-tree": checkout.read_tree,
    "reflog": refs.reflog,
    "remote": remotes.remote,
    "reset": checkout.reset,
    "restore": checkout.restore,
    "rm": removal.rm,
    "stash": stash.stash,
    "submodule": folders.submodule,
    "switch": checkout.switch,
    "tag": refs.tag,
    "update-ref": refs.update_ref,
    "worktree": folders.worktree,
}
# These change nothing outside the git folder, and lose nothing that a ref holds.
READING = frozenset({
    "annotate", "blame", "cat-file", "check-attr", "check-ignore", "check-mailmap", "check-ref-format", "cherry",
    "commit-graph", "commit-tree", "count-objects", "describe", "diff", "diff-files", "diff-index", "diff-tree",
    "fast-export", "for-each-ref", "fsck", "gc", "grep", "hash-object", "help", "log", "ls-files", "ls-remote",
    "ls-tree", "merge-base", "merge-tree", "mktree", "name-rev", "notes", "pack-refs", "patch-id", "prune",
    "range-diff", "repack", "rev-list", "rev-parse", "shortlog", "show", "show-branch", "show-ref", "status",
    "stripspace", "symbolic-ref", "update-index", "var", "verify-commit", "verify-pack", "verify-tag", "version",
    "whatchanged", "write-tree",
})  # fmt: skip
_VALUED = "--namespace --config-env --attr-source"  # options that are not understood, and take a value


def git(sim: Simulation, command: Command) -> Outcome:
    understood = known_options.GLOBAL
    options = understood._replace(valued=f"{understood.valued} {_VALUED}").parse(command.args, stop_at_operand=True)
    for option in (*options.unknown, *(name for name in _VALUED.split() if options.has(name))):
        sim.doubt(command, f"the option {option} of git is not known")
    if not options.operands or options.has("-h", "--help", "-v", "--version"):
        return UNCERTAIN
    if any(arg in ("-h", "--help") for arg in options.operands[1:2]):
        return UNCERTAIN
    cwd = command.cwd
    for folder in options.values("-C"):
        cwd = sim.disk.anchored(cwd, folder)
    pairs = (setting.partition("=") for setting in options.values("-c"))
    call = GitRun(
        sim,
        replace(command, argv=options.operands, cwd=cwd),
        {_key(key): value if equals else "true" for key, equals, value in pairs},
        options.value("--git-dir") or command.env.get("GIT_DIR"),
        options.value("--work-tree") or command.env.get("GIT_WORK_TREE"),
    )
    if options.operands[0] in SUBCOMMANDS or options.operands[0] in READING:
        call = _checked(call)
    try:
        subcommand = _read if _only_reads(call) else SUBCOMMANDS.get(options.operands[0])
        return subcommand(call) if subcommand else _alias(call, command)
    except NoRepositoryError:
        return FAILED if sim.exact else call.unforeseen()
    except UnansweredError as error:
        sim.gap(str(error))
        return UNCERTAIN


def _checked(call: GitRun) -> GitRun:
    """Note the options and the programs that are not followed, and return the call with its options in full."""
    name = call.name
    understood = known_options.of(name, call.args)
    options = understood.parse(call.args)
    if options.unknown:
        call.doubt(f"the option {options.unknown[0]} of `git {name}` is not known in that form")
    try:
        helpers.note(call, options, reads=known_options.is_reader(call.command.argv))
    except (NoRepositoryError, UnansweredError):
        call.doubt(f"the settings that `git {name}` runs with are not known")
    if not options.unknown or name in READING:
        return call
    return replace(call, command=replace(call.command, argv=(name, *understood.spelt_out(call.args))))


def _only_reads(call: GitRun) -> bool:
    name = call.name
    if name in ("stash", "worktree"):
        return call.args[:1] == ("list",)
    return refs.lists_branches(call.args) if name == "branch" else name in READING


def _key(spelt: str) -> str:
    """Return a setting's name as git lists it: only a subsection keeps its case."""
    section, _, rest = spelt.partition(".")
    subsection, dot, name = rest.rpartition(".")
    return f"{section.lower()}.{subsection}{dot}{name.lower()}"


def _read(call: GitRun) -> Outcome:
    if file := parse(call.args, "--output -e -S -G --grep").value("--output"):
        call.sim.write(call.command.cwd, file)
    succeeds = call.name == "status" and call.in_repository
    return Outcome(succeeds or None, cache(lambda: queries.output(call)))


def _alias(call: GitRun, command: Command) -> Outcome:
    """Follow a subcommand that is not in the tables. `command` is the whole command line."""
    name = call.name
    body = call.setting(f"alias.{name.lower()}") if known(name) else None
    if not body:
        return call.sim.opaque(replace(call.command, argv=(f"git {name}", *call.args)))
    if body.startswith("!"):
        cwd = call.top if call.in_repository else call.cwd
        script = body[1:] + (' "$@"' if call.args else "")
        return call.sim.interpret("bash", script, replace(call.command, cwd=cwd))
    try:
        words = shlex.split(body)
    except ValueError:
        return FAILED
    if words[:1] == [name]:
        return FAILED
    return call.sim.run(replace(command, argv=(*command.argv[: -len(call.command.argv)], *words, *call.args)))
