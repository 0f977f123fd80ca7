"""What Handrail does to files itself, for the model or the person: the zones apply to it too."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from handrail.errors import HandrailError
from handrail.guard.context import Context
from handrail.guard.refusing import refuse
from handrail.history import retention
from handrail.history.turns import CurrentTurn
from handrail.model import Effect, Effects, Op, Verdict
from handrail.paths import fold, real_parent, within
from handrail.policy import refusals
from handrail.policy.rules import Violation, permission_for, zone_violation
from handrail.policy.zones import Zone, Zones
from handrail.store import approvals, journal, trash

_BY_HAND = "Ask the user to do it with the `handrail` command."


class Refused(HandrailError):
    """The errand needs a person's approval, and has filed the request."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict.message)
        self.verdict = verdict


@dataclass(frozen=True, slots=True)
class FileRequest:
    """Who wants something done, and where they stand."""

    context: Context
    tool: str
    cwd: str
    workspace: str
    by: Literal["agent", "user"]
    current: CurrentTurn | None = None
    subagent: str = ""
    sandbox: str | None = None  # DSH's mode, which does not bind a plugin's own code

    @property
    def zones(self) -> Zones:
        return Zones(self.context.locations, self.context.settings, self.workspace)


def effect_on(errand: FileRequest, name: str, op: Op) -> Effect:
    """Return what deleting or writing a path, as someone has spelt it, would really touch."""
    if not name.strip() or "\0" in name:
        raise HandrailError("the path is empty or not valid")
    home = errand.context.locations.home
    spelt = os.path.join(errand.cwd, home + name[1:] if name == "~" or name.startswith(("~/", "~" + os.sep)) else name)
    folder, last = os.path.split(spelt)
    follows = op is not Op.DELETE or last in ("", ".", "..")
    path = os.path.realpath(spelt) if follows else os.path.join(os.path.realpath(folder), last)
    tree = op is Op.DELETE and os.path.isdir(path) and fold(os.path.realpath(path)) == fold(path)
    return Effect(op, path, os.path.abspath(spelt), tree=tree)


def zone_violation_of(errand: FileRequest, effect: Effect) -> Violation | None:
    return zone_violation(permission_for(effect), errand.zones.of_effect(effect))


def delete_effect(errand: FileRequest, name: str) -> Effect:
    """Return the effect of deleting a path, unless it is one that is never deleted."""
    effect, locations = effect_on(errand, name, Op.DELETE), errand.context.locations
    path, state = effect.path, os.path.realpath(locations.state)
    if not os.path.lexists(path):
        raise HandrailError(f"not-found: {path} does not exist")
    kept = {"the DSH home": locations.dsh_home, "the home folder": locations.home, "Handrail's state": locations.state}
    for what, folder in kept.items():
        if any(within(form, path) for form in (real_parent(folder), os.path.realpath(folder))):
            raise HandrailError(f"{path} is never deleted: it is, or holds, {what}")
    if within(path, state) or os.path.dirname(path) == path:
        raise HandrailError(f"{path} is never deleted: it is in Handrail's state, or is the root of a disk")
    return effect


def preview(errand: FileRequest, effect: Effect) -> list[str]:
    found = zone_violation_of(errand, effect)
    zone = f"{found.rule}: {found.reason}, so the person must agree" if found else "free: no approval is needed"
    return [f"PREVIEW {effect.path}", refusals.describe(effect.path), f"zone {zone}", "Nothing was changed."]


def delete(errand: FileRequest, effect: Effect, *, consented: bool = False) -> trash.Entry:
    """Move a path to the trash. `consented` is the person's own word."""
    store, settings, current = errand.context.store, errand.context.settings, errand.current
    with permission(errand, [] if consented else [effect]):
        entry = trash.put(store, effect.path, by=errand.by, turn=current.turn if current else None)
    caller = current.caller if current else errand.by
    journal.add(store, "trash", target=effect.path, ref=entry.id, tool=errand.tool, caller=caller, by=errand.by)
    journal.raise_alerts(store, settings)
    retention.prune_trash(store, settings, keep=entry.id)
    return entry


def undo(errand: FileRequest, id: str) -> str:
    """Bring a trash entry back, and return where it went."""
    store = errand.context.store
    entry = trash.get(store, id)
    guarded = errand.by == "agent" and entry.origin
    effects = (
        [Effect(Op.CREATE, real_parent(entry.origin), entry.origin, tree=entry.is_folder)]
        if guarded and entry.origin
        else []
    )
    with permission(errand, effects):
        destination = trash.take_back(store, id)
    journal.add(store, "restore", target=destination, ref=id, tool=errand.tool, caller=errand.by)
    return destination


@contextmanager
def permission(errand: FileRequest, effects: Sequence[Effect]) -> Iterator[None]:
    """Use up the grants that the effects need, or file the request and raise. A failed errand costs no grant."""
    store = errand.context.store
    _keep_to_sandbox(errand, effects)
    violations = [found for effect in effects if (found := zone_violation_of(errand, effect))]
    grants = approvals.consume(store, [found.need for found in violations], tool=errand.tool)
    if grants is None and errand.by == "user":
        first = violations[0]
        raise HandrailError(
            f"{first.need.target} is in the {first.rule} zone: {first.reason}. Add --force to go ahead."
        )
    if grants is None:
        raise Refused(refuse(errand.context, errand.current, errand.tool, violations, Effects(tuple(effects))))
    try:
        yield
    except (HandrailError, OSError):
        approvals.give_back(store, grants)
        raise


def _keep_to_sandbox(errand: FileRequest, effects: Sequence[Effect]) -> None:
    if errand.sandbox == "read-only":
        raise HandrailError(f"DSH's sandbox is read-only, so nothing may be changed. {_BY_HAND}")
    if errand.sandbox == "workspace-write":
        for effect in effects:
            if not within(effect.path, errand.workspace) and errand.zones.of_path(effect.path).zone != Zone.TEMPORARY:
                raise HandrailError(f"DSH's sandbox (workspace-write) allows no change to {effect.path}. {_BY_HAND}")
