"""Putting the bundle into a DSH home, with neither Node nor pnpm.

One copy of it lies where every profile can find it. Each profile lists it, so that its rows come before the profile's
own patch and can be overridden there. A row in the home's patch covers the profiles that are made later.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
from functools import partial
from importlib import resources
from pathlib import Path

from handrail.hosts.dsh import listing, probe
from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.composition import compose
from handrail.hosts.dsh.config.documents import read_manifest
from handrail.hosts.dsh.config.files import BUNDLE, MANIFEST, PATCH, profile_folder, profile_names
from handrail.hosts.dsh.config.findings import Grade
from handrail.hosts.dsh.config.profiles import Profile, listed_bundles, load_profile
from handrail.hosts.dsh.legacy import plugin_state
from handrail.hosts.dsh.listing import HOME_ROW
from handrail.hosts.dsh.repair import bundle_copy
from handrail.hosts.dsh.rows import ROWS
from handrail.hosts.dsh.spec import SPEC
from handrail.hosts.installing import file_edits
from handrail.hosts.installing.file_edits import FileEdit
from handrail.serve import spawn
from handrail.settings import Locations

LAUNCH = "launch.json"
_INSTALL = "Run `handrail install dsh`."
_LAUNCHER_BYTES = 1024**2
# Of each released bundle that speaks today's protocol, and so still guards after the package is upgraded.
_EARLIER_BUNDLES = ("cc54ca2374fc2670b63e4388de2ad6da8b2797668209fdc4430f8c6436bffd7c",)
_NEW_PATCH = """\
# Your patch layer for this dsh profile: a YAML list of entries, which take the place of the line `[]`.
[]
"""
_NEW_WORKSPACE = "packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n"


def found(locations: Locations) -> bool:
    return os.path.isdir(locations.home_of(SPEC)) or bool(locations.program_of(SPEC))


def plan(locations: Locations) -> list[str]:
    whole = [path for path, content in _whole_files(locations).items() if file_edits.read(path) != content]
    return sorted(whole + file_edits.unfinished(_edits(locations.home_of(SPEC))))


def install(locations: Locations) -> list[str]:
    home = locations.home_of(SPEC)
    with file_edits.rewritten(_whole_files(locations), locations) as written:
        changed = written + file_edits.add(_edits(home), locations)
    manifests = _manifests(home)
    lines = [f"{'Installed' if changed else 'Already installed'} in {home}, for {', '.join(manifests)}."]
    for name, manifest in manifests.items():
        if plugins := listing.replaced_plugins(file_edits.decoded(file_edits.read(manifest))):
            lines.append(f"In {name} it takes the place of {' and '.join(plugins)}, whose settings still apply.")
        if problem := _row_problem(load_profile(home, name)):
            lines.append(f"Left to do in {name}: {problem}")
    if os.path.isdir(old := os.path.join(home, plugin_state.FOLDER)):
        lines.append(f"`handrail import` brings in what is new of the trash and snapshots in {old}.")
    if unknown := _unknown_home(locations):
        lines.append(f"Left to do: {unknown}")
    return [*lines, "Restart DSH if it is running."] if changed else lines


def uninstall(locations: Locations) -> list[str]:
    home = locations.home_of(SPEC)
    changed = file_edits.take_out(_edits(home), locations)
    unwanted = [*_bundle_files(home), os.path.join(bundle_copy(home), LAUNCH)]
    for name in shipped.TEMPLATES.keys() & _manifests(home).keys():
        # A profile that we made goes too, unless it has been used or edited.
        made, folder = _new_profile(home, name), Path(profile_folder(home, name))
        if set(map(str, folder.iterdir())) == made.keys() and made == {path: file_edits.read(path) for path in made}:
            unwanted += made
    changed += file_edits.rewrite(dict.fromkeys(unwanted), locations)
    lines = [f"Removed from {home}. Restart DSH if it is running." if changed else f"Not installed in {home}."]
    for name in _manifests(home):
        if BUNDLE in ((load_profile(home, name).manifest or {}).get("dependencies") or ()):
            lines.append(f"Left to do: run `dsh plugin --profile {name} remove {BUNDLE}`.")
    return lines


def examine(locations: Locations, *, live: bool = True) -> list[tuple[str, str | None]]:
    home = locations.home_of(SPEC)
    if not os.path.isdir(home):
        return []
    if unknown := _unknown_home(locations):
        return [("", unknown)]
    # DSH writes cordis.yml whenever it starts a profile.
    names = [
        name
        for name in _manifests(home)
        if name not in shipped.TEMPLATES or os.path.exists(os.path.join(profile_folder(home, name), "cordis.yml"))
    ]
    profiles = [load_profile(home, name) for name in names or _manifests(home)] or [load_profile(home, None)]
    problems = [_boot_problem(profile) or _row_problem(profile) or _copy_problem(home) for profile in profiles]
    launch = json.loads(file_edits.read(os.path.join(bundle_copy(home), LAUNCH)) or _launch(locations))
    gone = None if os.path.exists(launch["python"]) else f"{launch['python']} is gone. {_INSTALL}"
    answers = probe.problems(profiles, launch, locations) if live and None in problems else [gone for _ in problems]
    return [(p.name or "", problem or answer) for p, problem, answer in zip(profiles, problems, answers, strict=True)]


def _whole_files(locations: Locations) -> dict[str, bytes]:
    """Return the files that are written as a whole: the bundle, and the profiles that DSH has not made yet."""
    home = locations.home_of(SPEC)
    for manifest in _manifests(home).values():
        listed_bundles(read_manifest(manifest), manifest)  # what DSH cannot read, we do not edit
    files = _bundle_files(home) | {os.path.join(bundle_copy(home), LAUNCH): _launch(locations)}
    for name in shipped.TEMPLATES.keys() - _manifests(home).keys():
        files |= {path: content for path, content in _new_profile(home, name).items() if not os.path.lexists(path)}
    return files


def _bundle_files(home: str) -> dict[str, bytes]:
    sources = resources.files(__package__).joinpath("bundle").iterdir()
    return {os.path.join(bundle_copy(home), source.name): source.read_bytes() for source in sources if source.is_file()}


def _launch(locations: Locations) -> bytes:
    return _json({"python": sys.executable, "packages": spawn.PACKAGES, "state": locations.state})


def _manifests(home: str) -> dict[str, str]:
    paths = {name: os.path.join(profile_folder(home, name), MANIFEST) for name in profile_names(home)}
    return {name: path for name, path in paths.items() if os.path.exists(path)}


def _new_profile(home: str, name: str) -> dict[str, bytes]:
    """Return the files that DSH would make on first using one of its own profiles."""
    profile = {"bundles": list(shipped.TEMPLATES[name])}
    manifest = {"name": f"dsh-profile-{name}", "private": True, "dependencies": {}, "dsh": {"profile": profile}}
    files = {MANIFEST: _json(manifest), PATCH: _NEW_PATCH.encode(), "pnpm-workspace.yaml": _NEW_WORKSPACE.encode()}
    return {os.path.join(profile_folder(home, name), file): content for file, content in files.items()}


def _json(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def _edits(home: str) -> list[FileEdit]:
    with_row = partial(listing.with_home_row, module=Path(bundle_copy(home), "index.js").as_uri())
    edits = [FileEdit(path, listing.with_bundle, listing.without_bundle) for path in _manifests(home).values()]
    return [*edits, FileEdit(os.path.join(home, PATCH), with_row, listing.without_home_row)]


def _unknown_home(locations: Locations) -> str | None:
    """The command from PyPI never falls back on the usual home, so without the variable nothing says which it uses."""
    program = locations.program_of(SPEC)
    if not program or locations.given_home or locations.env.get(SPEC.home_variable, "").strip():
        return None
    launcher = file_edits.read(program) if os.path.getsize(program) <= _LAUNCHER_BYTES else None
    if b"deepseek_harness_runtime" not in (launcher or b""):
        return None
    return (
        f"{program} uses only the home that DSH_HOME names, and that is not set here, so {locations.home_of(SPEC)} may "
        "not be the one in use. Set DSH_HOME as you do for DSH, or give --home, and run `handrail install dsh`."
    )


def _boot_problem(profile: Profile) -> str | None:
    fatal = any(finding.grade is Grade.FATAL for finding in profile.findings)
    return "DSH cannot start it. Run `handrail check`." if fatal else None


def _row_problem(profile: Profile) -> str | None:
    rows = compose(profile.layers).by_id
    ours = [row for row in rows.values() if row.id == HOME_ROW or row.module == BUNDLE]
    if not ours:
        return f"Handrail is not installed. {_INSTALL}"
    for row in filter(None, map(rows.get, ROWS)):
        if row.module != BUNDLE:
            return f"{row.place} still mounts {row.module} as the row {row.id}. Remove that row."
        if row.disabled:
            return f"the row {row.id} is disabled at {row.source('disabled')}, which lifts its rules."
    return f"the row {HOME_ROW} is disabled. {_INSTALL}" if all(row.disabled for row in ours) else None


def _copy_problem(home: str) -> str | None:
    is_needed = os.path.isdir(bundle_copy(home)) or HOME_ROW in compose(load_profile(home, None).layers).by_id
    if is_needed and any(file_edits.read(path) != content for path, content in _bundle_files(home).items()):
        copied = (file for file in sorted(Path(bundle_copy(home)).glob("*")) if file.name != LAUNCH and file.is_file())
        if hashlib.sha256(b"".join(file.read_bytes() for file in copied)).hexdigest() in _EARLIER_BUNDLES:
            return None
        return f"the bundle in {bundle_copy(home)} is missing, changed or from another version. {_INSTALL}"
    return None
