"""The tools and the advice that only DSH's model is offered."""

from __future__ import annotations

import os
from typing import Annotated

import msgspec
from msgspec import Meta

from handrail.actions import permissions
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard.places import Places
from handrail.hosts.dsh import status
from handrail.hosts.dsh.config import check, snapshots
from handrail.hosts.dsh.spec import SPEC
from handrail.model import Effect, Op
from handrail.paths import within
from handrail.policy.zones import Zone
from handrail.serve import tools
from handrail.serve.tools import Tool
from handrail.store import journal

ADVICE = (
    "- DSH's profile and patch files are protected too. Run safety_snapshot before editing DSH's configuration and "
    "safety_check before a restart. To recover, use safety_status, safety_trash, safety_undo and safety_restore."
)
_BY_HAND = "Ask the user to do it with the `handrail` command."


class SafetySnapshot(Tool):
    """Save DSH's configuration files. Do this before editing any of them."""

    name = "safety_snapshot"
    label: Annotated[str, Meta(max_length=200)] = "manual"

    def run(self, session: Session) -> str:
        home = session.locations.home_of(SPEC)
        return snapshots.describe(snapshots.take(session.store, home, session.settings, self.label or "manual"))


class SafetyRestore(Tool):
    """Put DSH's configuration files back as a snapshot has them. The person must approve."""

    name = "safety_restore"
    id: str
    confirm: bool

    def effects(self, session: Session) -> list[Effect]:
        if not self.confirm:
            raise HandrailError("confirm must be true")
        paths = snapshots.targets(session.store, session.locations.home_of(SPEC), self.id)
        return [Effect(Op.OVERWRITE, os.path.realpath(path), path) for path in paths]

    def run(self, session: Session) -> str:
        effects = self.effects(session)
        # Every file is asked for, also the plugin manifests that an edit could change freely.
        paths = tuple(effect.path for effect in effects)
        guarded = msgspec.structs.replace(session.settings, block_writes=True, block_write_roots=paths)
        with permissions.permitted(session, effects, places=Places(session.locations, guarded, session.workspace)):
            return snapshots.restore(session.store, session.locations.home_of(SPEC), session.settings, self.id).summary


class SafetyCheck(Tool):
    """Check whether DSH would start with its configuration as it is now. Do this before any restart."""

    name, only_reads = "safety_check", True

    def run(self, session: Session) -> str:
        report = check.check(session.locations.home_of(SPEC))
        journal.add(session.store, "check", reason="PASS" if report.passed else "FAIL", tool=session.tool)
        return report.text()


class DshStatus(tools.SafetyStatus):
    __doc__ = tools.SafetyStatus.__doc__

    def lines(self, session: Session) -> list[str]:
        *lines, since_load = super().lines(session)
        checks = [entry.reason for entry in journal.tail(session.store, 1, "check") if entry.at >= tools.LOADED]
        return [*status.with_own_lines(session, lines), f"{since_load}, last check {checks[0] if checks else 'none'}"]


TOOLS = {tool.name: tool for tool in (SafetySnapshot, SafetyRestore, SafetyCheck, DshStatus)}


def keep_to_sandbox(session: Session, sandbox: str | None, effects: list[Effect]) -> None:
    """DSH's sandbox does not bind a plugin's own code, so the tools keep to it themselves."""
    if sandbox == "read-only":
        raise HandrailError(f"DSH's sandbox is read-only, so nothing may be changed. {_BY_HAND}")
    if sandbox == "workspace-write":
        for effect in effects:
            is_outside = not within(effect.path, session.workspace)
            if is_outside and session.places.of_path(effect.path).zone != Zone.TEMPORARY:
                raise HandrailError(f"DSH's sandbox (workspace-write) allows no change to {effect.path}. {_BY_HAND}")
