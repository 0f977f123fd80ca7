"""The hosts that Handrail guards. Only their specs are imported at once, to keep a hook's start short."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, cast

from handrail.hosts.claude_code.spec import SPEC as CLAUDE_CODE
from handrail.hosts.codex.spec import SPEC as CODEX
from handrail.hosts.copilot.spec import SPEC as COPILOT
from handrail.hosts.cursor.spec import SPEC as CURSOR
from handrail.hosts.dsh.spec import SPEC as DSH
from handrail.hosts.events import Adapter
from handrail.hosts.gemini.spec import SPEC as GEMINI
from handrail.hosts.opencode.spec import SPEC as OPENCODE
from handrail.hosts.pi.spec import SPEC as PI
from handrail.hosts.qwen.spec import SPEC as QWEN
from handrail.settings import HostSpec, Locations

SPECS = (DSH, CLAUDE_CODE, CODEX, GEMINI, QWEN, COPILOT, CURSOR, OPENCODE, PI)


class Installer(Protocol):
    """A host's part `install`, or its `INSTALLER`, which puts the guard in. Lists of text are lines for the person."""

    def found(self, locations: Locations) -> bool:
        """Tell whether the host is on this machine."""

    def plan(self, locations: Locations) -> list[str]:
        """Return the files that `install` would write."""

    def install(self, locations: Locations) -> list[str]: ...

    def uninstall(self, locations: Locations) -> list[str]: ...

    def examine(self, locations: Locations, *, live: bool = True) -> list[tuple[str, str | None]]:
        """Return each profile in use, with None if it is guarded and answering, else the problem and its fix.

        Unless `live`, it only reads files and starts no program.
        """


@dataclass(frozen=True, slots=True)
class Host:
    spec: HostSpec

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def title(self) -> str:
        return self.spec.title

    @property
    def installer(self) -> Installer:
        part = self.spec.part("install")
        return cast(Installer, getattr(part, "INSTALLER", part))

    @property
    def adapter(self) -> Adapter:
        return cast(Adapter, self.spec.part("events").ADAPTER)


HOSTS = {spec.name: Host(spec) for spec in SPECS}
