"""What takes Handrail out of DSH, and how it is taken back."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from handrail.hosts.dsh import listing
from handrail.hosts.dsh.config.files import BUNDLE, MANIFEST, PATCH
from handrail.hosts.dsh.rows import ROWS
from handrail.hosts.dsh.spec import SPEC
from handrail.hosts.installing import jsontext
from handrail.settings import Locations


def bundle_copy(home: str) -> str:
    return os.path.join(home, "profiles", "node_modules", BUNDLE)


def check(path: str, text: str, locations: Locations) -> None:
    if os.path.basename(path) == MANIFEST:
        jsontext.load(text, comments=False)
    elif os.path.basename(path) == PATCH:
        listing.has_home_row(text)


def repaired(before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> Mapping[str, str]:
    home = locations.home_of(SPEC)
    return {path: _repaired(path, before[path], text, home) for path, text in now.items() if text != before[path]}


def _repaired(path: str, before: str, now: str, home: str) -> str:
    if os.path.dirname(path) == bundle_copy(home):
        return before
    if os.path.basename(path) == MANIFEST:
        return listing.with_bundle(now) if listing.lists_bundle(before) else now
    for row in (listing.HOME_ROW, *ROWS):
        if listing.without_disabling(before, row) == before:
            now = listing.without_disabling(now, row)
    if listing.has_home_row(before):
        now = listing.with_home_row(now, Path(bundle_copy(home), "index.js").as_uri())
    return now
