"""Which zone a path lies in."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

from handrail.paths import fold, lineage, within
from handrail.policy import protected
from handrail.settings import Locations, Settings

IN_HOME = "it is in the home folder, outside the workspace"
ELSEWHERE = "it is outside the workspace"
HOSTS_OWN = "it is the agent's own plan or memory"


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


def declared_zones(
    locations: Locations, settings: Settings, workspace: str, others: Iterable[str], real: Callable[[str], str]
) -> list[Place]:
    """Return where each zone begins, as written. `others` are worked in as the workspace is. `real` resolves links."""
    confirm = [
        *(
            Place(Zone.CONFIRM, locations.home_of(spec), f"it is in the {spec.title} home")
            for spec in locations.hosts
            if spec.confirms_home
        ),
        *(
            Place(Zone.CONFIRM, locations.expand(path), "the person listed it in confirmDeleteRoots")
            for path in settings.confirm_delete_roots
        ),
    ]
    home_zone = Zone.CONFIRM if settings.home_is_confirm else Zone.FREE
    places = [Place(Zone.TEMPORARY, path, "it is temporary") for path in locations.temporary if os.path.basename(path)]
    places += [Place(home_zone, locations.home, IN_HOME), *confirm]
    own = [path for spec in locations.hosts for path in locations.paths_of(spec, spec.own_files)]
    places += [Place(Zone.TEMPORARY, path, HOSTS_OWN) for path in own]
    for folder in dict.fromkeys((workspace, *others)):
        if not within(real(locations.home), folder) and not any(within(folder, real(one.path)) for one in confirm):
            places.append(Place(Zone.FREE, folder, "it is in the workspace"))
    guarded = protected.protected_paths(locations, workspace)
    guarded += [
        protected.Protected(locations.expand(path), protected.CONFIGURED) for path in settings.block_write_roots
    ]
    return places + [Place(Zone.PROTECTED, *one) for one in dict.fromkeys(guarded)]


class ZoneMap:
    """Finds the place of a path, taken as it is spelt."""

    def __init__(
        self, places: Iterable[Place], patterns: Iterable[Place], is_project_settings: Callable[[str], bool]
    ) -> None:
        self._patterns = sorted(patterns, key=lambda place: -place.zone)
        self._is_project_settings = is_project_settings
        # Of two at one path, the stricter counts.
        self.by_path = {fold(place.path): place for place in sorted(places, key=lambda place: place.zone)}

    def place_of(self, path: str, *, by_git: bool = False) -> Place:
        above = [place for folder in lineage(fold(path)) if (place := self.by_path.get(folder))]
        if guarded := next((place for place in above if place.zone is Zone.PROTECTED), None):
            return replace(guarded, path=path)
        nearest = above[0] if above else Place(Zone.CONFIRM, path, ELSEWHERE)
        if described := next((place for place in self._patterns if protected.matches(path, place.path)), None):
            return replace(described, path=path)
        if nearest.zone is not Zone.TEMPORARY:
            if not by_git and protected.is_git_data(path):
                return Place(Zone.PROTECTED, path, protected.HISTORY)
            if self._is_project_settings(path):
                return Place(Zone.PROTECTED, path, protected.PROJECT_HOOKS)
        return replace(nearest, path=path)
