"""The timeline beside every view."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from handrail.actions import history, overview, timeline
from handrail.actions.timeline import EditsEntry, Page, RewindEntry, TimelineEntry, TurnEntry
from handrail.web.site import PageView, Visit

ENTRIES = 10  # the script asks for more as they come into sight
COUNTED_BYTES = 128 * 1024  # the lines of a larger change are not counted, since that would hold the view up


class Cursor(NamedTuple):
    before: float
    follows: float  # the time of the entry above, whose day has its heading


class Item(NamedTuple):
    kind: str
    at: float
    address: str
    entry: TimelineEntry


def page(visit: Visit, before: float | None = None) -> Page[Item]:
    found = timeline.page(visit.session, ENTRIES, before, max_bytes=COUNTED_BYTES)
    return Page([_item(visit, entry) for entry in found.items], found.next)


@functools.lru_cache(maxsize=1)
def first_page(visit: Visit) -> Page[Item]:
    """Both a view and its frame may need it."""
    return page(visit)


def beside(visit: Visit, view: PageView) -> Markup:
    """Begin with the latest entry, or with the view's own if that is further back."""
    found = first_page(visit)
    if view.at and found.next and view.at < found.items[-1].at:
        return _render(visit, page(visit, math.nextafter(view.at, math.inf)), view.selected, has_newer=True)
    return _render(visit, found, view.selected)


def older(visit: Visit) -> Response:
    cursor = visit.record(Cursor, "from") if "from" in visit.given else Cursor(math.inf, 0)
    return HTMLResponse(_render(visit, page(visit, cursor.before), follows=cursor.follows))


def revision(visit: Visit) -> Response:
    """The script polls this. When the person comes to the page, it asks for a `look` at what they have changed."""
    if "look" in visit.given and visit.workspace != visit.site.home:  # that is too large to look at so often
        history.up_to_date(visit.session, [visit.workspace])
    return PlainTextResponse(overview.revision(visit.session))


def _render(visit: Visit, found: Page[Item], selected: str = "", follows: float = 0, has_newer: bool = False) -> Markup:
    more = found.next and visit.url("timeline", **{"from": visit.site.key(Cursor(found.next, found.items[-1].at))})
    values = {"selected": selected, "more": more, "follows": follows, "has_newer": has_newer}
    return visit.render("timeline.html", items=found.items, **values)


def _item(visit: Visit, entry: TimelineEntry) -> Item:
    match entry:
        case TurnEntry():
            address = visit.url("turns", entry.turn.id)
            return Item("turn", entry.turn.started, address, overview.still_lost(visit.session, entry))
        case EditsEntry():
            return Item("edits", entry.at, visit.url("edits", entry.first, to=entry.last), entry)
        case RewindEntry():
            return Item("rewind", entry.at, visit.url("rewinds", entry.id), entry)
        case _:
            return Item("refusal", entry.at, visit.url("refusals", entry), entry)
