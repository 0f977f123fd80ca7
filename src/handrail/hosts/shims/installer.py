"""Installing a shim, checking it, and putting it back after a call.

It is one file that needs no other, so that it loads whatever has become of Handrail.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from handrail.hosts.installing import commands, entries, file_edits, switches
from handrail.hosts.installing.file_edits import FileEdit
from handrail.hosts.installing.formats import JSON
from handrail.hosts.installing.installer import RESTART, started_without_hooks
from handrail.hosts.installing.switches import Switch
from handrail.hosts.repair import switch_files
from handrail.serve import spawn, tools
from handrail.settings import HostSpec, Locations

_TITLE = "// Handrail's guard. `handrail install` writes this file, and `handrail uninstall` removes it. SHA-256: "
_SETUP = "const SETUP = "


@dataclass(frozen=True, slots=True, kw_only=True)
class ShimInstaller:
    """An `Installer` and a `Repairer`. The shim is the spec's one hook file, made from `shim.js` in its folder."""

    spec: HostSpec
    more_edits: Callable[[Locations], Sequence[FileEdit]] = lambda _: ()
    switches_in: Callable[[str, Locations], Sequence[Switch]] = lambda _path, _locations: ()
    left_to_do: str = RESTART

    def found(self, locations: Locations) -> bool:
        """A program of that name may be another, and the host makes its folder when it first runs."""
        return os.path.isdir(locations.home_of(self.spec))

    def plan(self, locations: Locations) -> list[str]:
        path = self._path(locations)
        outdated = [] if file_edits.read(path) == self._content(locations) else [path]
        return outdated + file_edits.unfinished(self.more_edits(locations))

    def install(self, locations: Locations) -> list[str]:
        with file_edits.rewritten({self._path(locations): self._content(locations)}, locations) as written:
            changed = written + file_edits.add(self.more_edits(locations), locations)
        return [*entries.changes_told(changed, installing=True), f"Left to do: {self.left_to_do}."]

    def uninstall(self, locations: Locations) -> list[str]:
        changed = file_edits.take_out(self.more_edits(locations), locations)
        changed += file_edits.rewrite({self._path(locations): None}, locations)
        return entries.changes_told(changed, installing=False)

    def examine(self, locations: Locations, *, live: bool = True) -> list[tuple[str, str | None]]:
        if not (self.found(locations) and os.listdir(locations.home_of(self.spec))):
            return []  # even `--version` may make the folder
        if problem := self._problem_with_file(locations, live=live):
            return [("", f"{problem}. Run `handrail install {self.spec.name}`.")]
        paths = switch_files(self.spec, os.getcwd(), locations)
        switched_off = (switches.problem([path], JSON, self.switches_in(path, locations)) for path in paths)
        return [("", next(filter(None, switched_off), None) or started_without_hooks(self.spec, locations))]

    def check(self, path: str, text: str, locations: Locations) -> None:
        if path != self._path(locations):
            JSON.load(text)

    def repaired(self, before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> dict[str, str]:
        def fixed(path: str) -> str:
            if path == self._path(locations):
                return before[path]
            return switches.turned_back_on(before[path], now[path], JSON, self.switches_in(path, locations))

        return {path: fixed(path) for path in now}

    def _path(self, locations: Locations) -> str:
        return locations.paths_of(self.spec, self.spec.hook_files)[0]

    def _content(self, locations: Locations) -> bytes:
        shared = files(__package__).joinpath("conversation.js").read_text("utf-8")
        own = files(self.spec.package).joinpath("shim.js").read_text("utf-8")
        return _with_digest(f"{_SETUP}{json.dumps(self._setup(locations))}\n\n{shared}\n{own}".encode())

    def _setup(self, locations: Locations) -> dict[str, object]:
        before, other = (commands.hook_argv(self.spec.name, locations.state, pre=pre) for pre in (True, False))
        return {
            "host": self.spec.name,
            "title": self.spec.title,
            "file": self._path(locations),
            "state": locations.state,
            "seconds": commands.SECONDS,
            "before": before,
            "other": other,
            "requests": spawn.command(f"{__package__}.requests", python=before[0]),
            "tools": list(map(tools.declared, tools.TOOLS.values())),
        }

    def _problem_with_file(self, locations: Locations, *, live: bool) -> str | None:
        if (content := file_edits.read(path := self._path(locations))) is None:
            return "the guard is not installed"
        if content != _with_digest(body := content.partition(b"\n")[2]):
            return f"{path} has been changed, and may not load"
        setup = json.loads(body.partition(b"\n")[0].removeprefix(_SETUP.encode()))
        return (commands.probe if live else commands.glance_at)(setup["before"], locations)


def _with_digest(body: bytes) -> bytes:
    """By the digest `doctor` tells a damaged file from one that an earlier Handrail wrote."""
    return f"{_TITLE}{hashlib.sha256(body).hexdigest()}\n".encode() + body
