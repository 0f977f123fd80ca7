"""The simulation that a call plays out in: it runs programs and scripts, which make their changes on it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from handrail.effects.command import UNKNOWN, Command, Outcome, shown
from handrail.effects.disk import Disk
from handrail.effects.file_ops import FileOps
from handrail.errors import LimitError
from handrail.model import Effects, Language, Rule
from handrail.settings import Locations

MAX_NESTING = 16
MAX_RECALLED = 100
_JOINT = re.compile(r"""[=,@\s'"]+|(?<!\b[A-Za-z]):""")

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
        super().__init__(Disk(locations.temporary[0]))
        self.locations = locations
        self.memory: dict[object, Any] = {}  # what a program remembers from one run to the next within the call
        self._program, self._interpreter, self._unseen_input = program, interpreter, unseen_input
        self._commands: list[Command] = []
        self._depth = 0
        self._scripts_given_up = False

    @property
    def outermost(self) -> bool:
        """Whether the call's own text is being followed, and not something that it started."""
        return self._depth <= 1

    def run(self, command: Command) -> Outcome:
        """Follow one program."""
        self._commands.append(command)
        with self._nested():
            return self._program(self, command)

    def interpret(self, language: Language, source: str, command: Command) -> Outcome:
        """Follow source text in a new interpreter. `command.argv` is its `$0` and its arguments."""
        if language in ("python", "javascript"):
            self.mention(command.cwd, ".")
        with self._nested():
            return self._interpreter(language)(self, source, command)

    def only_reads(self, command: Command) -> bool:
        """Tell whether a command surely changes nothing, by trying it on a simulation of its own."""
        trial = Simulation(self.locations, self._program, self._interpreter)
        trial._depth, trial.steps = self._depth, self.steps
        trial.exact = False
        if any(node and node.content for node in (self.disk.find(command.cwd, arg) for arg in command.argv)):
            return False
        trial.run(command)
        self.steps = trial.steps
        return trial.result() == Effects()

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
        self.mention(command.cwd, ".")
        self._mention_arguments(command)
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
        for command in islice(self._commands, MAX_RECALLED) if self.has_unknown_targets else ():
            self._mention_arguments(command)
        return super().result(cwd)

    def _mention_arguments(self, command: Command) -> None:
        for arg in command.args:
            # A path may be joined to an option, or be one part of `source:target` or of a short text.
            for name in dict.fromkeys((arg, arg[2:] if arg[:1] == "-" else "", *_JOINT.split(arg, maxsplit=8))):
                self.mention(command.cwd, self.locations.expand(name) if name[:2] == "~/" else name)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self.step()
        if self._depth >= MAX_NESTING * 2:
            raise LimitError(f"programs and scripts start one another more than {MAX_NESTING} deep")
        with self._setting("_depth", self._depth + 1):
            yield
