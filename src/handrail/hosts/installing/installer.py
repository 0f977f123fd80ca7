"""Installing into a host whose hooks are in a JSON file, checking it, and putting back what a call took out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from handrail.hosts.events import Payload, section
from handrail.hosts.installing import entries, file_edits, switches
from handrail.hosts.installing.commands import PRE_APPROVED, mcp_server
from handrail.hosts.installing.file_edits import FileEdit
from handrail.hosts.installing.formats import Format
from handrail.hosts.installing.hooks import Hooks
from handrail.hosts.installing.switches import Switch, unless_true
from handrail.hosts.repair import switch_files
from handrail.settings import HostSpec, Locations

RESTART = "restart any session that is open"


@dataclass(frozen=True, slots=True, kw_only=True)
class HookInstaller:
    """An `Installer`, which also has what a `Repairer` needs."""

    hooks: Hooks
    server_file: Callable[[Locations], str]  # its "mcpServers" is there
    more_edits: Callable[[Locations], Iterable[FileEdit]]
    switches: Sequence[Switch] = ()
    other_problem: Callable[[Locations], str | None] = lambda _: None
    made_unused: tuple[str, ...] = ()  # how the names begin that even `--version` leaves in its home
    left_to_do: str = RESTART

    def found(self, locations: Locations) -> bool:
        return os.path.isdir(locations.home_of(self.hooks.spec)) or bool(locations.program_of(self.hooks.spec))

    def plan(self, locations: Locations) -> list[str]:
        return file_edits.unfinished(self._edits(locations))

    def install(self, locations: Locations) -> list[str]:
        lines = entries.changes_told(file_edits.add(self._edits(locations), locations), installing=True)
        return [*lines, f"Left to do: {self.left_to_do}."]

    def uninstall(self, locations: Locations) -> list[str]:
        return entries.changes_told(file_edits.take_out(self._edits(locations), locations), installing=False)

    def examine(self, locations: Locations, *, live: bool = True) -> list[tuple[str, str | None]]:
        spec, language = self.hooks.spec, self.hooks.language
        if not os.path.isdir(home := locations.home_of(spec)):
            return []
        if (names := os.listdir(home)) and all(name.startswith(self.made_unused) for name in names):
            return []
        files = [self.hooks.file(locations), *switch_files(spec, os.getcwd(), locations)]
        problem = (
            self.hooks.problem(locations, live=live)
            or switches.problem(files, language, self.switches)
            or started_without_hooks(spec, locations)
            or self.other_problem(locations)
            or entries.server_problem(spec.name, section(language.read(self.server_file(locations)), "mcpServers"))
        )
        return [("", problem)]

    def check(self, path: str, text: str, locations: Locations) -> None:
        self.hooks.language.load(text)

    def repaired(self, before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> dict[str, str]:
        language = self.hooks.language
        fixed = {path: switches.turned_back_on(before[path], now[path], language, self.switches) for path in now}
        if (path := self.hooks.file(locations)) in fixed:
            fixed[path] = self.hooks.numbered(entries.with_hooks_of(before[path], fixed[path]))
        if (path := self.server_file(locations)) in fixed:
            fixed[path] = entries.with_server_of(before[path], fixed[path])
        return fixed

    def _edits(self, locations: Locations) -> list[FileEdit]:
        hooks = self.hooks
        edits = [
            FileEdit(hooks.file(locations), lambda text: hooks.added(text, locations), entries.without_hooks),
            _registration(self.server_file(locations), hooks.language, mcp_server(locations.state)),
            *self.more_edits(locations),
        ]
        return file_edits.one_for_each_file(edits)


def started_without_hooks(spec: HostSpec, locations: Locations) -> str | None:
    for name in spec.variables_without_hooks:
        if name in locations.env and unless_true(locations.env[name]) is None:
            return f"{name} is set, so it starts without hooks. Unset that variable."
    return None


def approval(path: str, keys: Sequence[str], rule: str) -> FileEdit:
    """Return the edit that lists the tools which need no approval. In `rule`, `{}` stands for a tool's name."""
    return entries.listing(path, keys, [rule.format(tool) for tool in PRE_APPROVED])


def _registration(path: str, language: Format, server: Payload) -> FileEdit:
    def add(text: str) -> str:
        language.load(text)
        return entries.with_server(text, server)

    return FileEdit(path, add, entries.without_server)
