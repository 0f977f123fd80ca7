"""Getting a DSH that will not start back on its feet: a plan, checked in advance, and then carrying it out."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from handrail.errors import HandrailError, NotFoundError
from handrail.hosts.dsh.config import edits, shipped, snapshots
from handrail.hosts.dsh.config.check import check, chosen_profiles
from handrail.hosts.dsh.config.composition import ComposedRow, compose
from handrail.hosts.dsh.config.documents import exists, supposing
from handrail.hosts.dsh.config.files import BUNDLE, MANIFEST, PATCH, is_credential, profile_names, relative_name
from handrail.hosts.dsh.config.findings import Fault, Grade
from handrail.hosts.dsh.config.modules import find_package, split_specifier
from handrail.hosts.dsh.config.profiles import Profile, load_profile
from handrail.hosts.dsh.config.report import CheckReport
from handrail.log import tolerating
from handrail.paths import real_parent
from handrail.settings import Settings
from handrail.store import blobs, versions
from handrail.store import snapshots as records
from handrail.store.database import Store
from handrail.store.snapshots import Snapshot, path_of
from handrail.store.versions import Kind, Version


@dataclass(frozen=True, slots=True)
class RecoveryOptions:
    """What the person asked for. With nothing, the plan is the least that lets DSH start."""

    profile: str | None = None
    snapshot: str | None = None
    drop: Sequence[str] = ()
    disable_all: bool = False

    @property
    def is_automatic(self) -> bool:
        return not (self.snapshot or self.drop or self.disable_all)


@dataclass(slots=True)
class RecoveryPlan:
    home: str
    steps: list[str] = field(default_factory=list)
    source: str | None = None  # the snapshot that it goes back to
    restored: dict[str, Version | None] = field(default_factory=dict)  # by real path
    edited: dict[str, bytes] = field(default_factory=dict)
    contents: dict[str, bytes | None] = field(default_factory=dict)  # how all those would read

    def carried_out(self) -> AbstractContextManager[None]:
        return supposing(self.contents)

    def check(self, profile: str | None) -> CheckReport:
        with self.carried_out():
            return check(self.home, profile)

    def edit(self, file: str, content: bytes, step: str) -> None:
        """A link is written through and stays a link."""
        path = real_parent(file)
        if path not in self.restored and os.path.isfile(path) and not is_credential(path):
            path = os.path.realpath(path)
        self.edited[path] = self.contents[path] = content
        self.steps.append(f"{relative_name(self.home, file)}: {step}")


def plan(store: Store | None, dsh_home: str, options: RecoveryOptions) -> RecoveryPlan:
    """Work out what to do, and write nothing. `store` is None if Handrail has no state yet."""
    made = RecoveryPlan(os.path.abspath(dsh_home))
    before = made.check(options.profile)
    if options.snapshot and not store:
        raise NotFoundError(f"there is no snapshot {options.snapshot} of {dsh_home}")
    if store and options.snapshot:
        _go_back(store, made, snapshots.verified(store, dsh_home, options.snapshot), options, before)
    elif store and options.is_automatic and (good := records.last_known_good(store, dsh_home)):
        # If the snapshot is damaged, the files themselves can still be fixed.
        with tolerating(blobs.DamagedError, doing="going back to a snapshot"):
            _go_back(store, made, snapshots.verified(store, dsh_home, good.id), options, before)
    # Plugins can be taken only out of files that can be read.
    _fix(store, made, options, rows=False)
    for name in options.drop:
        _drop(made, options.profile, name)
    if options.disable_all:
        _disable_all(made, options.profile)
    _fix(store, made, options, rows=True)
    return made


def carry_out(store: Store, made: RecoveryPlan, settings: Settings | None) -> Snapshot | None:
    """Make the changes, all or none, and return the backup of what they replaced."""
    wanted = dict(made.restored)
    with blobs.writing(store) as writer:
        for path, content in made.edited.items():
            old = versions.stat_version(path)
            mode = old.mode if old and old.kind is Kind.FILE else 0o644
            wanted[path] = Version(Kind.FILE, writer.add(content), len(content), mode, time.time_ns())
        with store.transaction():
            writer.flush()
            blobs.hold(store, map(versions.digest_of, wanted.values()), versions.HOLD_SECONDS)
    return snapshots.put_back(store, made.home, settings, wanted, "recover", made.source)


def unguarded(dsh_home: str) -> list[str]:
    """Return the profiles that have Handrail's bundle within reach, and do not load it."""
    return [
        name
        for name in profile_names(dsh_home)
        if find_package(BUNDLE, [(profile := load_profile(dsh_home, name)).folder])
        and not any(_is_from(row, BUNDLE) for row in compose(profile.layers).inserted)
    ]


