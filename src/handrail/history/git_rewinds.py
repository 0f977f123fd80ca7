"""Putting git's own data back. Each step checks what it finds and can be run again, so a kill needs no other care."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from handrail.errors import HandrailError
from handrail.git import folder as git_folder
from handrail.git import records, repository
from handrail.history import git_changes, git_objects, git_states, git_views
from handrail.history.git_views import GitItem, Part, View, Views
from handrail.log import log
from handrail.model import DroppedRef
from handrail.paths import lineage
from handrail.store import trash
from handrail.store.blobs import DamagedError
from handrail.store.database import Store
from handrail.system import files
from handrail.wording import counted

CHANGED = "it has been changed since"

_DRAFT = ".handrail-git.tmp"
_COMMENT = re.compile(rb"[#;].*")
_ORDER = list(Part)


class GitStep(msgspec.Struct, frozen=True):
    """Takes items from their values in one saved state to those in another. It holds no value that may be secret."""

    part: Part
    repository: str  # the git folder
    label: str
    names: list[str] = msgspec.field(default_factory=lambda: [""])
    own: str = ""
    wanted: int | None = None  # a state; None where there is no repository
    expected: int | None = None
    removes: bool = False
    value: str | None = None  # in place of the states, for what format 1 recorded: a commit, or a stash's subject

    def reversed(self) -> GitStep:
        removes = self.expected is None if self.part is Part.REPOSITORY else self.value is not None and not self.removes
        label = f"the git repository {self.repository}" if self.part is Part.REPOSITORY else self.label
        return msgspec.structs.replace(self, wanted=self.expected, expected=self.wanted, removes=removes, label=label)


def step_for(ref: DroppedRef) -> GitStep:
    """Return the step that puts back a stash or a branch of which only the commit is known."""
    folder = repository.common_dir_of(repository.git_dir_of(ref.repository))
    if ref.name == records.STASH:
        return GitStep(Part.STASH, folder, f"the stash {ref.subject!r}", [ref.commit], value=ref.subject)
    return GitStep(Part.REF, folder, git_changes.ref_label(ref.name), [ref.name], value=ref.commit)


def carry_out(store: Store, steps: Sequence[GitStep]) -> list[tuple[GitStep, str]]:
    """Return the steps that failed, each with the reason."""
    failed = []
    with git_views.viewing(store) as views:
        current: dict[str, View | None] = {}
        for step in sorted(steps, key=lambda step: _ORDER.index(step.part)):
            try:
                if step.repository not in current:
                    current[step.repository] = views.now(step.repository)
                if not _take(views, step, current[step.repository]):
                    failed.append((step, CHANGED))
            except (HandrailError, OSError) as error:
                log.warning("putting back %s failed: %r", step.label, error)
                failed.append((step, files.cause(error)))
            if step.part not in (Part.REF, Part.STASH):  # these leave every other item as it is
                current.clear()
    return failed


def progress(views: Views, step: GitStep, now: View | None) -> tuple[list[str], list[str]]:
    """Return the names that a step has still to change, and those that are neither as it expects nor as it wants."""
    if step.part is Part.OBJECTS:
        return (step.names, []) if now else ([], step.names)
    if now is None and step.part is not Part.REPOSITORY:
        return [], step.names
    to_do: list[str] = []
    changed: list[str] = []
    for name in step.names:
        expected, wanted = _values(views, step, name)
        found = _value(now, GitItem(step.part, name, step.own))
        if found != wanted:
            # Where no repository is, none can be lost: an earlier try may have got as far as the trash.
            (to_do if found == expected or now is None else changed).append(name)
    return to_do, changed


def _take(views: Views, step: GitStep, now: View | None) -> bool:
    """Return False if something was left because it has changed."""
    to_do, changed = progress(views, step, now)
    wanted = views.of(step.wanted, step.repository) if step.wanted else None
    if step.part is Part.REPOSITORY:
        if to_do:
            _replace_repository(views.store, step.repository, wanted)
    elif now and (to_do or (step.part is Part.STASH and not changed)):
        if wanted and step.part not in (Part.FILE, Part.SETTING):
            _return_objects(wanted, now)
        _change(views, step, to_do, wanted, now)
    return not changed


def _change(views: Views, step: GitStep, names: list[str], wanted: View | None, now: View) -> None:
    git_dir, name = git_folder.path_in(step.repository, step.own), step.names[0]
    expected_value, value = _values(views, step, name)
    if step.part in (Part.REF, Part.HEAD):
        records.set_ref(git_dir, name or "HEAD", value, expected_value)
    elif step.part is Part.STASH and value is None:
        records.drop_stash(git_dir, name)
    elif step.part is Part.STASH:
        commits = [entry.commit for entry in wanted.stashes] if wanted else None
        records.add_stash(git_dir, records.StashEntry(name, value), commits and commits[commits.index(name) + 1 :])
    elif wanted and step.part is Part.SETTING:
        _change_setting(views, (value or expected_value)[0], value[1] if value else [], wanted, now)
    elif wanted and step.part is Part.INDEX:
        _change_index(step.own, names, wanted, now)
    elif wanted and step.part is Part.FILE:
        _write_files(wanted, step.repository, names)
    elif wanted and step.part is Part.WORK_TREE:
        # HEAD is what tells that the step is done, so it comes last.
        own = sorted(
            (one for one in wanted.files | now.files if one.startswith(step.own)), key=(step.own + "HEAD").__eq__
        )
        _write_files(wanted, step.repository, own)
        if value is None and not os.path.isdir(os.path.join(git_dir, "modules")):
            files.remove_tree(git_dir)


def _change_setting(views: Views, key: str, values: list[str], wanted: View, now: View) -> None:
    path, draft = os.path.join(now.folder, "config"), Path(views.scratch, "config")
    if os.path.exists(path + ".lock"):
        raise HandrailError(f"{path}.lock is in the way")
    before = Path(path).read_bytes() if os.path.exists(path) else b""
    draft.write_bytes(before)
    records.set_setting(str(draft), key, values)
    # If that leaves no difference but in layout, the file comes back as it was.
    original = wanted.content("config")
    has_comments = set(_COMMENT.findall(before)) <= set(_COMMENT.findall(original))
    is_same = records.settings(str(draft)) == dict((wanted.settings or {}).values())
    files.replace_file(path, original if is_same and has_comments else draft.read_bytes())


def _change_index(own: str, names: list[str], wanted: View, now: View) -> None:
    git_dir = git_folder.path_in(now.folder, own)
    entries = {name: wanted.value(GitItem(Part.INDEX, name, own)) or () for name in names}
    result = {name: versions for name, versions in ((now.index(own) or {}) | entries).items() if versions}
    # The old file also knows what was only intended to be added, or left out of a sparse checkout.
    if result == wanted.index(own) and result and not os.path.exists(os.path.join(git_dir, "index.lock")):
        _write_files(wanted, now.folder, wanted.index_files(own))
    else:
        records.set_index(git_dir, entries, wanted.digits)


def _replace_repository(store: Store, folder: str, wanted: View | None) -> None:
    """The new folder is built beside the old one, so at any moment one of them is whole, or in the trash."""
    draft = os.path.join(os.path.dirname(folder), _DRAFT)
    files.remove_tree(draft)
    try:
        if wanted:
            for name in ("objects/info", "objects/pack", "refs"):
                files.make_folders(git_folder.path_in(draft, name))
            state = wanted.state.id
            if not_kept := git_objects.put_back(store, state, sorted(git_objects.names(store, state)), draft):
                raise DamagedError(f"there is no copy of {counted(len(not_kept), 'file')} of its objects")
            _write_files(wanted, draft, list(wanted.files))
        if files.status(folder):
            trash.put(store, folder, by="rewind")
        if wanted:
            os.rename(draft, folder)
            files.sync_folder(os.path.dirname(folder))
    finally:
        files.remove_tree(draft)


def _return_objects(wanted: View, now: View) -> None:
    gone, damaged = git_objects.lacking(now.store, wanted.state.id, now.state.id, now.folder)
    not_kept = git_objects.put_back(now.store, wanted.state.id, [*gone, *damaged], now.folder)
    for name in ("objects", "refs"):  # without these git sees no repository
        files.make_folders(git_folder.path_in(now.folder, name))
    if not_kept and not records.is_whole(now.folder, wanted.tips):
        raise DamagedError(f"there is no copy of {counted(len(not_kept), 'file')} of the objects that it needs")


def _write_files(wanted: View, folder: str, names: Sequence[str]) -> None:
    """Make the named files as a state has them, removing those that it lacks."""
    for name in names:
        path = git_folder.path_in(folder, name)
        if file := wanted.files.get(name):
            git_states.write_file(wanted.store, file, path)
            continue
        files.remove(path)
        # Git takes even an empty `rebase-merge` for a rebase under way.
        for above in list(lineage(path))[1 : name.count("/") + 1]:
            if os.path.isdir(above) and not os.listdir(above) and os.path.basename(above) not in ("hooks", "info"):
                os.rmdir(above)


def _values(views: Views, step: GitStep, name: str) -> tuple[Any, Any]:
    """Return the value that a step expects, and the one that it wants."""
    if step.value is not None:
        return (step.value, None) if step.removes else (None, step.value)
    item = GitItem(step.part, name, step.own)
    expected, wanted = (views.of(state, step.repository) if state else None for state in (step.expected, step.wanted))
    return _value(expected, item), _value(wanted, item)


def _value(view: View | None, item: GitItem) -> Any:
    if view and item.part is Part.REPOSITORY:
        return view.refs, view.stashes, view.head(""), view.files.get("config"), view.index("")
    return view.value(item) if view else None
