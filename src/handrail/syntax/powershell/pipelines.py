"""Pipelines, and argument mode: commands, their words and their redirects."""

from __future__ import annotations

import re

from handrail.syntax.powershell import tree
from handrail.syntax.powershell.expressions import NUMBER, UNARY, ExpressionParser
from handrail.syntax.powershell.scanner import WORD_END
from handrail.syntax.powershell.tree import Argument, Expression, LiteralValue, Statement

_ASSIGNABLE = (tree.VariableReference, tree.AccessChain, tree.Cast, tree.Array, tree.Subexpression)
_ASSIGNS = re.compile(r"(?:[-+*/%]|\?\?)?=")
_CHAIN = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)")
_CALL = re.compile(r"""&(?!&)|\.(?=[\s$'"({])""")
_MERGE = re.compile(r"[1-6*]>&[12]")
_REDIRECT = re.compile(r"([1-6*]?)(>>?)")
_SWITCH = re.compile(r"""-([^\W\d][^\s{}();,|&.\[:'"]*+|\?)(?:(:)|(?!['"]))""")
_SPLAT = re.compile(r"@(\w[\w:]*+)(?=[\s{}();,|&]|\Z)")
_VERBATIM = re.compile(r'--%(?!\S)((?:"[^"\r\n]*+"?|(?!&&)[^"|\r\n])*+)')
COMMAND_END = re.compile(r"[\r\n;|&)}]|\Z")
_OPENERS = ("(", "$(", "@(", "@{", "{", "'", '"', "@'", '@"')


class PipelineParser(ExpressionParser):
    def chain(self) -> Statement:
        first = self._pipeline()
        rest: list[tuple[str, Statement]] = []
        while operator := self.match(_CHAIN):
            self.lines()
            rest.append((operator[0], self._pipeline()))
        return tree.PipelineChain(first, tuple(rest)) if rest else first

    def _pipeline(self) -> Statement:
        mark = len(self.variables)
        if self.sees(("$", "[", *_OPENERS)) or self.looks(UNARY) or self.looks(NUMBER):
            value = self.expression()
            if operator := self.match(_ASSIGNS):
                if not isinstance(value, _ASSIGNABLE):
                    self.fail("this cannot be assigned to")
                self.lines()
                return tree.AssignmentStatement(value, operator[0], self.statement())
            redirects: list[tree.FileRedirection] = []
            while self._redirect(redirects):
                self.blanks()
            stages = [tree.PipelineElement(value, tuple(redirects))]
        else:
            stages = [self._command()]
        while self.after_lines(_PIPE):
            self.lines()
            if self.sees(("$", *_OPENERS)):
                self.fail("only a command can follow `|`")
            stages.append(self._command())
        return tree.PipelineStatement(tuple(stages), frozenset(self.variables[mark:]))

    def _command(self) -> tree.PipelineElement:
        if self.sees(("<", "@")):
            self.fail("a command is missing")
        operator = self.match(_CALL)
        self.blanks()
        name = self.argument() if operator else self.word()
        arguments: list[Argument] = []
        redirects: list[tree.FileRedirection] = []
        self.blanks()
        while not self.looks(COMMAND_END):
            if not self._redirect(redirects):
                arguments.append(self._element())
            self.blanks()
        invocation = tree.Invocation(operator[0] if operator else "", name, tuple(arguments))
        return tree.PipelineElement(invocation, tuple(redirects))

    def _redirect(self, redirects: list[tree.FileRedirection]) -> bool:
        if self.match(_MERGE):
            return True
        if found := self.match(_REDIRECT):
            self.blanks()
            redirects.append(tree.FileRedirection(found[1] or "1", found[2] == ">>", self.argument()))
        return bool(found)

    def _element(self) -> Argument:
        if verbatim := self.match(_VERBATIM):
            return tree.Verbatim(verbatim[1].strip())
        if splat := self.match(_SPLAT):
            return tree.Splat(self.named(splat[1]))
        if not (switch := self.match(_SWITCH)):
            return self._arguments()
        self.blanks()
        return tree.CommandParameter(switch[1], self._arguments() if switch[2] else None)

    def _arguments(self) -> Expression:
        items, tight = [self.argument()], True
        self.blanks()
        while self.take(","):
            tight &= not self.looks(WORD_END)
            self.lines()
            items.append(self.argument())
            self.blanks()
        return tree.Array(tuple(items), tight) if len(items) > 1 else items[0]

    def argument(self) -> Expression:
        """A word that starts with a value ends with it: `$dir.FullName\\x` is two arguments, and `$dir\\x` one."""
        with self.nested():
            if self.sees(_OPENERS):
                return self.accesses(self.operand(), spaces=False)
            if self.sees(("<", ">")):
                self.fail("an argument is missing")
            start = self.at
            if (variable := self.variable()) and (self.looks(WORD_END) or self.sees((".", "[", "::"))):
                return self.accesses(variable, spaces=False)
            self.at = start
            word = self.word()
            number = re.fullmatch(r"0|-?[1-9][0-9]{0,17}", self.text[start : self.at])
            return LiteralValue(int(number[0]), bare=True) if number else word
