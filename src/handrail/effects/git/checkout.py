"""The subcommands that put committed or staged content back: reset, restore, checkout, switch and their plumbing."""

from __future__ import annotations

import os
from collections.abc import Sequence

from handrail.effects.command import Outcome, known
from handrail.effects.disk import Node
from handrail.effects.git.baseline import SUBMODULE, Content, Tree, same
from handrail.effects.git.invocation import DONE, FAILED, UNCERTAIN, GitRun
from handrail.effects.git.losses import release, rewrite
from handrail.effects.git.pathspecs import Pathspecs
from handrail.effects.git.untracked import IgnoreRules
from handrail.effects.git.work_tree import WorkTree, differing
from handrail.effects.options import Options, parse


def reset(call: GitRun) -> Outcome:
    options = parse(call.args, "--pathspec-from-file")
    if not options.has("--hard", "--merge", "--keep"):
        return _reset_index(call, options)
    if len(options.operands) > 1 or (options.operands and options.dashes == 0):
        return FAILED  # these modes take no paths
    with call.discarding():
        tree = call.tree
        before = tree.tip
        target = tree.resolve(options.operands[0]) if options.operands else before
        if target is None and options.operands and call.fail() is FAILED:
            return FAILED
        wanted = tree.history.tree(target or before)
        if options.has("--hard"):
            force(call, wanted)
            _reset_submodules(call, options)
        elif options.has("--merge"):
            if not _reset_merge(call, wanted):
                return call.fail()
        elif _carry_over(call, wanted):
            tree.index = dict(wanted)
        else:
            return call.fail()
        if target and target != before:
            tree.move_tip(target)
            release(call, tree.branch or "HEAD", before)
    return call.unforeseen() if tree.history.stale else DONE


def restore(call: GitRun) -> Outcome:
    options = parse(call.args, "-s --source --pathspec-from-file")
    paths = call.paths(options)
    if not (paths or options.has("-p", "--patch")):
        return FAILED
    staged = options.has("-S", "--staged")
    source = options.value("-s", "--source") or ("HEAD" if staged else None)
    if staged and not options.has("-W", "--worktree"):
        specs = call.pathspecs(paths)
        return call.defer(lambda tree, _: _unstage(tree, specs, tree.resolve(source or "HEAD")))
    return _restore_paths(call, options, paths, source, staged=staged, overlay=options.has("--overlay"))


def checkout(call: GitRun) -> Outcome:
    options = parse(call.args, "-b -B --orphan --pathspec-from-file")
    operands, split = [*options.operands], options.dashes
    if options.has("-b", "-B", "--orphan", "-d", "--detach") or not (operands or call.listed(options)):
        split = len(operands)
    elif split is None:
        with call.discarding(when=len(operands) > 1 or "." in operands):
            split = 1 if operands and _is_revision(call, operands[0], alone=len(operands) == 1) else 0
    source, paths = next(iter(operands[:split]), None), [*operands[split:], *call.listed(options)]
    if paths or options.has("-p", "--patch"):
        overlay = not options.has("--no-overlay")
        return _restore_paths(call, options, paths, source, staged=source is not None, overlay=overlay)
    return _switch(call, options, source, options.value("-b", "-B", "--orphan"), resets=options.has("-B"))


def switch(call: GitRun) -> Outcome:
    options = parse(call.args, "-c -C --create --force-create --orphan")
    new = options.value("-c", "-C", "--create", "--force-create", "--orphan")
    if new is None and not options.operands:
        return FAILED
    if options.has("--orphan"):
        call.unforeseen()
    return _switch(call, options, next(iter(options.operands), None), new, resets=options.has("-C", "--force-create"))


def read_tree(call: GitRun) -> Outcome:
    options = parse(call.args, "--prefix --index-output")
    if options.has("-n", "--dry-run", "--index-output") or "GIT_INDEX_FILE" in call.command.env:
        return UNCERTAIN
    revision = next(reversed(options.operands), "")
    if not options.has("-u"):
        specs = call.pathspecs([], everywhere=True)
        return call.defer(lambda tree, _: _unstage(tree, specs, tree.resolve(revision)))
    if not options.has("--reset"):
        return call.unforeseen()
    with call.discarding():
        if (commit := call.tree.resolve(revision)) is None:
            call.unforeseen()  # it may name a tree
        force(call, call.history.tree(commit or call.tree.tip))
    return DONE


