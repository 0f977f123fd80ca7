"""Reading simple commands: assignments, words, redirections and here-documents."""

from __future__ import annotations

import re
from abc import ABC

from handrail.syntax.bash.tree import Assignment, HereDocument, Redirect, SimpleCommand, Text, Word
from handrail.syntax.bash.words import WordReader

DECLARATIONS = frozenset({"declare", "export", "local", "readonly", "typeset"})
_TAKE_ARRAYS = DECLARATIONS | {"alias", "eval", "let"}

_REDIRECT = re.compile(r"(\d{1,9}+(?!&)|\{[A-Za-z_]\w*+\}(?!&))?(<<<|<<-?|<[&>]|>[>&|]|&>>?|[<>](?!\())", re.A)
_SUBSCRIPT = r"\[(?:[^][\n]++|\[[^][\n]*+\])*+\]"
_ASSIGNMENT = re.compile(rf"([A-Za-z_]\w*+)(?=(?:{_SUBSCRIPT})?\+?=)", re.A)
_ELEMENT = re.compile(rf"()(?={_SUBSCRIPT}\+?=)")
_LEADING_TABS = re.compile(r"^\t+", re.M)
_QUOTING = re.compile(r"""\\(?!\n)|['"]""")
_EMPTY = Word((), "", "")


class SimpleReader(WordReader, ABC):
    substitutions = 0  # how many `$(` are open

    def simple(self) -> SimpleCommand:
        assignments: list[Assignment] = []
        words: list[Word | Assignment] = []
        redirects: list[Redirect] = []
        program = ""
        while (char := self.peek()) not in "\n;|()":
            if char in "<>&{0123456789" and (redirect := self.redirect()):
                redirects.append(redirect)
            elif not words and (assignment := self._assignment(_ASSIGNMENT)):
                assignments.append(assignment)
            elif program in _TAKE_ARRAYS and (assignment := self._assignment(_ASSIGNMENT)):
                words.append(assignment)
            elif word := self.word():
                words.append(word)
                program = program or word.source
            else:
                break
        if not (words or assignments or redirects):
            raise self.error("a command")
        return SimpleCommand(tuple(assignments), tuple(words), tuple(redirects))

    def redirect(self) -> Redirect | None:
        if not (found := self.match(_REDIRECT)):
            return None
        descriptor, operator = found[1] or "", found[2]
        target = self.required_word(f"a word after `{operator}`")
        if operator not in ("<<", "<<-"):
            return Redirect(descriptor, operator, target)
        texts = [part.text for part in target.parts if isinstance(part, Text)]
        delimiter = "".join(texts) if len(texts) == len(target.parts) else _QUOTING.sub("", target.source)
        document = HereDocument(delimiter, expands=not _QUOTING.search(target.source), strips_tabs=operator == "<<-")
        self.documents.append(document)
        return Redirect(descriptor, operator, document)

    def newline(self) -> bool:
        """Read a line's end, and the here-documents that follow it."""
        if self.peek() != "\n":
            return False
        self.at += 1
        self.count()
        documents, self.documents = self.documents, []
        for document in documents:
            body = self._lines_of(document)
            body = _LEADING_TABS.sub("", body) if document.strips_tabs else body
            if document.expands:
                with self.reading(body):
                    document.body = self.document()
            else:
                document.body = Word((Text(body, True),), body, body)
        return True

    def linebreak(self) -> str:
        """Skip any empty lines, and return the next character."""
        while (char := self.peek()) == "\n":
            self.newline()
        return char

    def _lines_of(self, document: HereDocument) -> str:
        text, start, delimiter = self.text, self.at, document.delimiter
        while self.at < len(text) and (found := text.find(delimiter, self.at)) >= 0:
            first = text.rfind("\n", 0, found) + 1
            last = end if (end := text.find("\n", found)) >= 0 else len(text)
            self.at = min(last + 1, len(text))
            line = text[first:last].lstrip("\t") if document.strips_tabs else text[first:last]
            if document.expands and first > start and _is_continued(text, first - 1):
                continue
            if line == delimiter:
                return text[start:first]
            if self.substitutions and line.startswith(delimiter) and line[len(delimiter) :].lstrip().startswith(")"):
                self.at = found + len(delimiter)
                return text[start:first]
        self.at = len(text)  # bash only warns of a missing delimiter
        return text[start:] if start == len(text) or text.endswith("\n") else text[start:] + "\n"

    def _assignment(self, pattern: re.Pattern[str]) -> Assignment | None:
        start = self.at
        if not (name := self.match(pattern)):
            return None
        subscript = self.subscript() if self.take("[") else None
        appends = self.take("+")
        if not self.take("="):  # the bracket that seemed to close the subscript was quoted
            self.rewind(start)
            return None
        if pattern is _ASSIGNMENT and self.take("("):
            elements = self._elements()
            return Assignment(name[1], subscript, appends, None, elements, self.text[start : self.at])
        value = self.word() or _EMPTY
        return Assignment(name[1], subscript, appends, value, (), self.text[start : self.at])

    def _elements(self) -> tuple[Word | Assignment, ...]:
        elements: list[Word | Assignment] = []
        while self.linebreak() != ")":
            elements.append(self._assignment(_ELEMENT) or self.required_word("`)`"))
        self.at += 1
        return tuple(elements)


def _is_continued(text: str, end: int) -> bool:
    line = text[text.rfind("\n", 0, end) + 1 : end]
    return (len(line) - len(line.rstrip("\\"))) % 2 == 1
