"""Reading words: quotes, and the expansions inside them."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod

from handrail.errors import ParseError
from handrail.syntax.bash import escapes, tree
from handrail.syntax.bash.scanner import BashScanner
from handrail.syntax.bash.tree import Node, Part, Text, Word


def _until(stops: str) -> re.Pattern[str]:
    return re.compile(rf"""[^{stops}'"\\$`]++""")


_PLAIN_WORD = re.compile(r"""[^ \t\n|&;<>()'"\\$`*?[{~]++(?=[ \t\n|&;)]|\Z)""")
_IN_WORD, _IN_REGEX = _until(r" \t\n|&;<>()"), _until(r" \t\n&;<>()")
_IN_BRACES, _IN_PATTERN, _IN_OFFSET = _until("}"), _until("}/"), _until("}:")
_IN_BRACKETS = {"(": _until("()"), "[": _until(r"\][")}
_EXPANDS = re.compile(r"[*?[{~(]")

# Text up to the next expansion, and the escapes that count in it.
_DOUBLE_QUOTED = re.compile(r'(?:[^"\\$`]++|\\.)++', re.S), re.compile(r'\\(?:\n|([$`"\\]))')
_DOCUMENT = re.compile(r"(?:[^\\$`]++|\\.?)++", re.S), re.compile(r"\\(?:\n|([$`\\]))")
_SINGLE_QUOTED = re.compile(r"'([^']*+)'")
_ANSI_QUOTED = re.compile(r"'((?:[^'\\]++|\\.)*+)'", re.S)
_BACKQUOTED = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.S)

_NAME = re.compile(r"[A-Za-z_]\w*+|[\d@*#?$!-]", re.A)
_BRACED_NAME = re.compile(r"([#!](?=\w|[@*#?$!-]\}|@))?([A-Za-z_]\w*+|\d++|[@*#?!-]|\$(?![({]))", re.A)
_OPERATOR = re.compile(r":?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|[:@*]")


def word_of(parts: list[Part], source: str) -> Word:
    texts = [part.text for part in parts if type(part) is Text and (part.quoted or not _EXPANDS.search(part.text))]
    return Word(tuple(parts), source, "".join(texts) if len(texts) == len(parts) else None)


