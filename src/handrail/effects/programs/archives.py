"""Archivers and compressors."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM, Command, Outcome, Stream, known
from handrail.effects.disk import NodeKind
from handrail.effects.options import Options
from handrail.effects.programs.members import ArchiveMember, gather, members_of, packed, source, unpack
from handrail.effects.programs.patterns import wildcard
from handrail.effects.programs.searching import excludes
from handrail.effects.programs.streams import FAILED, content, joined, lazy, lines, number
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op

_TAR_VALUED = (
    "-f -C -T -X -I -b -g -H -N -s --file --directory --files-from --exclude --exclude-from --strip-components --format"
    " --transform --xform --owner --group --mode --mtime --use-compress-program --to-command --listed-incremental"
)
_TAR_UNFOLLOWED = ("--to-command", "--checkpoint-action", "-g", "--listed-incremental", "--recursive-unlink", "-P")
_TAR_FLAGS = (
    "-aAcjJkmOprtuvxz --append --bzip2 --concatenate --create --delete --extract --get --gzip --keep-old-files --list"
    " --no-same-owner --null --one-top-level --overwrite --remove-files --skip-old-files --to-stdout --update"
    " --verbose --xz --zstd"
)
_COMPRESSOR_FLAGS = (
    "-0123456789cdfklnqrtv --best --decompress --fast --force --keep --list --quiet --recursive --rm --stdout --test"
    " --to-stdout --uncompress --verbose"
)
_TARBALLS = (".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".txz", ".tbz")
_TAR_RENAMING = ("--transform", "--xform", "-s", "--one-top-level")


def tar(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, _TAR_FLAGS, _TAR_VALUED, args=_dashed(command.args)), command.cwd
    if options.has("-I", "--use-compress-program"):
        sim.doubt(command, "the program that tar starts is not followed")
    file = options.value("-f", "--file") or "-"
    if options.has("-t", "--list"):
        plain = not options.operands and not options.has("-v", "--verbose")
        return Outcome(output=lazy(lambda: _listing(source(sim, cwd, file)) if plain else UNKNOWN))
    if options.has(*_TAR_UNFOLLOWED):
        sim.opaque(command)
    folder = os.path.join(cwd, *options.values("-C", "--directory"))
    if options.has("-x", "--extract", "--get") and not options.has("-O", "--to-stdout"):
        if not sim.may_exist(cwd, folder, in_doubt=True) or (
            file != "-" and not sim.may_exist(cwd, file, in_doubt=True)
        ):
            return FAILED
        _untar(sim, options, folder, command.stdin if file == "-" else source(sim, cwd, file))
    elif options.has("-c", "--create"):
        return _tar(sim, command, options, file, folder)
    elif options.has("-r", "-u", "-A", "--append", "--update", "--delete", "--concatenate"):
        sim.write(cwd, file, op=Op.MODIFY)
        _remove_packed(sim, options, folder, options.operands)
    return Outcome()


def _listing(archive: Stream) -> str:
    if (members := members_of(archive)) is None:
        return UNKNOWN
    return joined(member.name.rstrip("/") + ("/" if member.is_folder else "") for member in members)


def _dashed(args: tuple[str, ...]) -> list[str]:
    """Spell the old style, `tar cfC a.tar dir`, with dashes."""
    if not args or args[0].startswith("-"):
        return list(args)
    rest, result = list(args[1:]), []
    for letter in args[0]:
        result.append(f"-{letter}")
        if f"-{letter}" in _TAR_VALUED.split() and rest:
            result.append(rest.pop(0))
    return result + rest


def _tar(sim: Simulation, command: Command, options: Options, file: str, folder: str) -> Outcome:
    names = list(options.operands)
    for listed in options.values("-T", "--files-from"):
        names += lines(content(sim, command, listed)(), "\0" if options.has("--null") else "\n")
    members = (member for member in gather(sim, folder, names) if _tar_wants(options, member.name))
    exact = not options.has(*_TAR_RENAMING) and len(options.values("-C", "--directory")) < 2
    archive = packed(members) if exact else UNKNOWN_STREAM
    if file != "-":
        sim.write(command.cwd, file, archive)
    _remove_packed(sim, options, folder, tuple(names))
    return Outcome(output=archive)


def _remove_packed(sim: Simulation, options: Options, folder: str, names: tuple[str, ...]) -> None:
    if options.has("--remove-files"):
        for name in names:
            sim.delete(folder, name, recursive=True)


def _tar_wants(options: Options, name: str) -> bool:
    return not any(excludes(pattern, name.rstrip("/")) for pattern in options.values("--exclude"))


def _untar(sim: Simulation, options: Options, folder: str, archive: Stream | None) -> None:
    stripped = number(options.value("--strip-components") or "0")

    def rename(name: str) -> str | None:
        asked = [wildcard(one.rstrip("/") + end, name) for one in options.operands for end in ("", "/*")]
        if (asked and all(answer is False for answer in asked)) or not _tar_wants(options, name):
            return None
        return "/".join(name.split("/")[stripped:])

    followed = stripped is not None and not options.has(*_TAR_RENAMING)
    keep = options.has("-k", "--keep-old-files", "--skip-old-files")
    unpack(sim, folder, archive if followed else None, rename, keep=keep, through=options.has("--overwrite"))


def unzip(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, "-cDjlnopqtvxzZ", "-d -P", args=_before_exclusions(command.args)), command.cwd
    if options.has("-l", "-t", "-p", "-c", "-v", "-z", "-Z") or not options.operands:
        return Outcome()
    file, *asked = options.operands
    file = file if sim.may_exist(cwd, file) else file + ".zip"
    if not sim.may_exist(cwd, file, in_doubt=True):
        return FAILED
    folder = options.value("-d") or "."
    sim.make_folder(cwd, folder, parents=True)
    left_out = _exclusions(command.args)

    def rename(name: str) -> str | None:
        if (asked and all(wildcard(one, name) is False for one in asked)) or any(wildcard(x, name) for x in left_out):
            return None
        return os.path.basename(name) if options.has("-j") else name

    # Without `-o` it asks before it replaces a file, and only piped input can answer.
    keep = options.has("-n") or not (options.has("-o") or command.stdin)
    unpack(sim, os.path.join(cwd, folder), source(sim, cwd, file), rename, keep=keep, through=False)
    return Outcome()


def zip_files(sim: Simulation, command: Command) -> Outcome:
    flags, valued = "-0123456789@dfjmqruvxXy --exclude --move --recurse-paths", "-b -n -t -P -Z -s -O --out"
    options, cwd = sim.options(command, flags, valued, args=_before_exclusions(command.args)), command.cwd
    if not options.operands or "-sf" in command.args:
        return Outcome()
    file, *names = options.operands
    if options.has("-@"):
        names += lines(content(sim, command, "-")())
    left_out = _exclusions(command.args)

    def members() -> Iterator[ArchiveMember]:
        found = gather(sim, cwd, names, recursive=options.has("-r", "--recurse-paths"))
        return (member for member in found if not any(wildcard(x, os.path.normpath(member.name)) for x in left_out))

    file = options.value("-O", "--out") or (file if "." in os.path.basename(file) or file == "-" else file + ".zip")
    if file != "-":
        listed = not sim.may_exist(cwd, file) and not options.has("-j")
        sim.write(cwd, file, packed(members()) if listed else UNKNOWN_STREAM, Op.MODIFY)
    if options.has("-m", "--move"):
        for member in reversed(list(members())):
            if member.is_folder:
                sim.delete_empty_folder(cwd, member.name)
            else:
                sim.delete(cwd, member.name)
    return Outcome()


def _exclusions(args: tuple[str, ...]) -> list[str]:
    """Return the patterns after `-x`, which run up to the next option."""
    patterns, inside = [], False
    for arg in args:
        if arg.startswith("-"):
            inside = arg in ("-x", "--exclude")
        elif inside:
            patterns.append(arg)
    return patterns


def _before_exclusions(args: tuple[str, ...]) -> list[str]:
    patterns = set(_exclusions(args))
    first = next((index for index, arg in enumerate(args) if arg in ("-x", "--exclude")), len(args))
    return [*args[:first], *(arg for arg in args[first:] if arg not in patterns)]


def seven_zip(sim: Simulation, command: Command) -> Outcome:
    switches, cwd = [arg for arg in command.args if arg.startswith("-")], command.cwd
    action, file, *names = [*(arg for arg in command.args if not arg.startswith("-")), "", ""]
    names = list(filter(None, names))
    others = [switch for switch in switches if not switch.startswith(("-o", "-ao", "-mx", "-t", "-sdel", "-so"))]
    sim.options(command, "-ry", args=others)
    if action in ("x", "e") and "-so" not in switches:
        folder = next((switch[2:] for switch in switches if switch.startswith("-o")), ".")
        sim.make_folder(cwd, folder, parents=True)
        rename = os.path.basename if action == "e" else str
        unpack(sim, os.path.join(cwd, folder), source(sim, cwd, file), rename, keep="-aos" in switches, through=False)
    elif action in ("a", "u", "d", "rn"):
        sim.write(cwd, file if "." in os.path.basename(file) else file + ".7z", op=Op.MODIFY)
        if "-sdel" in switches:
            for name in names:
                sim.delete(cwd, name, recursive=True)
    return Outcome()


@dataclass(frozen=True, slots=True)
class Compressor:
    """A program that replaces each file with one that has, or no longer has, a suffix."""

    suffix: str
    expands: bool = False
    keeps: bool = False  # it leaves the original, unless given `--rm`

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        options, cwd = sim.options(command, _COMPRESSOR_FLAGS, "-S -o -T -p --suffix --threads"), command.cwd
        if options.has("-l", "-t", "--list", "--test"):
            return Outcome()
        if options.has("-c", "--stdout", "--to-stdout") or not options.operands:
            for name in options.values("-o"):
                sim.write(cwd, name)
            return Outcome()
        names = [name for name in options.operands if sim.may_exist(cwd, name, in_doubt=True)]
        if options.has("-r", "--recursive"):
            names = [member.name for member in gather(sim, cwd, names)]
        for name in names:
            if sim.disk.kind(cwd, name, follow=self.keeps or options.has("-f", "--force")) in (NodeKind.FILE, None):
                self._convert(sim, cwd, options, name)
        return Outcome()

    def _convert(self, sim: Simulation, cwd: str, options: Options, name: str) -> None:
        suffix = options.value("-S", "--suffix") or self.suffix
        expands = self.expands or options.has("-d", "--decompress", "--uncompress")
        if name.endswith((".tgz", ".txz", ".tbz")) and expands:
            result = name[:-4] + ".tar"
        elif known(name) and name.endswith(suffix) != expands:
            return
        else:
            result = name.removesuffix(suffix) if expands else name + suffix
        result = options.value("-o") or result
        if sim.disk.find(cwd, result, follow=False) and not options.has("-f", "--force"):
            return
        sim.write(cwd, result, source(sim, cwd, name) if name.endswith(_TARBALLS) else UNKNOWN_STREAM)
        if options.has("--rm") if self.keeps else not options.has("-k", "--keep"):
            sim.delete(cwd, name)


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("tar", "bsdtar"), tar),
    **dict.fromkeys(("7z", "7za", "7zz", "7zr"), seven_zip),
    "unzip": unzip,
    "zip": zip_files,
    **dict.fromkeys(("gzip", "pigz"), Compressor(".gz")),
    "gunzip": Compressor(".gz", expands=True),
    "bzip2": Compressor(".bz2"),
    "bunzip2": Compressor(".bz2", expands=True),
    "xz": Compressor(".xz"),
    "unxz": Compressor(".xz", expands=True),
    "zstd": Compressor(".zst", keeps=True),
    "unzstd": Compressor(".zst", expands=True, keeps=True),
}
