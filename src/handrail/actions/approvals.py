"""Asking for a person's consent, giving it, and taking it back."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from handrail.actions import permissions
from handrail.actions.session import Session
from handrail.model import Op
from handrail.policy import refusals
from handrail.policy.rules import permission_for
from handrail.store import approvals
from handrail.store.approvals import Approval


def ask(
    session: Session, path: str, kind: Literal["delete", "write"], *, recursive: bool, story: Mapping[str, str]
) -> Approval:
    """File a request for a change that no call has tried yet."""
    effect = permissions.effect_on(session, path, Op.DELETE if kind == "delete" else Op.OVERWRITE)
    if recursive and kind == "delete" and not os.path.isfile(effect.path):
        effect = replace(effect, tree=True)
    assessment = refusals.assessment(permissions.violations(session, [effect]))
    by = "agent" if session.caller else permissions.BY_PERSON
    return approvals.request(session.store, [permission_for(effect)], assessment, by=by, story=story)


def allow(session: Session, id: str, *, by: str = permissions.BY_PERSON) -> Approval:
    return approvals.grant(session.store, id, session.settings.approval_ttl_ms, by=by)


def revoke(session: Session, id: str, *, by: str = permissions.BY_PERSON) -> Approval:
    return approvals.revoke(session.store, id, by=by)


def listed(session: Session, *, everything: bool = False) -> list[Approval]:
    return approvals.history(session.store) if everything else approvals.live(session.store)
