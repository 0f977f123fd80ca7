"""How a host was started: its process, its command line, and the folders that it was told to work in."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from handrail.settings import Locations
from handrail.system.ancestry import parent_and_argv

# What may stand between a host and its hook.
_WRAPPERS = frozenset(
    {"ash", "bash", "cmd", "dash", "env", "fish", "ksh", "powershell", "pwsh", "sh", "timeout", "zsh"}
)
_CLIENT = os.path.join("hosts", "client.py")


@dataclass(frozen=True, slots=True)
class HostProcess:
    pid: int | None = None
    argv: Sequence[str] = ()


def host_process(pid: int) -> HostProcess:
    """Climb from the hook's parent to the host, past shells and Windows' launcher of a virtual environment."""
    while found := parent_and_argv(pid):
        parent, argv = found
        if parent <= 1 or not _is_wrapper(argv):
            return HostProcess(pid, argv)
        pid = parent
    return HostProcess()  # the host has gone since it started the hook


def option_values(argv: Sequence[str], option: str, *, takes_many: bool = False) -> Iterator[str]:
    """Yield what each use of an option was given. With `takes_many`, that is every word up to the next option."""
    words = list(takewhile(lambda word: word != "--", argv))
    for index, word in enumerate(words):
        if word.startswith(f"{option}="):
            yield word.partition("=")[2]
        elif word == option:
            values = list(takewhile(lambda value: not value.startswith("-"), words[index + 1 :]))
            yield from values if takes_many else values[:1]


def existing_folders(names: Iterable[str], project: str, locations: Locations) -> tuple[str, ...]:
    paths = (locations.expand(name if name.startswith("~") else os.path.join(project, name)) for name in names if name)
    return tuple(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isdir(path)))


def _is_wrapper(argv: list[str]) -> bool:
    program = os.path.basename(argv[0]).lower().removesuffix(".exe") if argv else ""
    return program in _WRAPPERS or any(word.endswith(_CLIENT) for word in argv)
