"""Answering the agent's requests: `approvals`, `allow` and `revoke`."""

from __future__ import annotations

import os
import sys
from dataclasses import replace

import click

from handrail.actions import file_requests, reports
from handrail.cli.frame import command
from handrail.cli.output import say, say_json, say_table
from handrail.cli.session import Session
from handrail.errors import HandrailError
from handrail.model import Op
from handrail.policy import refusals
from handrail.policy.rules import permission_for
from handrail.store import approvals
from handrail.wording import moment

BY = "cli-user"


@command("approvals")
@click.option("--all", "everything", is_flag=True, help="Also those that were used, revoked or have expired.")
def approvals_command(session: Session, everything: bool) -> None:
    """List the requests that wait for you, and the live grants."""
    listed = (approvals.history if everything else approvals.live)(session.store)
    if session.json:
        say_json(listed)
    elif not listed:
        say("no pending approvals")
    elif sys.stdout.isatty():
        for approval in listed:
            _show(approval)
    else:
        say_table(reports.APPROVAL_COLUMNS, map(reports.approval_row, listed))


@command("allow")
@click.argument("id", required=False)
@click.option("--path", help="Approve a change to this path, with no request.")
@click.option("--kind", type=click.Choice(["delete", "write"]), help="With --path (default: delete).")
@click.option("--recursive", is_flag=True, help="With --path: everything under it. Implied for a folder.")
def allow_command(session: Session, id: str | None, path: str | None, kind: str | None, recursive: bool) -> None:
    """Approve a request, for one use."""
    if (id is None) == (path is None) or (id and (kind or recursive)):
        raise HandrailError("give either a request's id, or --path with its flags; `handrail approvals` lists the ids")
    session.person_only("handrail allow")
    store, ttl = session.store, session.settings.approval_ttl_ms
    with store.transaction():
        approval = approvals.grant(store, id or _request(session, path or "", kind, recursive), ttl, by=BY)
    if session.json:
        say_json(approval)
    else:
        say(approval.summary)


@command("revoke")
@click.argument("id")
def revoke_command(session: Session, id: str) -> None:
    """Withdraw a request or a grant."""
    session.person_only("handrail revoke")
    approval = approvals.revoke(session.store, id, by=BY)
    if session.json:
        say_json(approval)
    else:
        say(approval.summary)


def _request(session: Session, path: str, kind: str | None, recursive: bool) -> str:
    errand = session.errand("allow")
    effect = file_requests.effect_on(errand, path, Op.OVERWRITE if kind == "write" else Op.DELETE)
    if recursive and kind != "write" and not os.path.isfile(effect.path):
        effect = replace(effect, tree=True)
    found = file_requests.zone_violation_of(errand, effect)
    return approvals.request(
        session.store, [permission_for(effect)], refusals.assessment([found]) if found else "", by=BY
    ).id


def _show(approval: approvals.Approval) -> None:
    """A table would squeeze the very words that the person must read."""
    say(f"{approval.id}  {approval.state.upper()}  asked {moment(approval.created)}")
    say(*(f"  {need.label} {need.target}" for need in approval.needs))
    if approval.assessment:
        say(f"  [system] {approval.assessment}")
    say(*(f"  (model: {part}: {words})" for part, words in approval.story.items()))
    if approval.state == "pending":
        say(f"  To approve: handrail allow {approval.id}")
    say("")
