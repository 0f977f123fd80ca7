"""Naming the bundle in DSH's files, and taking it out again. These edit text, so the rest stays as it was written."""

from __future__ import annotations

import json
import re
from typing import Any, cast

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from handrail.errors import ParseError
from handrail.hosts.dsh.config.documents import compose_yaml, dig
from handrail.hosts.dsh.config.files import BUNDLE
from handrail.hosts.installing import jsontext

HOME_ROW = "handrail"
# They insert the same row ids, so they cannot stay beside the bundle.
JAVASCRIPT_PLUGINS = ("@suagr_xl/dsh-safety", "dsh-safety", "@raphelutumn/dsh-change-budget", "dsh-change-budget")

_BUNDLES = ("dsh", "profile", "bundles")
_REPLACED = "handrailReplaces"


def with_bundle(manifest: str) -> str:
    """List the bundle in a profile's `package.json`, in place of the JavaScript plugins, and note which those were."""
    for plugin in JAVASCRIPT_PLUGINS:
        if plugin in _bundles(manifest):
            manifest = _unlisted(manifest, plugin)
            if plugin not in replaced_plugins(manifest):
                manifest = jsontext.append(manifest, [_REPLACED], plugin)
    return manifest if BUNDLE in _bundles(manifest) else jsontext.append(manifest, _BUNDLES, BUNDLE)


def without_bundle(manifest: str) -> str:
    if BUNDLE not in manifest:
        return manifest
    manifest = _unlisted(manifest, BUNDLE)
    for plugin in replaced_plugins(manifest):
        # One that has been removed since would now be a missing bundle.
        if plugin in jsontext.load(manifest).get("dependencies", ()) and plugin not in _bundles(manifest):
            manifest = jsontext.append(manifest, _BUNDLES, plugin)
    return jsontext.drop(manifest, [_REPLACED])


def lists_bundle(manifest: str) -> bool:
    return BUNDLE in _bundles(manifest)


def replaced_plugins(manifest: str) -> list[str]:
    return list(jsontext.load(manifest).get(_REPLACED, ()))


def with_home_row(patch: str, module: str) -> str:
    """Insert the row that guards every profile, as the first entry, so that the person's entries can change it."""
    entry = f"{{insert: [{{id: {HOME_ROW}, name: {json.dumps(module)}}}]}}"
    if (found := _home_entry(patch)) and json.dumps(module) in patch[found.start_mark.index : found.end_mark.index]:
        return patch
    patch = without_home_row(patch)
    entries, newline = _entries(patch), "\r\n" if "\r\n" in patch else "\n"
    line = f"- {entry[1:-1]}  # added by `handrail install dsh`{newline}"
    if entries is None:
        return patch + ("" if patch[-1:] in ("", "\n") else newline) + line
    start: int = entries.start_mark.index
    if not entries.flow_style:
        return patch[:start] + line + " " * int(entries.start_mark.column) + patch[start:]
    if entries.value or entries.start_mark.column:
        return f"{patch[: start + 1]}{entry}{', ' if entries.value else ''}{patch[start + 1 :]}"
    return patch[:start] + line + patch[entries.end_mark.index :].removeprefix(newline)


def has_home_row(patch: str) -> bool:
    return _home_entry(patch) is not None


def without_home_row(patch: str) -> str:
    if HOME_ROW not in patch or not (entries := _entries(patch)) or not (entry := _home_entry(patch)):
        return patch
    return _without(patch, entries, entry)


def without_disabling(patch: str, row: str) -> str:
    """Take back each `disabled: true` for a row. An entry that says nothing else goes altogether."""
    if not (entries := _entries(patch)):
        return patch
    for entry in entries.value:
        switch = _field(entry, "disabled")
        if switch and _id_of(entry) == row and str(switch.value).lower() == "true":
            if len(entry.value) == 2:
                return without_disabling(_without(patch, entries, entry), row)
            return without_disabling(f"{patch[: switch.start_mark.index]}false{patch[switch.end_mark.index :]}", row)
    return patch


def _without(patch: str, entries: SequenceNode, entry: Node) -> str:
    start, end = entry.start_mark.index, _end(entry)
    if entries.flow_style:
        return patch[:start] + re.sub(r"\A\s*, ?", "", patch[end:])
    line = patch.rfind("\n", 0, patch.rindex("-", 0, start)) + 1
    # DSH does not start on a patch that holds no list.
    empty = "[]" + ("\r\n" if "\r\n" in patch else "\n") if len(entries.value) == 1 else ""
    return patch[:line] + empty + patch[end:].partition("\n")[2]


def _bundles(manifest: str) -> list[Any]:
    value = dig(jsontext.load(manifest), *_BUNDLES)
    return value if isinstance(value, list) else []


def _unlisted(manifest: str, bundle: str) -> str:
    while bundle in (listed := _bundles(manifest)):
        manifest = jsontext.drop(manifest, [*_BUNDLES, listed.index(bundle)])
    return manifest


def _entries(patch: str) -> SequenceNode | None:
    try:
        node = compose_yaml(patch)
    except YAMLError as error:
        raise ParseError(f"not valid YAML ({' '.join(str(error).split())})") from error
    if node is not None and not isinstance(node, SequenceNode):
        raise ParseError("not a list of entries")
    return node


def _home_entry(patch: str) -> Node | None:
    for entry in entries.value if (entries := _entries(patch)) else ():
        match _field(entry, "insert"):
            case SequenceNode(value=[row]) if _id_of(row) == HOME_ROW:
                return cast(Node, entry)
    return None


def _id_of(node: Node) -> object:
    return getattr(_field(node, "id"), "value", None)


def _field(node: Node, name: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for key, value in pairs if key.value == name), None)


def _end(node: Node) -> int:
    """Return where a node's own text ends. A block's mark takes in the comments that follow it."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
        return int(node.end_mark.index)
    return _end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
