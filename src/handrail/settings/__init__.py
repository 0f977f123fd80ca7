"""The settings, where they come from, and where things are on this machine."""

from handrail.settings.host_spec import HostSpec
from handrail.settings.locations import Locations, locate
from handrail.settings.values import Settings

__all__ = ["HostSpec", "Locations", "Settings", "locate"]
