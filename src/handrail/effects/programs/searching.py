"""grep and ripgrep. Nothing is searched unless something uses the answer."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from handrail.effects.command import NOTHING, UNKNOWN, Command, Outcome, known
from handrail.effects.logic import all_of, any_of, negated
from handrail.effects.options import ANY, Options, parse
from handrail.effects.programs.patterns import Dialect, path_wildcard, regex, wildcard
from handrail.effects.programs.streams import Subset, content, derived_from, lazy, lines, number, selected
from handrail.effects.programs.walking import WalkedPath, descendants, start, unignored
from handrail.effects.simulation import Program, Simulation

MAX_SEARCHED = 32 * 1024 * 1024  # characters, for the whole call; further files may or may not match

_SHARED = "-e -f -m -A -B -C -d --regexp --file --max-count --after-context --before-context --context"
_GREP_VALUED = f"{_SHARED} -D --include --exclude --exclude-dir --exclude-from --label --directories"
_RG_VALUED = (
    f"{_SHARED} -g -t -T -j -M -r -E --glob --iglob --type --type-not --max-depth --sort --replace --pre --color"
    " --max-columns --max-filesize --ignore-file --type-add --threads --encoding"
)
_RESHAPING = ("-A", "-B", "-C", "-b", "--after-context", "--before-context", "--context", "--json", "--replace")
_NARROWING = ("--exclude-from", "--max-filesize", "--ignore-file", "--iglob", "-T", "--type-not")
_TYPES = {"py": "py pyi", "js": "js jsx mjs cjs vue", "ts": "ts tsx mts cts", "go": "go", "rust": "rs", "md": "md mdx"}

Matcher = Callable[[str], bool | None]
Candidates = Callable[[], Iterator[tuple[WalkedPath, bool | None]]]  # each file, and whether it is searched


def grep(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, _GREP_VALUED)
    name = os.path.basename(command.argv[0])
    dialect: Dialect = "basic"
    if "fgrep" in name:
        dialect = "fixed"
    elif options.has("-P", "--perl-regexp"):
        dialect = "perl"
    elif options.has("-E", "--extended-regexp") or "egrep" in name:
        dialect = "extended"
    patterns, roots = _patterns(sim, command, options)
    follow = options.has("-R", "--dereference-recursive")
    recursive = follow or options.has("-r", "--recursive") or options.value("-d", "--directories") == "recurse"

    def candidates() -> Iterator[tuple[WalkedPath, bool | None]]:
        for root in roots or [""]:
            top = start(sim, command.cwd, root or ".", follow=True)
            if top and recursive:
                entries = descendants(sim, command.cwd, replace(top, name=root) if top.node else top, follow=follow)
                yield from ((entry, _grep_wants(options, entry)) for entry in entries)
            elif top:
                yield replace(top, name=root), _grep_wants(options, top)

    matcher = _matcher(options, patterns, dialect)
    listing = options.has("-L", "--files-without-match")
    return _search(sim, command, options, matcher, candidates if roots or recursive else None, unmatched=listing)


def rg(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, ANY, _RG_VALUED)  # these two are all that start a program
    if any(flag in ("--pre", "--hostname-bin") for flag, _ in options.flags):
        return sim.opaque(command)
    only_files = ("--files", "") in options.flags
    patterns, roots = ((lambda: [""]), options.operands) if only_files else _patterns(sim, command, options)
    unrestricted = len(options.values("-u", "--unrestricted"))

    def candidates() -> Iterator[tuple[WalkedPath, bool | None]]:
        for root in roots or [""]:
            top = start(sim, command.cwd, root or ".", follow=True)
            if top and top.is_folder:
                entries = unignored(
                    sim,
                    command.cwd,
                    replace(top, name=root),
                    hidden=unrestricted > 1 or options.has("-.", "--hidden"),
                    ignored=unrestricted > 0 or options.has("--no-ignore", "--no-ignore-vcs"),
                    follow=options.has("-L", "--follow"),
                    depth=number(options.value("-d", "--max-depth")),
                )
                yield from ((entry, _rg_wants(options, entry)) for entry in entries)
            elif top:
                yield top, True

    end = "\0" if options.has("-0", "--null") else "\n"
    if only_files:
        return Outcome(output=lazy(lambda: Subset(selected(sim, ((e.name, w) for e, w in _files(candidates)), end))))
    piped = command.stdin is not None and not roots
    unmatched = options.has("--files-without-match")
    matcher = _matcher(options, patterns, "perl")
    outcome = _search(sim, command, options, matcher, None if piped else candidates, unmatched=unmatched)
    if options.has("-r"):
        return Outcome()
    return outcome if piped else replace(outcome, output=lambda: Subset(outcome.output()))


def _patterns(sim: Simulation, command: Command, options: Options) -> tuple[Callable[[], list[str]], tuple[str, ...]]:
    """Return the patterns, to be read when wanted, and the operands that are left."""
    given = options.values("-e", "--regexp")
    files = [content(sim, command, name) for name in options.values("-f", "--file")]
    if not given and not files:
        return lambda: options.first().split("\n"), options.operands[1:]
    return lambda: [*given, *(line for file in files for line in lines(file()))], options.operands


def _matcher(options: Options, patterns: Callable[[], list[str]], dialect: Dialect) -> Callable[[], Matcher]:
    def make() -> Matcher:
        texts = patterns()
        around = r"(?<!\w){}(?!\w)" if options.has("-w", "--word-regexp") else "{}"
        around = "^{}$" if options.has("-x", "--line-regexp") else around
        smart = options.has("-S", "--smart-case") and not any(map(str.isupper, "".join(texts)))
        ignore_case = smart or options.has("-i", "--ignore-case")
        kind = "fixed" if options.has("-F", "--fixed-strings") else dialect
        compiled = [regex(text, kind, ignore_case=ignore_case, around=around) for text in texts]
        if len(compiled) > 1000 or options.has("-U", "--multiline"):
            return lambda _: None
        flip = negated if options.has("-v", "--invert-match") else lambda answer: answer
        return lambda line: flip(any_of([one.search(line) if one else None for one in compiled]))

    return make


def _search(
    sim: Simulation,
    command: Command,
    options: Options,
    matcher: Callable[[], Matcher],
    candidates: Candidates | None,
    *,
    unmatched: bool,
) -> Outcome:
    """Search the candidates, or with none the standard input."""
    separator = "\0" if options.has("-z", "--null-data") else "\n"
    stdin = content(sim, command, "-")

    def names() -> str:
        matches = matcher()
        found = ((entry, wanted, _holds(sim, entry, matches)) for entry, wanted in _files(candidates))
        answers = ((entry.name, all_of([wanted, negated(has) if unmatched else has])) for entry, wanted, has in found)
        return selected(sim, answers, "\0" if options.has("-Z", "-0", "--null") else "\n")

    def matching_lines() -> str:
        files = list(_files(candidates))
        if options.has(*_RESHAPING, "-o", "--only-matching", "-c", "--count") or not all(e.node for e, _ in files):
            return UNKNOWN
        several = len(files) > 1 or any(entry.depth for entry, _ in files) or options.has("-H", "--with-filename")
        labelled = several and not options.has("-h", "--no-filename")
        numbered, sure = options.has("-n", "--line-number"), None if options.has("-m", "--max-count") else True
        texts = [(entry.name, _text(sim, entry), wanted) for entry, wanted in files]
        matches = matcher()
        answers = (
            (
                (f"{name}:" if labelled else "") + (f"{index}:{line}" if numbered else line),
                all_of([answer, wanted, sure]),
            )
            for name, text, wanted in (texts if candidates else [("(standard input)", stdin(), True)])
            for index, line in enumerate(lines(text, separator), 1)
            if (answer := matches(line)) is not False
        )
        return derived_from("" if candidates else stdin(), selected(sim, answers, separator))

    if options.has("-q", "--quiet", "--silent"):
        # Worked out only for one plain file, as in `if grep -q` and `find -exec grep -q`.
        named = candidates and sim.exact and sim.disk.is_file(command.cwd, "".join(options.operands[1:]))
        found = [all_of([w, _holds(sim, e, matcher())]) for e, w in _files(candidates)] if named else [None]
        return Outcome(any_of(found), NOTHING)
    listing = candidates and (unmatched or options.has("-l", "--files-with-matches"))
    return Outcome(output=lazy(names if listing else matching_lines))


def _files(candidates: Candidates | None) -> Iterator[tuple[WalkedPath, bool | None]]:
    if candidates:
        for entry, wanted in candidates():
            if wanted is not False and (not entry.node or entry.node.is_file):
                yield entry, wanted


def _text(sim: Simulation, entry: WalkedPath) -> str:
    searched = sim.memory.get(_text, 0)
    text = entry.node.reader()() if entry.node and searched < MAX_SEARCHED else UNKNOWN
    sim.memory[_text] = searched + len(text)
    return text


def _holds(sim: Simulation, entry: WalkedPath, matches: Matcher) -> bool | None:
    text = _text(sim, entry)
    found: bool | None = False
    for line in lines(text):
        if answer := matches(line):
            return None if "\0" in text else True  # whether a binary file counts depends on the tool
        found = None if answer is None else found
    return found


def _grep_wants(options: Options, entry: WalkedPath) -> bool | None:
    folders = entry.name.split("/")[-entry.depth - 1 : -1] if entry.depth else []
    included = [wildcard(pattern, entry.base) for pattern in options.values("--include")]
    excluded = [wildcard(pattern, entry.base) for pattern in options.values("--exclude")]
    excluded += [wildcard(pattern.rstrip("/"), name) for pattern in options.values("--exclude-dir") for name in folders]
    return all_of([any_of(included or [True]), negated(any_of(excluded)), None if options.has(*_NARROWING) else True])


def _rg_wants(options: Options, entry: WalkedPath) -> bool | None:
    globs, name = options.values("-g", "--glob"), entry.name.removeprefix("./")
    included = [path_wildcard(glob, name) for glob in globs if not glob.startswith("!")]
    excluded = [excludes(glob[1:], name) for glob in globs if glob.startswith("!")]
    extension = os.path.splitext(name)[1][1:]
    types = [
        extension in _TYPES[t].split() if t in _TYPES and known(name) else None for t in options.values("-t", "--type")
    ]
    sure = None if options.has(*_NARROWING) else True
    return all_of([any_of(included or [True]), negated(any_of(excluded)), any_of(types or [True]), sure])


def excludes(pattern: str, path: str) -> bool | None:
    """Tell whether a pattern matches a path or a folder above it."""
    ends = [found.start() for found in re.finditer("/|$", path)]
    return any_of([path_wildcard(pattern.rstrip("/"), path[:end]) for end in ends])


PROGRAMS: dict[str, Program] = {**dict.fromkeys(("grep", "egrep", "fgrep"), grep), "rg": rg}
