"""Expanding words: tildes, parameters, substitutions and arithmetic."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import partial

from handrail.effects.bash import parameters
from handrail.effects.bash.arithmetic import evaluate
from handrail.effects.bash.braces import Parts, expand_braces
from handrail.effects.bash.fields import BREAK, Mode, Piece, arguments, as_pattern, emptied, joined, separators, unsplit
from handrail.effects.bash.limits import ITEMS_PER_STEP
from handrail.effects.bash.shell import UNSEEN, ZSH, Failed, Shell, Status, Undecided
from handrail.effects.bash.streams import Sink, Source
from handrail.effects.bash.subshells import subshell
from handrail.effects.bash.text import NONEMPTY, certain, is_filled, numeral, slashed
from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM
from handrail.effects.programs.streams import Subset
from handrail.syntax.bash import tree
from handrail.syntax.bash.tree import ParameterExpansion, Text, Word

_TILDE = re.compile(r"^~([\w.+-]*)(?=/|\Z)")
_TILDE_IN_VALUE = re.compile(r"(?:^|(?<=:))~([\w.+-]*)(?=[/:]|\Z)")
_TILDE_AFTER_NAME = re.compile(r"(?<=[=:])~([\w.+-]*)(?=[/:]|\Z)")
_ASSIGNS = re.compile(r"[A-Za-z_]\w*=", re.A)
_TO_THE_END = 2**62
_TEMPORARY = ("TMPDIR", "TEMP")
_UNIQUE = ("$", "RANDOM", "SRANDOM", "BASHPID")  # they make a name new, so they get a stand-in as `mktemp` does


class Expander:
    """Expands the words of one command. With `deciding`, each unknown variable is taken as either empty or not."""

    def __init__(self, shell: Shell, *, deciding: bool = False) -> None:
        self.shell, self.deciding = shell, deciding
        self.status: Status = 0  # of the last substitution
        self.doubtful = False  # a substitution may print only some of what it is taken to

    def readings(self, words: Sequence[Word]) -> list[list[str]]:
        """Return the arguments that the words give, and then any other way in which they may come out."""
        literals = [word.literal for word in words if word.literal is not None and UNKNOWN not in word.literal]
        if len(literals) == len(words):
            self.shell.sim.step(len(words) // 4)
            return [literals]
        pieces = self._fields(words)
        ways = (pieces, emptied(pieces), unsplit(pieces) if ZSH in self.shell.options else None)
        return [arguments(self.shell, way) for way in ways if way is not None]

    def arguments(self, word: Word) -> list[str]:
        return [word.literal] if word.literal is not None else arguments(self.shell, self._fields([word]))

    def _fields(self, words: Sequence[Word]) -> list[Piece]:
        pieces: list[Piece] = []
        for word in words:
            if word.literal is not None and UNKNOWN not in word.literal:
                pieces += ((word.literal, Mode.QUOTED), BREAK)
                continue
            tilde = _TILDE_AFTER_NAME if _ASSIGNS.match(word.source) else _TILDE
            for parts in expand_braces(self.shell.sim, word.parts):
                pieces += (*self.pieces(parts, tilde), BREAK)
        return pieces

    def text(self, word: Word) -> str:
        """Expand a word that is neither split nor matched against names."""
        return word.literal if word.literal is not None else joined(self.pieces(word.parts, _TILDE))

    def value(self, word: Word) -> str:
        """Expand the right side of an assignment."""
        return word.literal if word.literal is not None else joined(self.pieces(word.parts, _TILDE_IN_VALUE))

    def pattern(self, parts: Parts) -> str:
        return as_pattern(self.pieces(parts, _TILDE))

    def number(self, parts: Parts) -> int | None:
        return evaluate(self.shell, joined(self.pieces(parts)))

    def pieces(self, parts: Parts, tilde: re.Pattern[str] | None = None) -> list[Piece]:
        pieces: list[Piece] = []
        for index, part in enumerate(parts):
            if not isinstance(part, Text):
                added = self._expansion(part)
            elif tilde and not part.quoted and "~" in part.text:
                added = self._tildes(part.text, tilde, first=index == 0, last=index == len(parts) - 1)
            else:
                added = [(part.text, Mode.QUOTED if part.quoted else Mode.BARE)]
            self.shell.sim.step(2 + sum([len(text) for text, _ in added]) // ITEMS_PER_STEP)
            pieces += added
        return pieces

    def _tildes(self, text: str, tilde: re.Pattern[str], *, first: bool, last: bool) -> list[Piece]:
        pieces: list[Piece] = []
        at = 0
        for found in tilde.finditer(text):
            if (found.start() or first) and (found.end() < len(text) or last):
                pieces += [(text[at : found.start()], Mode.BARE), (self._home(found[1]), Mode.QUOTED)]
                at = found.end()
        return [*pieces, (text[at:], Mode.BARE)]

    def _home(self, user: str) -> str:
        shell, locations = self.shell, self.shell.sim.locations
        if name := {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user):
            if (value := shell.get(name)) is not None:
                return value
            return "~" + user if user else locations.home
        return locations.home if user == locations.env.get("USER") else os.path.expanduser("~" + user)

    def _expansion(self, part: tree.Part) -> list[Piece]:
        match part:
            case ParameterExpansion():
                return self._parameter(part)
            case tree.Substitution():
                return [(self._output(part.body), _mode(part.quoted))]
            case tree.Arithmetic():
                return [(numeral(self.number(part.parts)), _mode(part.quoted))]
            case tree.ProcessSubstitution():
                return [(self._pipe(part), Mode.QUOTED)]
        self.shell.sim.gap(part[0])
        raise Failed

    def _output(self, body: tree.Node) -> str:
        shell, sink = self.shell, Sink(self.shell.process.doubt)
        if isinstance(body, tree.SimpleCommand) and not body.words and [r.operator for r in body.redirects] == ["<"]:
            body = body._replace(words=(Word((), "cat", "cat"),))
        without = "" if "inherit_errexit" in shell.options else "errexit"
        self.status = shell.status = subshell(shell, body, {1: sink}, without=without)
        output = sink.read()
        text = output.replace("\0", "").rstrip("\n")
        if isinstance(output, Subset) and text.strip(UNKNOWN + "\n"):
            shell.sim.gap("which lines a substitution gives is not known")
            self.doubtful = True
            if "\n" in text:
                shell.process.choices.add(text)
        return text if text.strip(UNKNOWN + "\n") else text[-1:]

    def _pipe(self, part: tree.ProcessSubstitution) -> str:
        """Return the name of a stand-in for the pipe."""
        shell, sim = self.shell, self.shell.sim
        if part.writable:
            subshell(shell, part.body, {0: Source(UNKNOWN_STREAM)})
            return "/dev/fd/63"
        sink = Sink(shell.process.doubt)
        subshell(shell, part.body, {1: sink})
        path = sim.make_temporary()
        if node := sim.disk.at(path):
            node.content = sink.read
        return path

    def _parameter(self, part: ParameterExpansion) -> list[Piece]:
        shell, name, mode = self.shell, part.name, _mode(part.quoted)
        subscript = joined(self.pieces(part.subscript.parts)) if part.subscript else None
        if part.prefix == "!" and subscript not in ("@", "*"):
            target = parameters.REFERENCE.fullmatch(parameters.value_of(shell, name, subscript) or "")
            if not target or (part.operator in ("@", "*") and not part.argument):
                return [(UNKNOWN, mode)]
            name, subscript = target[1], target[2]
        if ZSH in shell.options and not isinstance(shell.variable(name).value, str | None):
            subscript = _zsh_subscript(subscript)
        spread = next((sign for sign in (name, subscript) if sign in ("@", "*")), "")
        values = self._several(part, name) if spread else self._single(part, name, subscript)
        if part.prefix == "#":
            text = "".join(values)
            return [(parameters.count(values) if spread else numeral(len(text) if certain(text) else None), mode)]
        if part.operator.endswith(("-", "=", "?", "+")):
            if (alternative := self._alternative(part, name, values)) is not None:
                return alternative
        elif part.operator and not (spread and part.operator == ":"):
            values = list(map(self._change(part), values))
        if not spread or (spread == "*" and part.quoted):
            return [((separators(shell)[:1] if spread else "").join(values), mode)]
        return [piece for value in values for piece in (BREAK, (value, mode))][1:]

    def _single(self, part: ParameterExpansion, name: str, subscript: str | None) -> list[str]:
        """Return the value in a list, which is empty if the parameter is unset."""
        shell, value = self.shell, parameters.value_of(self.shell, name, subscript)
        checked = part.operator.endswith(("-", "=", "?", "+"))
        strict = "nounset" in shell.options and not checked
        if value == NONEMPTY and name in _UNIQUE and not self.deciding:
            shell.sim.gap(f"${name} is not known")
            return [f"XXXXXX{shell.sim.steps if name != '$' else ''}"]
        if value == UNKNOWN and subscript is None:
            value = self._unknown(name, decide=checked or self.deciding, strict=strict)
        if value is None and strict:
            raise Failed(fatal=True)
        return [] if value is None else [value]

    def _unknown(self, name: str, *, decide: bool, strict: bool) -> str | None:
        """Return what this branch takes an unknown variable to be."""
        shell = self.shell
        unseen = not name.isdigit() and shell.variable(name) is UNSEEN
        temporary = unseen and name in _TEMPORARY  # wherever it leads, it is as good as the usual folder
        if name not in shell.filled:
            if unseen and name in shell.process.scratch:  # as in `make && d=$(mktemp -d); rm -rf "$d"`
                shell.sim.gap(f"{name} may have been set before this call")
                return None
            if decide or temporary:
                raise Undecided(name)
            return NONEMPTY if strict and unseen else UNKNOWN
        if shell.filled[name]:
            return slashed(shell.sim.disk.temporary) if temporary else NONEMPTY
        return None if unseen else ""

    def _several(self, part: ParameterExpansion, name: str) -> list[str]:
        items = parameters.items_of(self.shell, name)
        if part.prefix == "!" and part.subscript:
            return [str(key) if value != UNKNOWN else UNKNOWN for key, value in items.items()]
        if part.operator != ":":
            return list(items.values())
        offset, length = self._bounds(part)
        if offset is None or length is None or (UNKNOWN in items.values()):
            return [UNKNOWN]
        if name in "@*":
            items = {0: self.shell.argv[0], **items}
        indices = [key for key in items if isinstance(key, int)]
        start = offset + max(indices, default=-1) + 1 if offset < 0 else offset
        return [items[index] for index in indices if index >= start >= 0][:length]

    def _alternative(self, part: ParameterExpansion, name: str, values: list[str]) -> list[Piece] | None:
        """Apply `-`, `=`, `?` or `+`. None means that the value itself is used."""
        present = is_filled(" ".join(values)) if part.operator[0] == ":" else bool(values)
        kind, mode = part.operator[-1], _mode(part.quoted)
        if present is None:
            return [(UNKNOWN, mode)] if kind == "+" else None
        if present != (kind == "+"):
            return None if present else [("", mode)]
        if kind == "?":
            raise Failed(fatal=True)
        pieces = self.pieces(part.argument, _TILDE)
        if kind == "=":
            self.shell.set(name, joined(pieces))
            return [(joined(pieces), mode)]
        return [(text, Mode.EXPANDED if how is Mode.BARE else how) for text, how in pieces] or [("", mode)]

    def _change(self, part: ParameterExpansion) -> Callable[[str], str]:
        shell, operator = self.shell, part.operator
        if operator == ":":
            offset, length = self._bounds(part)
            return partial(parameters.sliced, offset=offset, length=length)
        pattern = self.pattern(part.argument)
        if operator[0] in "#%":
            return partial(parameters.trimmed, shell, operator, pattern)
        if operator[0] in "^,":
            return partial(parameters.recased, shell, operator, pattern)
        if operator[0] != "/":
            return partial(parameters.transformed, pattern)
        new = self.pieces(part.replacement or (), _TILDE)

        def replacement(found: str) -> str:
            return "".join(text if mode is Mode.QUOTED else text.replace("&", found) for text, mode in new)

        return partial(parameters.replaced, shell, operator, pattern, replacement)

    def _bounds(self, part: ParameterExpansion) -> tuple[int | None, int | None]:
        return self.number(part.argument), _TO_THE_END if part.replacement is None else self.number(part.replacement)


def _zsh_subscript(subscript: str | None) -> str:
    """To zsh an array's bare name is all of its elements, and the first of them is number 1."""
    if subscript is None:
        return "@"
    return f"{subscript}-1" if subscript.isdecimal() else subscript


def _mode(quoted: bool) -> Mode:
    return Mode.QUOTED if quoted else Mode.EXPANDED
