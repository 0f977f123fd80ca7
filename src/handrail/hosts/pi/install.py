"""pi: the shim in `~/.pi/agent/extensions/`.

It is also listed in `settings.json`, because an `index.ts` or a `.gitignore` in that folder can hide it.
"""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from handrail.hosts.installing import entries
from handrail.hosts.installing.switches import Switch
from handrail.hosts.pi.spec import SPEC
from handrail.hosts.shims.installer import ShimInstaller
from handrail.settings import Locations

LIST = ("extensions",)
ENTRY = SPEC.hook_files[0]
NAME = os.path.basename(ENTRY)


def _settings_file(locations: Locations) -> str:
    return os.path.join(locations.home_of(SPEC), "settings.json")


def _switches_in(path: str, locations: Locations) -> list[Switch]:
    """`-PATH` and `!PATTERN` leave an extension out. A project's pattern covers only the project's own."""
    names = (NAME, ENTRY, *locations.paths_of(SPEC, [ENTRY])) if path == _settings_file(locations) else ()

    def excludes(entry: object) -> bool:
        if not (isinstance(entry, str) and entry.startswith(("-", "!"))):
            return False
        is_matched = entry.startswith("!") and any(fnmatchcase(name, entry[1:]) for name in names)
        return is_matched or os.path.basename(entry[1:]) == NAME

    def without_exclusions(listed: object) -> object:
        return [entry for entry in listed if not excludes(entry)] if isinstance(listed, list) else listed

    return [Switch(LIST, without_exclusions)]


INSTALLER = ShimInstaller(
    spec=SPEC,
    more_edits=lambda locations: [entries.listing(_settings_file(locations), LIST, [ENTRY])],
    switches_in=_switches_in,
    left_to_do="type /reload in any session that is open",
)
