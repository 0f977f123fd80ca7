"""Looking at the history in a browser: `open`."""

from __future__ import annotations

import os
import signal
import sys

import click

from handrail.actions import file_history, history
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.render.terminal import say_json

no_browser_flag = click.option("--no-browser", is_flag=True, help="Only print the address.")
port_flag = click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: a free one.")


@command("open")
@click.argument("what", metavar="[TURN | PATH]", required=False)
@no_browser_flag
@port_flag
def open_command(session: Session, what: str | None, no_browser: bool, port: int) -> None:
    """See what happened, and take it back, in your browser.

    It opens on the latest turn, or on TURN, or on the versions of the file at PATH. A folder opens its workspace.
    """
    serve(session, what, port, no_browser=no_browser)


def serve(session: Session, what: str | None, port: int, *, no_browser: bool) -> None:
    from handrail.web.server import IDLE_SECONDS, PageServer  # slow to load, and `--help` loads this module

    workspace, *parts = _first_view(session, what)
    server = PageServer(session, port)
    view = server.site.address(str(workspace), *parts)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it ends as tidily as on Ctrl-C
    address = server.access.address(view)
    if session.json:
        say_json({"address": address})
    else:
        click.echo(f"Handrail's page is at {address}")
        click.echo(f"Ctrl-C stops it, and so do {IDLE_SECONDS // 60} minutes without use.")
    sys.stdout.flush()
    if not no_browser:
        server.open_browser(view)
    server.run_until_stopped()
    if server.was_idle:
        click.echo("Stopped, since the page was not in use.", err=True)


def _first_view(session: Session, what: str | None) -> tuple[object, ...]:
    """Return a workspace, and the rest of an address in it."""
    from handrail.web.site import File

    turn, what = history.turn_or_path(what)
    if what is None:
        return (history.named(session, turn).workspace, "turns", turn) if turn else (history.workspace_of(session),)
    if os.path.isdir(path := history.path_of(session, what)):
        return (history.workspace_of(Session(session.guard, path)),)
    workspace = history.up_to_date(session, [path])
    file_history.saved(session, what)  # it says so if there is no version
    return workspace, "files", File(path)
