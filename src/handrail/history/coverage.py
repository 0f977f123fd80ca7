"""Which roots a conversation or a call has, and which of a call's targets lie outside them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from handrail.git import repository
from handrail.history import points, roots
from handrail.history.roots import Root
from handrail.history.workspace import can_be_root
from handrail.paths import within
from handrail.store.database import Store
from handrail.store.targets import Target, is_shared

MAX_LINKED_ROOTS = 16
MAX_LINKED_FILES = 200

_SYSTEM = (
    "/bin",
    "/dev",
    "/etc",
    "/lib",
    "/nix",
    "/opt/homebrew",
    "/proc",
    "/run",
    "/sbin",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/local/lib",
    "/usr/share",
)


@dataclass(frozen=True, slots=True)
class Site:
    """Where a conversation works. All paths are real."""

    conversation: int
    workspace: str
    home: str
    secret: tuple[str, ...] = ()  # credentials, which are never copied on the off chance
    added: tuple[str, ...] = ()  # what the host was told to work in


def of_folders(store: Store, site: Site, folders: Iterable[str], known: Iterable[Root] = ()) -> list[Root]:
    """Return a root for each folder that can be one, unless it lies in another or in one that is `known`."""
    found, taken = [], [root.path for root in known]
    for folder in sorted(set(folders), key=len):
        is_covered = any(within(folder, place) for place in (*taken, *site.secret, os.path.realpath(store.root)))
        if not is_covered and can_be_root(folder, site.home):
            found.append(roots.of_folder(store, folder, site.secret))
            taken.append(folder)
    return found


def own(store: Store, site: Site, places: Iterable[str] = ()) -> list[Root]:
    """Return the roots of the workspace, of the added folders, and of the repositories that `places` lie in."""
    first = of_folders(store, site, [site.workspace])
    tops = (top for place in set(places) if (top := repository.top_of(place)) and _is_the_persons(top))
    return first + of_folders(store, site, [*filter(os.path.isdir, site.added), *tops], first)


def linked(store: Store, site: Site, known: list[Root]) -> tuple[list[Root], list[str]]:
    """Return the roots of the folders that the workspace links to, and the files that it links to."""
    ends = [end for end in _link_ends(store, site, known) if _is_the_persons(end) and not is_shared(end)]
    folders = [end for end in ends if os.path.isdir(end) and can_be_root(end, site.home)][:MAX_LINKED_ROOTS]
    return of_folders(store, site, folders, known), list(filter(os.path.isfile, ends))[:MAX_LINKED_FILES]


def placed(targets: Iterable[Target], known: Iterable[Root], site: Site) -> list[Target]:
    """Mark the targets that no root saves. Git's own data is saved as such, so only single files of it are."""
    folders = [root.path for root in known]

    def is_sparse(target: Target) -> bool:
        if not (top := next((folder for folder in folders if within(target.path, folder)), None)):
            return True
        is_secret = any(within(target.path, path) for path in site.secret)
        return is_secret or ".git" in target.path[len(top) :].split(os.sep)[:-1]

    found = [target._replace(sparse=is_sparse(target)) for target in targets]
    trees = [target for target in found if target.tree and target.foreseen and not target.sparse]
    return found + [
        tree._replace(path=path, sparse=True) for tree in trees for path in site.secret if within(path, tree.path)
    ]


def _link_ends(store: Store, site: Site, known: list[Root]) -> Iterator[str]:
    for root in known:
        if root.path == site.workspace:
            for name in points.outline(store, root).links:
                end = os.path.realpath(root.absolute(name))
                # A link to a folder above, such as `..`, would take in every project beside this one.
                if not (within(root.path, end) or any(within(end, one.path) for one in known)):
                    yield end


def _is_the_persons(path: str) -> bool:
    """What they may not write needs no saving. Root may write anything, the system's own folders included."""
    return os.access(path, os.W_OK) and not any(within(path, folder) for folder in _SYSTEM)
