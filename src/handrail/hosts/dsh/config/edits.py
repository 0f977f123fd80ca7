"""New content for a manifest or a patch: fixed, or without a plugin. Nothing here writes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any

from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.documents import BOM, dig, read_bytes, read_manifest, read_patch, read_yaml, supposing
from handrail.hosts.dsh.config.files import BUNDLE, MANIFEST
from handrail.hosts.dsh.config.findings import UnusableError
from handrail.hosts.dsh.config.modules import find_package
from handrail.hosts.dsh.config.profiles import listed_bundles
from handrail.paths import real_parent

SET_ASIDE = "# set aside by handrail recover: "
_ITEM = re.compile(r" *-(\s|$)")
_INSERT = re.compile(r" *-\s+insert:\s*(#|$)")
_ROW = re.compile(r" *-\s+(\{\s*)?(id|name|insert):")


def with_bundles(manifest: dict[str, Any], bundles: Iterable[str]) -> bytes:
    """Return a manifest that lists these bundles, written as DSH writes it."""
    dsh = _mapping(manifest.get("dsh"))
    profile = _mapping(dsh.get("profile")) | {"bundles": list(bundles)}
    text = json.dumps(manifest | {"dsh": dsh | {"profile": profile}}, indent=2, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def without_dependencies(manifest: dict[str, Any], packages: Container[str]) -> dict[str, Any]:
    """`dsh plugin add` lists a bundle again only if it is a new dependency."""
    kept = {name: wanted for name, wanted in _mapping(manifest.get("dependencies")).items() if name not in packages}
    return manifest | {"dependencies": kept}


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def is_usable(path: str, content: bytes) -> bool:
    """Tell whether DSH could read this content as the manifest or the patch at `path`."""
    with supposing({real_parent(path): content}):
        try:
            if path.endswith(MANIFEST):
                listed_bundles(read_manifest(path), path)
            else:
                read_patch(path)
        except UnusableError:
            return False
    return True


def reencoded(path: str) -> bytes | None:
    """Return a file as plain UTF-8, if an editor saved it with a BOM, as UTF-16 or as GBK."""
    with suppress(UnusableError):
        content = read_bytes(path)
        for codec in ("utf-16",) if content.startswith((b"\xff\xfe", b"\xfe\xff")) else ("utf-8-sig", "gb18030"):
            with suppress(UnicodeError):
                return plain if (plain := content.decode(codec).encode()) != content else None
    return None


def remains(path: str) -> str:
    """Return as much of a file's text as can be had."""
    try:
        return read_bytes(path).decode(errors="replace").replace("\0", "").removeprefix(BOM)
    except UnusableError:
        return ""


def rebuilt_manifest(path: str) -> bytes:
    """Write a profile's manifest anew, from what is left of it and from what is installed."""
    folder, text = os.path.dirname(path), remains(path)
    name = os.path.basename(folder)
    listing, closed, _ = text.partition('"bundles"')[2].partition("]")
    named = re.findall(r"[\"']([@\w./-]+)[\"']", listing)
    own = [bundle for bundle in named if bundle in shipped.NEEDS] if closed else []
    core = own or shipped.TEMPLATES.get(name, (shipped.BASE,))
    # A list that is whole says which plugins were in use. Otherwise take all that are installed.
    candidates = named if closed else [*named, *_installed(folder), BUNDLE]
    plugins = [bundle for bundle in candidates if bundle in shipped.BUNDLES or _is_bundle(bundle, folder)]
    pairs = re.findall(r'"([^"\\]+)"\s*:\s*("(?:[^"\\\x00-\x1f]|\\["\\/])*")', _section(text, "dependencies"))
    dependencies = _locked(folder) | {package: json.loads(version) for package, version in pairs}
    manifest = {"name": f"dsh-profile-{name}", "private": True, "dependencies": dependencies}
    return with_bundles(manifest, dict.fromkeys([*core, *plugins]))


def _locked(profile: str) -> dict[str, Any]:
    """Return the dependencies as pnpm last installed them."""
    try:
        locked = dig(read_yaml(os.path.join(profile, "pnpm-lock.yaml")), "importers", ".", "dependencies")
    except UnusableError:
        return {}
    return {name: str(wanted) for name, entry in _mapping(locked).items() if (wanted := dig(entry, "specifier"))}


def _section(text: str, key: str) -> str:
    return text.partition(f'"{key}"')[2].partition("}")[0]


def _installed(profile: str) -> Iterator[str]:
    modules = os.path.join(profile, "node_modules")
    with suppress(OSError):
        for name in sorted(os.listdir(modules)):
            scoped = sorted(os.listdir(os.path.join(modules, name))) if name.startswith("@") else []
            yield from [f"{name}/{inner}" for inner in scoped] or [name]


def _is_bundle(name: str, profile: str) -> bool:
    try:
        folder = find_package(name, [profile])
        return bool(folder and dig(read_manifest(os.path.join(folder, MANIFEST)), "dsh", "bundle"))
    except UnusableError:
        return False


def salvaged_patch(path: str) -> bytes:
    """Keep each entry that DSH can read by itself, and turn the rest into comments."""
    text = re.sub(r"^\[\s*\][ \t]*(#.*)?\r?$\n?", "", remains(path), flags=re.MULTILINE)
    kept = ""
    for entry in re.split(r"^(?=-\s)", text, flags=re.MULTILINE):
        sound = entry.startswith("-") and is_usable(path, (kept + entry).encode())
        kept += entry if sound else "".join(map(_commented, _lines(entry)))
    return _as_list(kept)


def without_items(path: str, lines: Iterable[int]) -> bytes:
    """Turn the entry or row around each of these lines into a comment. In a file not laid out by lines, all of it."""
    text = _lines(remains(path))
    unwanted = {number for line in lines for number in _item_around(text, line - 1)}
    for at in (at for at, line in enumerate(text) if _INSERT.match(line)):
        if not any(_is_content(text[row]) for row in _item_around(text, at)[1:] if row not in unwanted):
            unwanted.add(at)
    edited = _as_list("".join(_commented(line) if at in unwanted else line for at, line in enumerate(text)))
    return edited if is_usable(path, edited) else _as_list("".join(map(_commented, text)))


def _item_around(text: list[str], index: int) -> range:
    start = next((at for at in range(index, -1, -1) if (_ITEM if at == index else _ROW).match(text[at])), None)
    if start is None:
        return range(len(text))
    ends = (
        at for at in range(start + 1, len(text)) if _is_content(text[at]) and _indent(text[at]) <= _indent(text[start])
    )
    return range(start, next(ends, len(text)))


def _as_list(text: str) -> bytes:
    """DSH refuses a patch that holds only comments."""
    if any(map(_is_content, _lines(text))):
        return text.encode()
    return (text + ("\n[]\n" if text and not text.endswith("\n") else "[]\n")).encode()


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _is_content(line: str) -> bool:
    return line.strip(" \t\r\n")[:1] not in ("", "#")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _commented(line: str) -> str:
    return SET_ASIDE + line if _is_content(line) else line
