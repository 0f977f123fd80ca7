"""Script blocks, and the statements that start with a keyword."""

from __future__ import annotations

import re

from msgspec.structs import replace

from handrail.syntax.powershell import tree
from handrail.syntax.powershell.expressions import NAME
from handrail.syntax.powershell.pipelines import COMMAND_END, PipelineParser
from handrail.syntax.powershell.tree import Body, Expression, LiteralValue, Statement


def _keyword(words: str) -> re.Pattern[str]:
    return re.compile(rf"({words})(?=[\s{{}}();,|&]|\Z)", re.IGNORECASE)


_KEYWORD = _keyword(
    "if|while|do|foreach|for|switch|try|trap|function|filter|break|continue|return|exit|throw|class|enum|using"
)
_ELSEIF, _ELSE, _TEST = _keyword("elseif"), _keyword("else"), _keyword("while|until")
_CATCH, _FINALLY = re.compile(r"catch(?=[\s{\[])", re.IGNORECASE), _keyword("finally")
_PARAM = re.compile(r"param\s*+\(", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"\[\w[\w.]*+\((?:[^{}()]|\([^{}()]*+\))*+\)\]")
_USING = re.compile(r"using[ \t]+[^\r\n;]*+;?", re.IGNORECASE)
_SECTION = re.compile(r"(begin|process|end|clean|dynamicparam)(?=\s*+\{)", re.IGNORECASE)
_LABEL = re.compile(r":(\w+)\s++(?=while|do|for|switch)", re.IGNORECASE)
_OPTION = re.compile(r"-(\w+)")
_FUNCTION_NAME = re.compile(r"[^\s{}();,|&]+")
_TO_BRACE = re.compile(r"[^{}]*+\{")
_CLASS_TEXT = re.compile(r"""[^{}'"#<@]+|[<@]""")
_REST_OF_LINE = re.compile(r"[^\r\n;]*")


