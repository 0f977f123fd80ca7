"""ls and fd, which list names."""

from __future__ import annotations

import re
from dataclasses import replace

from handrail.effects.command import UNKNOWN, Command, Outcome, Stream, known
from handrail.effects.logic import all_of, any_of, negated
from handrail.effects.options import Options, parse
from handrail.effects.programs.find_tests import TYPE_LETTERS, is_empty
from handrail.effects.programs.patterns import regex, wildcard
from handrail.effects.programs.searching import excludes
from handrail.effects.programs.streams import Subset, collated, concatenated, joined, lazy, number, selected
from handrail.effects.programs.walking import WalkedPath, modified, start, status, unignored
from handrail.effects.programs.xargs import filled
from handrail.effects.simulation import Program, Simulation

_PLAIN_LS = ("-1", "-a", "-A", "-d", "-t", "-r", "-S", "-p", "-U", "-v", "-I", "--color", "--all", "--almost-all")
_FD_FLAGS = (
    "-01aFgHiILpsu --absolute-path --fixed-strings --follow --full-path --glob --hidden --ignore-case --no-ignore"
    " --no-ignore-vcs --print0 --prune --unrestricted"
)
_FD_VALUED = (
    "-e -t -E -d -S -j -c -o --extension --type --exclude --max-depth --min-depth --size --changed-within --color"
    " --changed-before --older --newer --owner --threads --search-path --max-results"
)
_FD_NARROWING = "-S -o -1 --size --changed-within --changed-before --older --newer --owner --max-results --prune"
_FD_RUNNERS = ("-x", "--exec", "-X", "--exec-batch")


def ls(sim: Simulation, command: Command) -> Outcome:
    options, cwd = parse(command.args, "-I -w -T --ignore --width"), command.cwd
    names = options.operands or (".",)
    follow = not options.has("-d")
    nodes = [sim.disk.find(cwd, name, follow=follow) or sim.disk.find(cwd, name, follow=False) for name in names]
    ok = True if all(nodes) else None
    if not all(sim.may_exist(cwd, name, in_doubt=True) for name in names):
        ok = False

    def listing() -> str:
        if any(flag not in _PLAIN_LS for flag, _ in options.flags):
            return UNKNOWN
        given = [WalkedPath(name, node) for name, node in zip(names, nodes, strict=True)]
        given = [entry for entry in given if entry.node or sim.may_exist(cwd, entry.name, in_doubt=True)]
        folders = [entry for entry in given if entry.is_folder and follow]
        if len(names) == 1 and (folders or (given and not known(cwd + names[0]) and not options.operands)):
            return _ordered(command, options, _held(options, given[0]))
        blocks = [_ordered(command, options, [entry for entry in given if entry not in folders])]
        blocks += [f"{entry.name}:\n{_ordered(command, options, _held(options, entry))}" for entry in folders]
        return Subset("\n".join(filter(None, blocks))) if folders else blocks[0]

    return Outcome(ok if sim.exact else None, lazy(listing))


def _held(options: Options, folder: WalkedPath) -> list[WalkedPath]:
    if not folder.node:
        return [WalkedPath(UNKNOWN, None)]
    hidden = options.has("-a", "-A", "--all", "--almost-all")
    nodes = [node for node in folder.node.entries() if hidden or not node.name.startswith(".")]
    dots = [WalkedPath(name, folder.node) for name in (".", "..") if options.has("-a", "--all")]
    entries = dots + [WalkedPath(node.name, node) for node in nodes]
    return [entry for entry in entries if not any(wildcard(pattern, entry.name) for pattern in options.values("-I"))]


def _ordered(command: Command, options: Options, entries: list[WalkedPath]) -> str:
    def spelt(entry: WalkedPath) -> str:
        return entry.slashed if options.has("-p") else entry.name

    reverse = options.has("-r")
    if not options.has("-t", "-S"):
        text = collated(command, map(spelt, entries), reverse=reverse)
        return Subset(text) if options.has("-U", "-v") else text
    keys = [modified(e.node) if options.has("-t") else (info := status(e.node)) and info.st_size for e in entries]
    ranked = sorted(zip([-(key or 0) for key in keys], map(spelt, entries), strict=True), reverse=reverse)
    text = joined(name for _, name in ranked)
    return Subset(text) if None in keys else text


