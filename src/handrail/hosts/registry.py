"""The hosts that Handrail guards. Their modules are imported on first use, to keep a hook's start short."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from handrail.hosts.events import Adapter
from handrail.settings import Locations


class Installer(Protocol):
    """A module that puts the guard into one host. Lists of text are lines for the person."""

    def found(self, locations: Locations) -> bool:
        """Tell whether the host is on this machine."""

    def plan(self, locations: Locations) -> list[str]:
        """Return the files that `install` would write."""

    def install(self, locations: Locations) -> list[str]: ...

    def uninstall(self, locations: Locations) -> list[str]: ...

    def examine(self, locations: Locations) -> list[tuple[str, str | None]]:
        """Return each profile in use, with None if it is guarded and answering, else the problem and its mend."""


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    title: str
    installer_module: str
    adapter_module: str | None = None  # DSH has no hooks: its bundle talks to a sidecar

    @property
    def installer(self) -> Installer:
        return cast(Installer, import_module(f"handrail.hosts.{self.installer_module}"))

    @property
    def adapter(self) -> Adapter:
        return cast(Adapter, import_module(f"handrail.hosts.{self.adapter_module}"))


HOSTS = {
    host.name: host
    for host in (
        Host("dsh", "DSH", "dsh.install"),
        Host("claude-code", "Claude Code", "claude_code.install", "claude_code.events"),
        Host("codex", "Codex", "codex.install", "codex.events"),
        Host("gemini", "Gemini CLI", "gemini.install", "gemini.events"),
    )
}
