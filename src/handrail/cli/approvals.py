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
from handrail.render.terminal import say, say_json, say_table
from handrail.store.approvals import Approval
from handrail.wording import moment


@command("approvals")
@click.option("--all", "everything", is_flag=True, help="Also those that were used, revoked or have expired.")
def approvals_command(session: Session, everything: bool) -> None:
    """List the requests that wait for you, and the live grants."""
    listed = approvals.listed(session, everything=everything)
    if session.json:
        say_json(listed)
    elif not listed:
        say("no pending approvals")
    elif sys.stdout.isatty():
        for approval in listed:
            _show(approval)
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
    """Approve a request, for one use."""
    if (id is None) == (path is None) or (id and (kind or recursive)):
        raise HandrailError("give either a request's id, or --path with its flags; `handrail approvals` lists the ids")
    id = id or approvals.ask(session, path or "", kind or "delete", recursive=recursive, story={}).id
    _tell(session, approvals.allow(session, id))


@command("revoke")
@click.argument("id")
def revoke_command(session: Session, id: str) -> None:
    """Withdraw a request or a grant."""
    _tell(session, approvals.revoke(session, id))


def _tell(session: Session, approval: Approval) -> None:
    if session.json:
        say_json(approval)
    else:
        say(words.approval_summary(approval))


def _show(approval: Approval) -> None:
    """A table would squeeze the very words that the person must read."""
    say(f"{approval.id}  {approval.state.upper()}  asked {moment(approval.created)}")
    say(*(f"  {need.label} {need.target}" for need in approval.needs))
    if approval.assessment:
        say(f"  [system] {approval.assessment}")
    say(*(f"  (model: {part}: {words})" for part, words in approval.story.items()))
    if approval.state == "pending":
        say(f"  To approve: handrail allow {approval.id}")
    say("")
