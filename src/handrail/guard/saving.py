"""The moments at which the guard has the history save something, or record what has changed."""

from __future__ import annotations

import os
from collections.abc import Sequence

from handrail.guard import surroundings
from handrail.guard.context import Context
from handrail.guard.facts import CallFacts
from handrail.guard.places import expanded
from handrail.history import checkpoint, points
from handrail.history.recovery import recover
from handrail.history.turns import CallRecord, CurrentTurn
from handrail.history.workspace import has_checkpoint
from handrail.model import OwnTool, Verdict
from handrail.paths import within
from handrail.policy import protected


def at_start(context: Context, current: CurrentTurn) -> None:
    """Take the first checkpoint, so that no call need wait for it."""
    if has_checkpoint(current.workspace, context.locations.home):
        checkpoint.refresh(context.store, current.workspace, context.settings)


def is_needed(facts: CallFacts) -> bool:
    """Saving never depends on how well a command was read: only listed readers go without."""
    return not (facts.effects.only_reads or isinstance(facts.call.action, OwnTool))


def before_call(
    context: Context, current: CurrentTurn, record: int, facts: CallFacts, verdict: Verdict
) -> Sequence[points.Unsaved]:
    """Save durably, and return the foreseen targets that could not be saved."""
    store, locations, effects = context.store, context.locations, facts.effects
    recover(store)
    extras: tuple[str, ...] = ()
    if facts.runs or not effects.complete:
        secret = [form for path in protected.never_copied(locations) for form in (path, os.path.realpath(path))]
        guarded = protected.protected_paths(locations, current.workspace)
        settings = [path for one in guarded if one.reason != protected.ITSELF for path in expanded(one.path)]
        nearby = surroundings.files_in(effects.visited, current.workspace, locations.home)
        wanted = map(os.path.realpath, (*effects.named, *filter(os.path.isfile, settings), locations.config, *nearby))
        extras = tuple(path for path in dict.fromkeys(wanted) if not any(within(path, root) for root in secret))
    whole = (facts.runs or not effects.complete) and has_checkpoint(current.workspace, locations.home)
    return points.save(store, record, points.Plan(current.workspace, effects, extras, whole), context.settings).unsaved


def withdraw(context: Context, record: int) -> None:
    """The call will not run after all."""
    points.forget(context.store, record)


def after_call(context: Context, call: CallRecord, *, late: bool, final: bool) -> bool:
    """Record what the call has changed, and return whether it has changed anything."""
    return bool(call.writes) and points.settle(context.store, call.id, context.settings, late=late, final=final)
