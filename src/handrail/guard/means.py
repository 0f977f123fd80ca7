"""What the guard works with."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.config import Settings
from handrail.locations import Locations
from handrail.store.database import Store


@dataclass(frozen=True, slots=True)
class Means:
    locations: Locations
    settings: Settings
    store: Store
