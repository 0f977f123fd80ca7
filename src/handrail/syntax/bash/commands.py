"""Reading lists, pipelines and compound commands."""

from __future__ import annotations

import re
from collections.abc import Iterator

from handrail.errors import ParseError
from handrail.syntax.bash import tree
from handrail.syntax.bash.conditions import read_condition
from handrail.syntax.bash.scanner import END_OF_WORD
from handrail.syntax.bash.simple import SimpleReader
from handrail.syntax.bash.tree import Node, Word

_CLOSERS = r"then|elif|else|fi|do|done|esac|\}"
_OPENERS = r"if|while|until|for|select|case|\{|\[\["
_KEYWORD = re.compile(rf"(?:{_OPENERS}|{_CLOSERS}|function|coproc|in|!|\]\]){END_OF_WORD}|\(")
_END_OF_LIST = re.compile(rf"(?:{_CLOSERS}){END_OF_WORD}|\)|;[;&]|\Z")
_PREFIX = re.compile(rf"(?:!|time(?:[ \t]++-p)?(?:[ \t]++--)?){END_OF_WORD}")
_SEPARATOR = re.compile(r";(?![;&])|&")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)&?")
_TERMINATOR = re.compile(r";;&|;;|;&")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*+\)")
_COPROCESS_NAME = re.compile(rf"(?!(?:{_OPENERS}){END_OF_WORD})\w++[ \t]++(?=(?:{_OPENERS}){END_OF_WORD}|\()")

_NOTHING = tree.Sequence(())
_ALL_ARGUMENTS = Word((tree.ParameterExpansion("@", True),), '"$@"')
_ERRORS_TOO = tree.Redirect("2", ">&", Word((tree.Text("1", False),), "1", "1"))


