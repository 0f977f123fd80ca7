"""git's own options, its aliases, and the table of its subcommands."""

from __future__ import annotations

import shlex
from dataclasses import replace
from functools import cache

from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.git import checkout, folders, index, outputs, queries, refs, removal, stash
from handrail.effects.git.baseline import UnansweredError
from handrail.effects.git.invocation import EITHER, FAILED, Invocation, NoRepositoryError, Subcommand
from handrail.effects.options import parse
from handrail.effects.simulation import Simulation

SUBCOMMANDS: dict[str, Subcommand] = {
    **dict.fromkeys(("add", "stage"), index.add),
    **dict.fromkeys(("am", "cherry-pick", "merge", "pull", "rebase", "revert"), checkout.sequence),
    **dict.fromkeys(("fetch", "remote"), refs.fetch),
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
    "format-patch": outputs.format_patch,
    "init": folders.init,
    "mv": removal.mv,
    "push": refs.push,
    "read-tree": checkout.read_tree,
    "reflog": refs.reflog,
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
_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"


def git(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, _VALUED, stop_at_operand=True)
    if not options.operands or options.has("-h", "--help", "-v", "--version"):
        return EITHER
    if any(arg in ("-h", "--help") for arg in options.operands[1:2]):
        return EITHER
    cwd = command.cwd
    for folder in options.values("-C"):
        cwd = folder if folder.startswith(UNKNOWN) else sim.disk.absolute(cwd, folder)
    pairs = (setting.partition("=") for setting in options.values("-c"))
    call = Invocation(
        sim,
        replace(command, argv=options.operands, cwd=cwd),
        {key.lower(): value if equals else "true" for key, equals, value in pairs},
        options.value("--git-dir") or command.env.get("GIT_DIR"),
        options.value("--work-tree") or command.env.get("GIT_WORK_TREE"),
    )
    try:
        subcommand = _read if _only_reads(call) else SUBCOMMANDS.get(options.operands[0])
        return subcommand(call) if subcommand else _alias(call, command)
    except NoRepositoryError:
        return FAILED if sim.exact else call.unforeseen()
    except UnansweredError as error:
        sim.gap(str(error))
        return EITHER


def _only_reads(call: Invocation) -> bool:
    name = call.command.argv[0]
    if name in ("stash", "worktree"):
        return call.args[:1] == ("list",)
    return refs.lists_branches(call.args) if name == "branch" else name in READING


def _read(call: Invocation) -> Outcome:
    if file := parse(call.args, "--output -e -S -G --grep").value("--output"):
        call.sim.write(call.command.cwd, file)
    succeeds = call.command.argv[0] == "status" and call.in_repository
    return Outcome(succeeds or None, cache(lambda: queries.output(call)))


def _alias(call: Invocation, command: Command) -> Outcome:
    """Follow a subcommand that is not in the tables. `command` is the whole command line."""
    name = call.command.argv[0]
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
