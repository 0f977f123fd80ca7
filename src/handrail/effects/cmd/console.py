"""What a running cmd.exe knows, and how it puts that into a command's text."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, known
from handrail.effects.simulation import Simulation
from handrail.errors import LimitError

MAX_PLACES = 4
MAX_LINE = 65_536  # cmd itself takes 8191 characters to a command

_NAME = r"([A-Za-z_][\w.()#$]*+)(?::([^%!\n]*+))?"
_PERCENT = re.compile(rf"%%|%\*|%(?:~([a-z]*+))?([0-9])|%{_NAME}%", re.IGNORECASE)
_DELAYED = re.compile(f"!{_NAME}!")
_LOOP_VARIABLE = re.compile(r"%(~[a-zA-Z]*+|[^\s%])")


@dataclass(slots=True)
class Console:
    sim: Simulation
    env: dict[str, str]
    places: list[str]  # the directories that it may be in, since a `cd` can fail
    delayed: bool = False
    ok: bool | None = None
    arguments: tuple[str, ...] = ()  # of the batch file, from %0 on; none on a command line
    loop: dict[str, str] = field(default_factory=dict)
    pushed: list[list[str]] = field(default_factory=list)

    @property
    def cwd(self) -> str:
        return self.places[0] if len(self.places) == 1 else UNKNOWN

    def may_be_in(self, places: list[str]) -> None:
        distinct = list(dict.fromkeys(places))
        self.places = distinct if len(distinct) <= MAX_PLACES else [UNKNOWN]

    def path(self, word: str) -> str:
        return drives.resolve(self.sim, self.cwd, word.replace('"', ""), any_case=True)

    def variable(self, name: str) -> str:
        if name.lower() == "errorlevel":
            return "0" if self.ok else UNKNOWN
        value = self.cwd if name.lower() == "cd" else drives.variable(self.sim, self.env, name)
        self.sim.step(len(value) // 64)
        return value

    def assign(self, name: str, value: str) -> None:
        self.sim.step(len(self.env) // 16)
        self.env = drives.with_variable(self.env, name, value)

    def expand_line(self, text: str) -> str:
        """Put in `%NAME%` and `%1`, as cmd does once for a whole line or bracketed block."""

        def value(found: re.Match[str]) -> str:
            self.sim.step(4)
            if found[3]:
                return _edited(self.variable(found[3]), found[4])
            if found[0] == "%%":
                return "%"
            if not self.arguments:
                return found[0]
            if found[0] == "%*":
                return " ".join(self.arguments[1:])
            return self._modified("".join(self.arguments[int(found[2]) :][:1]), found[1])

        return _limited(_PERCENT.sub(value, _limited(text)))

    def expand_command(self, text: str) -> str:
        """Put in loop variables and `!NAME!`, as cmd does just before each command."""
        text = _LOOP_VARIABLE.sub(self._loop_value, text)
        if self.delayed:
            text = _DELAYED.sub(lambda found: _edited(self.variable(found[1]), found[2]), text)
        return _limited(text)

    def _loop_value(self, found: re.Match[str]) -> str:
        letters = found[1]
        if not letters.startswith("~"):
            return self.loop.get(letters, found[0])
        modifiers = len(letters) - 1 - len(letters[1:].lower().lstrip("fdpnxsatz"))
        for end in range(min(modifiers + 1, len(letters) - 1), 0, -1):
            if letters[end] in self.loop:
                return self._modified(self.loop[letters[end]], letters[1:end]) + letters[end + 1 :]
        return found[0]

    def _modified(self, value: str, modifiers: str | None) -> str:
        """Apply the letters of `%~dpnx1`."""
        if modifiers is None:
            return value
        value, letters = value.strip('"'), set(modifiers.lower()) - {"s"}
        if not value or not letters:
            return value
        if letters - set("fdpnx"):
            return UNKNOWN
        drive, rest = os.path.splitdrive(self.path(value))
        folder, name = os.path.split(rest)
        parts = zip("dpnx", (drive, os.path.join(folder, ""), *os.path.splitext(name)), strict=True)
        return "".join(part for letter, part in parts if letter in letters or "f" in letters)


def _edited(value: str, edit: str | None) -> str:
    """Apply the `:~start,length` or `:old=new` of a variable."""
    if not edit:
        return value
    if not known(value):
        return UNKNOWN
    if cut := re.fullmatch(r"~(-?\d{1,9})(?:,(-?\d{1,9}))?", edit):
        rest = value[int(cut[1]) :]
        return rest[: int(cut[2])] if cut[2] else rest
    old, _, new = edit.partition("=")
    pattern = "^.*?" + re.escape(old[1:]) if old.startswith("*") else re.escape(old)
    return re.sub(pattern, lambda _: new, value, flags=re.IGNORECASE)


def _limited(text: str) -> str:
    if len(text) > MAX_LINE:
        raise LimitError(f"a cmd line or block is longer than {MAX_LINE} characters")
    return text
