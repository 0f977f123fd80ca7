"""Git's own data of the other projects in the home folder, which holds their unpushed commits and their stashes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from handrail.history import git_changes, git_data, provenance
from handrail.history.attribution import Claim
from handrail.history.git_data import GitSpan, Kept
from handrail.history.home.selection import Selection
from handrail.history.home.suspects import Suspects
from handrail.paths import lineage, within
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.trees import Difference
from handrail.store.versions import Kind, Version
from handrail.system import stamps

MAX_REPOSITORIES = 200
AT_A_TIME = 4  # new ones, between looks at the clock


def save(writer: Writer, selection: Selection, found: Sequence[str], earlier: int | None) -> Kept:
    """Save the repositories that were used last. Only hard links are cheap enough, so only those on the same volume."""
    store, home = writer.store, selection.home
    if os.stat(store.root).st_dev != os.stat(home).st_dev:
        return Kept(earlier, [], False)
    known = {top for place in git_data.places(store, home, earlier).values() for top in place.tops.values()}
    # What a program has cloned for itself, such as a plugin, lies deeper than a person's own settings do.
    own = [top for top in found if selection.application(top) in (None, top)]
    own.sort(key=lambda top: -stamps.changed_at(os.path.join(top, ".git")))
    new = [top for top in own[:MAX_REPOSITORIES] if top not in known]
    kept = git_data.save(writer, home, new[:AT_A_TIME], earlier)
    while (new := new[AT_A_TIME:]) and not writer.out_of_time:
        kept = git_data.save(writer, home, new[:AT_A_TIME], kept.id)
    return kept._replace(pending=kept.pending or bool(new))


def by_git(store: Store, span: GitSpan, found: Mapping[str, Difference]) -> set[str]:
    """Return the paths that may have changed with a checkout, a pull or a stash, and of which git holds what was there.

    The person may as well have run that.
    """
    before, after = span.sides(store)
    used = (place for folder, place in after.items() if folder in before and place != before[folder])
    tops = {top for place in used for top in place.tops.values()}
    inside = {path: one.old for path, one in found.items() if one.old and not tops.isdisjoint(lineage(path))}
    saved = {path: old for path, old in inside.items() if old.digest}
    lost = saved.keys() - provenance.in_git(store, saved)
    return inside.keys() - {above for path in lost for above in lineage(path)}


def losses(
    store: Store, span: GitSpan, suspects: Suspects, is_covered: Callable[[str], bool]
) -> Iterator[tuple[int | None, int | None, Claim]]:
    """Yield each repository that is gone or has lost work, before and after. Ordinary work in one is nobody's."""
    before, after = span.sides(store)
    changed = [folder for folder in before if before[folder] != after.get(folder) and not is_covered(folder)]
    for folder in (folder for folder in changed if not any(_is_below(folder, other) for other in changed)):
        if folder in after:
            claims = suspects.claims_at(stamps.changed_at(folder))
        else:
            claims = suspects.claims(folder, Version(Kind.FOLDER), None)
        if claims:
            old, new = (
                git_data.add_point(store, span.root, {one: side[one] for one in side if within(one, folder)})
                for side in (before, after)
            )
            if folder not in after or git_changes.losses(store, [GitSpan(span.root, old, new)]):
                yield from ((old, new, claim) for claim in claims)


def _is_below(folder: str, other: str) -> bool:
    return folder != other and within(folder, other)
