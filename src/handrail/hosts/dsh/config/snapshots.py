"""Taking snapshots of DSH's configuration, and going back to one."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from handrail.errors import HandrailError
from handrail.hosts.dsh.config.files import composition_files, is_credential, is_excluded, profile_names, relative_name
from handrail.settings import Settings
from handrail.store import blobs, journal, versions
from handrail.store import snapshots as records
from handrail.store.database import Store
from handrail.store.snapshots import Snapshot, name_of, path_of
from handrail.store.versions import Kind, Version
from handrail.wording import counted, escaped

ALWAYS_EXCLUDED = Settings().snapshot_exclude


@dataclass(frozen=True, slots=True)
class Restored:
    id: str
    files: tuple[str, ...]  # all that the snapshot holds
    changed: tuple[str, ...]
    newer: tuple[str, ...]  # configuration files that it does not hold
    set_aside: bool
    backup: str | None

    @property
    def summary(self) -> str:
        lines = [f"restored {len(self.files)} file(s) from {self.id}; {len(self.changed)} changed and backed up"]
        lines += [f"  changed: {name}" for name in self.changed if name not in self.newer]
        fate = "set aside" if self.set_aside else "left alone"
        lines += [f"  not in the snapshot, {fate}: {name}" for name in self.newer]
        if self.newer and not self.set_aside:
            lines.append(f"to set those aside: handrail restore {self.id} --confirm --set-aside")
        if self.backup:
            lines.append(f"to undo this: handrail restore {self.backup} --confirm")
        return "\n".join(map(escaped, lines))


def take(
    store: Store, dsh_home: str, settings: Settings, label: str = "manual", *, exclude: Iterable[str] = ()
) -> Snapshot:
    """Save the configuration files. Exclusions add to the defaults, and credentials are never saved."""
    with blobs.writing(store, settings) as writer:
        saved = survey(dsh_home, [*settings.snapshot_exclude, *exclude], lambda path: _save(writer, path))
        with store.transaction():
            writer.flush()
            snapshot = _record(store, dsh_home, saved, label or "manual")
            records.prune(store, dsh_home, settings, snapshot)
            journal.raise_alerts(store, settings)
    return snapshot


def _record(store: Store, dsh_home: str, saved: Snapshot, label: str) -> Snapshot:
    snapshot = replace(saved, id=records.new_id(label), label=label)
    records.add(store, dsh_home, snapshot)
    journal.add(store, "snapshot", target=dsh_home, ref=snapshot.id, label=label, files=len(snapshot.files))
    return snapshot


def survey(
    dsh_home: str, exclude: Iterable[str] = (), examine: Callable[[str], Version | None] = versions.hash_version
) -> Snapshot:
    """Describe the live files as a snapshot: a link as a link, together with the file that it leads to."""
    excluded = tuple(dict.fromkeys([*ALWAYS_EXCLUDED, *exclude]))
    names = [relative_name(dsh_home, path) for path in composition_files(dsh_home)]
    held = {name: examine(path_of(dsh_home, name)) for name in names if not is_excluded(name, excluded)}
    behind = {}
    for name, version in list(held.items()):
        real = os.path.realpath(path_of(dsh_home, name))
        target = name_of(dsh_home, real)
        if version and version.kind is Kind.LINK and os.path.isfile(real) and target not in held:
            held[target], behind[target] = examine(real), name
    held = {name: version for name, version in held.items() if version}
    return Snapshot("live", time.time(), "the live files", held, behind, excluded)


def _save(writer: blobs.Writer, path: str) -> Version | None:
    version = versions.stat_version(path)
    try:
        if version and not version.saved:
            return versions.save_file(writer, path)
    except blobs.UnsavableError as error:
        raise HandrailError(f"{path} cannot be saved: {error}; no snapshot was taken") from error
    return version


def describe(snapshot: Snapshot) -> str:
    excluded = ", ".join(snapshot.excluded)
    return escaped(f"snapshot {snapshot.id}: {counted(len(snapshot.files), 'file')} (excluded: {excluded})")


def mark_good(store: Store, dsh_home: str, settings: Settings) -> Snapshot | None:
    """Note that DSH has started with these files. Return their snapshot, or None if the check fails every profile.

    A profile that fails the check keeps the files that it had in the last good snapshot.
    """
    live = survey(dsh_home, settings.snapshot_exclude)
    if (good := records.last_known_good(store, dsh_home)) and _is_copy(store, good, live):
        return good
    from handrail.hosts.dsh.config.check import check  # slow to import, and needed only after a change

    names = profile_names(dsh_home)
    failing = tuple(f"profiles/{name}/" for name in names if not check(dsh_home, name).passed)
    if len(failing) == len(names):
        return None
    with blobs.writing(store, settings) as writer:
        saved = survey(dsh_home, settings.snapshot_exclude, lambda path: _save(writer, path))
        if not _has_same_files(saved, live):
            return None  # they changed after they were checked
        # One hold of the lock, so that two profiles that start together take one snapshot.
        with store.transaction():
            writer.flush()
            sound = _joined(saved, records.last_known_good(store, dsh_home), failing)
            same = next((other for other in records.listed(store, dsh_home) if _is_copy(store, other, sound)), None)
            snapshot = same or _record(store, dsh_home, sound, "started")
            if not snapshot.good:
                records.mark_good(store, dsh_home, snapshot.id)
                records.prune(store, dsh_home, settings, snapshot)
    return replace(snapshot, good=True)


def _joined(new: Snapshot, old: Snapshot | None, folders: tuple[str, ...]) -> Snapshot:
    """Return `new`, but with what `old` holds in these folders."""
    kept = new.part(lambda name: not name.startswith(folders))
    earlier = old.part(lambda name: name.startswith(folders)) if old else kept
    return replace(new, held={**earlier.held, **kept.held}, behind={**earlier.behind, **kept.behind})


def _is_copy(store: Store, snapshot: Snapshot, live: Snapshot) -> bool:
    return _has_same_files(snapshot, live) and not _damaged(store, snapshot)


def _has_same_files(one: Snapshot, other: Snapshot) -> bool:
    names = one.held.keys() | other.held.keys()
    return all(versions.same_content(one.held.get(name), other.held.get(name)) for name in names)


def _damaged(store: Store, snapshot: Snapshot) -> list[str]:
    digests = {name: versions.digest_of(version) for name, version in snapshot.held.items()}
    return [name for name, digest in digests.items() if digest and not blobs.verify(store, digest)]


def verified(store: Store, dsh_home: str, id: str) -> Snapshot:
    snapshot = records.get(store, dsh_home, id)
    if damaged := _damaged(store, snapshot):
        raise blobs.DamagedError(
            f"the snapshot {snapshot.id} fails its checksum for {', '.join(damaged)}; nothing was changed"
        )
    return snapshot


def differing(dsh_home: str, snapshot: Snapshot) -> dict[str, Version | None]:
    """Return what each real path must become for the live files to be as in the snapshot."""
    wanted = {}
    for name, version in snapshot.held.items():
        path = path_of(dsh_home, name)
        # A file that has been made a link since stays one. A backup is put back exactly.
        if version and version.kind is Kind.FILE and not snapshot.backup and os.path.isfile(path):
            path = path if is_credential(path) else os.path.realpath(path)
        if not versions.same(versions.hash_version(path), version):
            wanted[path] = version
    return wanted


def newer_files(dsh_home: str, snapshot: Snapshot) -> list[str]:
    """Return the names of live files that the snapshot would hold if they had been there."""
    return [] if snapshot.backup else sorted(set(survey(dsh_home, snapshot.excluded).files) - snapshot.held.keys())


def targets(store: Store, dsh_home: str, id: str) -> list[str]:
    return sorted(differing(dsh_home, verified(store, dsh_home, id)))


def restore(store: Store, dsh_home: str, settings: Settings | None, id: str, *, set_aside: bool = False) -> Restored:
    """Put a snapshot's files back, all or none. With no settings, no old backup is pruned."""
    snapshot = verified(store, dsh_home, id)
    newer = newer_files(dsh_home, snapshot)
    wanted = differing(dsh_home, snapshot) | {path_of(dsh_home, name): None for name in newer if set_aside}
    backup = put_back(store, dsh_home, settings, wanted, "restore-snapshot", snapshot.id)
    changed = tuple(backup.files) if backup else ()
    return Restored(snapshot.id, tuple(snapshot.files), changed, tuple(newer), set_aside, backup.id if backup else None)


def put_back(
    store: Store,
    dsh_home: str,
    settings: Settings | None,
    wanted: Mapping[str, Version | None],
    kind: str,
    ref: str | None,
) -> Snapshot | None:
    label = "before-" + kind.partition("-")[0]
    backup = records.replace_files(store, dsh_home, wanted, label=label, kind=kind, ref=ref)
    if backup and settings:
        records.prune(store, dsh_home, settings, backup)
    return backup
