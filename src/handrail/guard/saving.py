"""The moments at which the guard has the history take a point."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from handrail.guard import home
from handrail.guard.context import Context
from handrail.guard.facts import CallFacts
from handrail.guard.places import expanded
from handrail.history import calls, changes
from handrail.history.coverage import Site
from handrail.history.points import Cause
from handrail.history.recovery import recover
from handrail.history.turns import CallRecord, CurrentTurn
from handrail.log import tolerating
from handrail.model import OwnTool, Run, Verdict
from handrail.paths import within
from handrail.policy import protected
from handrail.settings import Locations
from handrail.store.versions import Unsaved
from handrail.system.locks import BusyError


def at_moment(context: Context, current: CurrentTurn, cause: Cause) -> None:
    """Take the points of a start, a message or a turn's end. No call depends on them: each has its own."""
    with tolerating(BusyError, doing=f"taking a point ({cause})"):
        site = _site(context, current)
        home.at_moment(context, current, site, cause, calls.at_moment(context.store, context.settings, site, cause))


def is_needed(facts: CallFacts) -> bool:
    """Saving never depends on how well a command was read: only listed readers go without."""
    return not (facts.effects.only_reads or isinstance(facts.call.action, OwnTool))


def before_call(
    context: Context, current: CurrentTurn, record: int, facts: CallFacts, verdict: Verdict
) -> Sequence[Unsaved]:
    """Save durably, and return what could not be saved and the person should be asked about."""
    call, effects = facts.call, facts.effects
    recover(context.store)
    site = _site(context, current, call.added_folders)
    if not effects.complete:
        home.before_call(context, current, site)
    may_stray = facts.runs or not effects.complete
    named = tuple(map(os.path.realpath, effects.named)) if may_stray else ()
    likely = _settings_files(context.locations, site) if may_stray else ()
    plan = calls.Plan(
        call=record,
        turn=current.turn,
        cwd=call.cwd,
        effects=effects,
        extras=tuple(dict.fromkeys(named + likely)),
        secret=home.credentials_among(context, site, set(named).difference(likely)),
        runs=facts.runs,
        background=isinstance(call.action, Run) and call.action.background,
        prompted=not verdict.allowed,
        host=call.agent.pid,
    )
    saved = calls.before(context.store, context.settings, site, plan)
    return [*saved.unsaved, *_new_causes(context, current, record, saved.at_risk)]


def withdraw(context: Context, record: int) -> None:
    """The call will not run after all."""
    calls.withdraw(context.store, record)


def prompted(context: Context, call: CallRecord) -> None:
    calls.prompted(context.store, context.settings, call.id)


def so_far(context: Context, call: CallRecord) -> bool:
    return bool(call.writes) and calls.so_far(context.store, context.settings, call.id)


def after_call(context: Context, call: CallRecord, *, reported: bool, seconds: float | None) -> bool:
    """Record what the call has changed, and return whether it has changed anything."""
    if not call.writes:
        return False
    has_changed = calls.after(context.store, context.settings, call.id, reported=reported, seconds=seconds)
    home.after_call(context, call)
    return has_changed


def after_hooks(context: Context, current: CurrentTurn, call: CallRecord) -> None:
    if call.writes:
        calls.after_hooks(context.store, context.settings, _site(context, current), call.id)


def _site(context: Context, current: CurrentTurn, added: Iterable[str] = ()) -> Site:
    top = os.path.realpath(context.locations.home)
    folders = tuple(map(os.path.realpath, added))
    return Site(current.conversation, current.workspace, top, credentials(context.locations), folders)


def credentials(locations: Locations) -> tuple[str, ...]:
    """Return where the credentials really are: a folder of keys, or a key in it, may be a link into a workspace."""
    found = []
    known = (path for pattern in protected.never_copied(locations) for path in expanded(pattern))
    for path in filter(os.path.lexists, known):
        found.append(os.path.realpath(path))
        if os.path.isdir(path):
            with tolerating(OSError, doing=f"listing {path}"), os.scandir(path) as entries:
                found += (os.path.realpath(entry) for entry in entries if entry.is_symlink())
    return tuple(dict.fromkeys(found))


def _settings_files(locations: Locations, site: Site) -> tuple[str, ...]:
    """Return the files that a program is likely to change outside the roots, though it does not name them."""
    guarded = protected.protected_paths(locations, site.workspace)
    settings = (path for one in guarded if one.reason != protected.ITSELF for path in expanded(one.path))
    likely = map(os.path.realpath, (*filter(os.path.isfile, settings), locations.config))
    return tuple(path for path in likely if not any(within(path, other) for other in (*site.secret, site.workspace)))


def _new_causes(context: Context, current: CurrentTurn, record: int, gaps: Sequence[Unsaved]) -> list[Unsaved]:
    """Return one request for the gaps whose cause the person has not accepted in this conversation."""
    accepted = changes.causes_before(context.store, current.conversation, record) if gaps else set()
    first: dict[str, Unsaved] = {}
    for gap in gaps:
        if (cause := changes.cause_of(gap)) not in accepted:
            first.setdefault(cause, gap)
    told = "; ".join(f"{_short(path, current.workspace)}: {reason}" for path, reason in first.values())
    return [Unsaved(current.workspace, told)] if first else []


def _short(path: str, workspace: str) -> str:
    return os.path.relpath(path, workspace) if within(path, workspace) else path
