"""rsync. The far end of a transfer is not ours to guard, and what it holds is not known."""

from __future__ import annotations

import os
import re
from collections.abc import Container
from dataclasses import dataclass

from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.disk import Node, NodeKind
from handrail.effects.options import Options
from handrail.effects.programs.patterns import path_wildcard
from handrail.effects.programs.streams import content, lines
from handrail.effects.programs.walking import status
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op

MAX_COMPARED = 5_000  # entries, for the whole call; each further folder is a bound

_VALUED = (
    "-e -f -B -T -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --backup-dir --suffix"
    " --chmod --chown --link-dest --compare-dest --copy-dest --log-file --max-size --min-size --bwlimit --timeout"
    " --port --rsync-path --partial-dir --temp-dir --max-delete --out-format --info --password-file"
)
_DELETING = tuple(f"--delete{when}" for when in ("", "-before", "-during", "-delay", "-after", "-excluded"))
_NARROWING = ("-u", "--update", "--existing", "--max-size", "--min-size", "--size-only", "-C", "-F", "--max-delete")
_FLAGS = " ".join((
    "-abcdghiIlLnoOpPqrRtvz --archive --backup --checksum --compress --copy-links --dirs --dry-run --human-readable",
    "--ignore-existing --itemize-changes --links --list-only --mkpath --partial --perms --progress --quiet",
    "--recursive --relative --remove-source-files --stats --times --verbose",
    *_DELETING,
    *_NARROWING,
))  # fmt: skip
REMOTE = re.compile(r"rsync://|[^/\\:]{2,}:")


def rsync(sim: Simulation, command: Command) -> Outcome:
    args = ["--delete" if arg == "--del" else arg for arg in command.args]
    options, cwd = sim.options(command, _FLAGS, _VALUED, args=args), command.cwd
    if options.has("-n", "--dry-run", "--list-only") or len(options.operands) < 2:
        return Outcome()
    *sources, destination = options.operands
    for name in options.values("--log-file"):
        sim.append(cwd, name)
    if options.has("--backup-dir", "--write-batch", "-F"):
        sim.gap("this use of rsync is followed only in part")
    sync = _Sync(sim, cwd, options, _rules(sim, command, options), sending=bool(REMOTE.match(destination)))
    listed = options.value("--files-from")
    if listed is not None:
        sources = [f"{sources[0]}/./{name.lstrip('/')}" for name in lines(content(sim, command, listed)())]
    relative = listed is not None or options.has("-R", "--relative")
    is_single = len(sources) == 1 and not relative
    single_file = is_single and sim.disk.kind(cwd, sources[0]) in (NodeKind.FILE, NodeKind.LINK)
    if single_file and not destination.endswith("/") and not sim.disk.is_folder(cwd, destination):
        sync.transfer([sources[0]], destination, "")
        return Outcome()
    targets: dict[tuple[str, str], list[str]] = {}
    for source in sources:
        name = _name_at_destination(source, relative)
        targets.setdefault((os.path.join(destination, name) if name else destination, name), []).append(source)
    if not sync.sending and any(REMOTE.match(name) or sim.may_exist(cwd, name, in_doubt=True) for name in sources):
        sim.make_folder(cwd, destination, parents=options.has("--mkpath"))
        if not sim.may_exist(cwd, destination, in_doubt=True):
            return Outcome(False)
    for (target, name), group in targets.items():
        if relative and not sync.sending:
            sim.make_folder(cwd, os.path.dirname(target) or ".", parents=True)
        sync.transfer(group, target, name)
    return Outcome()


def _name_at_destination(source: str, relative: bool) -> str:
    """Return "" for a source that stands for what it holds, as `dir/` and `dir/.` do."""
    path = REMOTE.sub("", source, count=1) if REMOTE.match(source) else source
    if relative:
        return path.rpartition("/./")[2].strip("/")
    return "" if os.path.basename(path) in ("", ".", "..") else os.path.basename(path)


def _rules(sim: Simulation, command: Command, options: Options) -> list[tuple[bool, str]]:
    """Return each filter's pattern, after whether it includes."""
    rules = []
    for flag, value in options.flags:
        if flag in ("--exclude", "--include"):
            rules.append((flag == "--include", value))
        elif flag in ("--exclude-from", "--include-from"):
            patterns = [line for line in lines(content(sim, command, value)()) if line[:1] not in "#;"]
            rules += [(flag == "--include-from", pattern) for pattern in patterns]
        elif flag in ("-f", "--filter"):
            rule = re.fullmatch(r"(\+|-|P|include|exclude|protect)[ _](.+)", value)
            rules.append((rule[1] in ("+", "include"), rule[2]) if rule else (False, UNKNOWN))
    return rules


