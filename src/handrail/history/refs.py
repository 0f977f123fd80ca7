"""What a call did to git's refs, and which of its changes to files came with a move of HEAD."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping

from handrail.git import process, repository
from handrail.git.content import blob_id, blob_ids
from handrail.history.changes import RefChange
from handrail.model import DroppedRef
from handrail.paths import lineage
from handrail.store import blobs
from handrail.store.database import Store
from handrail.store.trees import Difference
from handrail.store.versions import Version, is_folder

MAX_COMPARED_BYTES = 16 * 1024**2


def heads(folders: Iterable[str]) -> dict[str, str]:
    """Return the commit that HEAD is at, or "", in each repository that one of the folders lies in."""
    return {top: repository.head(top) or "" for top in set(map(repository.top_of, folders)) if top}


def moved(call: int, before: Mapping[str, str], after: Mapping[str, str]) -> list[RefChange]:
    return [
        RefChange(call, top, "HEAD", old, after[top], "") for top, old in before.items() if after.get(top, old) != old
    ]


def gone(call: int, foreseen: Iterable[DroppedRef]) -> Iterator[RefChange]:
    """Yield those of the foreseen drops that have happened."""
    for ref in foreseen:
        if ref.name == "refs/stash":
            held = (process.ask(ref.repository, "log", "--walk-reflogs", "--format=%H", ref.name) or "").split()
            now = ref.commit if ref.commit in held else ""
        else:
            now = (process.ask(ref.repository, "rev-parse", "--quiet", "--verify", ref.name) or "").strip()
        if now != ref.commit:
            yield RefChange(call, ref.repository, ref.name, ref.commit, now, ref.subject)


def explained(store: Store, move: RefChange, found: Mapping[str, Difference]) -> set[str]:
    """Return the paths that went from what the old commit holds to what the new one does, and their folders."""
    options = ("--raw", "-z", "--no-renames", "--no-abbrev")
    answer = move.old and move.new and process.ask(move.repository, "diff", *options, move.old, move.new, "--")
    fields = (answer or "").split("\0")
    paths: set[str] = set()
    for facts, name in zip(fields[::2], fields[1::2], strict=False):
        old, new = facts.split()[2:4]
        one = found.get(os.path.join(move.repository, *name.split("/")))
        if one and _is_blob(store, one.old, old) and _is_blob(store, one.new, new):
            paths.update(lineage(one.path))
    return paths


def _is_blob(store: Store, version: Version | None, id: str) -> bool:
    if version is None or is_folder(version):
        return not id.strip("0")
    if version.target is not None:
        return blob_id(os.fsencode(version.target), len(id)) == id
    if not version.digest or version.size > MAX_COMPARED_BYTES or not blobs.verify(store, version.digest):
        return False
    content = blobs.read(store, version.digest)
    return id in blob_ids(content, len(id))
