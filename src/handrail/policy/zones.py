"""Which zone a path lies in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice

from handrail.model import Effect, Op
from handrail.paths import GENERATED, fold, lineage, within
from handrail.policy import protected
from handrail.settings import Locations, Settings

MAX_FOLDERS_SEARCHED = 20_000


class Zone(IntEnum):
    """From the least guarded to the most."""

    TEMPORARY = 0
    FREE = 1
    CONFIRM = 2
    PROTECTED = 3

    @property
    def label(self) -> str:
        return max(self, Zone.FREE).name.lower()


@dataclass(frozen=True, slots=True)
class Place:
    """A zone, with the path that decides it and the reason."""

    zone: Zone
    path: str
    reason: str


class Zones:
    """The zones of one workspace. Make a new one for each call: it remembers how links stood."""

    def __init__(self, locations: Locations, settings: Settings, workspace: str) -> None:
        self.locations, self.settings, self.workspace = locations, settings, workspace

    @cached_property
    def roots(self) -> list[Place]:
        """Every root, as written."""
        locations, settings = self.locations, self.settings
        confirm = [locations.expand(root) for root in settings.confirm_delete_roots]
        roots = [
            Place(Zone.TEMPORARY, root, "it is temporary") for root in locations.temporary if os.path.basename(root)
        ]
        home_zone = Zone.CONFIRM if settings.home_is_confirm else Zone.FREE
        roots.append(Place(home_zone, locations.home, "it is in the home folder, outside the workspace"))
        roots.append(Place(Zone.CONFIRM, locations.dsh_home, "it is in the DSH home"))
        roots += [Place(Zone.CONFIRM, root, "the person listed it in confirmDeleteRoots") for root in confirm]
        holds_home = within(os.path.realpath(locations.home), self.workspace)
        if not holds_home and not any(
            within(self.workspace, os.path.realpath(r)) for r in (locations.dsh_home, *confirm)
        ):
            roots.append(Place(Zone.FREE, self.workspace, "it is in the workspace"))
        guarded = protected.protected_roots(locations, self.workspace)
        guarded += [protected.Root(locations.expand(root), protected.CONFIGURED) for root in settings.block_write_roots]
        return roots + [Place(Zone.PROTECTED, root.path, root.reason) for root in dict.fromkeys(guarded)]

    def of_effect(self, effect: Effect) -> Place:
        """Return the strictest place that an effect touches."""
        places = [self.of_path(effect.path, by_git=effect.by_git)]
        if effect.written:
            spelt = self.of_path(effect.written, by_git=effect.by_git)
            if spelt.zone is Zone.PROTECTED or not self._is_workspace_alias(effect.written):
                places.append(Place(spelt.zone, effect.path, spelt.reason))
        # A bounded edit, such as unpacking into the workspace, would otherwise always meet `.git`.
        if effect.op in (Op.DELETE, Op.DISCARD) if effect.bound else effect.tree:
            places += self._inside(effect, max(place.zone for place in places))
        return max(places, key=lambda place: place.zone)

    def of_path(self, path: str, *, by_git: bool = False) -> Place:
        """Return the place of one absolute path, taken as it is spelt."""
        above = [root for folder in lineage(fold(path)) if (root := self._by_path.get(folder))]
        if guarded := next((root for root in above if root.zone is Zone.PROTECTED), None):
            return Place(Zone.PROTECTED, path, guarded.reason)
        if any(protected.is_profile_file(path, home) for home in self._dsh_homes):
            return Place(Zone.PROTECTED, path, protected.DSH)
        nearest = above[0] if above else Place(Zone.CONFIRM, path, "it is outside the workspace")
        reason = None if nearest.zone is Zone.TEMPORARY else protected.reason_anywhere(path)
        if reason and not (by_git and reason == protected.HISTORY):
            return Place(Zone.PROTECTED, path, reason)
        return Place(nearest.zone, path, nearest.reason)

    @cached_property
    def _by_path(self) -> dict[str, Place]:
        """Each root under its written and its real path. Of two at one path, the stricter counts."""
        ordered = sorted(self.roots, key=lambda root: root.zone)
        return {
            fold(path): Place(root.zone, path, root.reason)
            for root in ordered
            for path in (root.path, os.path.realpath(root.path))
        }

    @cached_property
    def _dsh_homes(self) -> set[str]:
        return {self.locations.dsh_home, os.path.realpath(self.locations.dsh_home)}

    def _is_workspace_alias(self, path: str) -> bool:
        """Tell whether a path is spelt through a link to the workspace itself, as a host's `cwd` may be."""
        return any(fold(os.path.realpath(folder)) == fold(self.workspace) for folder in lineage(path))

    def _inside(self, effect: Effect, zone: Zone) -> Iterator[Place]:
        """Yield the guarded places that a folder holds, or would hold once it arrives."""
        arriving = not os.path.lexists(effect.path) and effect.op is not Op.DELETE
        for root in self._by_path.values():
            if within(root.path, effect.path) and (arriving or os.path.lexists(root.path)):
                yield root
        # A search takes seconds on a whole disk, and cannot matter where the person must agree anyway.
        if (zone is Zone.FREE or (zone is Zone.CONFIRM and not effect.removes)) and not effect.by_git:
            for folder, folders, files in islice(os.walk(effect.path), MAX_FOLDERS_SEARCHED):
                paths = (os.path.join(folder, name) for name in folders + files)
                if found := next(filter(protected.reason_anywhere, paths), None):
                    yield self.of_path(found)
                    return
                folders[:] = [name for name in folders if name not in GENERATED]
