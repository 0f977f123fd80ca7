"""A position in bash text, and the limits on how much of it is read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from handrail.errors import LimitError, ParseError
from handrail.syntax.bash.tree import HereDocument

MAX_DEPTH = 40
MAX_TOKENS = 50_000

END_OF_WORD = r"(?=[ \t\n|&;<>()]|\\\n[ \t]|\Z)"
_BLANKS = re.compile(r"(?:[ \t]++|\\\n)*+(?:#[^\n]*+)?")
_TOKEN = re.compile(r"[^ \t\n]{1,20}")


class BashScanner:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.documents: list[HereDocument] = []  # those whose bodies start on the next line
        self._depth = self._tokens = 0

    def peek(self) -> str:
        """Skip blanks and a comment, and return the next character, or "" at the end."""
        char = self.text[self.at : self.at + 1]
        if char in " \t\\#":
            self.match(_BLANKS)
            return self.text[self.at : self.at + 1]
        return char

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def take(self, token: str) -> bool:
        if found := self.text.startswith(token, self.at):
            self.at += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.error(f"`{token}`")

    def error(self, wanted: str) -> ParseError:
        found = "the end of the line" if self.at < len(self.text) else "the end"
        if token := _TOKEN.match(self.text, self.at):
            found = f"`{token[0]}`"
        return ParseError(f"expected {wanted} but found {found}")

    def count(self, tokens: int = 1) -> None:
        self._tokens += tokens
        if self._tokens > MAX_TOKENS:
            raise LimitError(f"it has more than {MAX_TOKENS} words and operators")

    def rewind(self, to: int) -> None:
        """Go back to read text another way. That counts as work, or nested guesses would take exponential time."""
        self.count((self.at - to) // 16 + 1)
        self.at = to

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth == MAX_DEPTH:
            raise LimitError(f"its brackets, quotes and blocks are nested more than {MAX_DEPTH} deep")
        self.count(2)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def reading(self, text: str) -> Iterator[None]:
        """Read other text for a while, under the same limits."""
        outer = self.text, self.at, self.documents
        self.text, self.at, self.documents = text, 0, []
        try:
            with self.nested():
                yield
        finally:
            self.text, self.at, self.documents = outer
