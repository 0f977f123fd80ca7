"""The log file in the state folder. Whatever Handrail passes over, or fails at, leaves a line in it."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from handrail.secrets import redacted

NAME = "handrail.log"
MAX_BYTES = 1024**2  # of the file, and of the one older file that is kept beside it

log = logging.getLogger("handrail")
log.setLevel(logging.INFO)
log.propagate = False


class _LogFile(logging.Handler):
    """Opens the file for each line, so that many processes can share it, and so that looking creates nothing."""

    path: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if not self.path:
            return
        try:
            with open(self.path, "a", encoding="utf-8", errors="backslashreplace", opener=_private) as file:
                file.write(redacted(self.format(record)) + "\n")
                is_full = file.tell() > MAX_BYTES
            if is_full:
                os.replace(self.path, self.path + ".1")
        except OSError:
            pass  # there is no state folder yet, or no room, and nowhere else to say so


_file = _LogFile()
_file.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(module)s: %(message)s"))
log.addHandler(_file)


def log_to(state: str) -> None:
    _file.path = os.path.join(state, NAME)


def unexpected(error: BaseException) -> str:
    """Log a bug's traceback, and return the words that tell the person where it is."""
    log.error("unexpected error", exc_info=error, stacklevel=2)
    return f"Handrail failed with {redacted(repr(error))}" + (f"; see {_file.path}" if _file.path else "")


@contextmanager
def tolerating(*errors: type[BaseException], doing: str) -> Iterator[None]:
    """Like `contextlib.suppress`, for a failure that must not stop the work but should leave a trace."""
    try:
        yield
    except errors as error:
        log.warning("%s failed: %r", doing, error, stacklevel=3)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
