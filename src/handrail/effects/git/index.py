"""add and commit change no file, but they decide what a later step of the call can lose."""

from __future__ import annotations

from collections.abc import Iterator

from handrail.effects.command import Outcome, known
from handrail.effects.disk import Node
from handrail.effects.git.baseline import Content
from handrail.effects.git.invocation import DONE, UNCERTAIN, GitRun
from handrail.effects.git.pathspecs import Pathspecs
from handrail.effects.git.untracked import IgnoreRules
from handrail.effects.git.work_tree import WorkTree, differing
from handrail.effects.options import parse

_INTENDED = Content("intended", "intended")
_COMMIT_VALUED = (
    "-m -F -C -c -t --message --file --reuse-message --reedit-message --template --author --date --fixup --squash"
    " --cleanup --trailer --pathspec-from-file"
)


def add(call: GitRun) -> Outcome:
    options = parse(call.args, "--pathspec-from-file")
    paths = call.paths(options)
    only_tracked = options.has("-u", "--update", "--renormalize")
    stages_nothing = options.has("-n", "--dry-run", "-p", "--patch", "-i", "--interactive", "-e", "--edit")
    if stages_nothing or "GIT_INDEX_FILE" in call.command.env:
        return UNCERTAIN
    if not (paths or only_tracked or options.has("-A", "--all")):
        return UNCERTAIN
    specs = call.pathspecs(paths, everywhere=True)
    # One operand that matches nothing makes git add none of the others.
    absent = [path for path in paths if known(path) and not call.sim.disk.find(call.cwd, path, follow=False)]
    needed = call.pathspecs(absent) if absent and call.sim.exact else None

    def step(tree: WorkTree, files: Node) -> None:
        rules = None if options.has("-f", "--force") else call.ignore_rules()
        new = [] if only_tracked else list(untracked_files(tree, IgnoreRules(files, rules), specs))
        if options.has("-N", "--intent-to-add"):
            tree.index |= dict.fromkeys(new, _INTENDED)
        elif needed is None or needed.all_match([*tree.index, *new]):
            _stage(tree, files, [*specs.select(tree.index), *new])

    call.defer(step)
    return UNCERTAIN if absent else DONE


def commit(call: GitRun) -> Outcome:
    options = parse(call.args, _COMMIT_VALUED, attached="-S -u")
    if options.has("--dry-run"):
        return UNCERTAIN
    paths = call.paths(options)
    specs = call.pathspecs(paths, everywhere=True)

    def step(tree: WorkTree, files: Node) -> None:
        names = specs.select(tree.index) if paths or options.has("-a", "--all") else []
        _stage(tree, files, names)
        committed = tree.index
        if paths and not options.has("-i", "--include"):
            kept = {name: content for name, content in tree.head.items() if not specs.matches(name)}
            committed = kept | {name: tree.index[name] for name in names if name in tree.index}
        if options.has("--amend", "--allow-empty") or differing(committed, tree.head):
            parent = tree.resolve("HEAD^") if options.has("--amend") else tree.tip
            tree.move_tip(tree.history.commit(parent, committed))

    # A commit keeps work only from those later steps that cannot run without it. The simulation tracks that for files.
    receipt = call.sim.make_temporary()
    call.sim.write(call.cwd, receipt)
    return call.defer(lambda tree, files: None if call.sim.doubtful(receipt) else step(tree, files))


def untracked_files(tree: WorkTree, ignoring: IgnoreRules, specs: Pathspecs) -> Iterator[str]:
    """Yield the selected files that are neither tracked nor ignored, nor in a repository of their own."""
    entries = ignoring.walk(
        tree.index, lambda entry: not entry.ignored and not entry.is_repository and specs.may_match_under(entry.name)
    )
    return (entry.name for entry in entries if not entry.ignored and not entry.is_folder and specs.matches(entry.name))


def _stage(tree: WorkTree, files: Node, names: list[str]) -> None:
    for name in names:
        tree.stage(name, tree.file(files, name))
