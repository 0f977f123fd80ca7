"""Deleting so that it can be undone."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from handrail.actions import permissions
from handrail.actions.session import Session
from handrail.errors import HandrailError, NotFoundError
from handrail.guard.facts import describe
from handrail.history import retention
from handrail.model import Effect, Op, Violation
from handrail.paths import lineage, real_parent, within
from handrail.store import journal, trash


@dataclass(frozen=True, slots=True)
class DeletePreview:
    path: str
    content: str
    zone: str
    violation: Violation | None


def delete_effect(session: Session, name: str) -> Effect:
    """Return the effect of deleting a path, unless it is one that is never deleted."""
    effect, locations = permissions.effect_on(session, name, Op.DELETE), session.locations
    path = effect.path
    if not os.path.lexists(path):
        raise NotFoundError(f"{path} does not exist")
    kept = {f"the {spec.title} home": locations.home_of(spec) for spec in locations.hosts if spec.confirms_home}
    kept |= {"the home folder": locations.home, "Handrail's state": locations.state}
    for what, folder in kept.items():
        if any(within(form, path) for form in (real_parent(folder), os.path.realpath(folder))):
            raise HandrailError(f"{path} is never deleted: it is, or holds, {what}")
    if within(path, os.path.realpath(locations.state)) or os.path.dirname(path) == path:
        raise HandrailError(f"{path} is never deleted: it is in Handrail's state, or is the root of a disk")
    return effect


def preview(session: Session, effect: Effect) -> DeletePreview:
    violation = next(iter(permissions.violations(session, [effect])[0]), None)
    return DeletePreview(effect.path, describe(effect.path), session.places.of_effect(effect).zone.label, violation)


def delete(session: Session, effects: Sequence[Effect], *, consented: bool = False) -> Iterator[trash.TrashEntry]:
    """Move paths to the trash, and yield each entry. If any of them needs approval, none is moved without it."""
    store, settings = session.store, session.settings
    by, current = ("agent", session.caller.current) if session.caller else ("user", None)
    caller, folders = current.caller if current else by, {effect.path for effect in effects if effect.tree}
    outermost = {one.path: one for one in effects if folders.isdisjoint(lineage(os.path.dirname(one.path)))}
    with permissions.permitted(session, list(outermost.values()), consented=consented):
        for path in outermost:
            entry = trash.put(store, path, by=by, turn=current.turn if current else None)
            journal.add(store, "trash", target=path, ref=entry.id, tool=session.tool, caller=caller, by=by)
            yield entry
    journal.raise_alerts(store, settings)
    if len(outermost) == 1:  # no limit may erase part of what was just put there; the next pruning catches up
        retention.prune_trash(store, settings, keep=entry.id)


def return_effects(session: Session, id: str) -> list[Effect]:
    entry = trash.get(session.store, id)
    return [Effect(Op.CREATE, real_parent(entry.origin), entry.origin, tree=entry.is_folder)] if entry.origin else []


def take_back(session: Session, id: str) -> str:
    """Bring a trash entry back, and return where it went."""
    with permissions.permitted(session, return_effects(session, id)) if session.caller else nullcontext():
        destination = trash.take_back(session.store, id)
    by = "agent" if session.caller else "user"
    journal.add(session.store, "restore", target=destination, ref=id, tool=session.tool, caller=by)
    return destination