def checkout_index(call: GitRun) -> Outcome:
    options = parse(call.args, "--prefix --stage")
    paths = [*options.operands, *(call.read("-").replace("\0", "\n").splitlines() if options.has("--stdin") else ())]
    if options.has("--prefix", "--temp") or not options.has("-f", "--force"):
        return call.unforeseen()
    if not (paths or options.has("-a", "--all")):
        return DONE
    return _restore_paths(call, options, paths or ["."], None, staged=False, overlay=True)


def sequence(call: GitRun) -> Outcome:
    """merge, rebase, cherry-pick, revert, am and pull refuse to lose work, except when told to give up."""
    options = parse(call.args, "-m -F -s -X -x --message --file --strategy --strategy-option --onto --exec")
    name = call.name

    def begin(tree: WorkTree, _: Node) -> None:
        tree.orig_head = tree.tip
        joined = options.operands
        if name == "pull" and len(joined) == 2:
            joined = ("/".join(joined),)
        elif name == "pull" or not joined:
            joined = (tree.branch_name + "@{upstream}",)
        tree.history.kept.update(filter(None, map(tree.resolve, joined if name == "merge" else joined[:1])))

    if options.has("--abort", "--skip"):
        with call.discarding():
            baseline = call.tree.baseline
            folders = (os.path.join(baseline.git_dir, folder) for folder in ("rebase-merge", "rebase-apply"))
            under_way = any(map(os.path.isdir, folders)) if name in ("rebase", "am") else baseline.stopped_at
            if not under_way:
                return call.fail()
            if name == "rebase":
                force(call, call.tree.head)
            else:
                _reset_merge(call, call.tree.head)
    elif name in ("merge", "pull", "rebase"):
        call.defer(begin)
    call.history.stale = True
    return call.unforeseen()


def force(call: GitRun, wanted: Tree) -> None:
    """Make the index and the files match a tree, whatever they hold."""
    _replace(call, {name: wanted.get(name) for name in sorted(call.tree.index.keys() | wanted.keys())})


def submodules(call: GitRun, paths: Sequence[str] = ()) -> list[str]:
    """Return the folders of the submodules that are checked out."""
    names = (name for name, content in call.tree.index.items() if content.mode == SUBMODULE)
    folders = map(call.path, call.pathspecs(paths, everywhere=True).select(names))
    return [folder for folder in folders if call.sim.disk.find(folder, ".git")]


def _reset_submodules(call: GitRun, options: Options) -> None:
    if options.has("--recurse-submodules") or call.setting("submodule.recurse") == "true":
        for folder in submodules(call):
            reset(call.inside(folder, "reset", "--hard", "--recurse-submodules"))


def _replace(call: GitRun, wanted: dict[str, Content | None]) -> None:
    tree = call.tree
    wanted = {name: content for name, content in wanted.items() if name not in tree.baseline.sparse}
    unstaged = [(name, tree.index[name]) for name in wanted if name in tree.index]
    for name, content in wanted.items():
        tree.stage(name, content)
    rewrite(call, wanted, unstaged)


def _reset_merge(call: GitRun, wanted: Tree) -> bool:
    """Throw away what is staged or in conflict, and keep changes that are only in the files."""
    tree = call.tree
    names = differing(tree.index, wanted)
    if _any_in_the_way(call, [name for name in names if name not in tree.baseline.conflicts]):
        return False
    _replace(call, {name: wanted.get(name) for name in names})
    return True


def _carry_over(call: GitRun, wanted: Tree) -> bool:
    """Move to another tree and keep local changes, or refuse."""
    tree = call.tree
    names = [name for name in differing(tree.head, wanted) if not same(tree.index.get(name), wanted.get(name))]
    if any(not same(tree.index.get(name), tree.head.get(name)) for name in names):
        return False
    if _any_in_the_way(call, names):
        return False
    _replace(call, {name: wanted.get(name) for name in names})
    return True


def _any_in_the_way(call: GitRun, names: list[str]) -> bool:
    """git protects changed and untracked files, but not ignored ones."""
    if not (dirty := [name for name in names if call.tree.is_dirty(call.files, name)]):
        return False
    ignoring = IgnoreRules(call.files, call.ignore_rules())
    return any(name in call.tree.index or not ignoring.ignores(name) for name in dirty)


