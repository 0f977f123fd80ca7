"""The simulation that a call plays out in: it runs programs and scripts, which make their changes on it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from handrail.effects.command import UNKNOWN, Command, Outcome, shown
from handrail.effects.disk import SimulatedDisk
from handrail.effects.effect_log import EffectLog
from handrail.effects.file_ops import FileOps
from handrail.effects.options import Options, parse
from handrail.errors import LimitError
from handrail.model import Effect, Effects, Language, Op, Rule
from handrail.settings import Locations

MAX_NESTING = 16
MAX_RECALLED = 100
_JOINT = re.compile(r"""[=,@\s'"]+|(?<!\b[A-Za-z]):""")
_WORD = re.compile(r"[\w.*?-]+")

Program = Callable[["Simulation", Command], Outcome]
Interpreter = Callable[["Simulation", str, Command], Outcome]


class Simulation(FileOps):
    def __init__(
        self,
        locations: Locations,
        program: Program,
        interpreter: Callable[[Language], Interpreter],
        *,
        unseen_input: bool = False,
    ) -> None:
        super().__init__(SimulatedDisk(locations.temporary[0]))
        self.locations = locations
        self.memory: dict[object, Any] = {}  # what a program remembers from one run to the next within the call
        self._program, self._interpreter, self._unseen_input = program, interpreter, unseen_input
        self._commands: list[Command] = []
        self._doubts: dict[tuple[str, str, tuple[str, ...]], None] = {}  # a reason, a folder, and what is named there
        self.options_checked = False  # the program being followed has said which options it knows
        self.zsh = False  # the shell being followed is zsh
        self._words: set[str] = set()  # of every text that is followed
        self.is_elsewhere = False  # it stands for a container or another machine
        self._depth = 0
        self._scripts_given_up = False

    @property
    def outermost(self) -> bool:
        """Whether the call's own text is being followed, and not something that it started."""
        return self._depth <= 1

    def run(self, command: Command) -> Outcome:
        """Follow one program."""
        self._commands.append(command)
        with self._nested(), self._setting("options_checked", False):
            return self._program(self, command)

    def options(
        self,
        command: Command,
        flags: str,
        valued: str = "",
        *,
        args: Sequence[str] | None = None,
        attached: str = "",
        stop_at_operand: bool = False,
    ) -> Options:
        """Parse a program's arguments, or `args` in their place. An option that is not listed is a doubt."""
        given = command.args if args is None else args
        options = parse(given, valued, flags=flags, attached=attached, stop_at_operand=stop_at_operand)
        self.options_checked = True
        if options.unknown:
            self.doubt(command, f"the option {options.unknown[0]} of {command.argv[0]} is not known")
        return options

    def doubt(self, command: Command, reason: str, *names: str) -> None:
        """Make the result incomplete and have what a command names saved, but go on following it as well as can be."""
        self._doubts[reason, command.cwd, (".", *command.args, *names)] = None

    def doubt_shell(self, command: Command) -> None:
        """Note a shell that is read as bash, and may make something else of any command in the text."""
        self.doubt(command, f"{command.argv[0]} is followed only as far as it agrees with bash")
        self.has_unknown_targets = True

    def in_shell(self, *, zsh: bool) -> AbstractContextManager[None]:
        return self._setting("zsh", zsh)

    def interpret(self, language: Language, source: str, command: Command) -> Outcome:
        """Follow source text in a new interpreter. `command.argv` is its `$0` and its arguments."""
        if language in ("python", "javascript"):
            self.mention(command.cwd, ".")
        self._words.update(_WORD.findall(source))
        with self._nested():
            return self._interpreter(language)(self, source, command)

    def record(self, effect: Effect) -> None:
        """A name that no text spells out, in a folder that was listed, came from a wildcard or a search."""
        found = any(not self._words.issuperset(_WORD.findall(name)) for name in self.disk.listed_names(effect.path))
        picked = effect.bound or (found and effect.op is not Op.CREATE)
        super().record(replace(effect, by_wildcard=True) if picked else effect)

    def changes_nothing(self, command: Command) -> bool:
        """Tell whether a command surely changes nothing, by trying it on a simulation of its own."""
        trial = Simulation(self.locations, self._program, self._interpreter)
        trial._depth, trial.steps = self._depth, self.steps
        trial.exact, trial._doubts = False, self._doubts
        if any(node and node.content for node in (self.disk.find(command.cwd, arg) for arg in command.argv)):
            return False
        trial.run(command)
        self.steps = trial.steps
        return EffectLog.result(trial) == Effects()

    def run_elsewhere(self, command: Command, *, sees_folder: bool) -> None:
        """Follow a command that runs in a container or on another machine. Only what is final there counts here."""
        there = Simulation(self.locations, self._program, self._interpreter)
        there._depth, there.steps, there._script = self._depth, self.steps, self._script
        there.exact, there.is_elsewhere = False, True
        there.disk = self.disk.with_only(command.cwd if sees_folder else None)
        there.run(command)
        self.steps = there.steps
        self._risks.update((risk, None) for risk in there._risks if risk.rule is Rule.FINAL)

    def run_script(self, language: Language, command: Command) -> Outcome:
        """Follow the script file that `command.argv[0]` names."""
        with self.script(command.cwd, command.argv[0]) as source:
            if source is not None:
                return self.interpret(language, source, command)
        return self.opaque(command)

    @contextmanager
    def script(self, cwd: str, name: str) -> Iterator[str | None]:
        """Yield a script's text, None if it cannot be read, and credit it with what happens meanwhile."""
        node = self.disk.find(cwd, name)
        source = node.reader()() if node else UNKNOWN
        if not self.exact:
            self.gap(f"{shown(name)} may change before it runs")
        with self._setting("_script", node.source if node and node.content is None else None):
            steps = self.steps
            try:
                yield None if source == UNKNOWN or (self._script and self._scripts_given_up) else source
            except LimitError as error:
                if not self._script:
                    raise
                # Blame the script, and follow the rest of the call; but only once, so that the work stays bounded.
                self.steps, self._scripts_given_up = steps, True
                self.risk(Rule.LIMIT, f"{name}: {error}")

    def opaque(self, command: Command) -> Outcome:
        """Note a program that cannot be followed, and the files that it is given."""
        self.gap(f"{shown(command.argv[0])} may change files that cannot be foreseen")
        self.options_checked = True  # there is nothing left to doubt
        self.mention(command.cwd, ".")
        self._mention_all(command.cwd, command.args)
        self.has_unknown_targets |= command.stdin is not None
        return Outcome()

    def prompt(self, command: Command) -> Outcome:
        """Note a shell or a REPL that waits for typed input."""
        self.gap(f"what is typed into {command.argv[0]} is not known")
        if self._unseen_input:
            self.risk(Rule.UNGUARDED, f"what is typed into {shown(command.argv[0])} later would not be checked")
        return Outcome()

    def result(self, cwd: str | None = None) -> Effects:
        # A list that cannot be worked out comes from somewhere: most likely from what another program was given.
        if self.has_unknown_targets:
            for command in islice(self._commands, MAX_RECALLED):
                self._mention_all(command.cwd, command.args)
        for reason, cwd, names in self._doubts:
            self.gap(reason)
            self._mention_all(cwd, names)
        return super().result(cwd)

    def _mention_all(self, cwd: str, args: Iterable[str]) -> None:
        for arg in args:
            # A path may be joined to an option, or be one part of `source:target` or of a short text.
            for name in dict.fromkeys((arg, arg[2:] if arg[:1] == "-" else "", *_JOINT.split(arg, maxsplit=8))):
                self.mention(cwd, self.locations.expand(name) if name[:2] == "~/" else name)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self.step()
        if self._depth >= MAX_NESTING * 2:
            raise LimitError(f"programs and scripts start one another more than {MAX_NESTING} deep")
        with self._setting("_depth", self._depth + 1):
            yield
