"""Foreseeing which of a profile's rows DSH will fail to mount, without running any of them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from handrail.errors import ConfigError
from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.composition import ComposedRow, Composition, compose, row_config
from handrail.hosts.dsh.config.documents import Expression, read_manifest, scalars
from handrail.hosts.dsh.config.files import MANIFEST
from handrail.hosts.dsh.config.findings import Fault, Grade, Position, UnusableError
from handrail.hosts.dsh.config.modules import file_named, find_package, has_entry, split_specifier
from handrail.hosts.dsh.config.profiles import Profile, absent_package
from handrail.hosts.dsh.rows import ROWS, row_settings

_INVALID = ("is not valid JavaScript", "correct it")
_MEANT_AS_FALSE = ("false", "no", "n", "off", "0")


def examine_rows(profile: Profile) -> Iterator[Fault]:
    composed = compose(profile.layers)
    # With a layer missing, an override of one of its rows is only an echo of that fault.
    if not profile.findings and profile.name:
        yield from composed.ignored
    yield from _duplicates(composed)
    yield from _needed_rows(profile, composed)
    yield from _own_settings(profile)
    for row in composed.inserted:
        if str(word := row.values.get("disabled")).lower() in _MEANT_AS_FALSE and isinstance(word, str):
            cause = f"`disabled: {word}` is text to DSH, and any text disables the row {row.id}"
            yield Fault(Grade.DEGRADED, "row", row.source("disabled"), cause, "write `disabled: false`", row.id)
    for row in composed.mounted:
        yield from _broken_expressions(row)
        if row.bundle not in shipped.BUNDLES and (finding := _missing_module(profile, row)):
            grade = finding.grade if row.disabled is False else Grade.HARMLESS
            yield replace(finding, grade=grade, row=row.id, plugin=row.bundle or row.module)


def _duplicates(composed: Composition) -> Iterator[Fault]:
    by_id = defaultdict(list)
    for row in composed.inserted:
        if row.id:
            by_id[row.id].append(row)
    for row_id, (*earlier, last) in by_id.items():
        if earlier and not all(row.bundle in shipped.BUNDLES for row in (*earlier, last)):
            cause = "it is inserted more than once, and DSH mounts only the last"
            fix = f"give one another id; to change a row, write `- id: {row_id}` without `insert`"
            others = tuple(row.place for row in earlier)
            yield Fault(Grade.DEGRADED, "duplicate", last.place, cause, fix, row_id, last.bundle, others)


def _needed_rows(profile: Profile, composed: Composition) -> Iterator[Fault]:
    modules = {row.module for row in composed.mounted}
    added = [row.module or "" for row in composed.mounted if row.bundle not in shipped.BUNDLES]
    built_in = {row.id: row.module for row in composed.inserted if row.bundle in shipped.BUNDLES}
    needed = dict.fromkeys(row_id for bundle in profile.bundles for row_id in shipped.NEEDS.get(bundle, ()))
    if profile.manifest is not None and not _has_an_agent(profile, composed):
        cause = "no bundle provides the agent and its core rows"
        fix = f"list {shipped.BASE} first in dsh.profile.bundles"
        yield Fault(Grade.FATAL, "manifest", profile.listing("bundles"), cause, fix)
        return
    for row_id in needed:
        word = shipped.REPLACEABLE.get(row_id)
        if row_id not in built_in or built_in[row_id] in modules or (word and any(word in name for name in added)):
            continue
        row = composed.by_id[row_id]
        if row.disabled:
            place, cause, fix = row.source("disabled"), "is disabled", "remove this entry"
        else:
            place, cause, fix = row.place, f"is displaced by {row.module}", "give your row another id"
        cause = f"the core row {row_id} {cause}, and DSH cannot run without it"
        yield Fault(Grade.FATAL, "row", place, cause, fix, row_id, row.bundle)


def _has_an_agent(profile: Profile, composed: Composition) -> bool:
    """A profile may be put together from rows of its own, or from bundles that only another version of DSH ships."""
    unknown = any(not finding.fails for finding in profile.findings)
    return unknown or any(row.module == shipped.SCOPE + "dsh-agent-loop" for row in composed.inserted)


def _own_settings(profile: Profile) -> Iterator[Fault]:
    for row_id in ROWS:
        if found := row_config(profile.layers, row_id):
            place, config = found
            try:
                row_settings(f"row {row_id}", config)
            except ConfigError as error:
                fix = "correct it: until then Handrail refuses every call that writes"
                yield Fault(Grade.DEGRADED, "settings", place, str(error), fix, row_id)


def _broken_expressions(row: ComposedRow) -> Iterator[Fault]:
    for key, value in row.values.items():
        if key == "config" and row.values.get("group"):
            continue  # its rows are examined by themselves
        for item in scalars(value):
            if isinstance(item, Expression) and (item.split or not _parses(item.source)):
                fault, fix = ("holds `: `, so DSH reads a mapping", "quote it") if item.split else _INVALID
                cause = f"a `!!js` expression in the row {row.id} {fault}"
                yield Fault(Grade.DEGRADED, "row", item.place, cause, fix, row.id, row.bundle)


def _parses(source: str) -> bool:
    from handrail.syntax.code.javascript import syntax_of  # slow to import

    return not syntax_of(source).has_error


def _missing_module(profile: Profile, row: ComposedRow) -> Fault | None:
    def missing(cause: str, fix: str, place: Position = row.place) -> Fault:
        return Fault(Grade.DEGRADED, "module", place, cause, fix)

    if row.module is None:
        return missing(f"the row {row.id or 'here'} names no module", "add `name:` with the plugin's package or file")
    if file := file_named(row.module, row.place.file):
        if os.path.isdir(file):
            return missing(f"{file} is a folder, and DSH needs a file", "name the JavaScript file in it")
        return None if os.path.isfile(file) else missing(f"{file} is missing", "correct the path, or remove the row")
    package, subpath = split_specifier(row.module)
    if ":" in package or package in shipped.PACKAGES:
        return None
    folder = find_package(package, [profile.folder, *map(os.path.realpath, profile.packages.values())])
    if folder is None:
        return absent_package(profile, package, "module", row.place)
    file = os.path.join(folder, MANIFEST)
    try:
        reached = has_entry(folder, read_manifest(file), subpath)
    except UnusableError as error:
        return error.graded(Grade.DEGRADED)
    fix = "build the plugin, or install it again"
    return None if reached else missing(f"the file that {row.module} starts from is missing", fix, Position(file))
