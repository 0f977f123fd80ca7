"""The plain part of a Makefile: variables, explicit rules and their recipes. Conditional parts are left out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from handrail.effects.command import UNKNOWN

MAX_EXPANSIONS = 200

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}|[?+!])=\s*(.*)")
_RULE = re.compile(r"([^:=]+)::?([^=;]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$(?:\(([\w.-]+)\)|\{([\w.-]+)\}|(.))")


@dataclass(slots=True)
class MakeRule:
    needs: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)


class Makefile:
    def __init__(self, text: str, env: Mapping[str, str], overrides: Mapping[str, str]) -> None:
        self.rules: dict[str, MakeRule] = {}
        self._variables, self._overrides = {"RM": "rm -f", "MAKE": "make", **env}, overrides
        # Another file, or code that writes more of this one, may set what this one does not.
        self._unset = UNKNOWN if re.search(r"^[-s]?include\s|\$\(eval\s|^[^\t#:\n]+:[^=\n]+=", text, re.M) else ""
        self._read(re.sub(r"\\\r?\n[ \t]*", " ", text).splitlines())

    def expand(self, text: str, target: str = UNKNOWN) -> str:
        """Put in the variables. A function, and the like, leaves UNKNOWN somewhere in the text."""
        remaining = MAX_EXPANSIONS

        def value(found: re.Match[str]) -> str:
            nonlocal remaining
            name, remaining = found[1] or found[2], remaining - 1
            if not name or remaining < 0:
                return {"$": "$", "@": target}.get(found[3], UNKNOWN)
            return _REFERENCE.sub(value, self._overrides.get(name, self._variables.get(name, self._unset)))

        return _REFERENCE.sub(value, text)

    def _read(self, lines: list[str]) -> None:
        current: list[MakeRule] = []
        depth = 0
        for line in lines:
            if line.startswith("\t"):
                if not (depth):
                    for rule in current:
                        rule.recipe.append(line)
                continue
            line = line.partition("#")[0].strip()
            if block := re.match(r"(?:ifn?eq|ifn?def)\b|define\s+(\S+)", line):
                depth += 1
                self._variables[block[1] or ""] = UNKNOWN
            elif line in ("endif", "endef"):
                depth -= 1
            elif assignment := _ASSIGNMENT.fullmatch(line):
                self._assign(assignment[1], "!" if depth else assignment[2], assignment[3])
            elif header := _RULE.fullmatch(line):
                current = (
                    [] if depth else [self.rules.setdefault(n, MakeRule()) for n in self.expand(header[1]).split()]
                )
                for rule in current:
                    rule.needs += self.expand(header[2]).split()
                    rule.recipe += filter(None, [header[3]])

    def _assign(self, name: str, operator: str, value: str) -> None:
        old = self._variables.get(name)
        if operator == "?":
            value = old or self._unset or value
        elif operator == "+":
            value = f"{old or self._unset} {value}".strip()
        elif operator:
            value = UNKNOWN if operator == "!" else self.expand(value).replace("$", "$$")
        self._variables[name] = value if len(value) < 4096 else UNKNOWN
