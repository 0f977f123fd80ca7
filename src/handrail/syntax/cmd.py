"""cmd.exe text to a tree, in linear time.

cmd puts in `%NAME%` before it parses a line, so each `BatchLine` keeps its source, to be parsed again once expanded.
"""

from __future__ import annotations

import re
from typing import NamedTuple, NoReturn

from handrail.errors import LimitError, ParseError

MAX_DEPTH = 50
MAX_TOKENS = 50_000


class Redirection(NamedTuple):
    stream: str
    operator: str  # "<", ">" or ">>"
    target: str


class Simple(NamedTuple):
    text: str  # with its quotes, and without its carets and redirects
    redirects: tuple[Redirection, ...]


class Parenthesized(NamedTuple):
    body: tuple[Node, ...]
    redirects: tuple[Redirection, ...]


class Chain(NamedTuple):
    first: Node
    rest: tuple[tuple[str, Node], ...]  # after "&", "&&", "||" or "|"


class Conditional(NamedTuple):
    negated: bool
    any_case: bool
    test: str  # "exist", "defined", "errorlevel", "==", "equ" and so on
    operands: tuple[str, ...]
    then: Node
    otherwise: Node | None


class ForLoop(NamedTuple):
    switches: str  # the letters of /d, /r, /l and /f
    option: str  # the folder of /r, or the options of /f
    variable: str
    items: str
    body: Node


Node = Simple | Parenthesized | Chain | Conditional | ForLoop


class BatchLine(NamedTuple):
    source: str
    label: str
    body: Node | None


_BLANKS = re.compile(r"[ \t]*+")
_LEAD = re.compile(r"[ \t@,;=]*+")
_REST_OF_LINE = re.compile(r"[^\n]*+")
_COMMENT = re.compile(r"(?:rem(?![^\s,;=])|:)[^\n]*+", re.IGNORECASE)
_OPERATOR = re.compile(r"&&|\|\||[&|]")
_REDIRECT = re.compile(r"(?:(?<![^\s\")&|(])([0-9]))?(>>|>|<)(&[0-9])?[ \t]*+")
_QUOTED = re.compile(r'"[^"\n]*+"?')
_ESCAPED = re.compile(r"\^\n?(.?)", re.DOTALL)
_PLAIN = re.compile(r'[^"^&|<>()\n0-9]+|[0-9()]')
_TOKEN = re.compile(r'(?:"[^"\n]*+"?|\^.|[^\s"&|<>,;=^])++')
_TARGET = re.compile(r'(?:"[^"\n]*+"?|\^.|[^\s"&|<>,;=^)])++')
_KEYWORD = re.compile(r"(if|for)(?=[ \t/])", re.IGNORECASE)
_IF = re.compile(r"[ \t]*+(/i[ \t]++)?(not[ \t]++)?(?:(exist|defined|errorlevel|cmdextversion)[ \t]++)?", re.IGNORECASE)
_COMPARISON = re.compile(r"[ \t]*+(==|equ|neq|lss|leq|gtr|geq)[ \t]*+", re.IGNORECASE)
_ELSE = re.compile(r"[ \t]*+else(?![^\s(])", re.IGNORECASE)
_FOR_SWITCH = re.compile(r"[ \t]*+/([drlf])", re.IGNORECASE)
_FOR_VARIABLE = re.compile(r"[ \t]*+%%?(\S)[ \t]++in[ \t]*+\(", re.IGNORECASE)
_FOR_ITEMS = re.compile(r'((?:"[^"\n]*+"|\^.|[^)])*+)\)\s*+do(?![^\s(@])', re.IGNORECASE)
_WORD = re.compile(r'(?:"[^"]*+"?|[^\s",;=])++')


def parse(text: str) -> tuple[BatchLine, ...]:
    """Raise ParseError if the text is not valid, and LimitError if it is too long or too deep."""
    return _Parser(text.replace("\r", "")).lines()


def words(text: str) -> list[str]:
    """Split as the built-in commands do, at commas, semicolons and equals signs too. Quotes stay in."""
    return _WORD.findall(text)


