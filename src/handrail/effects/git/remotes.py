"""fetch and push. No remote is contacted: what one holds is judged by its remote-tracking refs."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handrail.effects.command import UNKNOWN, Outcome, known
from handrail.effects.git.invocation import UNCERTAIN, GitRun
from handrail.effects.git.known_options import WRITERS
from handrail.effects.git.losses import release
from handrail.effects.git.refs import checked_out
from handrail.effects.options import Options
from handrail.git.repository import without_userinfo
from handrail.model import Rule
from handrail.wording import counted


class Update(NamedTuple):
    source: str  # "" deletes
    ref: str
    forced: bool


def remote(call: GitRun) -> Outcome:
    call.history.stale = True
    return UNCERTAIN


def fetch(call: GitRun) -> Outcome:
    options = WRITERS["fetch"].parse(call.args)
    name, *specs = options.operands or ("",)
    forced = [spec for spec in specs if ":" in spec and (spec.startswith("+") or options.has("-f", "--force"))]
    if forced and not options.has("--dry-run"):
        with call.discarding():
            for source, ref, _ in _updates(call, forced):
                tracking = f"refs/remotes/{name}/{source.removeprefix('refs/heads/')}"
                _move_own(call, ref, call.tree.resolve(source if name == "." else tracking))
    return remote(call)


def push(call: GitRun) -> Outcome:
    options = WRITERS["push"].parse(call.args)
    if options.has("-n", "--dry-run"):
        return UNCERTAIN
    first, *specs = options.operands or (options.value("--repo"),)
    forced = options.has("-f", "--force", "--mirror", "--prune")
    if first != "." and (forced or any(spec.startswith("+") for spec in specs)):
        _ask_about_force(call, first)  # before git is asked anything, since it may give no answer
    name = first or _default_remote(call)
    if options.has("-d", "--delete"):
        specs = [f":{spec}" for spec in specs]
    if name == ".":
        _push_here(call, specs, forced=forced or options.has("--force-with-lease"))
        return UNCERTAIN
    url = call.setting(f"remote.{name}.pushurl") or call.setting(f"remote.{name}.url") or name
    if url.startswith("file:") or call.sim.disk.find(call.cwd, url):
        call.doubt("the repository that it pushes to is on this machine, and its hooks may change files")
    specs = specs or list(filter(None, [call.setting(f"remote.{name}.push")]))
    if forced or call.setting(f"remote.{name}.mirror") == "true" or any(spec.startswith("+") for spec in specs):
        _ask_about_force(call, first)
    elif options.has("--force-with-lease") or any(spec.startswith(":") and spec != ":" for spec in specs):
        for update in _updates(call, specs or _default_specs(call, options)):
            _check_dropped(call, name, update, options.values("--force-with-lease"))
    sources = [spec.lstrip("+").partition(":")[0] for spec in specs] or ["HEAD"]
    return call.defer(lambda tree, _: tree.history.kept.update(filter(None, map(tree.resolve, filter(None, sources)))))


def _ask_about_force(call: GitRun, name: str | None) -> None:
    where = without_userinfo(name) if name else "the remote"
    call.sim.risk(Rule.FINAL, f"a forced push without a lease may drop commits that others have pushed to {where}")


def _push_here(call: GitRun, specs: Sequence[str], *, forced: bool) -> None:
    with call.discarding():
        for update in _updates(call, specs):
            commit = call.tree.resolve(update.source) if update.source else None
            if not update.source or (commit and (forced or update.forced)):
                _move_own(call, update.ref, commit)


def _move_own(call: GitRun, ref: str, commit: str | None) -> None:
    """Overwrite or delete one of the repository's own branches. Git refuses for one that is checked out."""
    refs = call.history.refs
    if ref.startswith("refs/heads/") and ref not in checked_out(call):
        before = refs.pop(ref, None)
        if commit:
            refs[ref] = commit
        release(call, ref, before)


def _check_dropped(call: GitRun, name: str, update: Update, leases: Sequence[str]) -> None:
    tree, history = call.tree, call.history
    branch = update.ref.removeprefix("refs/heads/")
    named = dict(lease.removeprefix("refs/heads/").partition(":")[::2] for lease in leases)
    if update.source and branch not in named and "" not in named:
        return  # without a lease on it, the remote accepts only a fast-forward
    tracking = f"refs/remotes/{name}/{branch}"
    expected = named.get(branch)
    if not (there := (tree.resolve(expected) if expected else None) or history.refs.get(tracking)):
        return
    # Deleting a branch that is here too loses nothing for good.
    stays = f"refs/remotes/{name}/" if update.source else "refs/"
    tips = [commit for ref, commit in history.refs.items() if ref.startswith(stays) and ref != tracking]
    pushed = tree.resolve(update.source) if update.source else None
    dropped = history.lost(there, [pushed, *tips, *history.kept]) if there not in history.made else []
    if others := [commit for commit in dropped if not call.is_author(commit)]:
        authors = ", ".join(sorted({commit.author for commit in others})[:3])
        call.sim.risk(Rule.FINAL, f"it drops {counted(len(others), 'commit')} by {authors} from {name}/{branch}")


def _updates(call: GitRun, specs: Sequence[str]) -> Iterator[Update]:
    """Read refspecs. A pattern, or a name that is not known, stands for each branch that it matches."""
    for spec in specs:
        source, colon, target = spec.lstrip("+").partition(":")
        if not colon:
            target = (call.tree.branch or "") if source in ("HEAD", "@") else source
        ref = target if target.startswith("refs/") else f"refs/heads/{target}"
        if "*" in ref or not known(ref):
            start, _, end = ref.partition("*")
            for one in fnmatch.filter(list(call.tree.history.refs), ref.replace(UNKNOWN, "*")):
                own = source.replace("*", one.removeprefix(start).removesuffix(end)) if colon else one
                yield Update(own, one, spec.startswith("+"))
        elif target:
            yield Update(source, ref, spec.startswith("+"))


def _default_remote(call: GitRun) -> str:
    branch = call.tree.branch_name
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    return next(filter(None, map(call.setting, keys)), "origin")


def _default_specs(call: GitRun, options: Options) -> list[str]:
    default = call.setting("push.default")
    if options.has("--all", "--branches") or default == "matching":
        return ["refs/heads/*"]
    upstream = call.setting(f"branch.{call.tree.branch_name}.merge") if default in ("upstream", "tracking") else None
    return [f"HEAD:{upstream}" if upstream else "HEAD"]
