"""Finding the zone of what a call touches, as the disk stands: with links resolved, and folders looked into."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice

from handrail.git import generated, work_trees
from handrail.model import Effect, Op
from handrail.paths import fold, lineage, within
from handrail.policy import protected
from handrail.policy.zones import Place, Zone, ZoneMap, declared_zones
from handrail.settings import Locations, Settings
from handrail.system.walk import walk

MAX_SEARCHED = 200_000


class Places:
    """The zones of one workspace. Make a new one for each call: it remembers how links stood."""

    def __init__(self, locations: Locations, settings: Settings, workspace: str, added: Sequence[str] = ()) -> None:
        self._added = added
        self.locations, self.settings, self.workspace = locations, settings, workspace
        self._real = cache(self._resolve)

    @cached_property
    def declared(self) -> list[Place]:
        """Where each zone begins, as written."""
        others = [*work_trees.of_repository(self.workspace), *map(self._real, self._added)]
        return declared_zones(self.locations, self.settings, self.workspace, others, self._real)

    def of_path(self, path: str, *, by_git: bool = False) -> Place:
        """Return the place of one absolute path, taken as it is spelt."""
        return self._map.place_of(path, by_git=by_git)

    def of_effect(self, effect: Effect) -> Place:
        """Return the strictest place that an effect touches."""
        places = [self.of_path(effect.path, by_git=effect.by_git)]
        if effect.written:
            spelt = self.of_path(effect.written, by_git=effect.by_git)
            if spelt.zone is Zone.PROTECTED or not self._is_workspace_alias(effect.written):
                places.append(replace(spelt, path=effect.path))
        # A bounded edit, such as unpacking into the workspace, would otherwise always meet `.git`.
        if effect.op in (Op.DELETE, Op.DISCARD) if effect.bound else effect.tree:
            places += self._inside(effect, max(place.zone for place in places))
        return max(places, key=lambda place: place.zone)

    @cached_property
    def _map(self) -> ZoneMap:
        """Each zone under its written and its real path."""
        places, patterns = [], []
        for place in self.declared:
            if "*" in place.path and place.reason != protected.CONFIGURED and place.zone is not Zone.FREE:
                patterns += [place, replace(place, path=self._real(place.path))]
                if place.zone is Zone.PROTECTED:  # so that it is found inside a folder, and behind a link
                    places += [replace(place, path=path) for path in expanded(place.path)]
            else:
                places.append(place)
        places += [replace(place, path=self._real(place.path)) for place in places]
        return ZoneMap(places, dict.fromkeys(patterns), self._is_project_settings)

    def _is_project_settings(self, path: str) -> bool:
        """Tell whether a host reads a file as a project's settings. In an example or a fixture, none does."""
        if not (project := protected.project_of(path, self.locations)):
            return False
        if not within(project, self.workspace) or os.path.lexists(os.path.join(project, ".git")):
            return True
        names = ("PWD", *(name for spec in self.locations.hosts for name in spec.hook_variables))
        started_in = [self.workspace, *filter(os.path.isabs, (self.locations.env.get(name, "") for name in names))]
        return any(within(self._real(folder), project) for folder in started_in)

    def _resolve(self, path: str) -> str:
        """Like `os.path.realpath`, but the many paths in one folder share the work."""
        folder, name = os.path.split(path)
        if not name or os.name == "nt":
            return os.path.realpath(path)
        path = os.path.join(self._real(folder), name)
        return os.path.realpath(path) if os.path.islink(path) else path

    def _is_workspace_alias(self, path: str) -> bool:
        """Tell whether a path is spelt through a link to the workspace itself, as a host's `cwd` may be."""
        return any(fold(os.path.realpath(folder)) == fold(self.workspace) for folder in lineage(path))

    def _inside(self, effect: Effect, zone: Zone) -> Iterator[Place]:
        """Yield the guarded places that a folder holds, or would hold once it arrives."""
        arriving = not os.path.lexists(effect.path) and effect.op is not Op.DELETE
        for place in self._map.by_path.values():
            if within(place.path, effect.path) and (arriving or os.path.lexists(place.path)):
                yield place
        # A search takes seconds on a whole disk, and cannot matter where the person must agree anyway.
        if (zone is Zone.FREE or (zone is Zone.CONFIRM and not effect.removes)) and not effect.by_git:
            inside = walk(
                effect.path,
                enters=lambda folder: folder == effect.path or os.path.basename(folder) not in generated.NAMES,
            )
            for path, _ in islice(inside, MAX_SEARCHED):
                if protected.is_git_data(path) or self._is_project_settings(path):
                    yield self.of_path(path)
                    return


def expanded(pattern: str) -> list[str]:
    """Return the paths that a pattern stands for now. One with `**` would take a search, so it is only ever matched."""
    if "*" not in pattern:
        return [pattern]
    return [] if "**" in pattern else glob.glob("*".join(map(glob.escape, pattern.split("*"))))