class BashParser(SimpleReader):
    def lines(self) -> Iterator[Node]:
        while self.linebreak():
            commands: list[Node] = []
            while self._item(commands) and self.peek() not in "\n":
                pass
            if self.peek() and not self.newline():
                raise self.error("the end of the command")
            yield _sequence(commands)

    def parenthesised(self) -> Node:
        waiting, self.documents = self.documents, []
        self.substitutions += 1
        try:
            with self.nested():
                body = self._list(may_be_empty=True)
        finally:
            self.substitutions -= 1
            waiting += self.documents
            self.documents = waiting
        self.expect(")")
        return body

    def backquoted(self) -> Node:
        commands: list[Node] = []
        try:
            commands.extend(self.lines())
        except ParseError as error:
            commands.append(tree.Invalid(str(error)))
        return _sequence(commands)

    def _list(self, *, may_be_empty: bool = False) -> Node:
        commands: list[Node] = []
        while self.linebreak() and not _END_OF_LIST.match(self.text, self.at):
            if not self._item(commands) and self.peek() != "\n":
                break
        if not commands and not may_be_empty:
            raise self.error("a command")
        return _sequence(commands)

    def _item(self, commands: list[Node]) -> bool:
        """Add one member of a list, and tell whether a `;` or `&` ended it."""
        command = self._pipeline()
        rest: list[tuple[str, Node]] = []
        while operator := self.match(_AND_OR):
            self.linebreak()
            rest.append((operator[0], self._pipeline()))
        command = tree.AndOr(command, tuple(rest)) if rest else command
        separator = self.match(_SEPARATOR)
        commands.append(tree.Background(command) if separator and separator[0] == "&" else command)
        return separator is not None

    def _pipeline(self) -> Node:
        negated = prefixed = False
        while self.peek() in "!t" and (prefix := self.match(_PREFIX)):
            self.count()
            negated, prefixed = negated ^ (prefix[0] == "!"), True
        commands = [_NOTHING if prefixed and self.peek() in ";\n" else self._command()]
        while self.peek() == "|" and (pipe := self.match(_PIPE)):
            if pipe[0] == "|&":
                commands[-1] = tree.Redirected(commands[-1], (_ERRORS_TOO,))
            self.linebreak()
            commands.append(self._command())
        command = tree.Pipeline(tuple(commands)) if len(commands) > 1 else commands[0]
        return tree.Not(command) if negated else command

    def _command(self) -> Node:
        self.count(2)
        if _KEYWORD.match(self.text, self.at):
            return self._compound()
        command = self.simple()
        if (
            len(command.words) == 1
            and not (command.assignments or command.redirects)
            and self.match(_EMPTY_PARENTHESES)
        ):
            self.linebreak()
            return tree.FunctionDefinition(command.words[0].source, self._compound())
        return command

    def _compound(self) -> Node:
        with self.nested():
            expression = self.arithmetic()
            command = self._construct() if expression is None else tree.Arithmetic(expression)
        redirects: list[tree.Redirect] = []
        while self.peek() and (redirect := self.redirect()):
            redirects.append(redirect)
        return tree.Redirected(command, tuple(redirects)) if redirects else command

    def _construct(self) -> Node:
        start = self.at
        keyword = found[0] if (found := self.match(_KEYWORD)) else ""
        match keyword:
            case "(":
                return tree.Subshell(self._list_until(")"))
            case "{":
                return self._list_until("}")
            case "[[":
                return read_condition(self)
            case "if":
                return self._if()
            case "while" | "until":
                condition = self._list_until("do")
                goes_on = condition if keyword == "while" else tree.Not(condition)
                return tree.WhileCommand(goes_on, self._list_until("done"))
            case "for" | "select":
                return self._for(selects=keyword == "select")
            case "case":
                return self._case()
            case "function":
                return self._function()
            case "coproc":
                self.peek()
                self.match(_COPROCESS_NAME)
                return tree.Background(self._command())
        self.at = start
        raise self.error("a command")

    def _keyword(self, keyword: str) -> bool:
        self.peek()
        if keyword == ")":
            return self.take(keyword)
        found = _KEYWORD.match(self.text, self.at)
        return found is not None and found[0] == keyword and self.take(keyword)

    def _require(self, keyword: str) -> None:
        if not self._keyword(keyword):
            raise self.error(f"`{keyword}`")

    def _list_until(self, keyword: str) -> Node:
        body = self._list()
        self._require(keyword)
        return body

    def _if(self) -> tree.IfCommand:
        branches: list[tuple[Node, Node]] = []
        while not branches or self._keyword("elif"):
            branches.append((self._list_until("then"), self._list()))
        otherwise = self._list() if self._keyword("else") else None
        self._require("fi")
        return tree.IfCommand(tuple(branches), otherwise)

    def _for(self, *, selects: bool) -> Node:
        self.peek()
        if not selects and (expression := self.arithmetic()) is not None:
            return self._counting_for(expression)
        name = self.required_word("the name of a variable").source
        self.linebreak()
        words = [_ALL_ARGUMENTS]
        if self._keyword("in"):
            words = []
            while self.peek() not in ";\n":
                words.append(self.required_word("`do`"))
        return tree.ForCommand(name, tuple(words), self._loop_body(), selects)

    def _counting_for(self, expression: tuple[tree.Part, ...]) -> Node:
        sections: list[list[tree.Part]] = [[]]
        for part in expression:
            if isinstance(part, tree.Text) and not part.quoted:
                first, *others = ([tree.Text(text, False)] if text.strip() else [] for text in part.text.split(";", 3))
                sections[-1] += first
                sections += [[*other] for other in others]
            else:
                sections[-1].append(part)
        if len(sections) != 3:
            raise ParseError("`for ((...))` needs three expressions")
        start, condition, step = (tree.Arithmetic(tuple(parts)) if parts else _NOTHING for parts in sections)
        # As a condition, the start's value cannot end a shell under `set -e`.
        return tree.Sequence((tree.Not(start), tree.WhileCommand(condition, self._loop_body(), step)))

    def _loop_body(self) -> Node:
        self.peek()
        self.take(";")
        self.linebreak()
        if self._keyword("{"):
            return self._list_until("}")
        self._require("do")
        return self._list_until("done")

    def _case(self) -> tree.Case:
        subject = self.required_word("a word after `case`")
        self.linebreak()
        self._require("in")
        clauses: list[tree.Clause] = []
        self.linebreak()
        while not self._keyword("esac"):
            self.take("(")
            patterns: list[Word] = []
            while not patterns or (self.peek() and self.take("|")):
                patterns.append(self.required_word("a pattern"))
            self.expect(")")
            body = self._list(may_be_empty=True)
            terminator = self.match(_TERMINATOR)
            clauses.append(tree.Clause(tuple(patterns), body, terminator[0] if terminator else ";;"))
            if not terminator:
                self._require("esac")
                break
            self.linebreak()
        return tree.Case(subject, tuple(clauses))

    def _function(self) -> tree.FunctionDefinition:
        name = self.required_word("the name of a function").source
        self.peek()
        self.match(_EMPTY_PARENTHESES)
        self.linebreak()
        return tree.FunctionDefinition(name, self._compound())


def _sequence(commands: list[Node]) -> Node:
    return commands[0] if len(commands) == 1 else tree.Sequence(tuple(commands))
