"""The changes that programs make to the foreseen disk, each entered in its log of effects.

Every change takes `cwd` and a name as the program got them, known or not, and answers whether
it succeeds: True, False, or None if that cannot be told.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from glob import escape
from itertools import takewhile

from handrail.effects.command import NOTHING, STAND_IN, UNKNOWN, UNKNOWN_STREAM, Stream, known, shown
from handrail.effects.disk import MAX_READ_BYTES, Node, NodeKind, SimulatedDisk
from handrail.effects.effect_log import EffectLog
from handrail.effects.globs import glob
from handrail.model import Effect, Op, Rule
from handrail.paths import fold, lineage, within

_STREAMS = re.compile(r"/dev/(null|zero|full|tty\w*|std\w+|u?random|(fd|pts|tcp|udp)/.*)|/proc/self/fd/\d+")
_DRIVES = re.compile(r"/dev/((sd|hd|x?vd)[a-z]+\d*|(nvme|mmcblk|r?disk|md|loop)\d\w*|mapper/.+)")


@dataclass(slots=True)
class _Appended:
    """A file's text after an append. A loop makes long chains of these, so reading one does not recurse."""

    before: Stream
    added: Stream
    text: str | None = None

    def __call__(self) -> str:
        if self.text is None:
            parts: list[Stream] = []
            earlier: Stream = self
            while isinstance(earlier, _Appended) and earlier.text is None:
                parts.append(earlier.added)
                earlier = earlier.before
            text = "".join(part() for part in (earlier, *reversed(parts)))
            self.text = text if len(text) <= MAX_READ_BYTES else UNKNOWN
        return self.text


