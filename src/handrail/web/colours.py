"""Some lines of a file in the colours of their syntax, without reading all of the file."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from markupsafe import Markup
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename

from handrail.wording import escaped

LOOK_BACK = 120  # lines before a wanted one that are read too, since it may lie in a string or a comment
MAX_LINE = 2000  # characters that are shown
MAX_COLOURED = 64 * 1024  # characters at a time

_CLASSES = {
    token.Comment: "comment",
    token.Keyword.Constant: "constant",
    token.Keyword: "keyword",
    token.Operator.Word: "keyword",
    token.Name.Function: "name",
    token.Name.Class: "name",
    token.Name.Decorator: "name",
    token.Name.Tag: "tag-name",
    token.Name.Attribute: "constant",
    token.Name.Builtin: "constant",
    token.Name.Constant: "constant",
    token.String: "string",
    token.Number: "constant",
    token.Generic.Heading: "constant",
    token.Generic.Subheading: "constant",
}


class StyledText(NamedTuple):
    style: str
    text: str


def lines(
    path: str, content: Sequence[bytes], wanted: Sequence[int], hides_returns: bool
) -> dict[int, list[StyledText]]:
    """Return the lines with the `wanted` indexes, which ascend, and perhaps others."""
    found: dict[int, list[StyledText]] = {}
    for run in _runs(content, wanted):
        raw = [content[at].removesuffix(b"\n") for at in run]
        texts = [
            (line.removesuffix(b"\r") if hides_returns else line).decode(errors="backslashreplace") for line in raw
        ]
        pieces = tokenized(os.path.basename(path), "".join(f"{line[:MAX_LINE]}\n" for line in texts))
        for at, line, own in zip(run, texts, pieces, strict=True):
            notes = [f"{len(line) - MAX_LINE:,} more characters"] if len(line) > MAX_LINE else []
            notes += [] if content[at].endswith(b"\n") else ["no newline at the end"]
            found[at] = [*own, *(StyledText("note", note) for note in notes)]
    return found


def text(line: Sequence[StyledText]) -> str:
    return "".join(piece.text for piece in line if piece.style != "note")


def html(line: Sequence[StyledText], marked: Sequence[range] = ()) -> Markup:
    edges, parts, at = [edge for span in marked for edge in (span.start, span.stop)], [], 0
    for style, words in line:
        cuts = [at, *(edge for edge in edges if at < edge < at + len(words)), at + len(words)]
        for start, stop in itertools.pairwise(cuts):
            classes = f"{style} word".strip() if any(start in span for span in marked) else style
            shown = escape("\t".join(map(escaped, words[start - at : stop - at].split("\t"))), quote=False)
            parts.append(f'<span class="{classes}">{shown}</span>' if classes else shown)
        at += len(words)
    return Markup("".join(parts))


def _runs(content: Sequence[bytes], wanted: Sequence[int]) -> list[range]:
    runs: list[range] = []
    for at in wanted:
        if runs and at - runs[-1].stop < LOOK_BACK:
            runs[-1] = range(runs[-1].start, at + 1)
        else:
            runs.append(range(_safe_start(content, at), at + 1))
    return runs


def _safe_start(content: Sequence[bytes], at: int) -> int:
    """Return the file's start if that is near, or else a line at the margin after an empty one, as editors do."""
    if at <= LOOK_BACK:
        return 0
    earlier = range(at, at - LOOK_BACK, -1)
    return next((one for one in earlier if content[one][:1].strip() and not content[one - 1].strip()), at)


@functools.lru_cache(maxsize=64)
def tokenized(name: str, source: str) -> list[list[StyledText]]:
    found: list[list[StyledText]] = [[]]
    for style, words in _tokens(name, source):
        for index, part in enumerate(words.split("\n")):
            if index:
                found.append([])
            if part and found[-1] and found[-1][-1].style == style:
                found[-1][-1] = StyledText(style, found[-1][-1].text + part)
            elif part:
                found[-1].append(StyledText(style, part))
    return found[:-1]


def _tokens(name: str, source: str) -> Iterator[tuple[str, str]]:
    """A lexer may drop or add text, and then the lines go without colour."""
    found = list(_lexer(name).get_tokens_unprocessed(source)) if len(source) <= MAX_COLOURED else []
    if "".join(words for _, _, words in found) != source:
        return iter([("", source)])
    return ((_style(kind), words) for _, kind, words in found)


@functools.cache
def _style(kind: token._TokenType) -> str:
    return next((style for parent, style in _CLASSES.items() if kind[: len(parent)] == parent), "")


@functools.lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer:
    made: Lexer = (find_lexer_class_for_filename(name) or TextLexer)()
    return made
