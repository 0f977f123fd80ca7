"""Reading find's arguments into starting points, settings and an expression."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from functools import partial

from handrail.effects.command import Command, known
from handrail.effects.programs.find_tests import Test, make_test
from handrail.effects.programs.patterns import Dialect
from handrail.effects.programs.streams import number
from handrail.effects.simulation import Simulation
from handrail.errors import ParseError

RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
_ARGUMENT_COUNTS = {
    **dict.fromkeys(("-print", "-print0", "-ls", "-delete", "-prune", "-quit"), 0),
    **dict.fromkeys(("-printf", "-fprint", "-fprint0", "-fls"), 1),
    "-fprintf": 2,
}
_WITHOUT_BEARING = ("-xdev", "-mount", "-noleaf", "-warn", "-nowarn", "-ignore_readdir_race", "-noignore_readdir_race")


@dataclass(frozen=True, slots=True, eq=False)
class Action:
    name: str
    args: tuple[str, ...] = ()
    batched: bool = False  # it ends in `{} +`


@dataclass(frozen=True, slots=True)
class Operator:
    name: str  # "!", "-a", "-o" or ","
    operands: tuple[Expression, ...]


Expression = Test | Action | Operator


@dataclass(slots=True)
class Search:
    roots: list[str] = field(default_factory=list)
    expression: Expression = field(default_factory=lambda: Operator("-a", ()))
    actions: list[Action] = field(default_factory=list)
    links: str = "-P"
    min_depth: int = 0
    max_depth: int | None = None
    depth_first: bool = False
    filtered: bool = False  # a test or a depth limit comes before the first `-delete`


def read_search(sim: Simulation, command: Command) -> Search:
    """Raise ParseError for what find itself would reject."""
    return _Reader(sim, command).read()


class _Reader:
    def __init__(self, sim: Simulation, command: Command) -> None:
        self.sim, self.cwd, self.words = sim, command.cwd, deque(command.args)
        self.search = Search()
        self.dialect: Dialect | None = None
        self.from_midnight = False

    def read(self) -> Search:
        search, words = self.search, self.words
        while words and words[0] in ("-H", "-L", "-P", "-E", "-x", "-s", "-d", "-O1", "-O2", "-O3", "--"):
            flag = words.popleft()
            search.links = flag if flag in ("-H", "-L", "-P") else search.links
            search.depth_first |= flag == "-d"
            self.dialect = "extended" if flag == "-E" else self.dialect
        while words and not words[0].startswith("-") and words[0] not in ("(", "!"):
            search.roots.append(words.popleft())
        if words:
            search.expression = self._list(",")
        if words:
            raise ParseError(f"find does not expect {words[0]}")
        if all(action.name in ("-prune", "-quit") for action in search.actions):
            search.actions.append(Action("-print"))
            search.expression = Operator("-a", (search.expression, search.actions[-1]))
        return search

    def _list(self, operator: str) -> Expression:
        read = partial(self._list, "-o") if operator == "," else self._conjunction
        operands = [read()]
        while self._skip(*(("-o", "-or") if operator == "-o" else (",",))):
            operands.append(read())
        return Operator(operator, tuple(operands)) if len(operands) > 1 else operands[0]

    def _conjunction(self) -> Expression:
        operands = [self._primary()]
        while self.words and self.words[0] not in (")", ",", "-o", "-or"):
            self._skip("-a", "-and")
            operands.append(self._primary())
        return Operator("-a", tuple(operands))

    def _primary(self) -> Expression:
        word = self._take()
        if word in ("!", "-not"):
            return Operator("!", (self._primary(),))
        if word == "(":
            inner = self._list(",")
            if self._take() != ")":
                raise ParseError("find lacks a `)`")
            return inner
        if self._setting(word):
            return Operator("-a", ())
        if action := self._action(word):
            self.search.actions.append(action)
            self.search.depth_first |= word == "-delete"
            return action
        self.search.filtered |= all(action.name != "-delete" for action in self.search.actions)
        test = make_test(self.sim, self.cwd, word, self._take, self.dialect)
        if test is None and known(word) and not word.startswith("-"):
            raise ParseError(f"find does not expect {word}")
        if test is None:
            self.sim.gap(f"the find expression {word} is not known")
            while self.words and not self.words[0].startswith("-") and self.words[0] not in ("(", ")", "!", ","):
                self._take()
        return test if test and not (self.from_midnight and word.endswith(("time", "min"))) else lambda _: None

    def _setting(self, word: str) -> bool:
        if word == "-maxdepth":
            self.search.max_depth = number(self._take())
        elif word == "-mindepth":
            self.search.min_depth = number(self._take()) or 0
        elif word == "-depth" and self.words and (depth := number(self.words[0])) and self._take().isdecimal():
            self.search.min_depth = self.search.max_depth = depth
        elif word in ("-depth", "-d"):
            self.search.depth_first = True
        elif word == "-follow":
            self.search.links = "-L"
        elif word == "-daystart":
            self.from_midnight = True
        elif word == "-regextype":
            self.dialect = "extended" if self._take().endswith(("extended", "egrep", "awk")) else "basic"
        else:
            return word in _WITHOUT_BEARING
        return True

    def _action(self, word: str) -> Action | None:
        if word in _ARGUMENT_COUNTS:
            return Action(word, tuple(self._take() for _ in range(_ARGUMENT_COUNTS[word])))
        if word not in RUNNERS:
            return None
        argv = [self._take()]
        while (arg := self._take()) != ";" and not (arg == "+" and argv[-1] == "{}"):
            argv.append(arg)
        return Action(word, tuple(argv), batched=arg == "+")

    def _skip(self, *words: str) -> bool:
        return bool(self.words and self.words[0] in words and self.words.popleft())

    def _take(self) -> str:
        if not self.words:
            raise ParseError("find lacks an argument")
        return self.words.popleft()