def _go_back(
    store: Store, made: RecoveryPlan, snapshot: Snapshot, options: RecoveryOptions, before: CheckReport
) -> None:
    faulty = {
        relative_name(made.home, place.file) for fault in before.failures for place in (fault.place, *fault.others)
    }
    names = chosen_profiles(made.home, options.profile)
    # Unasked, leave alone the profiles that are sound. If all seem so, the fault is one that only running shows.
    sparing = options.is_automatic and not before.passed
    if sparing:
        names = [name for name in names if not check(made.home, name).passed]

    def is_wanted(name: str) -> bool:
        if name.startswith("profiles/"):
            return name.split("/")[1] in names or not (sparing or options.profile)
        return name in faulty or not (sparing or options.profile)

    part = snapshot.part(is_wanted)
    newer = [name for name in snapshots.newer_files(made.home, snapshot) if is_wanted(name)]
    # A patch that is newer than the snapshot may be the trouble. A whole new profile is not the snapshot's business.
    beside = {name.removesuffix(MANIFEST) + PATCH for name in part.held if name.endswith(MANIFEST)}
    patches = [name for name in newer if name == PATCH or name in beside]
    made.restored = snapshots.differing(made.home, part) | {path_of(made.home, name): None for name in patches}
    made.source = snapshot.id if made.restored else None
    called = f"{snapshot.id} (last known good)" if snapshot.good else snapshot.id
    for path, version in sorted(made.restored.items()):
        step = f"put back from {called}" if version else f"set aside, as it is not in {called}"
        made.steps.append(f"{records.name_of(made.home, path)}: {step}")
        if version is None or version.digest:
            made.contents[path] = blobs.read(store, version.digest) if version and version.digest else None
    for name, link in part.behind.items():
        if (digest := versions.digest_of(part.held[name])) and path_of(made.home, link) in made.restored:
            made.contents[path_of(made.home, link)] = blobs.read(store, digest)


def _fix(store: Store | None, made: RecoveryPlan, options: RecoveryOptions, *, rows: bool) -> None:
    """Fix one fault after another, since each may have hidden the next."""
    tried: set[Fault] = set()
    while fault := next((found for found in made.check(options.profile).failures if found not in tried), None):
        tried.add(fault)
        with made.carried_out():
            if not _fix_file(store, made, fault) and rows and (options.is_automatic or fault.grade is Grade.FATAL):
                _fix_rows(made, options.profile, fault)


def _fix_file(store: Store | None, made: RecoveryPlan, fault: Fault) -> bool:
    file = fault.place.file
    if not _is_persons(made.home, file):
        return False
    if (plain := edits.reencoded(file)) and edits.is_usable(file, plain):
        made.edit(file, plain, "save as UTF-8 without a BOM")
    elif exists(file) and edits.is_usable(file, edits.remains(file).encode()) and fault.check != "utf8":
        return False
    elif file.endswith(PATCH):
        with supposing({real_parent(file): plain} if plain else {}):
            salvaged = edits.salvaged_patch(file)
        made.edit(file, salvaged, "keep the entries that DSH can read, and make the rest comments")
    elif store and (found := next(_earlier(store, made.home, file), None)):
        made.edit(file, found[1], f"put back from {found[0]}")
    else:
        made.edit(file, edits.rebuilt_manifest(file), "write anew, from what is left of it and what is installed")
    return True


def _is_persons(home: str, file: str) -> bool:
    """Tell whether a file is a profile's manifest or one of the person's patches, and not a plugin's."""
    parts = relative_name(home, file).split("/")
    return parts == [PATCH] or (len(parts) == 3 and parts[0] == "profiles" and parts[2] in (MANIFEST, PATCH))


