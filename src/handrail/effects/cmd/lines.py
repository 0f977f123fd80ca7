"""Running cmd's lines: chains, conditions, loops, jumps, batch files and programs."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from handrail.effects import drives
from handrail.effects.cmd.builtins import BUILTINS, listed
from handrail.effects.cmd.console import Console
from handrail.effects.cmd.loops import rounds
from handrail.effects.command import NOTHING, UNKNOWN, UNKNOWN_STREAM, Command, Outcome, Stream, known
from handrail.effects.programs.streams import SUCCEEDED
from handrail.effects.programs.windows import run_cmd, run_native
from handrail.errors import LimitError
from handrail.syntax import cmd

MAX_CALLS = 16
MAX_JUMPS = 100  # to one label

_BUILTIN = re.compile(r"([a-z]*+)(?:(?=[\s,;=/]|$)|(?<=echo)(?=[.(:])|(?<=cd)(?=[.\\]))", re.IGNORECASE)
_PROGRAM = re.compile(r'((?:"[^"]*+"?|[^\s",;=])*+)(.*)', re.DOTALL)
_START = re.compile(r'\s*+(?:"[^"]*+")?(?:\s*+/(?:d\s*+("[^"]*+"|\S++)|\w++))*+', re.IGNORECASE)
_COMPARISONS = {
    "==": operator.eq,
    "equ": operator.eq,
    "neq": operator.ne,
    "lss": operator.lt,
    "leq": operator.le,
    "gtr": operator.gt,
    "geq": operator.ge,
}


class _Goto(Exception):
    def __init__(self, label: str) -> None:
        self.label = label


def run_text(console: Console, source: str, arguments: tuple[str, ...], depth: int = 0) -> Outcome:
    """Run a command line, or with `arguments` a batch file."""
    return _Batch(console, cmd.parse(source), depth).call(0, arguments)


class _Batch:
    def __init__(self, console: Console, lines: tuple[cmd.BatchLine, ...], depth: int) -> None:
        if depth > MAX_CALLS:
            raise LimitError(f"batch files call one another more than {MAX_CALLS} deep")
        self.console, self.sim, self.lines, self.depth = console, console.sim, lines, depth
        self.sim.step(len(lines) // 8)
        self.labels = {line.label: index for index, line in reversed(list(enumerate(lines))) if line.label}
        self.jumps: Counter[str] = Counter()
        self.tried: set[str] = set()

    def call(self, start: int, arguments: tuple[str, ...]) -> Outcome:
        before, self.console.arguments = self.console.arguments, arguments
        outcome = self._run_from(start)
        self.console.arguments = before
        return outcome

    def _run_from(self, index: int) -> Outcome:
        outcomes = [SUCCEEDED]
        while index < len(self.lines):
            line, index = self.lines[index], index + 1
            expanded = self.console.expand_line(line.source)
            self.sim.step(2 + len(expanded) // 16)
            try:
                for body in (one.body for one in ([line] if expanded == line.source else cmd.parse(expanded))):
                    if body:
                        outcomes.append(self._run(body, None))
            except _Goto as jump:
                outcomes.append(Outcome(output=NOTHING))
                self.jumps[jump.label] += 1
                if self.jumps[jump.label] > MAX_JUMPS:
                    self.sim.gap(f"the loop at :{jump.label} does not end")
                else:
                    index = self.labels.get(jump.label, len(self.lines))
        return _joined(outcomes)

    def _run(self, node: cmd.Node, stdin: Stream | None) -> Outcome:
        self.sim.step(10)
        match node:
            case cmd.Chain():
                return self._chain(node)
            case cmd.Conditional():
                return self._if(node)
            case cmd.ForLoop():
                return self._for(node)
        if len(self.console.places) == 1:
            return self._redirected(node, stdin)
        ends: list[str] = []
        for place in self.console.places:
            self.console.places = [place]
            with self.sim.unsure():
                self._redirected(node, stdin)
            ends += self.console.places
        self.console.may_be_in(ends)
        return Outcome()

    def _maybe(self, action: Callable[[], Outcome]) -> Outcome:
        """Follow something that may not happen. Where it jumps, follow it there, once."""
        console = self.console
        env, places = console.env, console.places
        with self.sim.unsure():
            try:
                action()
            except _Goto as jump:
                if jump.label in self.labels and jump.label not in self.tried:
                    self.tried.add(jump.label)
                    self._run_from(self.labels[jump.label])
                console.env, console.places = env, places
        console.env = {name: value if env.get(name, value) == value else UNKNOWN for name, value in console.env.items()}
        console.may_be_in(places + console.places)
        console.ok = None
        return Outcome()

    def _chain(self, chain: cmd.Chain) -> Outcome:
        console, before = self.console, self.console.places
        outcomes = [self._run(chain.first, None)]
        stayed: list[str] = []  # where it is if a `cd` before `&&` failed
        for joint, node in chain.rest:
            ok = outcomes[-1].ok
            if joint == "&&" and ok is None and console.places[1:] == before:
                stayed, console.places = stayed + before, console.places[:1]
            elif joint in ("&", "||"):
                console.may_be_in(console.places + stayed)
            before = console.places
            if joint == "|":
                outcomes.append(self._run(node, outcomes.pop().output))
            elif joint == "&" or ok == (joint == "&&"):
                outcomes.append(self._run(node, None))
            elif ok is None:
                outcomes.append(self._maybe(partial(self._run, node, None)))
        console.may_be_in(console.places + stayed)
        return _joined(outcomes)

    def _if(self, node: cmd.Conditional) -> Outcome:
        holds = self._test(node)
        if holds is None:
            for branch in filter(None, (node.then, node.otherwise)):
                self._maybe(partial(self._run, branch, None))
            return Outcome()
        chosen = node.then if holds != node.negated else node.otherwise
        return self._run(chosen, None) if chosen else SUCCEEDED

    def _test(self, node: cmd.Conditional) -> bool | None:
        console = self.console
        operands = [console.expand_command(operand) for operand in node.operands]
        if not all(map(known, operands)) or node.test == "cmdextversion":
            return None
        if node.test == "exist":
            path = console.path(re.sub(r'\\nul"?$', r"\\", operands[0], flags=re.IGNORECASE))
            return None if drives.exists(self.sim, path) is None else bool(listed(self.sim, path))
        if node.test == "defined":
            value = console.variable(operands[0])
            return bool(value) if known(value) else None
        if node.test == "errorlevel":
            return not console.ok if operands[0] == "1" and console.ok is not None else None
        if node.test != "==" and all(re.fullmatch(r"-?[0-9]{1,10}", operand) for operand in operands):
            return bool(_COMPARISONS[node.test](*map(int, operands)))
        return bool(_COMPARISONS[node.test](*(text.lower() if node.any_case else text for text in operands)))

    def _for(self, node: cmd.ForLoop) -> Outcome:
        console, outer = self.console, self.console.loop
        outcomes = [SUCCEEDED]
        try:
            for values in rounds(console, node, self._output_of):
                console.loop = outer | {chr(ord(node.variable) + offset): text for offset, text in enumerate(values)}
                body = partial(self._run, node.body, None)
                outcomes.append(body() if all(map(known, values)) else self._maybe(body))
        finally:
            console.loop = outer
        return _joined(outcomes)

    def _output_of(self, text: str) -> str:
        return self.sim.interpret("cmd", text, self._command(("cmd",), None)).output()

    def _redirected(self, node: cmd.Simple | cmd.Parenthesized, stdin: Stream | None) -> Outcome:
        console, sim = self.console, self.sim
        files: list[tuple[cmd.Redirection, str]] = []
        for redirect in node.redirects:
            path = console.path(console.expand_command(redirect.target))
            if redirect.operator == "<":
                stdin = drives.read(sim, path)
                continue
            files.append((redirect, path))
            if redirect.operator == ">":
                drives.write(sim, path, NOTHING)
        if isinstance(node, cmd.Parenthesized):
            outcome = _joined([SUCCEEDED, *(self._run(inner, stdin) for inner in node.body)])
        else:
            outcome = self._simple(console.expand_command(node.text).lstrip(" \t@"), stdin)
        for redirect, path in files:
            content = outcome.output if redirect.stream == "1" else UNKNOWN_STREAM
            drives.put(sim, path, content, appends=redirect.operator != ">")
            outcome = replace(outcome, output=NOTHING) if redirect.stream == "1" else outcome
        console.ok = outcome.ok
        return outcome

    def _simple(self, text: str, stdin: Stream | None) -> Outcome:
        found = _BUILTIN.match(text)
        name, rest = (found[1].lower(), text[found.end() :]) if found and (found[1] or not text) else (UNKNOWN, "")
        if name in BUILTINS:
            return BUILTINS[name](self.console, rest)
        if name in ("goto", "exit"):
            label = "".join(cmd.words(rest)[:1]).lstrip(":").lower() if name == "goto" else ""
            if not known(label):
                self.sim.gap("the label of a goto is not known")
                return Outcome()
            raise _Goto(label)
        if name == "call" and (words := cmd.words(rest)):
            if (start := self.labels.get(words[0].lower().removeprefix(":"))) is None or words[0][0] != ":":
                return self._simple(self.console.expand_line(rest.lstrip()), stdin)
            arguments = (*(self.console.arguments[:1] or words[:1]), *words[1:])
            return _Batch(self.console, self.lines, self.depth + 1).call(start, arguments)
        if name == "start" and (options := _START.match(rest)):
            folder = f"cd /d {options[1]} && " if options[1] else ""
            self.sim.interpret("cmd", folder + rest[options.end() :], self._command(("cmd",), None))
            return Outcome()
        if re.fullmatch(r"[A-Za-z]:\s*", text):
            return BUILTINS["cd"](self.console, "/d " + text)
        return self._program(text, stdin)

    def _program(self, text: str, stdin: Stream | None) -> Outcome:
        word, rest = _PROGRAM.findall(text)[0]
        name, path = word.replace('"', ""), self.console.path(word)
        if started := re.match(r"(?i)(?:.*[\\/])?cmd(?:\.exe)?(?=/|$)", name):
            return run_cmd(self.sim, name[started.end() :] + rest, self._command(("cmd",), stdin))
        for script in (path + suffix for suffix in ("", ".bat", ".cmd")):
            if script.lower().endswith((".bat", ".cmd")) and drives.node(self.sim, script):
                with self.sim.script(drives.ROOT, script) as source:
                    if source is not None:
                        return run_text(self.console, source, (script, *cmd.words(rest)), self.depth + 1)
        return run_native(self.sim, self._command((name, *cmd.arguments(rest)), stdin))

    def _command(self, argv: tuple[str, ...], stdin: Stream | None) -> Command:
        return Command(argv, self.console.cwd, self.console.env, stdin)


def _joined(outcomes: list[Outcome]) -> Outcome:
    return Outcome(outcomes[-1].ok, lambda: "".join(outcome.output() for outcome in outcomes))
