"""Finding text that was saved in one encoding and read in another, by making the round trip backwards."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

LOST = "\ufffd"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# Chinese characters and punctuation, as UTF-8.
_CHINESE_BYTES = re.compile(rb"(?:[\xe2-\xe9\xef][\x80-\xbf]{2})+")
_PUNCTUATION = "‘’“”–—…•"
# A shorter stretch in the middle of real Chinese can make the round trip by chance.
_SURE_LENGTH = 4


class Garble(NamedTuple):
    offset: int
    text: str
    cause: str


def find_garbled(text: str) -> Iterator[Garble]:
    for run in _NOT_ASCII.finditer(text):
        if cause := _diagnose(run[0]):
            yield Garble(run.start(), run[0], cause)


def _diagnose(run: str) -> str | None:
    if original := _read_as_gbk(run.partition(LOST)[0]):
        return f"UTF-8 that was read as GBK, probably {original!r}"
    if LOST in run or "锟斤拷" in run:
        return "characters were lost in a conversion"
    if original := _read_as_western(run):
        return f"UTF-8 that was read as a Western encoding, probably {original!r}"
    return None


def _read_as_gbk(run: str) -> str | None:
    # Windows reads the lone byte 0x80 as the euro sign.
    data = b"\x80".join(part.encode("gb18030", "replace") for part in run.split("€"))
    for found in _CHINESE_BYTES.finditer(data):
        original = found[0].decode(errors="replace")
        whole = found.start() == 0 and found.end() >= len(data) - 2
        enough = len(original) >= (2 if whole else _SURE_LENGTH) or (whole and original in _PUNCTUATION)
        if enough and all(map(_is_common, original)):
            return original
    return None


def _is_common(character: str) -> bool:
    return character in _PUNCTUATION or any(character.encode(codec, "ignore") for codec in ("gb2312", "big5"))


def _read_as_western(run: str) -> str | None:
    if not re.search("[\xc2-\xf4].", run):
        return None
    import ftfy  # slow to import, and rarely needed

    # ftfy judges by the neighbours, and a run has lost its own.
    fixed = ftfy.fix_encoding(f"a{run}a")[1:-1]
    return fixed if fixed != run else None