def _earlier(store: Store, home: str, file: str) -> Iterator[tuple[str, bytes]]:
    """Yield the usable copies of a file that snapshots hold, newest first."""
    for snapshot in records.listed(store, home):
        digest = versions.digest_of(snapshot.held.get(relative_name(home, file)))
        if digest and blobs.verify(store, digest) and edits.is_usable(file, content := blobs.read(store, digest)):
            yield snapshot.id, content


def _fix_rows(made: RecoveryPlan, chosen: str | None, fault: Fault) -> None:
    file, line = fault.place
    if fault.plugin == BUNDLE and fault.grade is not Grade.FATAL:
        return  # the guard is installed again, never dropped unasked
    if file.endswith(PATCH) and _is_persons(made.home, file):
        if line and (fault.grade is Grade.FATAL or fault.check in ("module", "duplicate")):
            made.edit(file, edits.without_items(file, [line]), f"make the row {fault.row or 'there'} a comment")
        return
    for profile in _profiles(made, chosen):
        if profile.manifest is None or fault not in check(made.home, profile.name).findings:
            continue
        if fault.plugin in profile.bundles:
            _list(made, profile, [bundle for bundle in profile.bundles if bundle != fault.plugin])
        elif fault.check == "manifest":
            template = shipped.TEMPLATES.get(profile.name or "", (shipped.BASE,))
            _list(made, profile, list(dict.fromkeys([*template, *profile.bundles])))


def _drop(made: RecoveryPlan, chosen: str | None, name: str) -> None:
    if name in shipped.NEEDS:
        raise HandrailError(f"{name} is part of DSH, which cannot start without it")
    count = len(made.steps)
    for profile in _profiles(made, chosen):
        if profile.manifest and name in profile.bundles:
            _list(made, profile, [bundle for bundle in profile.bundles if bundle != name])
        _set_aside(made, [row for row in _persons_rows(profile) if name == row.id or _is_from(row, name)])
    if len(made.steps) == count:
        raise NotFoundError(f"no profile in {made.home} has a bundle or an inserted row {name}")


def _disable_all(made: RecoveryPlan, chosen: str | None) -> None:
    for profile in _profiles(made, chosen):
        kept = [name for name in profile.bundles if name.startswith(shipped.SCOPE) or name == BUNDLE]
        _list(made, profile, kept)
        rows = [row for row in _persons_rows(profile) if not _is_from(row, BUNDLE)]
        _set_aside(made, [row for row in rows if not (row.module or "").startswith((shipped.SCOPE, "cordis:"))])


def _profiles(made: RecoveryPlan, chosen: str | None) -> Iterator[Profile]:
    """Yield each profile as the steps so far have left it."""
    for name in chosen_profiles(made.home, chosen):
        with made.carried_out():
            profile = load_profile(made.home, name)
        yield profile


def _persons_rows(profile: Profile) -> list[ComposedRow]:
    return [row for row in compose(profile.layers).inserted if row.bundle is None]


def _is_from(row: ComposedRow, package: str) -> bool:
    module = (row.module or "").replace("\\", "/")
    return split_specifier(module)[0] == package or f"/node_modules/{package}/" in module


def _list(made: RecoveryPlan, profile: Profile, bundles: list[str]) -> None:
    if profile.manifest is not None and bundles != profile.bundles:
        dropped = [name for name in dict.fromkeys(profile.bundles) if name not in bundles]
        changes = [f"drop the bundle {name}" for name in dropped]
        changes += [f"add the bundle {name}" for name in bundles if name not in profile.bundles]
        content = edits.with_bundles(edits.without_dependencies(profile.manifest, dropped), bundles)
        made.edit(profile.manifest_file, content, ", ".join(changes) or "put the bundles in order, each once")


def _set_aside(made: RecoveryPlan, rows: list[ComposedRow]) -> None:
    for file in dict.fromkeys(row.place.file for row in rows):
        here = [row for row in rows if row.place.file == file]
        with made.carried_out():
            content = edits.without_items(file, [row.place.line or 1 for row in here])
        made.edit(file, content, f"make comments of the rows {', '.join(row.id or row.module or '?' for row in here)}")