def _reset_index(call: GitRun, options: Options) -> Outcome:
    operands = call.paths(options)
    # Whether the first operand is a revision is known only once the step is worked out.
    all_paths, later_paths = (call.pathspecs(paths, everywhere=True) for paths in (operands, operands[1:]))

    def step(tree: WorkTree, _: Node) -> None:
        target = tree.resolve(operands[0]) if operands and options.dashes != 0 else None
        if not options.has("--soft"):
            _unstage(tree, all_paths if target is None else later_paths, target or tree.tip)
        if target and len(operands) == 1:
            tree.move_tip(target)

    return call.defer(step)


def _unstage(tree: WorkTree, specs: Pathspecs, commit: str | None) -> None:
    wanted = tree.history.tree(commit)
    for name in specs.select(differing(tree.index, wanted)):
        tree.stage(name, wanted.get(name))


def _restore_paths(
    call: GitRun, options: Options, paths: Sequence[str], source: str | None, *, staged: bool, overlay: bool
) -> Outcome:
    """Copy from a commit, or from the index. Without `overlay`, tracked files that the source lacks are removed."""
    if options.has("-p", "--patch") and call.command.stdin is None:
        return UNCERTAIN  # nobody answers its questions
    with call.discarding():
        tree = call.tree
        commit = tree.resolve(source) if source else None
        if source and commit is None and call.fail() is FAILED:
            return FAILED
        contents = tree.history.tree(commit or tree.tip) if source else tree.index
        specs = call.pathspecs(paths, everywhere=True)
        names = specs.select(contents.keys() if overlay else contents.keys() | tree.index.keys())
        if (not specs.all_match(names) or not all(map(known, paths))) and call.fail() is FAILED:
            return FAILED
        resolves = source or options.has("--ours", "--theirs", "-2", "-3", "-m", "--merge", "--conflict")
        if not resolves and not tree.baseline.conflicts.isdisjoint(names):
            if not options.has("-f", "--force") and call.fail() is FAILED:
                return FAILED
            names = [name for name in names if name not in tree.baseline.conflicts]
        put_back = _replace if staged else rewrite
        put_back(call, {name: contents.get(name) for name in names})
    return DONE


def _is_revision(call: GitRun, operand: str, *, alone: bool) -> bool:
    """Tell whether checkout takes its first operand for a revision, where no `--` says so."""
    if not known(operand):
        return alone and not call.sim.disk.find(call.cwd, operand.partition("/")[0])
    tree = call.tree
    if tree.resolve(operand) or (alone and _remote_branch(tree, operand)):
        return True
    return not call.pathspecs([operand]).all_match(tree.index)


def _remote_branch(tree: WorkTree, name: str) -> str | None:
    refs = tree.history.refs
    return next((refs[ref] for ref in refs if ref.startswith("refs/remotes/") and ref.split("/", 3)[-1] == name), None)


def _switch(call: GitRun, options: Options, start: str | None, new: str | None, *, resets: bool) -> Outcome:
    """Go to `start`, on the branch `new` if that is given. With `resets`, that branch may exist already."""
    forced = options.has("-f", "--force", "--discard-changes")
    if start is None and not forced and not resets:
        return call.defer(lambda tree, _: tree.switch(f"refs/heads/{new}", tree.tip)) if new else UNCERTAIN
    with call.discarding(when=forced or resets):
        tree = call.tree
        if start == "-" and tree.previous:
            start = tree.previous
        branch, commit = _destination(tree, start or "HEAD", new, detached=options.has("-d", "--detach"))
        before = tree.history.refs.get(branch or "")
        is_taken = new and before and not resets
        if (commit is None or is_taken) and call.fail() is FAILED:
            return FAILED
        wanted = tree.history.tree(commit or tree.tip)
        if forced:
            force(call, wanted)
            _reset_submodules(call, options)
        elif not _carry_over(call, wanted):
            return call.unforeseen() if options.has("-m", "--merge") else call.fail()
        if new or start not in (None, "HEAD"):
            tree.switch(branch, commit or tree.tip)
        if branch and resets:
            release(call, branch, before)
    return call.unforeseen() if tree.history.stale or commit is None else DONE


def _destination(tree: WorkTree, start: str, new: str | None, *, detached: bool) -> tuple[str | None, str | None]:
    """Return the branch that a switch ends on, if any, and its commit, if that is known."""
    commit = tree.resolve(start)
    if commit is None:  # git makes a branch after a remote's of that name
        branch, commit = new or start, _remote_branch(tree, start)
    elif new or f"refs/heads/{start}" in tree.history.refs:
        branch = new or start
    else:
        return None, commit
    return None if detached else f"refs/heads/{branch}", commit