class WordReader(BashScanner, ABC):
    @abstractmethod
    def parenthesised(self) -> Node:
        """Read the commands of a substitution, and its closing parenthesis."""

    @abstractmethod
    def backquoted(self) -> Node:
        """Read all the text as commands, keeping those before a syntax error."""

    def word(self, *, regex: bool = False) -> Word | None:
        """Read a word, if one starts here. In a regular expression `|` and groups belong to the word."""
        if not regex and (plain := _PLAIN_WORD.match(self.text, self.at)):
            self.count()
            self.at, text = plain.end(), plain[0]
            return Word((Text(text, False),), text, text)
        start = self.at
        parts: list[Part] = []
        while True:
            parts += self._unquoted(_IN_REGEX if regex else _IN_WORD)
            if self.text.startswith(("<(", ">("), self.at):
                self.at += 2
                writable = self.text[self.at - 2] == ">"
                parts.append(tree.ProcessSubstitution(self.parenthesised(), writable))
            elif (regex or _opens_pattern(parts)) and self.take("("):
                parts += [Text("(", False), *self.bracketed("(", ")"), Text(")", False)]
            else:
                return word_of(parts, self.text[start : self.at]) if parts else None

    def required_word(self, what: str, *, regex: bool = False) -> Word:
        self.peek()
        if (word := self.word(regex=regex)) is None:
            raise self.error(what)
        return word

    def document(self) -> Word:
        """Read all the text as the body of a here-document."""
        parts: list[Part] = []
        try:
            self._quoted(parts, *_DOCUMENT)
        except ParseError as error:
            parts.append(tree.Invalid(str(error)))
        return word_of(parts, self.text)

    def subscript(self) -> Word:
        """Read what follows a `[`, and the `]`."""
        start = self.at
        parts = self.bracketed("[", "]")
        return word_of(parts, self.text[start : self.at - 1])

    def arithmetic(self) -> tuple[Part, ...] | None:
        """Read `((...))`. If it is not that, such as in `((a) | b)`, read nothing."""
        start, documents = self.at, self.documents[:]
        if not self.take("(("):
            return None
        parts = self.bracketed("(", ")")
        if self.take(")"):
            return tuple(parts)
        self.rewind(start)
        self.documents = documents
        return None

    def bracketed(self, opening: str, closing: str) -> list[Part]:
        """Read up to the bracket that closes one already read, and drop it."""
        parts: list[Part] = []
        depth = 1
        with self.nested():
            while True:
                parts += self._unquoted(_IN_BRACKETS[opening])
                if self.take(opening):
                    depth += 1
                else:
                    self.expect(closing)
                    depth -= 1
                if not depth:
                    return parts
                parts.append(Text(self.text[self.at - 1], False))

    def _unquoted(self, text: re.Pattern[str], *, in_quotes: bool = False) -> list[Part]:
        """Read until a character that `text` stops at. `in_quotes` is for the default in `"${name:-default}"`."""
        parts: list[Part] = []
        while True:
            self.count()
            if found := self.match(text):
                parts.append(Text(found[0], in_quotes))
            char = self.text[self.at : self.at + 1]
            if char == '"':
                self.at += 1
                parts += self._quoted([], *_DOUBLE_QUOTED) or [Text("", True)]
                self.expect('"')
            elif char == "'":
                parts += self._single_quoted(in_quotes)
            elif char == "\\":
                parts += self._escaped(in_quotes)
            elif char == "`":
                parts.append(self._backquotes(in_quotes))
            elif self.take("$'"):
                parts.append(self._ansi_quoted())
            elif self.text.startswith('$"', self.at):
                self.at += 1
            elif char == "$":
                parts.append(self._dollar(in_quotes))
            else:
                return parts

    def _quoted(self, parts: list[Part], text: re.Pattern[str], escape: re.Pattern[str]) -> list[Part]:
        while True:
            if found := self.match(text):
                parts.append(Text(escape.sub(r"\1", found[0]) if "\\" in found[0] else found[0], True))
            char = self.text[self.at : self.at + 1]
            if char not in ("$", "`"):
                return parts
            self.count()
            parts.append(self._dollar(True) if char == "$" else self._backquotes(True))

    def _single_quoted(self, in_quotes: bool) -> tuple[Part, ...]:
        if not (found := self.match(_SINGLE_QUOTED)):
            raise ParseError("a `'` is not closed")
        if not in_quotes:
            return (Text(found[1], True),)
        with self.reading(found[0]):  # here they come in pairs but quote nothing
            return self.document().parts

    def _ansi_quoted(self) -> Text:
        self.at -= 1
        if not (found := self.match(_ANSI_QUOTED)):
            raise ParseError("a `$'` is not closed")
        return Text(escapes.unescape(found[1], escapes.QUOTED).partition("\0")[0], True)

    def _escaped(self, in_quotes: bool) -> list[Part]:
        char = self.text[self.at + 1 : self.at + 2]
        self.at += 1 + len(char)
        if char == "\n":
            return []
        return [Text("\\" + char if not char or (in_quotes and char not in '$`"\\}') else char, True)]

    def _backquotes(self, quoted: bool) -> tree.Substitution:
        if not (found := self.match(_BACKQUOTED)):
            raise ParseError("a backquote is not closed")
        _, escape = _DOUBLE_QUOTED if quoted else _DOCUMENT
        with self.reading(escape.sub(r"\1", found[1])):
            return tree.Substitution(self.backquoted(), quoted)

    def _dollar(self, quoted: bool) -> Part:
        self.at += 1
        if name := self.match(_NAME):
            return tree.ParameterExpansion(name[0], quoted)
        if self.take("{"):
            with self.nested():
                return self._braced(quoted)
        if (expression := self.arithmetic()) is not None:
            return tree.Arithmetic(expression, quoted)
        if self.take("("):
            return tree.Substitution(self.parenthesised(), quoted)
        if self.take("["):
            return tree.Arithmetic(tuple(self.bracketed("[", "]")), quoted)
        return Text("$", quoted)

    def _braced(self, quoted: bool) -> Part:
        name = self.match(_BRACED_NAME)
        subscript = self._closed_subscript() if name and self.take("[") else None
        operator = found[0] if (found := self.match(_OPERATOR)) else ""
        if operator.startswith("/"):
            separator, text = "/", _IN_PATTERN
        elif operator == ":":
            separator, text = ":", _IN_OFFSET
        else:
            separator, text = "", _IN_BRACES
        argument: list[Part] = [Text("/", False)] if operator == "//" and self.take("/") else []
        argument += self._unquoted(text, in_quotes=quoted and operator.endswith(("-", "=", "?", "+")))
        replacement = tuple(self._unquoted(_IN_BRACES)) if separator and self.take(separator) else None
        self.expect("}")
        if not name or (argument and not operator):
            return tree.Invalid("a `${...}` is not a valid substitution")
        prefix = name[1] or ""
        return tree.ParameterExpansion(name[2], quoted, prefix, subscript, operator, tuple(argument), replacement)

    def _closed_subscript(self) -> Word | None:
        """Read a subscript inside braces, where one that is never closed is not yet a syntax error."""
        start = self.at
        try:
            return self.subscript()
        except ParseError:
            self.rewind(start - 1)
            return None


def _opens_pattern(parts: list[Part]) -> bool:
    last = parts[-1] if parts else None
    return type(last) is Text and not last.quoted and last.text[-1] in "?*+@!"
