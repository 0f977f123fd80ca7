"""At a glance: a bare `handrail`, and `statusline`."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from itertools import chain

from handrail.actions.glance import glance, overview
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.cli.screen import show
from handrail.errors import StateError
from handrail.log import log
from handrail.render import overview as words
from handrail.render.lines import Line
from handrail.render.terminal import say, say_json, tell
from handrail.render.timeline import entry_fields
from handrail.wording import age, escaped

_NEXT = "Lost something? handrail find TEXT, log [PATH], diff, undo [PATH], --help"


@command("overview")
def overview_command(session: Session) -> None:
    """Show whether each host is guarded, the last turns and what waits for you."""
    from handrail.cli.reports import status_fields
    from handrail.hosts.doctor import survey

    found, hosts = overview(session), survey(session)
    if session.json:
        own = {"hosts": hosts, "problem": found.problem, "waiting": found.waiting}
        say_json(({} if found.problem else status_fields(session)) | own | {"turns": [*map(entry_fields, found.turns)]})
        return

    def host_lines() -> Iterator[Line]:
        for host in hosts:
            title = f"{host.title:<{max(len(one.title) for one in hosts)}}"
            if host.problem:
                yield Line(escaped(f"{title}  OFF: {host.problem}"), "removed")
            elif host.last_seen:
                yield Line(f"{title}  on, last call {age(host.last_seen)}", "added")
            else:
                yield Line(f"{title}  installed, no call seen since; `handrail doctor` tests it", "changed")
        if not hosts:
            yield Line("No host is guarded. Run `handrail install`.", "removed")

    screen = words.screen(found, session.folder, session.locations.home)
    show(chain(host_lines(), [Line()], screen, [Line(), Line(_NEXT, "quiet")]))


@command("statusline")
def statusline_command(session: Session) -> None:
    """Print one short line, for a status line or a prompt."""
    try:
        found = glance(session)
    except (StateError, sqlite3.Error) as error:
        if session.json:
            raise
        log.warning("%s", error)
        say("handrail: not working, run `handrail doctor`")  # a status line shows nothing of an error
        return
    tell(session.json, found, words.status_line(found))
