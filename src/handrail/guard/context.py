"""What the guard works with."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.settings import Locations, Settings
from handrail.store.database import Store


@dataclass(frozen=True, slots=True)
class Context:
    locations: Locations
    settings: Settings
    store: Store
