"""Expression mode: operands, operators, members and literals."""

from __future__ import annotations

import re
from abc import abstractmethod

from handrail.syntax.powershell import tree
from handrail.syntax.powershell.scanner import PowerShellScanner
from handrail.syntax.powershell.tree import Expression, LiteralValue, Statement

_COMPARISON = r"[ic]?(?:eq|ne|ge|gt|le|lt|(?:not)?(?:like|match|contains|in)|replace|split)|isnot|is|as|join|shl|shr"
# Each group is a level, the loosest first.
_BINARY = re.compile(
    rf"(-(?:and|or|xor)(?![a-z]))|(-b(?:and|or|xor)(?![a-z]))|(-(?:{_COMPARISON})(?![a-z]))|(\?\?(?!=))"
    r"|(\+(?![+=])|-(?![-=a-z]))|([*/%](?!=)(?<!\*(?=>)))|(-f(?![a-z]))|(\.\.)",
    re.IGNORECASE,
)
UNARY = re.compile(r"\+\+|--|-(?:not|bnot|join|[ic]?split)(?![a-z])|[!+,]|-(?![a-z])", re.IGNORECASE)
NUMBER = re.compile(
    r"(0x[0-9a-f]++|0b[01]++|(?:[0-9]++(?:\.(?!\.)[0-9]*+)?|\.[0-9]++)(?:e[-+]?[0-9]++)?)(?:u?[lsy]|[udn])?([kmgtp]b)?"
    r"(?=[\s{}();,|&!#%*+\-./<=>\]?:]|\Z)",
    re.IGNORECASE,
)
_POSTFIX = re.compile(r"[^\S\r\n]*+(\+\+|--)")
_MEMBER = re.compile(r"\??\.(?!\.)|::")
_INDEX = re.compile(r"\??\[")
NAME = re.compile(r"\w+")
_TYPE = re.compile(r"\[\s*+([\w.`+\\]+)")
_GENERIC = re.compile(r"\[[\w., ]++\](?=\()")
_TYPE_REST = re.compile(r"[\w.`+\\\s,=]+")
_OPERAND = re.compile(r"""[$(@\[{'"!0-9]|\.[0-9]|[-+][$(0-9]|-(?:not|bnot|join|split)\b""", re.IGNORECASE)
_COMMA = re.compile(",")