@dataclass(frozen=True, slots=True)
class _Sync:
    sim: Simulation
    cwd: str
    options: Options
    rules: list[tuple[bool, str]]
    sending: bool

    def transfer(self, sources: list[str], target: str, name: str) -> None:
        """Bring the sources to `target`. `name` is its path within the transfer, which the filters are matched to."""
        sim, cwd = self.sim, self.cwd
        sim.memory[_Sync] = sim.memory.get(_Sync, 0) + 1
        follow = not name or self.options.has("-L", "--copy-links")
        found = [(source, node) for source in sources if (node := sim.disk.find(cwd, source, follow=follow))]
        folders = [source for source, node in found if node.is_folder]
        wanted = self._wanted(name, bool(folders))
        if wanted is False:
            return
        if any(REMOTE.match(source) or not sim.disk.is_known(cwd, source) for source in sources) or (
            not found and not sim.exact
        ):
            self._receive_unseen(target, name)
        with sim.unsure(when=wanted is None):
            if folders and self.options.has("-a", "-r", "-d", "--archive", "--recursive", "--dirs"):
                self._folder(folders, target, name)
            elif found and not folders:
                source, node = found[0]
                self._file(source, node, target)

    def _folder(self, sources: list[str], target: str, name: str) -> None:
        sim, cwd = self.sim, self.cwd
        if sim.memory[_Sync] > MAX_COMPARED:
            self._receive_unseen(target, name)
            if self.options.has("--remove-source-files"):
                for source in sources:
                    sim.bound(Op.DELETE, cwd, source)
            return
        held: dict[str, list[str]] = {}
        for source in sources:
            for entry in self._entries(source):
                held.setdefault(entry.name, []).append(os.path.join(source, entry.name))
        if not self.sending:
            kind = sim.disk.kind(cwd, target, follow=not name or self.options.has("-K", "--keep-dirlinks"))
            if kind not in (None, NodeKind.FOLDER):
                sim.delete(cwd, target)
            if kind is None and not self.options.has("--remove-source-files", "--existing"):
                # A new folder replaces nothing, so what the filters leave out of it need not be worked out.
                for source in sources:
                    sim.copy(cwd, source, target)
                sim.exact &= not self.rules
                return
            sim.make_folder(cwd, target)
            if self.options.has(*_DELETING):
                self._purge_extraneous(target, name, held)
        if not self.sending or self.options.has("--remove-source-files"):
            for child, group in held.items():
                self.transfer(group, os.path.join(target, child), os.path.join(name, child))

    def _file(self, source: str, node: Node, target: str) -> None:
        sim, cwd, options = self.sim, self.cwd, self.options
        if node.is_link and not options.has("-a", "-l", "--archive", "--links"):
            return
        old = None if self.sending else sim.disk.find(cwd, target, follow=False)
        if old is node or (old and options.has("--ignore-existing")):
            return
        if not self.sending and not (_same(node, old) and not options.has("-c", "-I", "--checksum", "--ignore-times")):
            if old and old.is_folder and (not old.entries() or options.has(*_DELETING, "--force")):
                sim.delete(cwd, target, recursive=True)
            elif old and options.has("-b", "--backup") and not options.has("--backup-dir"):
                sim.copy(cwd, target, target + (options.value("--suffix") or "~"), follow=False)
            sim.unlink_for_writing(cwd, target)
            with sim.unsure(when=options.has(*_NARROWING)):
                sim.copy(cwd, source, target, follow=not node.is_link)
        if options.has("--remove-source-files"):
            sim.delete(cwd, source)

    def _purge_extraneous(self, target: str, name: str, held: Container[str]) -> None:
        for entry in self._entries(target):
            path = os.path.join(name, entry.name)
            if entry.name not in held or self._wanted(path, entry.is_folder) is False:
                self._purge(os.path.join(target, entry.name), entry, path)

    def _purge(self, target: str, node: Node, name: str) -> None:
        """Delete what the source lacks. What a filter excludes is spared, and so is a folder that holds any of it."""
        spared = not self.options.has("--delete-excluded")
        if spared and self._wanted(name, node.is_folder) is False:
            return
        if spared and self._holds_excluded(node, name):
            for entry in node.entries():
                self._purge(os.path.join(target, entry.name), entry, os.path.join(name, entry.name))
        else:
            self.sim.delete(self.cwd, target, recursive=True)

    def _holds_excluded(self, node: Node, name: str) -> bool:
        self.sim.step()
        held = [(entry, os.path.join(name, entry.name)) for entry in node.entries()] if self.rules else []
        return any(
            self._wanted(path, entry.is_folder) is False or self._holds_excluded(entry, path) for entry, path in held
        )

    def _receive_unseen(self, target: str, name: str) -> None:
        sim, cwd = self.sim, self.cwd
        sim.gap("what rsync copies is not known")
        if self.sending:
            return
        if not sim.disk.is_folder(cwd, target) and (name or known(target)):
            sim.write(cwd, target)
            return
        sim.bound(Op.OVERWRITE, cwd, target)
        if self.options.has(*_DELETING) and self.rules and known(target):
            for entry in self._entries(target):
                self._may_purge(os.path.join(target, entry.name), entry, os.path.join(name, entry.name))
        elif self.options.has(*_DELETING):
            sim.bound(Op.DELETE, cwd, target)

    def _may_purge(self, target: str, node: Node, name: str) -> None:
        if self._wanted(name, node.is_folder) is False:
            return
        with self.sim.unsure():
            if node.is_folder:
                self.sim.bound(Op.DELETE, self.cwd, target)
            else:
                self.sim.delete(self.cwd, target)

    def _wanted(self, name: str, is_folder: bool) -> bool | None:
        if not name:
            return True
        doubt = False
        for includes, pattern in self.rules:
            patterns = [pattern[:-4], pattern[:-1]] if pattern.endswith("/***") else [pattern.rstrip("/")]
            answers = [path_wildcard(one, name.replace(os.sep, "/")) for one in patterns]
            if True in answers and (is_folder or not pattern.endswith("/")):
                return None if doubt else includes
            doubt |= None in answers
        return None if doubt else True

    def _entries(self, folder: str) -> list[Node]:
        return node.entries() if (node := self.sim.disk.find(self.cwd, folder)) else []


def _same(new: Node, old: Node | None) -> bool:
    """rsync's quick check: a file with the same size and time is skipped."""
    first, second = status(new), status(old)
    return bool(first and second and (first.st_size, first.st_mtime_ns) == (second.st_size, second.st_mtime_ns))


PROGRAMS: dict[str, Program] = {"rsync": rsync}
