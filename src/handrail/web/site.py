"""What one run of the page keeps, and what one request knows."""

from __future__ import annotations

import functools
import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from markupsafe import Markup
from starlette.requests import Request

from handrail.actions import history, overview
from handrail.actions.session import Session
from handrail.actions.timeline import StepEntry
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError, NotFoundError
from handrail.web.templating import environment
from handrail.wording import escaped, short_path

T = TypeVar("T")


class File(NamedTuple):
    path: str


class Workspace(NamedTuple):
    path: str


class PageView(NamedTuple):
    """The main part of a page."""

    template: str
    title: str
    values: Mapping[str, Any]
    selected: str = ""  # the address of its entry in the timeline
    at: float | None = None  # of that entry
    is_live: bool = False  # it is shown anew when the history changes
    status: int = 200


class Website:
    """An address never holds a path. It holds the key of a record, and only what the history has given has a key."""

    def __init__(self, session: Session, base: str) -> None:
        self.guard, self.base = session.guard, base
        self.lock = threading.Lock()  # a guard serves one thread at a time
        self.home = os.path.realpath(session.locations.home)
        self.first_workspace = history.workspace_of(session)
        self.templates = environment()
        self._records: dict[str, object] = {}

    def session(self, folder: str) -> Session:
        session = Session(self.guard, folder, tool="page")
        session.caller = None  # the cookie says that it is the person, whatever an agent is doing meanwhile
        return session

    def key(self, record: object) -> str:
        key = hashlib.blake2b(ascii(record).encode(), digest_size=8).hexdigest()
        self._records[key] = record
        return key

    def record(self, key: str, kind: type[T]) -> T:
        if not isinstance(found := self._records.get(key), kind):
            raise NotFoundError("there is nothing at this address")
        return found

    def address(self, workspace: str, *parts: object, **query: object) -> str:
        """A part that is a record is spelt as its key."""
        names = (str(part) if isinstance(part, str | int) else self.key(part) for part in parts)
        given = urlencode({name: value for name, value in query.items() if value}, errors="replace")
        return f"{self.base}/{self.key(Workspace(workspace))}/{'/'.join(names)}" + (f"?{given}" if given else "")


class Visit:
    """One request. Templates know it as `visit`."""

    def __init__(self, site: Website, request: Request, form: Mapping[str, str]) -> None:
        self.site, self.request = site, request
        self.given = {**request.query_params, **form, **request.path_params}
        self.enter(site.first_workspace)

    def enter(self, workspace: str) -> None:
        self.workspace, self.session = workspace, self.site.session(workspace)
        self.visibility = Visibility(self.session)
        self.url: Callable[..., str] = functools.partial(self.site.address, workspace)

    def record(self, kind: type[T], name: str = "key") -> T:
        return self.site.record(self.given.get(name, ""), kind)

    def number(self, name: str) -> int:
        """One that is not given is 0."""
        text = self.given.get(name) or "0"
        if not (text.isascii() and text.isdigit() and len(text) < 16):
            raise HandrailError(f"`{name}` in this address is not a number")
        return int(text)

    def here(self, **changed: object) -> str:
        """Return this view's address, with some of its query changed."""
        query = {name: value for name, value in {**self.request.query_params, **changed}.items() if value}
        return self.request.url.path + (f"?{urlencode(query, errors='replace')}" if query else "")

    def pages(self, size: int, following: float | None) -> dict[str, object]:
        offset = self.number("offset")
        return {"offset": offset, "previous": max(offset - size, 0) if offset else None, "next": following}

    def name(self, path: str) -> str:
        return escaped(short_path(path, self.workspace, home=self.site.home))

    def command(self, step: StepEntry) -> str:
        """An edit is recorded as its tool and its path."""
        path = step.command.removeprefix(f"{step.tool} ")
        return self.name(path) if path != step.command else step.command

    def from_home(self, path: str) -> str:
        return escaped(short_path(path, home=self.site.home))

    def file_url(self, path: str, **query: object) -> str:
        return self.url("files", File(path), **query)

    def workspaces(self) -> list[str]:
        known = dict.fromkeys((self.site.first_workspace, *overview.workspaces(self.session)))
        return [*(one for one in known if one != self.site.home), self.site.home]

    def render(self, template: str, **values: object) -> Markup:
        return Markup(self.site.templates.get_template(template).render(visit=self, url=self.url, **values))
