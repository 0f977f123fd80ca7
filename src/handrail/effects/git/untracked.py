"""The files that git does not track, and which of them it ignores.

They are read from the foreseen disk and not asked of git, since the call may have moved files or changed the rules.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from handrail.effects.disk import Node, NodeKind
from handrail.effects.git.pathspecs import lineage
from handrail.paths import IGNORES_CASE, fold

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Untracked(NamedTuple):
    name: str
    node: Node
    ignored: bool

    @property
    def is_folder(self) -> bool:
        return self.node.is_folder

    @property
    def is_repository(self) -> bool:
        return self.is_folder and self.node.child(".git") is not None


class IgnoreRules:
    """Patterns in `extra` win over those in `.gitignore` files, which win over the `standard` ones.

    Where `standard` is None, only `extra` counts.
    """

    def __init__(self, top: Node, standard: str | None, extra: Iterable[str] = ()) -> None:
        self.top = top
        self._reads_files = standard is not None
        self._standard, self._extra = _rules((standard or "").splitlines()), _rules(extra)
        self._files: dict[str, GitIgnoreSpec | None] = {}

    def walk(self, tracked: Collection[str], enters: Callable[[Untracked], bool]) -> Iterator[Untracked]:
        """Yield what is untracked. An untracked folder is yielded too, after its content if `enters` accepts it."""
        files = {fold(name) for name in tracked}
        folders = {fold(folder) for name in tracked for folder in lineage(name.rpartition("/")[0])}

        def under(folder: Node, prefix: str, all_ignored: bool) -> Iterator[Untracked]:
            for node in folder.entries():
                name, is_folder = prefix + node.name, node.is_folder
                if node.name == ".git" or node.kind is NodeKind.SPECIAL or fold(name) in files:
                    continue
                entry = Untracked(name, node, all_ignored or self._matches(name, is_folder))
                holds_tracked = is_folder and fold(name) in folders
                if holds_tracked or (is_folder and enters(entry)):
                    yield from under(node, name + "/", entry.ignored)
                if not holds_tracked:
                    yield entry

        return under(self.top, "", False)

    def ignores(self, name: str) -> bool:
        """Tell whether a file, or a folder spelt `name/`, is ignored, itself or through a folder above it."""
        return any(self._matches(above, above != name) for above in lineage(name.rstrip("/")) if above != ".")

    def _matches(self, name: str, is_folder: bool) -> bool:
        folders = list(lineage(name))[1:] if self._reads_files else []
        layers = [(".", self._extra), *((folder, self._file(folder)) for folder in folders), (".", self._standard)]
        for folder, rules in layers:
            below = (name if folder == "." else name[len(folder) + 1 :]) + ("/" if is_folder else "")
            if rules and (verdict := rules.check_file(below.lower() if IGNORES_CASE else below).include) is not None:
                return verdict
        return False

    def _file(self, folder: str) -> GitIgnoreSpec | None:
        if folder not in self._files:
            node = descend(self.top, ".gitignore" if folder == "." else f"{folder}/.gitignore")
            self._files[folder] = _rules(node.reader()().splitlines()) if node else None
        return self._files[folder]


def descend(top: Node, name: str) -> Node | None:
    """Return the node at a name under `top`. Like git, it does not look beyond a link."""
    node: Node | None = top
    if name != ".":
        for part in name.split("/"):
            node = node.child(part) if node else None
    return node


def _rules(lines: Iterable[str]) -> GitIgnoreSpec | None:
    from pathspec import GitIgnoreSpec  # slow to import, and most git commands have no use for it

    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over a pattern that it cannot read
            patterns += GitIgnoreSpec.from_lines([line.lower() if IGNORES_CASE else line]).patterns
    return GitIgnoreSpec(patterns) if patterns else None
