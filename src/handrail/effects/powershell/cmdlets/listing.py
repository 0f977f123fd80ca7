"""The cmdlets that look at files and paths."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, known, wildcards_unknown
from handrail.effects.disk import Node, NodeKind
from handrail.effects.effect_log import MAX_STEPS
from handrail.effects.logic import any_of, as_value
from handrail.effects.powershell.cmdlets.call import PATHS, Cmdlet, CmdletCall
from handrail.effects.powershell.cmdlets.targets import chosen, expand, given, hidden, is_wild, setting
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.operators import pattern_of
from handrail.effects.powershell.values import (
    PERHAPS_MORE,
    FileItem,
    Table,
    Value,
    integer,
    items,
    kept,
    maybe,
    possible,
    text,
    vague,
)


def _for_names(call: CmdletCall, find: Callable[[Value], list[Value]], default: Value = None) -> None:
    call.emit(call.session.map(given(call, default), lambda name: [UNKNOWN] if setting(name) else find(name)))


def _children(call: CmdletCall) -> None:
    _for_names(call, lambda name: _listed(call, name), default=".")


def _listed(call: CmdletCall, name: Value) -> list[Value]:
    sim, path = call.session.sim, call.session.path(name)
    folder = os.path.dirname(path) if is_wild(call, name) else path
    found = _found(call, name) if drives.examinable(path) and sim.steps < MAX_STEPS / 2 else None
    if found is None:
        unlisted = os.path.join(wildcards_unknown(folder), UNKNOWN)
        return [UNKNOWN if call.has("name") else FileItem(unlisted)]
    sim.step(len(found) // 2)
    found = [one for one in found if chosen(call, one, named=one == path) and _wanted(call, one)]
    if not found and not is_wild(call, name) and not drives.node(sim, path):
        call.report(sim.failure())
    start = len(os.path.join(folder, "")) if drives.is_folder(sim, folder) else len(os.path.dirname(folder)) + 1
    values: list[Value] = [one[start:] if call.has("name") else FileItem(one) for one in found]
    if call.has("attributes", "readonly", "system") or not known(call.text("filter")):
        values = list(map(maybe, values))
    return values if sim.exact else [*values, PERHAPS_MORE]


def _found(call: CmdletCall, name: Value) -> list[str] | None:
    """Return all that Get-ChildItem looks at, or None if that is too much."""
    sim, path = call.session.sim, call.session.path(name).rstrip(os.sep) or os.sep
    deep = call.has("recurse") or "depth" in call.values
    narrowed = bool(call.get("include") or call.get("exclude"))
    folder, last = os.path.split(path)
    if deep and not drives.is_folder(sim, path) and not is_wild(call, folder):
        # The last part is then a name to look for at every depth.
        everything = _under(call, folder, links=narrowed or last != "*")
        if everything is None:
            return None
        fitting = [one for one in everything if drives.like(drives.name_of(one), last)]
        tops = [one for one in fitting if os.path.dirname(one) == folder and last != "*"]
        return list(dict.fromkeys(fitting + [one for top in tops for one in _under(call, top, links=True) or []]))
    found: list[str] = []
    for top in expand(call, name):
        if not drives.is_folder(sim, top) or (is_wild(call, name) and not deep and not narrowed):
            if drives.node(sim, top, follow=False):
                found.append(top)
        elif deep or not call.get("include") or chosen(call, top):
            below = _under(call, top, links=narrowed) if deep else list(_entries(call, top))
            if below is None:
                return None
            found += below
    return found


def _entries(call: CmdletCall, folder: str) -> Iterator[str]:
    node = drives.node(call.session.sim, folder)
    entries = sorted(node.entries() if node else [], key=lambda one: (one.is_file, one.name.lower()))
    for entry in entries:
        path = os.path.join(folder, entry.name)
        if call.has("force", "hidden", "attributes") or not hidden(call.session.sim, path):
            yield path


def _under(call: CmdletCall, top: str, *, links: bool) -> list[str] | None:
    """Windows PowerShell always goes through links to folders, and later versions do when they match names."""
    sim, depth = call.session.sim, integer(call.values.get("depth", UNKNOWN))
    links = links or drives.WINDOWS or call.has("followsymlink")
    found: list[str] = []
    pending, seen = [(top, 0)], set[Node | None]()
    while pending:
        folder, level = pending.pop()
        if (node := drives.node(sim, folder)) in seen:
            continue
        seen.add(node)
        entries = list(_entries(call, folder))
        found += entries
        sim.step(1 + len(entries) // 8)
        if len(found) > drives.MAX_LISTED:
            return None
        if node and (depth is None or level < depth):
            for path in reversed(entries):
                kind = entry.kind if (entry := node.child(drives.name_of(path))) else None
                if kind is NodeKind.FOLDER or (kind is NodeKind.LINK and links and drives.is_folder(sim, path)):
                    pending.append((path, level + 1))
    return found


def _wanted(call: CmdletCall, path: str) -> bool:
    sim = call.session.sim
    if call.get("hidden") is True and not hidden(sim, path):
        return False
    kinds = {name for name in ("file", "directory") if call.get(name) is True}
    if attribute := re.fullmatch(r"(!?)d(irectory)?", call.text("attributes").lower()):
        kinds.add("file" if attribute[1] else "directory")
    return not kinds or kinds == {"directory" if drives.is_folder(sim, path) else "file"}


def _existing(call: CmdletCall, name: Value, make: Callable[[str], list[Value]]) -> list[Value]:
    sim = call.session.sim
    found: list[Value] = []
    for path in expand(call, name):
        may_exist = drives.node(sim, path, follow=False) or call.report(drives.exists(sim, path)) is None
        if may_exist and chosen(call, path, named=not is_wild(call, name)):
            found += make(path.rstrip(os.sep) or path)
    return found


def _item(call: CmdletCall) -> None:
    _for_names(call, lambda name: _existing(call, name, lambda path: [FileItem(os.path.normpath(path))]))


def _resolve(call: CmdletCall) -> None:
    _for_names(call, lambda name: _existing(call, name, lambda path: [FileItem(os.path.normpath(path), place=True)]))


def _convert(call: CmdletCall) -> None:
    _for_names(call, lambda name: _existing(call, name, lambda path: [os.path.normpath(path)]))


def _hash(call: CmdletCall) -> None:
    _for_names(call, lambda name: _existing(call, name, lambda path: [Table({"path": path}, whole=False)]))


def _content(call: CmdletCall) -> None:
    def read(path: str) -> list[Value]:
        if call.values.keys() & {"asbytestream", "delimiter", "readcount", "tail", "totalcount"}:
            return [UNKNOWN]
        return [call.session.read(path)] if call.has("raw") else call.session.read_lines(path)

    _for_names(call, lambda name: _existing(call, name, read))


def _test(call: CmdletCall) -> None:
    sim, kind = call.session.sim, call.text("pathtype").lower()

    def test(name: Value) -> list[Value]:
        if drives.exists(sim, call.session.path(name)) is None or call.has("isvalid", "olderthan", "newerthan"):
            return [UNKNOWN]
        paths = [path for path in expand(call, name) if drives.node(sim, path, follow=False) and chosen(call, path)]
        return [any(kind in ("", "any") or drives.is_folder(sim, path) == kind.startswith("c") for path in paths)]

    if call.text("path") or call.text("literalpath"):
        _for_names(call, test)
    else:
        call.emit(False)


def _join(call: CmdletCall) -> None:
    children = [
        text(child) for value in (call.get("childpath"), call.get("more"), *call.rest) for child in items(value)
    ]

    def join(parent: Value) -> list[Value]:
        path = text(parent)
        for child in children:
            path = path.rstrip("\\/") + os.sep + child.lstrip("\\/")
        return [path]

    call.emit(call.session.map(given(call), join))


def _split(call: CmdletCall) -> None:
    def split(name: Value) -> list[Value]:
        path = text(name).rstrip("\\/")
        cut = max(path.rfind("/"), path.rfind("\\"))
        leaf = path[cut + 1 :]
        if call.has("qualifier", "noqualifier", "isabsolute", "resolve") or path == UNKNOWN or leaf in (".", ".."):
            return [UNKNOWN]
        if call.has("leaf", "leafbase", "extension"):
            stem, extension = os.path.splitext(leaf)
            if call.has("leaf"):
                return [leaf]
            return [extension if call.has("extension") else stem]
        return [path[: cut + 1] if re.fullmatch(r"([A-Za-z]:)?", path[:cut]) else path[: max(cut, 0)]]

    call.emit(call.session.map(given(call), split))


def _search(call: CmdletCall) -> None:
    """Select-String, of which only the files that match are worked out."""
    patterns = [re.escape(text(one)) if call.has("simplematch") else text(one) for one in possible(call.get("pattern"))]
    compiled = pattern_of("|".join(patterns), case=call.has("casesensitive"))

    def search(subject: Value) -> list[Value]:
        if not isinstance(subject, FileItem):
            return [UNKNOWN]
        lines = [text(line) for line in call.session.read_lines(subject.path)]
        answers = {compiled.search(line) if compiled and not call.has("notmatch") else None for line in lines}
        match = Table({"path": subject.path, "filename": drives.name_of(subject.path)}, whole=False)
        found = kept(match, any_of(answers))
        return found if call.has("list") or not found else [*found, PERHAPS_MORE]

    subjects = call.inputs()
    if call.values.keys() & {"path", "literalpath"}:
        subjects = call.session.map(given(call), lambda name: _existing(call, name, lambda path: [FileItem(path)]))
    found = call.session.map(subjects, search)
    sure = any(not vague(one) for one in found)
    call.emit(as_value(sure or (None if found else False)) if call.has("quiet") else found)


def _looking(run: Callable[[CmdletCall], None], signature: str) -> Cmdlet:
    return Cmdlet(run, signature, Impact.OUTPUT, takes_paths=True)


CMDLETS = {
    "Get-ChildItem gci dir ls": _looking(
        _children,
        "Path=0 LiteralPath|PSPath|LP= Filter=1 Include= Exclude= Recurse|s|r Depth= Force Name Attributes="
        " FollowSymlink Directory|ad File|af Hidden|ah|h ReadOnly|ar System|as",
    ),
    "Get-Item gi": _looking(_item, PATHS),
    "Resolve-Path rvpa": _looking(_resolve, PATHS + "Relative RelativeBasePath="),
    "Convert-Path cvpa": _looking(_convert, PATHS),
    "Get-Content gc type cat": _looking(
        _content, PATHS + "ReadCount= TotalCount|First|Head= Tail|Last= Delimiter= Wait Raw Encoding= AsByteStream"
    ),
    "Get-FileHash": _looking(_hash, PATHS + "Algorithm=1"),
    "Test-Path": _looking(_test, PATHS + "PathType|Type= IsValid OlderThan= NewerThan="),
    "Join-Path": _looking(_join, "Path|PSPath=0 ChildPath=1 More|AdditionalChildPath=2 Resolve ..."),
    "Split-Path": _looking(
        _split, "Path=0 LiteralPath= Qualifier NoQualifier Parent Leaf LeafBase Extension Resolve IsAbsolute"
    ),
    "Select-String sls": Cmdlet(
        _search,
        "Pattern=0 Path=1 LiteralPath|PSPath|LP= InputObject= Raw SimpleMatch CaseSensitive Quiet List NoEmphasis"
        " Include= Exclude= NotMatch AllMatches Encoding= Context= Culture=",
        Impact.OUTPUT,
    ),
}
