"""The state of a shell on one of the branches that it may take."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from handrail.effects.bash.limits import ITEMS_PER_STEP, MAX_CALL_DEPTH, MAX_VARIABLES
from handrail.effects.bash.streams import Sink, Source
from handrail.effects.bash.text import NONEMPTY, plain, slashed
from handrail.effects.command import UNKNOWN, Command, Stream
from handrail.effects.simulation import Simulation
from handrail.errors import LimitError
from handrail.syntax.bash.tree import Node

Array = Mapping[int | str, str]
Status = int | None  # None when the command may have either succeeded or failed
FAILURE = -1  # some status other than 0
ZSH = "zsh"  # an option of our own


class Variable(NamedTuple):
    value: str | Array | None  # None when it is unset
    flags: str = ""  # the letters of `declare`


UNSEEN = Variable(UNKNOWN, "?")  # never met, so it may be unset too
_NUMBERS = "RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME LINENO BASHPID PPID UID EUID"
_PRESET = {
    **dict.fromkeys(f"{_NUMBERS} BASH_VERSION HOSTNAME HOSTTYPE OSTYPE".split(), Variable(NONEMPTY)),
    "BASH": Variable("/bin/bash"),
    "IFS": Variable(" \t\n"),
    "OPTIND": Variable("1"),
}


class Undecided(Exception):
    """A command turns on whether an unknown variable is empty, and has to be followed once for each answer."""


class Failed(Exception):
    """A command cannot be carried out. With `fatal`, the shell ends."""

    def __init__(self, *, fatal: bool = False) -> None:
        self.fatal = fatal


@dataclass(slots=True)
class ShellProcess:
    """What the branches of a shell, and its subshells, share."""

    sim: Simulation
    follow: Callable[[Node, Branches], Branches]
    alone: bool  # nothing runs after it has ended
    doubt: int = 0  # how many branches that may not run are open
    tested: int = 0  # how many conditions are open; `set -e` does not act in them
    calls: list[object] = field(default_factory=list)
    scratch: set[str] = field(default_factory=set)  # the variables that hold a temporary path on some branch
    unlisted: dict[str, LimitError] = field(default_factory=dict)  # stand-ins for more names than can be listed
    choices: set[str] = field(default_factory=set)  # substituted lists, of which only one line may really be there

    def unsure(self, *, when: bool = True) -> AbstractContextManager[None]:
        return self._unsure() if when else nullcontext()

    @contextmanager
    def calling(self, call: object) -> Iterator[None]:
        if len(self.calls) == MAX_CALL_DEPTH:
            raise LimitError(f"functions, `eval` and `source` call one another more than {MAX_CALL_DEPTH} deep")
        self.calls.append(call)
        try:
            yield
        finally:
            self.calls.pop()

    @contextmanager
    def _unsure(self) -> Iterator[None]:
        self.doubt += 1
        try:
            with self.sim.unsure():
                yield
        finally:
            self.doubt -= 1


@dataclass(eq=False)
class Shell:
    """Its tables are replaced and never changed, so that forks can share them."""

    process: ShellProcess
    cwd: str  # with links resolved, unlike $PWD
    argv: tuple[str, ...]
    env: Mapping[str, str]
    variables: Mapping[str, Variable]
    descriptors: Mapping[int, Source | Sink | None]
    offsets: Mapping[Source, int] = field(default_factory=dict)
    functions: Mapping[str, Node] = field(default_factory=dict)
    traps: Mapping[str, str] = field(default_factory=dict)
    options: frozenset[str] = frozenset()
    stack: tuple[str, ...] = ()  # of `pushd`
    scopes: tuple[Mapping[str, Variable], ...] = ()  # for each open function, what its locals hide
    loops: int = 0
    status: Status = 0
    halt: Literal["", "break", "continue", "return", "exit"] = ""
    levels: int = 0  # how many loops the halt leaves
    filled: Mapping[str, bool] = field(default_factory=dict)  # what this branch takes unknown variables to be
    folders: frozenset[str] = frozenset()  # those that are surely there on this branch, whatever the others did

    @property
    def sim(self) -> Simulation:
        return self.process.sim

    def fork(self) -> Shell:
        twin = object.__new__(Shell)
        vars(twin).update(vars(self))
        return twin

    def ending(self, status: Status) -> Branches:
        self.status = status
        return [self]

    def answering(self, holds: int | None) -> Branches:
        """End as a test or a sum does: with 0 if it is true."""
        return self.ending(None if holds is None else int(not holds))

    def failing(self, failure: Failed) -> Branches:
        self.halt = "exit" if failure.fatal else ""
        return self.ending(1)

    def resolved(self, name: str) -> str:
        """Follow a name that `declare -n` made stand for another."""
        found = self.variables.get(name)
        return found.value if found and "n" in found.flags and isinstance(found.value, str) else name

    def variable(self, name: str) -> Variable:
        if found := self.variables.get(name) or _PRESET.get(name):
            return found
        return Variable(self.env[name], "x") if name in self.env else UNSEEN

    def get(self, name: str) -> str | None:
        value = self.variable(self.resolved(name)).value
        return value if value is None or isinstance(value, str) else value.get(0)

    def set(self, name: str, value: str | Array | None) -> None:
        name = self.resolved(name)
        flags = self.variable(name).flags
        if "r" in flags:
            self.sim.gap(f"{name} is read-only")
            raise Failed
        self.store(name, Variable(value, flags.replace("?", "")))

    def store(self, name: str, variable: Variable) -> None:
        if len(self.variables) > MAX_VARIABLES:
            raise LimitError(f"it sets more than {MAX_VARIABLES} variables")
        self.sim.step(1 + (len(self.variables) + len(variable.value or "")) // ITEMS_PER_STEP)
        self.variables = {**self.variables, name: variable}
        if name in self.filled:
            self.filled = {other: filled for other, filled in self.filled.items() if other != name}
        if "x" in variable.flags or name in self.env:
            passed = variable.value if "x" in variable.flags and isinstance(variable.value, str) else ""
            self.env = {**self.env, name: UNKNOWN if variable is UNSEEN else plain(passed)}

    def set_arguments(self, arguments: tuple[str, ...]) -> None:
        self.sim.step(len(arguments) // ITEMS_PER_STEP)
        self.argv = (self.argv[0], *arguments)
        self.filled = {name: filled for name, filled in self.filled.items() if not name.isdigit()}

    def command(self, argv: tuple[str, ...]) -> Command:
        source = self.descriptors.get(0)
        stdin = source.rest(self.offsets.get(source, 0)) if isinstance(source, Source) else None
        return Command(tuple(map(plain, argv)), self.cwd, self.env, stdin)

    def print(self, stream: Stream, descriptor: int = 1) -> None:
        if isinstance(sink := self.descriptors.get(descriptor), Sink):
            sink.write(stream, self.process.doubt)


Branches = list[Shell]


def start(process: ShellProcess, command: Command, output: Sink) -> Shell:
    sim, env, cwd = process.sim, command.env, command.cwd
    spelt = env.get("PWD", cwd)
    variables = {
        "PWD": Variable(slashed(spelt if spelt != cwd and sim.disk.locate(cwd, spelt) == cwd else cwd), "x"),
        "HOME": Variable(slashed(env.get("HOME", sim.locations.home)), "x"),
        "OLDPWD": Variable(UNKNOWN),
        "BASH_SOURCE": Variable(command.argv[0]),
    }
    if "SHELL" not in env:  # bash sets it itself
        variables["SHELL"] = Variable("/bin/bash")
    shell = Shell(process, cwd, command.argv, env, variables, {0: command.stdin and Source(command.stdin), 1: output})
    if sim.zsh:
        shell.options = frozenset({ZSH, "globstar"})
    return shell
