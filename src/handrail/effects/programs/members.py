"""What an archive holds, and what unpacking it does."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM, Stream
from handrail.effects.disk import Node, NodeKind
from handrail.effects.programs.streams import lazy
from handrail.effects.programs.walking import WalkedPath, descendants, start
from handrail.effects.simulation import Simulation
from handrail.log import log
from handrail.model import Op
from handrail.paths import fold

MAX_MEMBERS = 20_000
MAX_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class ArchiveMember:
    name: str
    is_folder: bool = False


class Packed(str):
    """The content of an archive: unknown text, but with known members. As text it can pass through a pipe."""

    members: tuple[ArchiveMember, ...] = ()


def packed(members: Iterable[ArchiveMember]) -> Stream:
    """The members are gone through only if the archive is read later in the call."""

    def read() -> str:
        text = Packed(UNKNOWN)
        text.members = tuple(members)
        return text

    return lazy(read)


def members_of(archive: Stream | None) -> tuple[ArchiveMember, ...] | None:
    text = archive() if archive else None
    return text.members if isinstance(text, Packed) else None


def gather(sim: Simulation, cwd: str, names: Iterable[str], *, recursive: bool = True) -> Iterator[ArchiveMember]:
    """Return the members that packing these names gives now, however late they are gone through."""
    found = filter(None, (start(sim, cwd, name, follow=False) for name in names))
    tops = [WalkedPath(top.name, top.node and top.node.clone()) for top in found]
    entries = (entry for top in tops for entry in (descendants(sim, cwd, top) if recursive else [top]))
    return (ArchiveMember(entry.name, entry.is_folder) for entry in entries)


def source(sim: Simulation, cwd: str, name: str) -> Stream:
    """Return an archive file's content in the form that `unpack` takes."""
    node = sim.disk.find(cwd, name)
    if node and node.content is None and node.source and node.is_file:
        listed = _read_members(node.source)
        return UNKNOWN_STREAM if listed is None else packed(listed)
    return node.reader() if node else UNKNOWN_STREAM


def unpack(
    sim: Simulation,
    folder: str,
    archive: Stream | None,
    rename: Callable[[str], str | None],
    *,
    keep: bool,
    through: bool,
) -> None:
    """Unpack into a folder. `rename` gives a member's new name, or None to leave it out.

    With `keep` files that exist stay. With `through` a file is written through a link, and not in its place.
    """
    if (members := members_of(archive)) is None:
        sim.bound(Op.CREATE if keep else Op.OVERWRITE, folder, ".")
        return
    # A folder that the archive brings is one new thing, however much it holds.
    new: dict[str, Node] = {}
    for member in members:
        name = rename(member.name.lstrip("/"))
        if not name or ".." in name.split("/"):
            continue
        parts = [part for part in name.split("/") if part not in ("", ".")]
        depth = len(parts) if member.is_folder else len(parts) - 1
        folders = ["/".join(parts[:end]) for end in range(1, depth + 1)]
        missing = next((one for one in folders if one in new or not sim.may_exist(folder, one)), None)
        if missing:
            _insert(new.setdefault(missing, Node(NodeKind.FOLDER)), parts[missing.count("/") + 1 :], member)
        elif not member.is_folder and not (keep and sim.may_exist(folder, name)):
            if not through:
                sim.unlink_for_writing(folder, name)
            sim.write(folder, name)
    for name, tree in new.items():
        sim.place(folder, name, tree)


def _insert(tree: Node, parts: list[str], member: ArchiveMember) -> None:
    for index, part in enumerate(parts, 1):
        kind = NodeKind.FOLDER if index < len(parts) or member.is_folder else NodeKind.FILE
        below = tree.child(part) or Node(kind, part)
        tree.children[fold(part)] = below
        tree = below


def _read_members(path: str) -> tuple[ArchiveMember, ...] | None:
    deadline = time.monotonic() + MAX_SECONDS
    members: list[ArchiveMember] = []
    try:
        for member in _open(path):
            if len(members) == MAX_MEMBERS or time.monotonic() > deadline:
                return None
            members.append(member)
    except Exception as error:  # each decompressor has errors of its own
        log.info("%s cannot be listed as an archive: %r", path, error)
        return None
    return tuple(members)


def _open(path: str) -> Iterator[ArchiveMember]:
    import tarfile
    import zipfile

    if tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            for info in tar:
                if info.size > 256 * 1024 * 1024 and not path.endswith(".tar"):
                    raise OSError("skipping this member would take too long")
                yield ArchiveMember(info.name, info.isdir())
    else:
        with zipfile.ZipFile(path) as archive:
            yield from (ArchiveMember(info.filename, info.is_dir()) for info in archive.infolist())
