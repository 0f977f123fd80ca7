"""Answering the agent's requests: `approvals`, `allow` and `revoke`."""

from __future__ import annotations

import sys
from typing import Literal

import click

from handrail.actions import approvals
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.errors import HandrailError
from handrail.render import status as words
from handrail.render.terminal import say, say_json, say_table, tell
from handrail.store.approvals import Approval

SHOWN = 10


@command("approvals")
@click.option(
    "--all", "everything", is_flag=True, help="Also those that were used, dismissed, revoked or have expired."
)
def approvals_command(session: Session, everything: bool) -> None:
    """List the requests that wait for you, and the live grants, newest first."""
    listed = approvals.listed(session, everything=everything)
    if session.json:
        say_json(listed)
    elif not listed:
        say("no pending approvals")
    elif sys.stdout.isatty():
        # A table would squeeze the very words that the person must read.
        for approval in listed if everything else listed[:SHOWN]:
            say(*words.approval_lines(approval, session.locations.home), "")
        if not everything and (more := len(listed[SHOWN:])):
            say(f"{more} older; --all lists them.")
        if any(approval.state == "pending" for approval in listed):
            say("To approve one: handrail allow ID")
    else:
        say_table(words.APPROVAL_COLUMNS, map(words.approval_row, listed))


@command("allow")
@click.argument("id", required=False)
@click.option("--path", help="Approve a change to this path, with no request.")
@click.option("--kind", type=click.Choice(["delete", "write"]), help="With --path (default: delete).")
@click.option("--recursive", is_flag=True, help="With --path: everything under it. Implied for a folder.")
def allow_command(
    session: Session, id: str | None, path: str | None, kind: Literal["delete", "write"] | None, recursive: bool
) -> None:
    """Approve a request. With no ID, show the latest and ask."""
    if (id is not None and path is not None) or (path is None and (kind or recursive)):
        raise HandrailError("give either a request's id, or --path with its flags; `handrail approvals` lists the ids")
    if id is None and path is None:
        id = _confirmed(session, approvals.latest(session))
    elif id is None:
        id = approvals.ask(session, path or "", kind or "delete", recursive=recursive, story={}).id
    _tell(session, approvals.allow(session, id))
    if sys.stdout.isatty() and not session.json:
        say("Now have the agent try again.")


@command("revoke")
@click.argument("id")
def revoke_command(session: Session, id: str) -> None:
    """Withdraw a request or a grant."""
    _tell(session, approvals.revoke(session, id))


def _tell(session: Session, approval: Approval) -> None:
    tell(session.json, approval, words.approval_summary(approval))


def _confirmed(session: Session, approval: Approval) -> str:
    if session.json:
        raise HandrailError(f"--json cannot ask, so name the request: the latest is {approval.id}")
    say(*words.approval_lines(approval, session.locations.home), "")
    try:
        agreed = click.confirm("Allow it?")
    except click.Abort:
        without_asking = f"to approve it without being asked: handrail allow {approval.id}"
        raise HandrailError(f"nothing was approved; {without_asking}") from None
    if not agreed:
        raise HandrailError("nothing was approved")
    return approval.id
