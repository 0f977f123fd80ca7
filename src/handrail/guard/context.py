"""What the guard and the actions work with."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.settings import Locations, Settings
from handrail.store.database import Store


@dataclass(frozen=True, slots=True)
class Context:
    locations: Locations
    settings: Settings  # for one host and one workspace
    store: Store
