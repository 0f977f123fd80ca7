"""One file: its versions, a diff, and the bytes of a version."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from starlette.responses import HTMLResponse, Response, StreamingResponse

from handrail.actions import file_history
from handrail.actions.file_diffs import FileDiff
from handrail.actions.file_history import SavedFile, VersionEntry
from handrail.actions.timeline import Page
from handrail.errors import NotFoundError
from handrail.web import cards
from handrail.web.restores import OneVersion, Restorable
from handrail.web.site import File, PageView, Visit

VERSIONS = 20
AROUND = 20  # lines before one that was searched for


def versions(visit: Visit) -> PageView:
    """Compare the versions `old` and `new`. With `show`, or a `line`, give one version whole."""
    path, offset = visit.record(File).path, visit.number("offset")
    found, line = _log(visit, path, offset), visit.number("line")
    old, new, shown = visit.number("old"), visit.number("new"), visit.number("show")
    if not (old or new or shown):
        old, new = _first_choice((_log(visit, path, 0) if offset else found).items)
        shown = new if line else 0
    if shown or old == new:
        old = new = shown or new
        card = cards.whole(visit, file_history.saved(visit.session, path, number=new or None))
        card = cards.with_body(visit, card, line - AROUND if line > cards.ROWS - AROUND else 0)
    else:
        compared = file_history.compare(visit.session, path, old or None, new or None)
        card = cards.with_body(visit, cards.card(visit, compared))
    entries = [(entry, Restorable(OneVersion(path, entry.number)), _saved(entry)) for entry in found.items]
    values = {
        "path": path,
        "entries": entries,
        "card": card,
        "old": old,
        "new": new,
        **visit.pages(VERSIONS, found.next),
    }
    return PageView("file.html", os.path.basename(path), values)


def diff(visit: Visit) -> PageView | Response:
    """Give the script a card's body, and the person the card alone."""
    card = replace(cards.card(visit, visit.record(FileDiff)), is_whole="whole" in visit.given)
    card = cards.with_body(visit, card, visit.number("row"))
    return HTMLResponse(card.body) if "part" in visit.given else PageView("diff.html", card.name, {"card": card})


def image(visit: Visit) -> Response:
    file = visit.record(SavedFile)
    if not (kind := cards.image_type(file.path)):
        raise NotFoundError("that file is not a picture")
    return _bytes(visit, file, kind, "inline")


def download(visit: Visit) -> Response:
    file = visit.record(SavedFile)
    name = quote(os.path.basename(file.path), safe="", errors="replace")
    return _bytes(visit, file, "application/octet-stream", f"attachment; filename*=UTF-8''{name}")


def _log(visit: Visit, path: str, offset: int) -> Page[VersionEntry]:
    try:
        return file_history.log(visit.session, path, VERSIONS, offset)
    except NotFoundError:  # the trash may hold it all the same
        return Page([], None)


def _first_choice(entries: list[VersionEntry]) -> tuple[int, int]:
    """Show the last change, or what a deleted file last held."""
    last = next((entry.number for entry in entries if entry.number), 0)
    return (last - 1, last) if last > 1 and entries[0].number else (last, last)


def _saved(entry: VersionEntry) -> SavedFile | None:
    change = entry.diff.change
    return SavedFile(change.path, change.new) if change.new and change.new.saved else None


def _bytes(visit: Visit, file: SavedFile, kind: str, disposition: str) -> Response:
    """Damage that shows late breaks the transfer off, so that no browser keeps the file as complete."""
    pieces = file_history.content(visit.session, file)
    first = next(pieces, b"")

    def stream() -> Iterator[bytes]:
        piece: bytes | None = first
        while piece is not None:
            yield piece
            with visit.site.lock:
                piece = next(pieces, None)

    headers = {"Content-Disposition": disposition, "Content-Security-Policy": "default-src 'none'; sandbox"}
    return StreamingResponse(stream(), media_type=kind, headers=headers)