class StatementParser(PipelineParser):
    def script(self) -> tree.ScriptBlock:
        return self._block("", ())

    def block(self, parameters: tuple[tree.ParameterDeclaration, ...] = ()) -> tree.ScriptBlock:
        self.expect("{")
        return self._block("}", parameters)

    def _block(self, closer: str, parameters: tuple[tree.ParameterDeclaration, ...]) -> tree.ScriptBlock:
        start = self.at
        usings: list[Statement] = []
        while using := self.after_lines(_USING):
            usings.append(tree.DeclarationStatement("using", using[0][len("using") :].strip(" \t;")))
        parameters = self._param_block() or parameters
        sections: dict[str, Body] = {}
        while section := self.after_lines(_SECTION):
            sections[section[1].lower()] = self._braces()
        end = (*sections.get("end", ()), *sections.get("clean", ()), *self.body(closer))
        source = self.source[start : self.at - len(closer)]
        return tree.ScriptBlock(parameters, (*usings, *sections.get("begin", ())), sections.get("process"), end, source)

    def _param_block(self) -> tuple[tree.ParameterDeclaration, ...]:
        self.lines()
        start = self.at
        # Only an attribute can come before `param`. One that holds a block is not read twice.
        while self.match(_ATTRIBUTE):
            self.lines()
        if self.match(_PARAM):
            return self._parameters()
        self.at = start
        return ()

    def _parameters(self) -> tuple[tree.ParameterDeclaration, ...]:
        parameters: list[tree.ParameterDeclaration] = []
        self.lines()
        while not self.take(")"):
            if parameters:
                self.expect(",")
                self.lines()
            with self.nested():
                parameters.append(self._parameter())
            self.lines()
        return tuple(parameters)

    def _parameter(self) -> tree.ParameterDeclaration:
        types: list[str] = []
        while self.sees("["):
            types.append(self.type_name())
            self.lines()
        variable = self.variable() or self.fail("a parameter is missing")
        self.lines()
        if not self.take("="):
            return tree.ParameterDeclaration(variable.name, tuple(types), None)
        self.lines()
        return tree.ParameterDeclaration(variable.name, tuple(types), self.expression(commas=False))

    def body(self, closer: str) -> Body:
        statements: list[Statement] = []
        while True:
            self.lines()
            if self.take(closer) if closer else self.at >= len(self.text):
                return tuple(statements)
            if self.at >= len(self.text):
                self.fail(f"`{closer}` is missing")
            if self.take(";"):
                continue
            statements.append(self.statement())
            self.blanks()
            needs_end = isinstance(statements[-1], tree.PipelineStatement) and not self.take("&")
            if needs_end and not self.looks(COMMAND_END):
                self.fail("a statement does not end where it should")

    def statement(self) -> Statement:
        with self.nested():
            label = found[1].lower() if (found := self.match(_LABEL)) else ""
            keyword = self.match(_KEYWORD)
            return self._after_keyword(keyword[1].lower(), label) if keyword else self.chain()

    def _after_keyword(self, keyword: str, label: str) -> Statement:
        match keyword:
            case "if":
                return self._if()
            case "while":
                return tree.Loop(label, None, self._condition(), None, self._braces())
            case "do":
                return self._do(label)
            case "for":
                return self._for(label)
            case "foreach":
                return self._foreach(label)
            case "switch":
                return self._switch(label)
            case "try":
                return self._try()
            case "trap":
                return tree.TryStatement((), (self._handler(),), ())
            case "function" | "filter":
                return self._function(keyword)
            case "class" | "enum" | "using":
                return self._declaration(keyword)
            case _:
                return self._jump(keyword)

    def _braces(self) -> Body:
        self.expect("{")
        with self.nested():
            return self.body("}")

    def _condition(self) -> Statement:
        self.expect("(")
        return self._until_parenthesis()

    def _until_parenthesis(self) -> Statement:
        self.lines()
        statement = self.statement()
        self.expect(")")
        return statement

    def _if(self) -> tree.IfStatement:
        clauses = [(self._condition(), self._braces())]
        while self.after_lines(_ELSEIF):
            clauses.append((self._condition(), self._braces()))
        return tree.IfStatement(tuple(clauses), self._braces() if self.after_lines(_ELSE) else ())

    def _do(self, label: str) -> tree.Loop:
        body = self._braces()
        test = self.after_lines(_TEST) or self.fail("`while` or `until` is missing")
        return tree.Loop(label, None, self._condition(), None, body, tests_last=True, until=test[1].lower() == "until")

    def _for(self, label: str) -> tree.Loop:
        self.expect("(")
        parts: list[Statement | None] = []
        for _ in range(3):
            self.lines()
            parts.append(None if self.sees((";", ")")) else self.statement())
            self.blanks()
            self.take(";")
        self.expect(")")
        return tree.Loop(label, parts[0], parts[1], parts[2], self._braces())

    def _foreach(self, label: str) -> tree.Foreach:
        self.expect("(")
        self.lines()
        variable = self.variable() or self.fail("a variable is missing")
        if not self.after_lines(re.compile(r"in(?!\w)", re.IGNORECASE)):
            self.fail("`in` is missing")
        return tree.Foreach(label, variable, self._until_parenthesis(), self._braces())

    def _switch(self, label: str) -> tree.SwitchStatement:
        operator, subject = "-eq", None
        while option := self.after_lines(_OPTION):
            initial = option[1][0].lower()
            operator = {"r": "-match", "w": "-like"}.get(initial, operator)
            if initial == "f":
                self.blanks()
                subject = tree.statement_of(tree.Invocation("", LiteralValue("Get-Content"), (self.argument(),)))
        compared = subject or self._condition()
        self.expect("{")
        clauses: list[tuple[Expression, Body]] = []
        otherwise: Body = ()
        self.lines()
        while not self.take("}"):
            if not self.take(";"):
                pattern = self.argument()
                if isinstance(pattern, LiteralValue) and pattern.bare and str(pattern.value).lower() == "default":
                    otherwise = self._braces()
                else:
                    clauses.append((pattern, self._braces()))
            self.lines()
        return tree.SwitchStatement(label, operator, compared, tuple(clauses), otherwise)

    def _try(self) -> tree.TryStatement:
        body = self._braces()
        handlers: list[Body] = []
        while self.after_lines(_CATCH):
            handlers.append(self._handler())
        if self.after_lines(_FINALLY):
            return tree.TryStatement(body, tuple(handlers), self._braces())
        if not handlers:
            self.fail("`catch` or `finally` is missing")
        return tree.TryStatement(body, tuple(handlers), ())

    def _handler(self) -> Body:
        self.lines()
        while self.take(",") or (self.sees("[") and self.type_name()):
            self.lines()
        return self._braces()

    def _function(self, keyword: str) -> tree.FunctionStatement:
        name = self.after_lines(_FUNCTION_NAME) or self.fail("the function's name is missing")
        self.lines()
        block = self.block(self._parameters() if self.take("(") else ())
        if keyword == "filter":
            block = replace(block, process=block.end, end=())
        return tree.FunctionStatement(name[0].lower().rpartition(":")[2], block)

    def _declaration(self, keyword: str) -> tree.DeclarationStatement:
        """The members of a class are passed over, not parsed."""
        start = self.at
        if keyword == "using":
            self.match(_REST_OF_LINE)
            return tree.DeclarationStatement(keyword, self.text[start : self.at].strip())
        depth = 1 if self.match(_TO_BRACE) else self.fail("`{` is missing")
        while depth:
            self.lines()
            if self.take("{"):
                depth += 1
            elif self.take("}"):
                depth -= 1
            elif not (self.string() or self.match(_CLASS_TEXT)):
                self.fail("`}` is missing")
        return tree.DeclarationStatement(keyword, self.text[start : self.at].strip())

    def _jump(self, keyword: str) -> tree.JumpStatement:
        self.blanks()
        if keyword in ("break", "continue") and (label := self.match(NAME)):
            return tree.JumpStatement(keyword, label[0].lower(), None)
        is_alone = self.looks(COMMAND_END) and not self.sees("&")
        return tree.JumpStatement(keyword, "", None if is_alone else self.statement())
