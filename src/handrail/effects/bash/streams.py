"""What a file descriptor is open on."""

from __future__ import annotations

from functools import cached_property

from handrail.effects.command import Stream
from handrail.effects.programs.streams import Subset, concatenated


class Source:
    """Text to read. How far it has been read is each branch's own state."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    @cached_property
    def text(self) -> str:
        return self.stream()

    def rest(self, offset: int) -> Stream:
        return (lambda: type(self.text)(self.text[offset:])) if offset else self.stream


class Sink:
    """Collects output. `doubt` counts the branches that may not run around the place where it is opened or written."""

    def __init__(self, doubt: int) -> None:
        self._doubt, self._sure = doubt, True
        self._parts: list[Stream] = []
        self._whole: Stream | None = None
        self._reading = False

    def write(self, stream: Stream, doubt: int) -> None:
        self._parts.append(stream)
        self._sure &= doubt <= self._doubt
        self._whole = None

    def read(self) -> str:
        if self._reading:  # as in `sort list > list`, which finds the file empty
            return ""
        self._whole = self._whole or concatenated(self._parts[:])
        self._reading = True
        try:
            text = self._whole()
        finally:
            self._reading = False
        return text if self._sure or not text else Subset(text)
