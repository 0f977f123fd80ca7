"""Reading JSON and YAML as DSH reads them, so that what fails here fails there."""

from __future__ import annotations

import json
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from handrail.hosts.dsh.config.findings import Position, UnusableError
from handrail.paths import real_parent

MAX_BYTES = 16 * 1024**2
BOM = "\ufeff"
SAVE_AS_UTF8 = "save it as UTF-8 without a BOM"
_TAG = "tag:yaml.org,2002:"
# DSH has no dates and no merge keys: these read as plain strings there.
_STRINGS = ("str", "timestamp", "merge", "value")
# Our parser refuses these characters anywhere, or breaks lines at them; DSH's minds them only in some values.
# So they pass through ours as private-use characters.
_ODD = (*range(0x09), 0x0B, 0x0C, *range(0x0E, 0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, 0xFFFE, 0xFFFF)
_HIDDEN = {code: 0x10FF00 + index for index, code in enumerate(_ODD)}
_COLON = chr(0x10FEFF)
_SHOWN = {hidden: code for code, hidden in _HIDDEN.items()} | {ord(_COLON): ord(":")}
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_UNPRINTABLE = re.compile(rf"{_CONTROL.pattern}|[\x7f-\x84\x86-\x9f\ufffe\uffff]")
# It also refuses a tab as a separator, which DSH's does only in the indentation.
_TABBED = re.compile(r"(?<=[^\s])[ \t]*\t[ \t]*|^[ \t]*\t[ \t]*(?=#|\r?$)", re.MULTILINE)
# And it refuses `key: !!js a ? b : c`, which DSH's misreads.
_SPLIT = re.compile(r"^([- ]*[\w.-]+: +!!js +[^\s\"'|>\[{](?:[^:#\n]|:(?! ))*):(?= )", re.MULTILINE)

_SUPPOSED: ContextVar[Mapping[str, bytes | None] | None] = ContextVar("supposed", default=None)


class Fields(dict[str, Any]):
    """A YAML mapping that knows where it was written."""

    def __init__(self, place: Position, /, **values: Any) -> None:
        super().__init__(values)
        self.place = place


@dataclass(frozen=True, slots=True)
class Expression:
    """A `!!js` value. DSH evaluates it; Handrail never does."""

    source: str
    place: Position
    split: bool = False  # it is not quoted and holds `: `, so DSH reads a mapping in its place


@contextmanager
def supposing(contents: Mapping[str, bytes | None]) -> Iterator[None]:
    """Read these real paths as if they had this content, or were gone: a change can be checked before it is made."""
    token = _SUPPOSED.set({**_supposed(), **contents})
    try:
        yield
    finally:
        _SUPPOSED.reset(token)


def _supposed() -> Mapping[str, bytes | None]:
    return _SUPPOSED.get() or {}


def _supposed_path(path: str) -> str | None:
    """Return the name under which a file's content is being supposed, if it is."""
    if not (contents := _supposed()):
        return None
    return next((real for real in (real_parent(path), os.path.realpath(path)) if real in contents), None)


def exists(path: str) -> bool:
    real = _supposed_path(path)
    return _supposed()[real] is not None if real else os.path.exists(path)


def read_bytes(path: str) -> bytes:
    try:
        if real := _supposed_path(path):
            if (content := _supposed()[real]) is None:
                raise FileNotFoundError
            return content
        if os.path.exists(path) and not os.path.isfile(path):
            raise UnusableError("read", Position(path), "it is not a regular file", "move it away")
        if os.path.getsize(path) > MAX_BYTES:
            raise UnusableError("read", Position(path), "it is larger than 16 MiB", "restore a snapshot")
        return Path(path).read_bytes()
    except FileNotFoundError:
        raise UnusableError("read", Position(path), "it is missing", "put it back, or restore a snapshot") from None
    except (OSError, ValueError) as error:
        raise UnusableError("read", Position(path), f"it cannot be read: {error}", "check its permissions") from error


def read_text(path: str) -> str:
    """Decode as Node does: a BOM stays, and a byte that is not UTF-8 becomes U+FFFD."""
    text = read_bytes(path).decode(errors="replace")
    if "\0" in text:
        cause = "it holds null bytes, as UTF-16 text or a file cut short by a crash does"
        raise UnusableError("utf8", Position(path, line_at(text, text.index("\0"))), cause, SAVE_AS_UTF8)
    return text


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def read_manifest(path: str) -> dict[str, Any]:
    text = read_text(path)
    if text.startswith(BOM):
        raise UnusableError("json", Position(path, 1), "it starts with a BOM, which JSON does not allow", SAVE_AS_UTF8)

    def refuse(word: str) -> NoReturn:
        raise json.JSONDecodeError(f"{word} is not a JSON value", text, text.find(word))

    try:
        manifest = json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        cause = f"invalid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        raise UnusableError("json", Position(path, error.lineno), cause, "correct the JSON there") from error
    except (RecursionError, ValueError) as error:
        raise UnusableError("json", Position(path), f"invalid JSON: {error}", "restore a snapshot") from error
    if not isinstance(manifest, dict):
        raise UnusableError("json", Position(path, 1), "it does not hold a JSON object", "restore a snapshot")
    return manifest


def read_patch(path: str) -> list[Fields]:
    """Return the entries of a patch file."""
    entries = read_yaml(path)
    if entries is None:
        raise UnusableError(
            "yaml", Position(path, 1), "it holds no list, only comments or nothing", "add the line `[]`"
        )
    if not isinstance(entries, list):
        raise UnusableError("yaml", Position(path, 1), "it is not a list of entries", "start each entry with `- `")
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, Fields):
            cause = f"entry {number} is not a mapping"
            raise UnusableError("yaml", Position(path), cause, "write it as `- id: name`, or remove it")
        if entry.get("insert") is not None:
            _require_rows(entry["insert"], entry.place)
    return entries


