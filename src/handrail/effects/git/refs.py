"""The subcommands that move and delete refs. A commit is lost when no other ref leads to it."""

from __future__ import annotations

import fnmatch

from handrail.effects.command import UNKNOWN, Outcome, known
from handrail.effects.disk import Node
from handrail.effects.git import stash
from handrail.effects.git.invocation import DONE, FAILED, UNCERTAIN, GitRun
from handrail.effects.git.losses import release
from handrail.effects.git.work_tree import WorkTree
from handrail.effects.options import Options, parse

_BRANCH_VALUED = "-u --set-upstream-to --sort --format --points-at"
_LISTS = ("-l", "--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at", "--show-current")
_CONFIGURES = ("-u", "--set-upstream-to", "--unset-upstream", "--edit-description")


def lists_branches(args: tuple[str, ...]) -> bool:
    options = parse(args, _BRANCH_VALUED)
    return not options.operands or options.has(*_LISTS)


def branch(call: GitRun) -> Outcome:
    options = parse(call.args, _BRANCH_VALUED)
    forced = options.has("-f", "--force", "-D", "-M", "-C")
    if options.has(*_CONFIGURES, "-r", "--remotes"):
        return UNCERTAIN
    if options.has("-d", "-D", "--delete"):
        return _delete_branches(call, options, forced=forced)
    name, *rest = options.operands
    renames = options.has("-m", "-M", "--move")
    if renames or options.has("-c", "-C", "--copy"):
        name, rest = options.operands[-1], list(options.operands[:-1])
    ref = f"refs/heads/{name}"

    def step(tree: WorkTree, _: Node) -> str | None:
        """Point the branch, and return the commit that it was at."""
        refs = tree.history.refs
        before, commit = refs.get(ref), tree.resolve(rest[0] if rest else "HEAD")
        if commit is None or (before and (not forced or ref == tree.branch)):
            return None
        if renames:
            old = f"refs/heads/{rest[0]}" if rest else tree.branch
            refs.pop(old or "", None)
            tree.branch = ref if tree.branch == old else tree.branch
        refs[ref] = commit
        return before

    if not forced:
        return call.defer(step)
    with call.discarding():
        release(call, ref, step(call.tree, call.files))
    return UNCERTAIN


def _delete_branches(call: GitRun, options: Options, *, forced: bool) -> Outcome:
    with call.discarding(when=forced):
        tree = call.tree
        history = tree.history
        patterns = [f"refs/heads/{name}".replace(UNKNOWN, "*") for name in options.operands]
        names = {ref for pattern in patterns for ref in fnmatch.filter(history.refs, pattern)} - checked_out(call)
        commits = {ref: history.refs[ref] for ref in sorted(filter(None, names))}
        if not forced:  # git keeps a branch that is not merged
            commits = {ref: tip for ref, tip in commits.items() if _is_merged(tree, ref, tip)}
        for ref in commits:
            del history.refs[ref]
        for ref, commit in commits.items():
            release(call, ref, commit, forced=forced)
    return Outcome(len(commits) == len(options.operands)) if call.is_certain else UNCERTAIN


def checked_out(call: GitRun) -> set[str | None]:
    """Return the branches of the work trees that are still there. git does not delete those."""
    others = call.history.baseline.work_trees.items()
    return {call.tree.branch, *(ref for folder, ref in others if folder != call.top and call.sim.disk.at(folder))}


def _is_merged(tree: WorkTree, ref: str, commit: str) -> bool:
    history = tree.history
    upstream = history.refs.get(ref.replace("refs/heads/", "refs/remotes/origin/", 1))
    tips = [tree.tip, upstream, *history.kept]
    if commit in history.made:
        return any(commit in history.line(tip) for tip in tips)
    return history.reaches(tips, commit)


def tag(call: GitRun) -> Outcome:
    options = parse(call.args, "-m -F -u --message --file --local-user --sort --format", attached="-n")
    if not options.operands or options.has(*_LISTS, "-v", "--verify", "-n"):
        return UNCERTAIN

    def step(tree: WorkTree, _: Node) -> None:
        name, start, *_rest = (*options.operands, "HEAD")
        if options.has("-d", "--delete"):
            for name in options.operands:
                tree.history.refs.pop(f"refs/tags/{name}", None)
        elif commit := tree.resolve(start):
            tree.history.refs.setdefault(f"refs/tags/{name}", commit)

    return call.defer(step)


def update_ref(call: GitRun) -> Outcome:
    options = parse(call.args, "-m")
    if options.has("--stdin") or not options.operands or not all(map(known, options.operands)):
        call.history.stale = True
        return UNCERTAIN
    name, *values = options.operands
    if name == "refs/stash" and options.has("-d"):
        return stash.drop(call, None)
    with call.discarding():
        tree = call.tree
        refs = tree.history.refs
        ref = tree.branch or name if name == "HEAD" else name
        before = refs.get(ref)
        if options.has("-d"):
            refs.pop(ref, None)
        elif commit := values and tree.resolve(values[0]):
            refs[ref] = commit
        else:
            return FAILED if call.is_certain else UNCERTAIN
        if ref.startswith("refs/heads/"):
            release(call, ref, before)
    return DONE


def reflog(call: GitRun) -> Outcome:
    """The list of stashes is a reflog, so emptying that drops them."""
    options = parse(call.args, "--expire --expire-unreachable")
    action, *names = options.operands or ("show",)
    stashes = [name for name in names if name.removeprefix("refs/").partition("@")[0] == "stash"]
    if options.has("-n", "--dry-run"):
        return UNCERTAIN
    expires = action == "expire" and options.value("--expire") not in (None, "never", "false")
    if (expires or action == "drop") and (stashes or options.has("--all")):
        stash.drop(call, None)
    elif action == "delete":
        for name in stashes:
            stash.drop(call, name)
    return UNCERTAIN