class FileOps(EffectLog):
    def __init__(self, disk: SimulatedDisk) -> None:
        super().__init__()
        self.disk = disk
        self.has_unknown_targets = False  # something may change files that it learns of only as it runs
        self._temporaries = 0
        self._hard_links: dict[Node, str] = {}  # each one made in the call, and the file's other name
        self._unsure: set[str] | None = None  # the paths changed so far by steps that may not run
        self._doubtful: set[str] = set()  # the same for such steps that are over, folded

    @contextmanager
    def unsure(self, *, when: bool = True) -> Iterator[None]:
        """Follow steps that may or may not run: what they remove stays visible to later ones."""
        if not when:
            yield
            return
        changed: set[str] = set()
        with self._setting("_unsure", changed):
            yield
        for path in changed:
            self._doubtful.add(fold(path))
            if (node := self.disk.at(path)) and node.content:
                node.content = self._in_doubt(path, node.content)

    def doubtful(self, path: str) -> bool:
        """Tell whether a step that may not have run changed a real path, or a folder above it."""
        return bool(self._doubtful) and any(fold(above) in self._doubtful for above in lineage(path))

    def mention(self, cwd: str, name: str) -> None:
        """Have a file, or what a folder holds, saved in case something that cannot be followed changes it."""
        if _is_name(name) and (node := self.disk.find(cwd, name)) and node.source and node.kind is not NodeKind.SPECIAL:
            (self._named if node.is_file else self._visited)[node.source] = None

    def may_exist(self, cwd: str, name: str, *, in_doubt: bool = False) -> bool:
        """Tell whether the name is there or not wholly known. `in_doubt` allows for steps that were not followed."""
        if not self.disk.is_known(cwd, name) or (in_doubt and name and not self.exact):
            return True
        return self.disk.find(cwd, name, follow=False) is not None

    def write(
        self, cwd: str, name: str, content: Stream = UNKNOWN_STREAM, op: Op = Op.OVERWRITE, *, parents: bool = False
    ) -> bool | None:
        """Give a file `content`, through any link. `Op.MODIFY` says that the content builds on the old one."""
        if _STREAMS.fullmatch(name) or (sys.platform == "win32" and name.lower() in ("nul", "con")):
            return True
        self._note_new_name(cwd, name)
        return self._each(cwd, name, op, lambda one: self._write(cwd, one, content, op, parents))

    def append(self, cwd: str, name: str, content: Stream = UNKNOWN_STREAM) -> bool | None:
        old = node.reader() if (node := self.disk.find(cwd, name)) else NOTHING
        return self.write(cwd, name, _Appended(old, content), Op.MODIFY)

    def make_folder(self, cwd: str, name: str, *, parents: bool = False) -> bool | None:
        if not _is_name(name):
            return False
        if not self.disk.is_known(cwd, name):
            self.gap(f"the folder {name} is not known")
            return None
        path = self.disk.locate(cwd, name)
        if node := self.disk.at(path):
            if parents and self._unsure is None:
                self._doubtful.difference_update(map(fold, lineage(path)))
            return (parents and node.is_folder) or self.failure()
        return self._create(path, self._written(cwd, name, path), Node(NodeKind.FOLDER), parents)

    def make_temporary(self, folder: str | None = None, *, kind: NodeKind = NodeKind.FILE) -> str:
        """Return the stand-in name of a fresh file or folder, as `mktemp` would make in a real folder."""
        self._temporaries += 1
        path = self.disk.locate(folder or self.disk.temporary, f"tmp.{STAND_IN}{self._temporaries}")
        self._note_stand_in(path)
        self.disk.put(path, Node(kind, content=NOTHING))
        return path

    def link(self, cwd: str, name: str, target: str) -> bool | None:
        """Make a symbolic link, replacing a file or link that is there."""
        return self.place(cwd, name, Node(NodeKind.LINK, target=target) if known(target) else Node(NodeKind.FILE))

    def place(self, cwd: str, name: str, node: Node) -> bool | None:
        """Put something that a program has built, such as a whole folder, under a name."""
        return self._each(cwd, name, Op.OVERWRITE, lambda one: self._place(cwd, one, node, Op.CREATE))

    def hard_link(self, cwd: str, source: str, name: str) -> bool | None:
        """Give a file a second name, replacing a file or link that is there."""
        node = self.disk.find(cwd, source, follow=False)
        if (node and node.is_folder) or not self.may_exist(cwd, source, in_doubt=True):
            return False
        twin = node.clone() if node else Node(NodeKind.FILE)
        if node:
            self._hard_links[twin] = self.disk.locate(cwd, source, follow=False)
        return self.place(cwd, name, twin)

    def unlink_for_writing(self, cwd: str, name: str) -> None:
        """Turn a link into a file of its own, as programs do that write a new file and rename it."""
        if self.disk.is_link(cwd, name):
            old = self.disk.find(cwd, name)
            self._place(cwd, name, Node(NodeKind.FILE, content=old.reader() if old else None), Op.CREATE)

    def delete(self, cwd: str, name: str, *, recursive: bool = False) -> bool | None:
        """Delete a file or a link, and with `recursive` a folder too."""
        return self._each(cwd, name, Op.DELETE, lambda one: self._delete(cwd, one, recursive), tree=recursive)

    def delete_empty_folder(self, cwd: str, name: str) -> bool | None:
        node = self.disk.find(cwd, name, follow=False)
        if not node or not node.is_folder or (node.entries() and self.exact):
            return self.failure()
        path = self.disk.locate(cwd, name, follow=False)
        self._record_change(Op.DELETE, path, self._written(cwd, name, path), node)
        if node.entries():
            return None
        self._vacate(path)
        return True

    def move(self, cwd: str, source: str, destination: str) -> bool | None:
        """Rename to exactly `destination`: putting it inside an existing folder is the caller's rule."""
        if not self.disk.is_known(cwd, source) and not self.disk.is_folder(cwd, destination):
            self.write(cwd, destination)
        return self._each(cwd, source, Op.MOVE, lambda one: self._move(cwd, one, destination))

    def copy(self, cwd: str, source: str, destination: str, *, follow: bool = True) -> bool | None:
        """Copy to exactly `destination`. A folder is merged into one that is there."""
        node = self.disk.find(cwd, source, follow=follow)
        if node is None and self.exact and self.disk.is_known(cwd, source):
            return False
        if node is None:
            self.gap(f"what is copied from {source} is not known")
            self.write(cwd, destination)
            return None
        return self._copy(node.clone(), cwd, destination)

    def chmod(self, cwd: str, name: str, *, recursive: bool = False) -> bool | None:
        """Change the mode, the owner or the times."""

        def change(one: str) -> bool | None:
            path = self.disk.locate(cwd, one)
            if not (node := self.disk.at(path)):
                return self.failure()
            self._record_change(Op.CHMOD, path, self._written(cwd, one, path), node, recursive and node.is_folder)
            return True

        return self._each(cwd, name, Op.CHMOD, change)

    def bound(self, op: Op, cwd: str, folder: str, *, tree: bool = False) -> None:
        """Note changes that cannot be listed but lie under `folder`. `tree` says that whole folders may go."""
        self.gap(f"the paths under {folder} cannot be listed")
        if not self.disk.is_known(cwd, folder):
            self._each(cwd, os.path.join(folder, UNKNOWN), op, lambda _: None, tree=tree)
            return
        path = self.disk.locate(cwd, folder)
        if (node := self.disk.at(path)) or op is not Op.DELETE:
            fresh = node is not None and not any(node.originals())
            self.record(Effect(op, path, self._written(cwd, folder, path), tree=tree, bound=True, fresh=fresh))

    def _each(
        self, cwd: str, name: str, op: Op, change: Callable[[str], bool | None], *, tree: bool = False
    ) -> bool | None:
        """Make a change to a name, or to all that a partly unknown name may stand for."""
        spelt = self.disk.anchored(cwd, name)
        if known(spelt) or not name:
            return change(name) if _is_name(name) else False
        self.gap(f"the path {name} is not known")
        self.has_unknown_targets = True
        folder, _, last = spelt.replace(os.sep, "/").rstrip("/").rpartition("/")
        candidates = [emptied] if (emptied := name.replace(UNKNOWN, "")) and known(cwd) else []
        if spelt.startswith(UNKNOWN):
            if op is Op.DELETE:
                self.risk(Rule.UNBOUNDED, f"it deletes {name}, which could be any path")
        elif last.strip(UNKNOWN + "*"):
            pattern = re.sub(rf"({UNKNOWN}|\[\*\])+", "*", escape(spelt))
            candidates += glob(self.disk, cwd, pattern, hidden=True)
        elif known(folder):
            self.bound(Op.DELETE if op is Op.MOVE else op, cwd, folder + "/", tree=tree)
        else:
            for match in glob(self.disk, cwd, escape(folder).replace(UNKNOWN, "*") + "/", hidden=True):
                self.bound(Op.DELETE if op is Op.MOVE else op, cwd, match, tree=tree)
        with self.unsure():
            for candidate in candidates:
                if self.disk.find(cwd, candidate, follow=False):
                    change(candidate)
        return None

    def _note_new_name(self, cwd: str, name: str) -> None:
        """A name like `log-….txt` may be a new file, and the folder that it appears in is known."""
        folder, last = os.path.split(name)
        if (
            not known(last)
            and last.strip(UNKNOWN)
            and not name.startswith(UNKNOWN)
            and self.disk.find(cwd, folder or ".")
        ):
            self.record(Effect(Op.CREATE, os.path.join(self.disk.locate(cwd, folder), shown(last))))

    def _write(self, cwd: str, name: str, content: Stream, op: Op, parents: bool) -> bool | None:
        path = self.disk.locate(cwd, name)
        node = self.disk.at(path)
        if _DRIVES.fullmatch(path):
            self.risk(Rule.UNSEEN, f"it writes to the device {path}")
            return None
        if node is None:
            return self._create(path, self._written(cwd, name, path), Node(NodeKind.FILE, content=content), parents)
        if node.kind is NodeKind.SPECIAL:
            return True
        if not node.is_file:
            return self.failure()
        self._record_change(op, path, self._written(cwd, name, path), node)
        node.content = content
        self._changed(path)
        if (other := self._hard_links.get(node)) and (twin := self.disk.at(other)):
            self._record_change(op, other, None, twin)
            twin.content = content
        return True

    def _create(self, path: str, written: str | None, node: Node, parents: bool, op: Op = Op.CREATE) -> bool | None:
        missing = list(takewhile(lambda above: not self.disk.at(above), lineage(os.path.dirname(path))))
        holder = self.disk.at(os.path.dirname(missing[-1] if missing else path))
        # After a step that was not followed, a missing folder may be there by now.
        if not holder or not holder.is_folder or (missing and not parents and self.exact):
            return self.failure()
        if parents:
            for folder in reversed(missing):
                self.record(Effect(Op.CREATE, folder, folder=True))
        self.record(Effect(op, path, written, tree=bool(node.entries()), folder=node.is_folder))
        if not holder.is_writable():  # it fails, unless under `sudo`
            self.exact = False
            return None
        for folder in reversed(missing):
            self._put(folder, Node(NodeKind.FOLDER))
        self._put(path, node)
        return True

    def _place(self, cwd: str, name: str, node: Node, op: Op) -> bool | None:
        """Put `node` under a name, in place of what is there and not through it."""
        path = self.disk.locate(cwd, name, follow=False)
        written = self._written(cwd, name, path)
        if not (old := self.disk.at(path)):
            return self._create(path, written, node, parents=False, op=op)
        if old.is_folder != node.is_folder or (old.entries() and self.exact):
            return self.failure()
        self._record_change(Op.OVERWRITE, path, written, old, tree=node.is_folder)
        self._put(path, node)
        return True

    def _delete(self, cwd: str, name: str, recursive: bool) -> bool | None:
        path = self.disk.locate(cwd, name, follow=False)
        node = self.disk.at(path)
        if node is None or (not recursive if node.is_folder else name.endswith("/")):
            return self.failure()
        tree = any(any(entry.originals()) for entry in node.entries())
        self._record_change(Op.DELETE, path, self._written(cwd, name, path), node, tree)
        self._vacate(path)
        return True

    def _move(self, cwd: str, source: str, destination: str) -> bool | None:
        path = self.disk.locate(cwd, source, follow=False)
        if not (node := self.disk.at(path)):
            if not self.exact:
                self.write(cwd, destination)
            return self.failure()
        to = shown(destination)
        if self.disk.is_known(cwd, destination):
            to = self.disk.locate(cwd, destination, follow=False)
            if within(to, path) and (to == path or fold(to) != fold(path)):
                return False
        moved = node.clone(original=True) if self._unsure is not None else node
        placed = self._each(cwd, destination, Op.OVERWRITE, lambda one: self._place(cwd, one, moved, Op.MOVE))
        if placed is not False:
            written, fresh = self._written(cwd, source, path), not any(node.originals())
            is_folder = node.is_folder
            self.record(Effect(Op.MOVE, path, written, to, tree=is_folder, fresh=fresh, folder=is_folder))
        if placed and fold(to) != fold(path):
            self._vacate(path)
        return placed

    def _copy(self, node: Node, cwd: str, name: str) -> bool | None:
        if node.is_file or node.kind is NodeKind.SPECIAL:
            return self.write(cwd, name, node.reader())
        if not self.disk.is_known(cwd, name):
            return self.write(cwd, os.path.join(name, UNKNOWN))
        if node.is_folder and self.disk.is_folder(cwd, name):
            results = [self._copy(entry, cwd, os.path.join(name, entry.name)) for entry in node.entries()]
            return all(results) or None
        return self._place(cwd, name, node, Op.CREATE)

    def _record_change(self, op: Op, path: str, written: str | None, node: Node, tree: bool = False) -> None:
        """Record a change to an existing node, and to the places that what it holds was moved from."""
        originals = list(node.originals())
        if originals or op is Op.DELETE:
            self.record(Effect(op, path, written, tree=tree, fresh=not originals, folder=node.is_folder))
        for moved in originals:
            if moved.source and fold(moved.source) != fold(path):
                is_folder = moved.is_folder
                self.record(Effect(op, moved.source, tree=tree and is_folder, folder=is_folder))

    def _vacate(self, path: str) -> None:
        self._changed(path)
        if self._unsure is None:
            self.disk.put(path, None)

    def _put(self, path: str, node: Node) -> None:
        self._changed(path)
        self._note_stand_in(path)
        self.disk.put(path, node)

    def _note_stand_in(self, path: str) -> None:
        """Only comparing afterwards can find the real name. The foreseen disk stays exact all the same."""
        if STAND_IN in path and not within(path, os.path.realpath(self.disk.temporary)):
            self._gaps[f"something in {os.path.dirname(path)} gets a random name"] = None

    def _changed(self, path: str) -> None:
        self._doubtful.discard(fold(path))
        if self._unsure is not None:
            self._unsure.add(path)
            self.exact = False

    def _in_doubt(self, path: str, content: Stream) -> Stream:
        def read() -> str:
            self.gap(f"{path} may or may not have been written")
            return content()

        return read

    def _written(self, cwd: str, name: str, path: str) -> str | None:
        written = os.path.normpath(self.disk.absolute(cwd, name))
        return None if written == path else written


def _is_name(name: str) -> bool:
    """Tell whether the system would take it for one."""
    return 0 < len(name) < 4096 and "\0" not in name