class ExpressionParser(PowerShellScanner):
    @abstractmethod
    def statement(self) -> Statement: ...

    @abstractmethod
    def block(self, parameters: tuple[tree.ParameterDeclaration, ...] = ()) -> tree.ScriptBlock:
        """Read a script block, from its opening brace."""

    def expression(self, *, commas: bool = True) -> Expression:
        condition = self._operation(commas)
        if self.sees("??") or not self.take("?"):
            return condition
        with self.nested():
            self.lines()
            yes = self.expression(commas=commas)
            self.expect(":")
            self.lines()
            no = self.expression(commas=commas)
        test, then, otherwise = map(tree.statement_of, (condition, yes, no))
        return tree.Subexpression("$(", (tree.IfStatement(((test, (then,)),), (otherwise,)),))

    def _operation(self, commas: bool) -> Expression:
        """Gather operators of one level into one flat node, so that a long sum makes no deep tree."""
        unfinished: list[tuple[int, list[Expression], list[str]]] = []
        while True:
            operand = self._array() if commas else self._unary()
            self.blanks()
            operator = self.match(_BINARY)
            level = (operator.lastindex or 0) if operator else 0
            while unfinished and unfinished[-1][0] > level:
                _, operands, operators = unfinished.pop()
                operand = tree.Operation(operands[0], tuple(zip(operators, [*operands[1:], operand], strict=True)))
            if not operator:
                return operand
            if not unfinished or unfinished[-1][0] < level:
                unfinished.append((level, [], []))
            unfinished[-1][1].append(operand)
            unfinished[-1][2].append(operator[0].lower())
            self.lines()

    def _array(self) -> Expression:
        items = [self._unary()]
        self.blanks()
        while self.take(","):
            self.lines()
            items.append(self._unary())
            self.blanks()
        return tree.Array(tuple(items)) if len(items) > 1 else items[0]

    def _unary(self) -> Expression:
        with self.nested():
            if operator := self.match(UNARY):
                self.lines()
                return tree.Unary(operator[0].lower(), self._unary())
            if self.sees("["):
                name = self.type_name()
                if self.looks(_MEMBER):
                    return self.accesses(tree.TypeName(name))
                self.blanks()
                return tree.Cast(name, self._unary()) if self.looks(_OPERAND) else tree.TypeName(name)
            operand = self.accesses(self.operand())
            postfix = self.match(_POSTFIX)
            return tree.Unary("post" + postfix[1], operand) if postfix else operand

    def operand(self) -> Expression:
        if self.take("("):
            self.lines()
            inner = self.statement()
            self.expect(")")
            return tree.Subexpression("(", (inner,))
        for opener in ("$(", "@("):
            if self.take(opener):
                return tree.Subexpression(opener, self.body(")"))
        if self.take("@{"):
            return self._table()
        if self.sees("{"):
            return self.block()
        if number := self.match(NUMBER):
            return LiteralValue(_number(number))
        return self.variable() or self.string() or self.fail("a value is missing")

    def accesses(self, target: Expression, *, spaces: bool = True) -> Expression:
        """Read the members and indexes after a value. Among arguments no space may follow the dot."""
        steps: list[tree.MemberAccess | tree.Index] = []
        while True:
            start = self.at
            if self.match(_INDEX):
                self.lines()
                steps.append(tree.Index(self.expression()))
                self.expect("]")
            elif (dot := self.match(_MEMBER)) and (spaces or self.text[self.at : self.at + 1].strip()):
                self.lines()
                steps.append(self._member(static=dot[0] == "::"))
            else:
                self.at = start
                return tree.AccessChain(target, tuple(steps)) if steps else target

    def _member(self, *, static: bool) -> tree.MemberAccess:
        name = LiteralValue(word[0]) if (word := self.match(NAME)) else self.operand()
        self.match(_GENERIC)
        if self.sees("{"):
            return tree.MemberAccess(name, static, (self.block(),))
        if not self.take("("):
            return tree.MemberAccess(name, static, None)
        arguments: list[Expression] = []
        self.lines()
        while not self.sees(")") and (not arguments or self.after_lines(_COMMA)):
            self.lines()
            arguments.append(self.expression(commas=False))
        self.expect(")")
        return tree.MemberAccess(name, static, tuple(arguments))

    def _table(self) -> tree.HashLiteral:
        pairs: list[tuple[Expression, Statement]] = []
        while True:
            self.lines()
            if self.take("}"):
                return tree.HashLiteral(tuple(pairs))
            if not self.take(";"):
                key = LiteralValue(word[0]) if not self.looks(NUMBER) and (word := self.match(NAME)) else self._unary()
                self.expect("=")
                self.lines()
                pairs.append((key, self.statement()))

    def type_name(self) -> str:
        """Read `[Type]` or `[Attribute(...)]`, and return what is between the brackets."""
        start, depth = self.at, 1
        if not self.match(_TYPE):
            self.fail("a type name is missing")
        while depth:
            if self.take("["):
                depth += 1
            elif self.take("]"):
                depth -= 1
            elif self.take("("):
                self._attribute_arguments()
            elif not self.match(_TYPE_REST):
                self.fail("`]` is missing")
        return self.text[start + 1 : self.at - 1].strip().lower().removeprefix("system.")

    def _attribute_arguments(self) -> None:
        self.lines()
        while not self.take(")"):
            if not (self.take(",") or self.take("=") or (not self.looks(NUMBER) and self.match(NAME))):
                self.expression(commas=False)
            self.lines()


def _number(found: re.Match[str]) -> int | float:
    digits = found[1].lower()[:100]
    scale: int = 1024 ** ("kmgtp".index(found[2][0].lower()) + 1) if found[2] else 1
    if digits.startswith(("0x", "0b")):
        return int(digits, 0) * scale
    return (int(digits) if digits.isdigit() else float(digits.rstrip("e+-"))) * scale