def fd(sim: Simulation, command: Command) -> Outcome:
    args = command.args
    cut = next((index for index, arg in enumerate(args) if arg in _FD_RUNNERS), len(args))
    end = args.index(";", cut) if ";" in args[cut:] else len(args)
    options = sim.options(command, _FD_FLAGS, _FD_VALUED, args=(*args[:cut], *args[end + 1 :]))
    template = args[cut + 1 : end]
    if not template:
        separator = "\0" if options.has("-0", "--print0") else "\n"
        return Outcome(output=lazy(lambda: Subset(selected(sim, _found(sim, command, options), separator))))

    def run() -> Stream:
        found = [(name.rstrip("/"), wanted) for name, wanted in _found(sim, command, options) if wanted is not False]
        groups = [[name for name, _ in found]] if args[cut] in _FD_RUNNERS[2:] else [[name] for name, _ in found]
        if not all(wanted for _, wanted in found):
            sim.gap("which files fd selects is not known")
        with sim.unsure():
            runs = [sim.run(replace(command, argv=filled(template, group))) for group in groups if group]
        return concatenated([outcome.output for outcome in runs])

    if sim.changes_nothing(replace(command, argv=filled(template, [UNKNOWN]))):
        return Outcome(output=lazy(lambda: run()()))
    return Outcome(output=run())


def _found(sim: Simulation, command: Command, options: Options) -> list[tuple[str, bool | None]]:
    unrestricted = options.has("-u", "--unrestricted")
    found = []
    for root in [*options.operands[1:], *options.values("--search-path")] or [""]:
        root = sim.disk.absolute(command.cwd, root) if options.has("-a", "--absolute-path") else root
        if top := start(sim, command.cwd, root or ".", follow=True):
            entries = unignored(
                sim,
                command.cwd,
                replace(top, name=root),
                hidden=unrestricted or options.has("-H", "--hidden"),
                ignored=unrestricted or options.has("-I", "--no-ignore", "--no-ignore-vcs"),
                follow=options.has("-L", "--follow"),
                depth=number(options.value("-d", "--max-depth")),
            )
            entries = entries if top.node else [top]
            found += [(entry.slashed, _fd_wants(sim, command, options, entry)) for entry in entries]
    return found


def _fd_wants(sim: Simulation, command: Command, options: Options, entry: WalkedPath) -> bool | None:
    if not entry.node:
        return None
    pattern = options.first()
    text = sim.disk.absolute(command.cwd, entry.name) if options.has("-p", "--full-path") else entry.base
    any_case = options.has("-i", "--ignore-case") or not (re.search("[A-Z]", pattern) or options.has("-s"))
    if options.has("-g", "--glob"):
        named = None if "{" in pattern else wildcard(pattern or "*", text, ignore_case=any_case)
    else:
        compiled = regex(pattern, "fixed" if options.has("-F", "--fixed-strings") else "perl", ignore_case=any_case)
        named = compiled.search(text) if compiled else None
    types = ["l" if name == "symlink" else name[:1] for name in options.values("-t", "--type")]
    kind = TYPE_LETTERS.get(entry.node.kind)
    extensions = [f"*.{extension.lstrip('.')}" for extension in options.values("-e", "--extension")]
    return all_of([
        named,
        any_of([kind == name if name in "fdl" else None for name in types if name != "e"] or [True]),
        is_empty(entry) if "e" in types else True,
        any_of([wildcard(extension, entry.base, ignore_case=True) for extension in extensions] or [True]),
        negated(any_of([excludes(excluded, entry.name) for excluded in options.values("-E", "--exclude")])),
        entry.depth >= (number(options.value("--min-depth")) or 0),
        None if options.has(*_FD_NARROWING.split()) else True,
    ])  # fmt: skip


PROGRAMS: dict[str, Program] = {"ls": ls, "fd": fd, "fdfind": fd}
