"""Backslash escapes, as `$'...'`, `printf` and `echo -e` read them."""

from __future__ import annotations

import re
import sys

_LETTERS = dict(zip("abeEfnrtv\\", "\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
_SHARED = r"[abeEfnrtv\\]|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}"
QUOTED = re.compile(rf"""\\({_SHARED}|[0-7]{{1,3}}|['"?]|c[@-~])""")
FORMAT = re.compile(rf"""\\({_SHARED}|[0-7]{{1,3}}|['"?])""")
ECHO = re.compile(rf"\\({_SHARED}|0[0-7]{{0,3}})")


def unescape(text: str, dialect: re.Pattern[str]) -> str:
    decoded = dialect.sub(_character, text)
    if decoded.isascii():
        return decoded
    try:  # bytes given one by one may spell a character together
        return decoded.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return decoded


def _character(escape: re.Match[str]) -> str:
    kind, rest = escape[1][0], escape[1][1:]
    if kind in "uU":
        code = int(rest, 16)
        return chr(code) if code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else escape[0]
    if kind == "x" or kind.isdigit():
        byte = int(rest, 16) if kind == "x" else int(escape[1], 8) % 256
        return bytes([byte]).decode("ascii", "surrogateescape")
    return chr(ord(rest) % 32) if kind == "c" else _LETTERS.get(kind, kind)
