"""A card shows one file's change: its lines, its two pictures, or a few words on what it is."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from handrail.actions import hunks
from handrail.actions.file_diffs import FileDiff
from handrail.actions.file_history import SavedFile
from handrail.history.timeline import NetChange
from handrail.store.versions import Kind, is_folder, same_content
from handrail.web import diff_rows
from handrail.web.restores import OneHunk, Restorable
from handrail.web.site import Visit

ROWS = 30  # of a diff at first; the script asks for more as they come into sight
MORE_ROWS = 300
# Cards come with their bodies while these last. The script fetches the others.
FIRST_CARDS = 6
FIRST_BYTES = 64 * 1024

# An SVG file can hold a script, so it is shown as text.
IMAGES = {
    **{f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    ".jpg": "image/jpeg",
    ".ico": "image/x-icon",
}


@dataclass(frozen=True, slots=True)
class Card:
    diff: FileDiff
    name: str
    key: str
    restore: Restorable | None
    is_lost: bool = False
    is_whole: bool = False  # it shows one version, and no change
    body: Markup | None = None

    @property
    def is_folder(self) -> bool:
        return is_folder(self.diff.change.new or self.diff.change.old)


def card(visit: Visit, diff: FileDiff, restore: Restorable | None = None, *, is_lost: bool = False) -> Card:
    diff = FileDiff(diff.change, diff.renamed_from)
    is_there = diff.change.old or diff.change.new
    return Card(diff, visit.name(diff.change.path), visit.site.key(diff), restore if is_there else None, is_lost)


def whole(visit: Visit, file: SavedFile) -> Card:
    return replace(card(visit, FileDiff(NetChange(file.path, file.version, None, source=file.source))), is_whole=True)


def with_first_bodies(visit: Visit, cards: Sequence[Card]) -> list[Card]:
    done, left = list[Card](), FIRST_BYTES
    for one in cards:
        done.append(with_body(visit, one) if left > 0 and len(done) < FIRST_CARDS else one)
        left -= sum(version.size for version in (one.diff.change.old, one.diff.change.new) if version)
    return done


def with_body(visit: Visit, one: Card, start: int = 0) -> Card:
    """Give a card the rows of its diff from `start` on."""
    compared, change = hunks.compare(visit.session, one.diff), one.diff.change
    sides = [
        SavedFile(change.path, version, source) if version and version.kind is Kind.FILE else None
        for version, source in ((change.old, change.source), (change.new, None))
    ]
    sides = [side if side and (side.version.digest or side.source) else None for side in sides]
    is_changed = any(sides) and not same_content(change.old, change.new)
    is_image = is_changed and not compared.has_lines and image_type(change.path) is not None
    is_revealed = "reveal" in visit.given
    is_masked = not is_revealed and (compared.has_lines or is_image) and hunks.is_secret(visit.visibility, compared)
    rows, following = ([], None) if is_masked else diff_rows.page(compared, start, MORE_ROWS if start else ROWS)
    body = visit.render(
        "body.html",
        card=one,
        compared=compared,
        sides=sides,
        is_image=is_image,
        is_masked=is_masked,
        blocks=diff_rows.blocks(compared, rows, is_whole=one.is_whole),
        counts=(0, 0) if start or is_masked else diff_rows.counts(compared),
        start=start,
        following=following,
        address=lambda **query: visit.url("diffs", one.key, **{"whole": one.is_whole, "reveal": is_revealed, **query}),
        restore_hunk=lambda index: Restorable(OneHunk(one.diff, index)),
    )
    return replace(one, body=body)


def image_type(path: str) -> str | None:
    return IMAGES.get(os.path.splitext(path)[1].lower())
