"""The paths that git's operands select."""

from __future__ import annotations

import fnmatch
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from handrail.effects.command import UNKNOWN
from handrail.paths import IGNORES_CASE

_MAGIC = re.compile(r"(?s):(?:\(([^)]*)\)|([/!^]*):?)(.*)")
_SHORT_MAGIC = {"/": "top", "!": "exclude", "^": "exclude"}


@dataclass(frozen=True, slots=True)
class _Spec:
    text: str  # from the top of the work tree; "." is all of it
    pattern: re.Pattern[str] | None
    excludes: bool


class Pathspecs:
    """Names are relative to `top` and use `/`. With no operands, all that lies in `cwd` is selected."""

    def __init__(self, operands: Sequence[str], top: str, cwd: str) -> None:
        specs = [_parse(operand, top, cwd) for operand in operands]
        self._wanted = [spec for spec in specs if not spec.excludes] or [_parse(".", top, cwd)]
        self._excluded = [spec for spec in specs if spec.excludes]
        self._texts = {spec.text for spec in self._wanted}
        self._patterns = [spec.pattern for spec in self._wanted if spec.pattern]
        self._folders = {folder for text in self._texts for folder in lineage(text)}

    def select(self, names: Iterable[str]) -> list[str]:
        return sorted(filter(self.matches, names))

    def matches(self, name: str) -> bool:
        wanted = not self._texts.isdisjoint(lineage(name)) or any(one.match(name) for one in self._patterns)
        return wanted and not any(_matches(spec, name) for spec in self._excluded)

    def may_match_under(self, folder: str) -> bool:
        return bool(self._patterns) or folder in self._folders or self.matches(folder)

    def all_match(self, names: Iterable[str]) -> bool:
        """Tell whether each operand selects something. Most subcommands do nothing otherwise."""
        present = {folder for name in names for folder in lineage(name)}
        missing = (spec for spec in self._wanted if spec.text not in present and UNKNOWN not in spec.text)
        return all(spec.pattern and any(map(spec.pattern.match, present)) for spec in missing)

    def names_a_folder(self, names: Iterable[str]) -> bool:
        return any(not self._texts.isdisjoint(lineage(posixpath.dirname(name) or ".")) for name in names)


def lineage(name: str) -> Iterator[str]:
    """Yield a name, each folder above it, and last "."."""
    while name not in ("", "."):
        yield name
        name = name.rpartition("/")[0]
    yield "."


def _matches(spec: _Spec, name: str) -> bool:
    return spec.text in lineage(name) or bool(spec.pattern and spec.pattern.match(name))


def _parse(operand: str, top: str, cwd: str) -> _Spec:
    magic: list[str] = []
    if found := _MAGIC.fullmatch(operand):
        magic = found[1].split(",") if found[1] else [_SHORT_MAGIC[sign] for sign in found[2] or ""]
        operand = found[3]
    path = os.path.join(top if "top" in magic or operand.startswith(UNKNOWN) else cwd, operand)
    try:
        text = os.path.relpath(path, top).replace(os.sep, "/")
    except ValueError:  # another drive, or a NUL
        text = ".."
    wild = text.replace(UNKNOWN, "*")
    ignores_case = "icase" in magic or IGNORES_CASE
    if "literal" in magic or not re.search(r"[*?[]", wild):
        forms = [re.escape(text) + r"(/|\Z)"] if ignores_case else []
    else:
        # `*` crosses folders, and with the glob magic `**/` may also be none.
        forms = [fnmatch.translate(form) for form in (wild, wild.replace("**/", "") if "glob" in magic else wild)]
    pattern = re.compile("|".join(forms), re.IGNORECASE if ignores_case else 0) if forms else None
    return _Spec(text, pattern, "exclude" in magic)
