"""Asking for a person's consent, giving it, and taking it back."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from handrail.actions import permissions
from handrail.actions.session import Session
from handrail.errors import NotFoundError
from handrail.model import Op
from handrail.policy.rules import permission_for
from handrail.store import approvals
from handrail.store.approvals import Approval

JUST_SECONDS = 900


def ask(
    session: Session, path: str, kind: Literal["delete", "write"], *, recursive: bool, story: Mapping[str, str]
) -> Approval:
    """File a request for a change that no call has tried yet."""
    effect = permissions.effect_on(session, path, Op.DELETE if kind == "delete" else Op.OVERWRITE)
    if recursive and kind == "delete" and not os.path.isfile(effect.path):
        effect = replace(effect, tree=True)
    _, assessment = permissions.violations(session, [effect])
    by = "agent" if session.caller else permissions.BY_PERSON
    return approvals.request(
        session.store, [permission_for(effect)], assessment, by=by, story=story, workspace=session.workspace
    )


def allow(session: Session, id: str, *, by: str = permissions.BY_PERSON) -> Approval:
    return approvals.grant(session.store, id, session.settings.approval_ttl_ms, by=by)


def revoke(session: Session, id: str, *, by: str = permissions.BY_PERSON) -> Approval:
    return approvals.revoke(session.store, id, by=by)


def listed(session: Session, *, everything: bool = False) -> list[Approval]:
    """Return the requests, the newest first."""
    found = approvals.history(session.store) if everything else approvals.live(session.store)
    return sorted(found, key=lambda approval: approval.created, reverse=True)


def latest(session: Session) -> Approval:
    """Return the request that a bare `handrail allow` means: this workspace's newest, or else the newest of all."""
    waiting = [one for one in listed(session, everything=True) if one.state == "pending" or _is_just_dismissed(one)]
    if not waiting:
        raise NotFoundError("no request is waiting for you")
    return next((one for one in waiting if one.workspace == session.workspace), waiting[0])


def _is_just_dismissed(approval: Approval) -> bool:
    """A headless run dismisses every prompt, and then the model passes the request on."""
    return approval.state == "dismissed" and time.time() - (approval.dismissed or 0) < JUST_SECONDS
