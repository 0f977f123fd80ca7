"""Looking for what is gone: by its name or its text, or in the trash."""

from __future__ import annotations

import re
from typing import NamedTuple

from handrail.actions import overview, search
from handrail.actions.search import Match
from handrail.actions.timeline import Page
from handrail.web.restores import OneVersion, Restorable
from handrail.web.site import PageView, Visit

RESULTS = 25


class Result(NamedTuple):
    match: Match
    address: str | None
    restore: Restorable | None
    line: list[str]  # every second part is what was looked for


def results(visit: Visit) -> PageView:
    text, offset = visit.given.get("q", "").strip(), visit.number("offset")
    found = search.page(visit.session, text, RESULTS, offset) if text else Page([], None)
    listed = [_result(visit, match, text) for match in found.items]
    return PageView("search.html", "Search", {"text": text, "results": listed, **visit.pages(RESULTS, found.next)})


def trash(visit: Visit) -> PageView:
    found = overview.trashed(visit.session, RESULTS, visit.number("offset"))
    entries = [(entry, Restorable(entry)) for entry in found.items]
    return PageView("trash.html", "Trash", {"entries": entries, **visit.pages(RESULTS, found.next)}, is_live=True)


def _result(visit: Visit, match: Match, text: str) -> Result:
    restore = None
    if match.trashed:
        restore = Restorable(match.trashed)
    elif match.number or (match.is_folder and match.state == "deleted"):
        restore = Restorable(OneVersion(match.path, match.number))
    line = match.place.number if match.place else None
    address = None if match.is_folder else visit.file_url(match.path, show=match.number, line=line)
    pattern = "(" + r"\s+".join(map(re.escape, text.split())) + ")"
    return Result(match, address, restore, re.split(pattern, match.place.line, flags=re.I) if match.place else [])
