"""Predicting from the files alone whether DSH will start, and with all its plugins."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from handrail.errors import HandrailError
from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.documents import (
    SAVE_AS_UTF8,
    Expression,
    dig,
    exists,
    line_at,
    read_bytes,
    read_manifest,
    read_patch,
    read_text,
    read_yaml,
    scalars,
)
from handrail.hosts.dsh.config.files import (
    MANIFEST,
    PATCH,
    configuration_files,
    is_credential,
    profile_folder,
    profile_names,
    relative_name,
)
from handrail.hosts.dsh.config.findings import Fault, Grade, Position, UnusableError
from handrail.hosts.dsh.config.garbled import find_garbled
from handrail.hosts.dsh.config.mounts import examine_rows
from handrail.hosts.dsh.config.profiles import Profile, load_profile
from handrail.hosts.dsh.config.report import CheckReport
from handrail.paths import within

_USED_IN_MANIFEST = ("dsh", "dependencies", "main", "exports")
_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=", re.MULTILINE)


def check(dsh_home: str, profile: str | None = None) -> CheckReport:
    """Check one profile, or all of them."""
    home = os.path.abspath(dsh_home)
    files = [file for file in configuration_files(home) if exists(file)]
    names = chosen_profiles(home, profile)
    if not files and not names:
        cause = "it holds no DSH profile" if os.path.isdir(home) else "there is no such folder"
        fix = "name the DSH home with --home or DSH_HOME; DSH creates it when it first starts"
        return CheckReport(home, (), (Fault(Grade.FATAL, "read", Position(home), cause, fix),))

    profiles = [load_profile(home, name) for name in names] or [load_profile(home, None)]
    old = _is_dsh_0_1(home)
    findings = list(_launch_variables(os.path.join(home, ".env")))
    for found in profiles:
        findings += [*found.findings, *examine_rows(found), *_listed_twice(found, old)]

    loaded = list(dict.fromkeys(file for found in profiles for file in _loaded_files(found)))
    seen = {os.path.realpath(file) for file in loaded} | {os.path.realpath(found.place.file) for found in findings}
    left_out = [profile_folder(home, name) for name in profile_names(home) if name not in names]
    files = [file for file in files if not any(within(file, folder) for folder in left_out)]
    for file in loaded:
        findings += _encoding(file, matters=True)
    for file in files:
        if os.path.realpath(file) not in seen:
            findings += _unloaded(file, relative_name(home, file), old)
    report = CheckReport(home, tuple(dict.fromkeys([*files, *loaded])), ())
    return report.adding(map(_on_dsh_0_1, findings) if old else findings)


def chosen_profiles(dsh_home: str, profile: str | None) -> list[str]:
    names = profile_names(dsh_home)
    if profile is not None and profile not in names:
        raise HandrailError(f"{dsh_home} has no profile {profile!r}; it has: {', '.join(names) or 'none'}")
    return names if profile is None else [profile]


def _is_dsh_0_1(home: str) -> bool:
    """The npm install links its packages into the home. Version 0.1 is stricter than 0.2."""
    try:
        base = read_manifest(os.path.join(home, "profiles", "node_modules", shipped.BASE, MANIFEST))
    except UnusableError:
        return False
    return str(base.get("version")).startswith("0.1.")


def _on_dsh_0_1(finding: Fault) -> Fault:
    """Where 0.2 goes on without a plugin, 0.1 stops."""
    not_utf8 = finding.check == "utf8" and os.path.basename(finding.place.file) == MANIFEST
    loses_plugin = finding.plugin or finding.check == "duplicate" or not_utf8
    return replace(finding, grade=Grade.FATAL) if finding.fails and loses_plugin else finding


def _loaded_files(profile: Profile) -> Iterator[str]:
    if profile.manifest is not None:
        yield profile.manifest_file
    yield from (os.path.join(folder, MANIFEST) for folder in profile.packages.values())
    yield from (layer.file for layer in profile.layers if layer.bundle not in shipped.BUNDLES)


def _listed_twice(profile: Profile, old: bool) -> Iterator[Fault]:
    for bundle, count in Counter(profile.bundles).items():
        if count > 1:
            cause = f"the bundle {bundle} is listed {count} times, which stops DSH 0.1"
            grade = Grade.FATAL if old else Grade.HARMLESS
            yield Fault(grade, "manifest", profile.listing(bundle), cause, "list it once")


def _launch_variables(file: str) -> Iterator[Fault]:
    """Look at the names in the home's `.env`, and never at its values."""
    with suppress(UnusableError):
        text = read_text(file)
        for found in _ASSIGNMENT.finditer(text):
            if shipped.LAUNCH_ONLY.fullmatch(found[1]):
                cause = f"it sets {found[1]}, which DSH takes only from the environment that starts it"
                place = Position(file, line_at(text, found.start()))
                yield Fault(Grade.FATAL, "settings", place, cause, "remove this line, and export the variable")


def _unloaded(file: str, name: str, old: bool) -> Iterator[Fault]:
    """Examine a file that is no layer of any profile."""
    is_settings = name == "settings.yaml"
    used = old and (is_settings or name.startswith(".agent-presets/"))
    try:
        # A lock file is large, and pnpm writes it again by itself.
        if name.endswith("/pnpm-lock.yaml"):
            read_text(file)
        else:
            _parse(file)
    except UnusableError as error:
        if used:
            yield error.graded(Grade.FATAL if is_settings else Grade.DEGRADED)
        else:
            yield error.graded(Grade.HARMLESS, "; DSH starts without this file")
    else:
        yield from _encoding(file, matters=used or is_settings)


def _parse(file: str) -> object:
    if file.endswith(".json"):
        return read_manifest(file)
    return read_patch(file) if os.path.basename(file) == PATCH else read_yaml(file)


def _encoding(file: str, *, matters: bool) -> Iterator[Fault]:
    """Report the first damage to a file's text. Damage in a comment or a package's description is harmless."""
    try:
        text = read_text(file)
        garbles = list(find_garbled(text))
        if not garbles:
            return
        document = _parse(file)
        is_utf8 = text.encode() == read_bytes(file)
    except UnusableError:
        return  # reported where the file is loaded
    is_manifest = os.path.basename(file) == MANIFEST
    if is_manifest and is_utf8:
        document = [dig(document, key) for key in _USED_IN_MANIFEST]
    values = [item.source if isinstance(item, Expression) else str(item) for item in scalars(document)]
    in_value = next((garble for garble in garbles if any(garble.text in value for value in values)), None)
    garble = in_value or garbles[0]
    if not is_utf8:
        check, fix = "utf8", SAVE_AS_UTF8
        cause = "it is not UTF-8 (GBK, perhaps)" + (", so Node cannot load plugins through it" if is_manifest else "")
    else:
        check, fix = "encoding", "type the text again, or restore a snapshot"
        cause = "garbled text" if is_credential(file) else f"garbled text {garble.text[:40]!r}: {garble.cause}"
    grade = Grade.DEGRADED if matters and in_value else Grade.HARMLESS
    yield Fault(grade, check, Position(file, line_at(text, garble.offset)), cause, fix)
