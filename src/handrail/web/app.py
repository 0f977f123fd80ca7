"""The page's addresses, and the frame around every view."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from handrail.actions import overview
from handrail.errors import HandrailError, NotFoundError
from handrail.log import log, unexpected
from handrail.web import changes, files, restores, search, timeline
from handrail.web.access import POLL
from handrail.web.site import PageView, Visit, Website, Workspace

Handler = Callable[[Visit], PageView | Response]

PART = "Handrail-Part"  # the header with which the script asks for a view without its frame


def build(site: Website) -> Starlette:
    reading: dict[str, Handler] = {
        "/": changes.latest,
        POLL: timeline.revision,
        "/timeline": timeline.older,
        "/turns/{turn}": changes.turn,
        "/turns/{turn}/steps": changes.more_steps,
        "/turns/{turn}/steps/{step}": changes.turn,
        "/turns/{turn}/git": changes.git,
        "/edits/{first}": changes.edits,
        "/rewinds/{id}": changes.rewind,
        "/refusals/{key}": changes.refusal,
        "/diffs/{key}": files.diff,
        "/files/{key}": files.versions,
        "/images/{key}": files.image,
        "/downloads/{key}": files.download,
        "/search": search.results,
        "/trash": search.trash,
        "/restore/{key}": restores.preview,
        "/restored/{key}": restores.outcome,
    }
    changing: dict[str, Handler] = {"/restore/{key}": restores.carry_out, "/rewinds/{id}/undo": restores.undo_rewind}
    routes = [_route(site, path, handler, "GET") for path, handler in reading.items()]
    routes += [_route(site, path, handler, "POST") for path, handler in changing.items()]
    static = Mount(f"{site.base}/static", StaticFiles(packages=[("handrail.web", "static")]))
    return Starlette(routes=[static, *routes])


def _route(site: Website, path: str, handler: Handler, method: str) -> Route:
    async def endpoint(request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        return await run_in_threadpool(_respond, Visit(site, request, form), handler)

    return Route(f"{site.base}/{{workspace}}{path}", endpoint, methods=[method])


def _respond(visit: Visit, handler: Handler) -> Response:
    with visit.site.lock:
        try:
            visit.enter(visit.record(Workspace, "workspace").path)
            revision = overview.revision(visit.session)
            made = handler(visit)
            return _framed(visit, made, revision) if isinstance(made, PageView) else made
        except Exception as error:
            failure = _failure(error)
        try:
            return _framed(visit, failure, "")
        except Exception as error:  # the timeline cannot be read either
            log.warning("the page is shown without its timeline: %r", error)
            main = visit.render("main.html", view=failure, **failure.values)
            return HTMLResponse(
                visit.render("frame.html", view=failure, main=main, timeline="", revision=""), failure.status
            )


def _framed(visit: Visit, view: PageView, revision: str) -> Response:
    page = visit.render("main.html", view=view, **view.values)
    if PART not in visit.request.headers:
        beside = timeline.beside(visit, view)
        page = visit.render("frame.html", view=view, main=page, timeline=beside, revision=revision)
    return HTMLResponse(page, view.status)


def _failure(error: Exception) -> PageView:
    status, message = 409, str(error)
    if isinstance(error, NotFoundError):
        status, message = 404, message.removeprefix(f"{error.code}: ")
    elif isinstance(error, sqlite3.Error):
        status, message = 500, f"the state cannot be used: {error}. Run `handrail verify`."
        log.warning("%s", message)
    elif not isinstance(error, HandrailError | OSError):
        status, message = 500, unexpected(error)
    title = "Not found" if status == 404 else "That did not work"
    return PageView("failure.html", title, {"message": message}, status=status)