def arguments(text: str) -> list[str]:
    """Split a command line as a program's C runtime does, where a backslash does escape a quote."""
    found: list[str] = []
    parts: list[str] = []
    quoted = False
    for token in re.findall(r'\\++"?|"|\s++|[^\\"\s]++', text):
        if token.isspace() and not quoted:
            if parts:
                found.append("".join(parts))
            parts = []
        elif token.endswith('"'):
            pairs, escaped = divmod(len(token) - 1, 2)
            parts.append("\\" * pairs + ('"' if escaped else ""))
            quoted ^= not escaped
        else:
            parts.append(token)
    return [*found, "".join(parts)] if parts else found


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = self.depth = self.groups = self.tokens = 0

    def lines(self) -> tuple[BatchLine, ...]:
        lines: list[BatchLine] = []
        while self.at < len(self.text):
            start = self.at
            self._match(_LEAD)
            label = self._match(re.compile(r":([^\s:]+)[^\n]*+"))
            body = None if label or self._sees(("\n", ")")) else self._chain()
            self._match(_REST_OF_LINE)
            lines.append(BatchLine(self.text[start : self.at], label[1].lower() if label else "", body))
            self.at += 1
        return tuple(lines)

    def _chain(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitError(f"the cmd text is nested more than {MAX_DEPTH} deep")
        first = self._command()
        rest: list[tuple[str, Node]] = []
        while self._match(_BLANKS) and (operator := self._match(_OPERATOR)):
            rest.append((operator[0], self._command()))
        self.depth -= 1
        return Chain(first, tuple(rest)) if rest else first

    def _command(self) -> Node:
        self._match(_LEAD)
        redirects: list[Redirection] = []
        while self._redirect(redirects):
            self._match(_BLANKS)
        if self._match(_COMMENT):
            return Simple("", ())
        if self._sees("("):
            return self._group(redirects)
        if keyword := self._match(_KEYWORD):
            return self._if() if keyword[1].lower() == "if" else self._for()
        return self._simple(redirects)

    def _group(self, redirects: list[Redirection]) -> Parenthesized:
        self.at += 1
        self.groups += 1
        body: list[Node] = []
        while self._match(re.compile(r"\s*+")) and not self._sees(")"):
            if self.at >= len(self.text):
                self._fail("`)` is missing")
            body.append(self._chain())
        self.at += 1
        self.groups -= 1
        while self._match(_BLANKS) and self._redirect(redirects):
            pass
        return Parenthesized(tuple(body), tuple(redirects))

    def _simple(self, redirects: list[Redirection]) -> Simple:
        parts: list[str] = []
        while self.at < len(self.text) and not self._sees(("\n", "&", "|")) and not (self.groups and self._sees(")")):
            if escaped := self._match(_ESCAPED):
                parts.append(escaped[1])
            elif not self._redirect(redirects) and (part := self._match(_QUOTED) or self._match(_PLAIN)):
                parts.append(part[0])
        return Simple("".join(parts), tuple(redirects))

    def _redirect(self, redirects: list[Redirection]) -> bool:
        if not (found := self._match(_REDIRECT)):
            return False
        if not found[3]:
            target = self._match(_TARGET if self.groups else _TOKEN) or self._fail("a redirect has no file")
            redirects.append(Redirection(found[1] or "1", found[2], _without_carets(target[0]).replace('"', "")))
        return True

    def _if(self) -> Conditional:
        head = self._match(_IF) or self._fail("a condition is missing")
        operands = [self._token()]
        test = head[3] or (self._match(_COMPARISON) or self._fail("a comparison is missing"))[1]
        if not head[3]:
            operands.append(self._token())
        then = self._chain()
        otherwise = self._chain() if self._match(_ELSE) else None
        return Conditional(bool(head[2]), bool(head[1]), test.lower(), tuple(operands), then, otherwise)

    def _for(self) -> ForLoop:
        switches, option = "", ""
        while not (variable := self._match(_FOR_VARIABLE)):
            if switch := self._match(_FOR_SWITCH):
                switches = "".join(sorted({*switches, switch[1].lower()}))
            elif option:
                self._fail("`in (` is missing")
            else:
                option = self._token()
        items = self._match(_FOR_ITEMS) or self._fail("`) do` is missing")
        return ForLoop(switches, option.replace('"', ""), variable[1], _without_carets(items[1]).strip(), self._chain())

    def _token(self) -> str:
        self._match(_BLANKS)
        return _without_carets((self._match(_TOKEN) or self._fail("a word is missing"))[0])

    def _sees(self, start: str | tuple[str, ...]) -> bool:
        return self.text.startswith(start, self.at)

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = max(self.at, found.end())
            self.tokens += 1
            if self.tokens > MAX_TOKENS:
                raise LimitError(f"the cmd text has more than {MAX_TOKENS} words, signs and spaces")
        return found

    def _fail(self, problem: str) -> NoReturn:
        line = self.text.count("\n", 0, self.at) + 1
        raise ParseError(f"{problem} on line {line}")


def _without_carets(text: str) -> str:
    return re.sub(r'("[^"]*+"?)|\^(.)', lambda found: found[1] or found[2], text)