def _require_rows(rows: object, place: Position) -> None:
    if not isinstance(rows, list) or not all(isinstance(row, Fields) for row in rows):
        raise UnusableError("yaml", place, "`insert` is not a list of rows", "write each row as `- id: name`")


def read_yaml(path: str) -> Any:
    text = read_text(path).removeprefix(BOM)
    try:
        node = compose_yaml(text)
        return None if node is None else _Values(path).of(node)
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        appended = re.search(r"^\[\s*\]", "".join(text.splitlines(keepends=True)[: line - 1]), re.MULTILINE)
        fix = "remove the line `[]` above it" if appended else "correct the YAML there"
        cause = "the list has ended" if appended else ", ".join(filter(None, (error.context, error.problem)))
        raise UnusableError("yaml", Position(path, line), f"invalid YAML: {cause}", fix) from error
    except RecursionError:
        raise UnusableError("yaml", Position(path), "it nests too deeply, or holds itself", "flatten it") from None
    except (YAMLError, ValueError, AssertionError) as error:
        raise UnusableError("yaml", Position(path), f"invalid YAML: {error}", "correct the YAML") from error


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def scalars(value: object) -> Iterator[object]:
    """Yield every key and plain value in a document, visiting what an alias repeats only once."""
    waiting, seen = [value], set()
    while waiting:
        item = waiting.pop()
        if not isinstance(item, dict | list):
            yield item
        elif id(item) not in seen:
            seen.add(id(item))
            waiting += [*item, *item.values()] if isinstance(item, dict) else item


def compose_yaml(text: str) -> Node | None:
    """Parse to nodes, which runs nothing and keeps the lines and offsets."""
    text = _TABBED.sub(lambda blank: " " * len(blank[0]), text.translate(_HIDDEN))
    text = _SPLIT.sub(lambda line: line[1] + _COLON, text)
    with warnings.catch_warnings(action="ignore"):
        node: Node | None = YAML(typ="safe", pure=True).compose(text)
    return node


class _Values:
    """Turns nodes into values, each node once, so that aliases cannot multiply the work."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._made: dict[int, Any] = {}

    def of(self, node: Node) -> Any:
        if id(node) not in self._made:
            self._made[id(node)] = self._make(node, str(node.tag).removeprefix(_TAG))
        return self._made[id(node)]

    def _make(self, node: Node, tag: str) -> Any:
        if isinstance(node, MappingNode) and tag == "map":
            return self._fields(node)
        if isinstance(node, SequenceNode) and tag == "seq":
            return [self.of(item) for item in node.value]
        if isinstance(node, ScalarNode):
            if tag in _STRINGS:
                return self._text(node)
            if tag == "js" and (node.value or node.style):
                return Expression(self._text(node), self._place(node), split=not node.style and _COLON in node.value)
            if tag in ("null", "bool", "int", "float"):
                return _scalar(node.value, tag)
        shown = str(node.tag).replace(_TAG, "!!")
        fix = "write an expression as `!!js expression`, and quote text that starts with `!`"
        raise UnusableError("yaml", self._place(node), f"the tag {shown} cannot be used here", fix)

    def _text(self, node: ScalarNode) -> str:
        # Only what was hidden stood in the file itself: the rest was written as an escape.
        written = "".join(chr(_SHOWN[code]) for code in map(ord, node.value) if code in _SHOWN)
        if found := (_CONTROL if node.style in ("'", '"') else _UNPRINTABLE).search(written):
            cause = f"invalid YAML: the control character U+{ord(found[0]):04X}"
            raise UnusableError("yaml", self._place(node), cause, "remove it")
        return str(node.value).translate(_SHOWN)

    def _fields(self, node: MappingNode) -> Fields:
        fields = Fields(self._place(node))
        for key, value in node.value:
            name = self._text(key) if isinstance(key, ScalarNode) else "[object Object]"
            if name in fields:
                raise UnusableError("yaml", self._place(key), f"the key `{name}` is given twice", "remove one of them")
            fields[name] = self.of(value)
        return fields

    def _place(self, node: Node) -> Position:
        return Position(self._path, node.start_mark.line + 1)


def _scalar(text: str, tag: str) -> object:
    if tag == "null":
        return None
    if tag == "bool":
        return text.lower() == "true"
    if "_" in text:
        return text
    if tag == "int":
        return int(text, 10 if text.lstrip("+-").isdigit() else 0)
    return float(text.lower().replace(".inf", "inf").replace(".nan", "nan"))
