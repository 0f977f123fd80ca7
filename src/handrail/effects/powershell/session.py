"""What a running PowerShell knows, and how it goes down several ways at once when it cannot tell which is taken."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, Command, known
from handrail.effects.effect_log import MAX_STEPS
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.values import Either, FileItem, Value, collected, either, items, lines, possible, text
from handrail.effects.simulation import Simulation
from handrail.errors import ParseError
from handrail.syntax.powershell import parse
from handrail.syntax.powershell.tree import Body, ScriptBlock, Statement

Sink = list[Value] | None  # None is the screen, and so nothing needs to be worked out for it
Scopes = list[dict[str, Value]]
Way = Callable[[Sink], object]

STACK = "global:pushed locations"  # kept with the variables, so that each way has its own
_READ_ONLY = frozenset({"home", "pid", "host", "pshome", "true", "false", "error", "psversiontable", "iswindows"})
_PROFILES = os.path.join(*(("Documents", "PowerShell") if drives.WINDOWS else (".config", "powershell")))
_SCOPE = re.compile(r"(global|script|local|private|using|variable):(.*)", re.DOTALL)
_PROVIDER = re.compile(r"(?:[\w.]+\\)?(\w\w+)::?[\\/]?(.*)", re.DOTALL)


class FlowControl(Exception):
    """A `break`, `continue`, `return`, `exit` or `throw`, or an "error", which ends only its own statement."""

    def __init__(self, keyword: str, label: str = "") -> None:
        self.keyword, self.label = keyword, label


def emit(out: Sink, value: Value) -> None:
    if out is not None:
        out += items(value)


class Runspace:
    def __init__(
        self, sim: Simulation, command: Command, run_statement: Callable[[Runspace, Statement, Sink], None]
    ) -> None:
        self.sim, self.command = sim, command
        self.step = partial(run_statement, self)
        self.scopes: Scopes = [
            {
                "pwd": FileItem(command.cwd, place=True),
                "home": sim.locations.home,
                "true": True,
                "false": False,
                "pid": "XXXXX",
                "profile": os.path.join(sim.locations.home, _PROFILES, "Microsoft.PowerShell_profile.ps1"),
                "psscriptroot": "",
                "erroractionpreference": "Continue",
                "whatifpreference": False,
                "_": None,
                STACK.removeprefix("global:"): "",
            }
        ]
        self.functions: dict[str, ScriptBlock] = {}
        self.aliases: dict[str, str] = {}
        self.impacts: dict[int, tuple[object, Impact]] = {}
        self.calls: list[ScriptBlock] = []
        self.departed: list[tuple[FlowControl, Scopes]] = []  # the ways that have left, until each lands
        self.may_have_moved: tuple[Value, Value, Value] | None = None  # `$PWD` in doubt, and its new and old values
        self.ok: bool | None = True
        self.trapped = False
        self.doubts = self.tries = self.stand_ins = 0

    @property
    def cwd(self) -> str:
        return text(self.scopes[0]["pwd"])

    @property
    def stops(self) -> bool:
        return text(self.get("erroractionpreference")).lower() == "stop"

    def get(self, name: str) -> Value:
        """A variable that the call has not set is unknown, since an earlier call may have set it."""
        if scoped := _SCOPE.match(name):
            name = scoped[2]
            if scoped[1] == "global":
                return self.scopes[0].get(name, UNKNOWN)
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        if name.startswith("env:"):
            return drives.variable(self.sim, self.command.env, name[4:]) or None
        if name == "?":
            return UNKNOWN if self.ok is None else self.ok
        return None if name == "null" else UNKNOWN

    def set(self, name: str, value: Value) -> None:
        scope = self.scopes[0 if name.startswith("env:") else -1]
        if scoped := _SCOPE.match(name):
            name = scoped[2]
            if scoped[1] in ("global", "script"):
                scripts = [one for one in self.scopes if scoped[1] == "script" and "pscommandpath" in one]
                scope = (scripts or self.scopes[:1])[-1]
        if name in _READ_ONLY:
            raise FlowControl("error")
        if name not in ("null", "pwd"):
            scope[name] = value

    def undecided(self, names: Iterable[str]) -> str | None:
        """Return the first of the variables that has several possible values."""
        return next((name for name in names if isinstance(value := self.get(name), Either) and value.options[1:]), None)

    def decide(self, name: str, value: Value) -> None:
        """Give a variable one of its possible values, in the scope that holds it."""
        name = scoped[2] if (scoped := _SCOPE.match(name)) else name
        next(scope for scope in reversed(self.scopes) if name in scope)[name] = value

    def suppose(self, ok: bool) -> None:
        """Go on as if the last command succeeded, or failed. For Set-Location that decides where the shell is."""
        self.ok = ok
        if self.may_have_moved and self.may_have_moved[0] is self.scopes[0]["pwd"]:
            _, new, old = self.may_have_moved
            self.scopes[0]["pwd"] = new if ok else old

    def move_process(self, path: str) -> None:
        self.command = replace(self.command, cwd=path)

    def program(self, argv: Sequence[str]) -> Command:
        env = dict(self.command.env)
        for name, value in self.scopes[0].items():
            if name.startswith("env:"):
                env = drives.with_variable(env, name[4:].upper(), text(value))
        return Command(tuple(argv), self.cwd, env)

    def path(self, name: Value) -> str:
        """Return the absolute path of a name that is given to a cmdlet."""
        if isinstance(name, FileItem):
            return name.path
        spelt = text(name)
        if drive := _PROVIDER.match(spelt):
            roots = {"temp": os.path.join(self.sim.disk.temporary, ""), "filesystem": ""}
            spelt = roots.get(drive[1].lower(), UNKNOWN + os.sep) + drive[2]
        elif re.match(r"~([\\/]|$)", spelt):
            spelt = self.sim.locations.home + spelt[1:]
        return drives.resolve(self.sim, self.cwd, spelt)

    def read(self, path: str) -> str:
        """Reading is rationed, so that an edit of many files stays within the limit on steps."""
        content = drives.read(self.sim, path)() if self.sim.steps < MAX_STEPS / 3 else UNKNOWN
        self.sim.step(content.count("\n") // 16 + len(content) // 1024)
        return content

    def read_lines(self, path: str) -> list[Value]:
        return lines(self.read(path))

    def parse(self, source: str) -> ScriptBlock | None:
        """Parse text that the script itself runs. If that fails, the rest of the script is still followed."""
        self.sim.step(len(source) // 2)
        if not known(source):
            self.sim.gap("the PowerShell text that it runs is not wholly known")
        try:
            return parse(source)
        except ParseError:
            self.sim.interpret("pwsh", source, self.program(["pwsh"]))  # which notes what cannot be parsed
            return None

    def run(self, body: Body, out: Sink) -> None:
        with self.in_turn() as check:
            for statement in body:
                if self.tries or (self.stops and not self.trapped):
                    self.step(statement, out)
                else:
                    with self.landing("error", "throw" if self.trapped else "error") as failed:
                        self.step(statement, out)
                    self.ok = False if failed else self.ok
                check()

    def output_of(self, block: ScriptBlock, subject: Value) -> list[Value]:
        """Run a block in this scope with `$_` set, as ForEach-Object does."""
        output: list[Value] = []
        self.run_on(block, subject, output)
        return output

    def run_on(self, block: ScriptBlock, subject: Value, out: Sink) -> None:
        self.sim.step(4)
        with self.subject(subject), self.landing("return"):
            self.run((*block.begin, *(block.process or ()), *block.end), out)
        self.ok = None

    @contextmanager
    def subject(self, value: Value) -> Iterator[None]:
        before, self.scopes[-1]["_"] = self.get("_"), value
        try:
            yield
        finally:
            self.scopes[-1]["_"] = before

    @contextmanager
    def doubting(self) -> Iterator[None]:
        left: FlowControl | None = None
        self.doubts += 1
        with self.sim.unsure():
            try:
                yield
            except FlowControl as leaving:
                left = leaving
        self.doubts -= 1
        if left:
            raise left

    def fork(self, ways: Sequence[Way], out: Sink) -> None:
        """Follow each of the ways from here, and go on with what is true after any of them."""
        start, ends, outputs, left = self.scopes, [], [], []
        for way in ways:
            self.sim.step(8 + sum(map(len, start)) // 4)
            self.scopes = [dict(scope) for scope in start]
            output: list[Value] = []
            try:
                with self.doubting():
                    way(None if out is None else output)
                ends.append(self.scopes)
            except FlowControl as leaving:
                left.append((leaving, self.scopes))
            outputs.append(output)
        if out is not None and any(outputs):
            out.append(Either(tuple(output[0] if len(output) == 1 else output for output in outputs)))
        last = None if ends else left.pop()
        self.departed += [way for way in left if self._lands(way[0])]
        self.scopes, self.ok = last[1] if last else self._merged(ends), None
        if last:
            if not self._lands(last[0]) and left and self._lands(left[-1][0]):
                last = self.departed.pop()
                self.scopes = last[1]
            raise last[0]

    def maybe(self, way: Way, out: Sink) -> None:
        self.fork([way, lambda _: None], out)

    def may_leave(self, keyword: str) -> None:
        def leave(_out: Sink) -> None:
            raise FlowControl(keyword)

        self.maybe(leave, None)

    def each(self, values: Value, action: Callable[[Value, Sink], object], out: Sink) -> None:
        """Act on every item, allowing for those that may not be there."""
        with self.in_turn() as check:
            for value in self.affordable(values, 80):
                self.sim.step(4)
                if isinstance(value, Either):
                    self.fork([partial(self.each, option, action) for option in value.options], out)
                elif value == UNKNOWN or (isinstance(value, FileItem) and UNKNOWN in value.path):
                    self.maybe(partial(action, value), out)
                else:
                    action(value, out)
                check()

    def affordable(self, values: Value, cost: int) -> list[Value]:
        """Return the items. Too many to go through become unknown ones, which for files lie under their folder."""
        found = list(items(values))
        if len(found) > 100 and self.sim.steps + len(found) * cost > MAX_STEPS * 0.9:
            folders = [os.path.dirname(one.path) for one in possible(found) if isinstance(one, FileItem)]
            with suppress(ValueError):  # there are none, or they are on several drives
                return [FileItem(os.path.join(os.path.commonpath(folders), UNKNOWN))]
            return [UNKNOWN]
        return found

    def map(self, values: Value, change: Callable[[Value], list[Value]]) -> list[Value]:
        """Like `each`, for work that alters no variable and no file."""
        found: list[Value] = []
        for value in items(values):
            self.sim.step()
            if not isinstance(value, Either):
                found += change(value)
            elif any(options := [self.map(option, change) for option in value.options]):
                found.append(Either(tuple(collected(option) if option else [] for option in options)))
            elif not any(value.options):
                found.append(value)
        return found

    @contextmanager
    def in_turn(self) -> Iterator[Callable[[], None]]:
        """Yield a check to make after each step: once a way has left, the later steps may not run."""
        count, doubted = len(self.departed), False

        def check() -> None:
            nonlocal doubted
            if len(self.departed) > count and not doubted:
                doubted = True
                stack.enter_context(self.doubting())

        with ExitStack() as stack:
            yield check

    @contextmanager
    def landing(self, *keywords: str, label: str = "") -> Iterator[list[FlowControl]]:
        """Be where those that leave by these keywords go on. The list is given the one that surely did."""
        count, landed = len(self.departed), list[FlowControl]()
        try:
            yield landed
        except FlowControl as leaving:
            if leaving.keyword in keywords and leaving.label in ("", label):
                landed.append(leaving)
            elif any(way.keyword in keywords for way, _ in self.departed[count:]):
                if self._lands(leaving):
                    self.departed.append((leaving, self.scopes))
            else:
                raise
        if len(self.departed) > count:
            ways = self.departed[count:]
            ours = [way for way in ways if way[0].keyword in keywords and way[0].label in ("", label)]
            self.departed[count:] = [way for way in ways if not any(way is one for one in ours)]
            self.scopes = self._merged([self.scopes, *(scopes for _, scopes in ours)])

    def _lands(self, leaving: FlowControl) -> bool:
        if leaving.keyword == "exit":
            return any("pscommandpath" in scope for scope in self.scopes[1:])
        return leaving.keyword != "throw" or self.tries > 0 or self.trapped

    def _merged(self, ends: list[Scopes]) -> Scopes:
        merged = ends[0]
        for other in ends[1:]:
            for depth, (ours, theirs) in enumerate(zip(merged, other, strict=False)):
                self.sim.step(len(ours) // 4)
                for name in ours.keys() | theirs.keys():
                    if name not in ours or name not in theirs or ours[name] is not theirs[name]:
                        self.scopes = merged[:depth]
                        outer = self.get(name)
                        ours[name] = either([ours.get(name, outer), theirs.get(name, outer)])
                        self.sim.step(len(items(ours[name])) // 8)
        return merged
