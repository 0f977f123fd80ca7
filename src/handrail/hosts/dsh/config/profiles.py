"""A profile's layers: its bundles in order, its own patch, and then the home's patch."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.documents import Fields, dig, exists, line_at, read_manifest, read_patch, read_text
from handrail.hosts.dsh.config.files import MANIFEST, PATCH, profile_folder
from handrail.hosts.dsh.config.findings import Fault, Grade, Position, UnusableError
from handrail.hosts.dsh.config.modules import find_package, misspelt


@dataclass(frozen=True, slots=True)
class PatchLayer:
    """One layer. `file` is the bundle's name if DSH ships it."""

    file: str
    entries: list[Fields]
    bundle: str | None = None


@dataclass(slots=True)
class Profile:
    """All that could be read of a profile, and what stood in the way of the rest."""

    name: str | None
    folder: str
    manifest: dict[str, Any] | None = None
    bundles: list[str] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)  # the folder of each bundle that is on the disk
    layers: list[PatchLayer] = field(default_factory=list)
    findings: list[Fault] = field(default_factory=list)

    @property
    def manifest_file(self) -> str:
        return os.path.join(self.folder, MANIFEST)

    def listing(self, bundle: str) -> Position:
        """Return where the manifest lists a bundle."""
        text = read_text(self.manifest_file)
        offset = text.find(f'"{bundle}"', max(text.find('"bundles"'), 0))
        return Position(self.manifest_file, line_at(text, offset) if offset >= 0 else None)


def load_profile(dsh_home: str, name: str | None) -> Profile:
    """Read a profile, however broken. With no name, read only what every profile would get."""
    profile = Profile(name, profile_folder(dsh_home, name) if name else dsh_home)
    if name:
        _read_bundles(profile, name)
    for folder in dict.fromkeys((profile.folder, dsh_home)):
        if exists(file := os.path.join(folder, PATCH)):
            try:
                profile.layers.append(PatchLayer(file, read_patch(file)))
            except UnusableError as error:
                profile.findings.append(error.graded(Grade.FATAL))
    return profile


def listed_bundles(manifest: dict[str, Any], file: str) -> list[Any]:
    bundles = dig(manifest, "dsh", "profile", "bundles")
    if bundles is not None and not isinstance(bundles, list):
        raise UnusableError("manifest", Position(file), "dsh.profile.bundles is not a list", "put the names in [ ]")
    return bundles or []


def _read_bundles(profile: Profile, name: str) -> None:
    place = Position(profile.manifest_file)
    if not exists(place.file):
        if name in shipped.TEMPLATES:
            grade, cause = Grade.DEGRADED, "it is missing, so DSH will write a new one that lists no plugin"
        else:
            grade, cause = Grade.FATAL, "it is missing, so DSH does not know this profile"
        profile.findings.append(Fault(grade, "read", place, cause, "run `handrail recover`"))
        return
    try:
        manifest = read_manifest(place.file)
        listed = listed_bundles(manifest, place.file)
    except UnusableError as error:
        profile.findings.append(error.graded(Grade.FATAL))
        return
    profile.manifest = manifest
    profile.bundles = [str(bundle) for bundle in listed if bundle not in shipped.RETIRED]
    for bundle in dict.fromkeys(profile.bundles):
        try:
            profile.layers += _bundle_layers(profile, bundle)
        except UnusableError as error:
            profile.findings.append(error.graded(Grade.DEGRADED, f", so DSH skips the bundle {bundle}", bundle))


def _bundle_layers(profile: Profile, bundle: str) -> list[PatchLayer]:
    if bundle in shipped.BUNDLES:
        return [_shipped_layer(bundle)]
    folder = find_package(bundle, [profile.folder])
    if folder is None:
        profile.findings.append(absent_package(profile, bundle, "bundle", profile.listing(bundle)))
        return []
    profile.packages[bundle] = folder
    file = os.path.join(folder, MANIFEST)
    declared = dig(read_manifest(file), "dsh", "bundle", "patch")
    names = [declared] if isinstance(declared, str) else declared
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        cause = "dsh.bundle.patch does not name a patch file"
        raise UnusableError("bundle", Position(file), cause, f"run `handrail recover --drop-plugin {bundle}`")
    files = [os.path.normpath(f"{folder}/{name}") for name in names]
    return [PatchLayer(file, read_patch(file), bundle) for file in files]


def absent_package(profile: Profile, package: str, check: str, place: Position) -> Fault:
    """Judge a bundle or a module whose package is not on the disk, and that DSH is not known to ship."""
    grade, cause = Grade.DEGRADED, f"the {check} {package} is not installed"
    fix = f"run `dsh plugin --profile {profile.name or 'NAME'} add {package}`, or remove it from this file"
    if package in shipped.PACKAGES:
        cause, fix = f"{package} is not a bundle", "remove it from this file"
    elif wanted := dig(profile.manifest, "dependencies", package):
        # Adding it by name would fetch whatever the registry has under that name.
        fix = f"run `dsh plugin --profile {profile.name} install`, which gets it from {wanted}"
    elif meant := misspelt(package):
        fix = f"did you mean {meant}?"
    elif package.startswith(shipped.SCOPE):
        grade, cause = Grade.HARMLESS, f"{package} is not on the disk, nor in DSH 0.2.1; another version may ship it"
        fix = "run `handrail check --boot` to be sure"
    return Fault(grade, check, place, cause, fix, plugin=package)


def _shipped_layer(bundle: str) -> PatchLayer:
    rows = [Fields(Position(bundle), id=row, name=module) for row, module in shipped.BUNDLES[bundle].items()]
    return PatchLayer(bundle, [Fields(Position(bundle), insert=rows)], bundle)
