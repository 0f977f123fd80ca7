"""The moments at which the guard looks after the home folder, and what it tells the person of that at once."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from handrail import secrets
from handrail.guard.context import Context
from handrail.history import changes, coverage
from handrail.history.coverage import Site
from handrail.history.home import credentials, records, schedule, suspects
from handrail.history.home.credentials import Changed
from handrail.history.home.selection import MAX_SECRET, Rules, Selection
from handrail.history.points import Cause
from handrail.history.roots import Root
from handrail.history.turns import CallRecord, CurrentTurn
from handrail.history.workspace import can_be_root
from handrail.log import tolerating
from handrail.paths import within
from handrail.policy import home_words, protected
from handrail.settings import Locations, Settings
from handrail.store import host_notes, shield
from handrail.store.targets import is_shared
from handrail.system import files


def rules_for(locations: Locations, settings: Settings, linked: Iterable[str] = ()) -> Rules:
    """`linked` is where links have put credentials."""
    hosts = locations.hosts

    def real(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted({os.path.realpath(path) for path in paths}))

    caches = (*locations.temporary, locations.env.get("XDG_CACHE_HOME", ""))
    return Rules(
        home=os.path.realpath(locations.home),
        secret=real((*protected.never_copied(locations), *linked)),
        hosts=real(map(locations.home_of, hosts)),
        busy=real(path for spec in hosts for path in locations.paths_of(spec, spec.busy_files)),
        memory=real(path for spec in hosts for path in locations.paths_of(spec, spec.own_files)),
        caches=real(filter(os.path.isabs, caches)),
        excluded=settings.home_exclude,
    )


def is_kept(locations: Locations, settings: Settings) -> bool:
    """An account that has no home of its own may be given `/` or `/tmp`."""
    home = os.path.realpath(locations.home)
    return settings.save_home and os.path.isdir(home) and os.path.dirname(home) != home and not is_shared(home)


def credentials_among(context: Context, site: Site, paths: Iterable[str]) -> tuple[str, ...]:
    """Return the files that the home folder's rule only hashes. That a call names one is no reason to copy it."""
    selection = cache(lambda: Selection(rules_for(context.locations, context.settings)))  # most calls name no such file

    def is_credential(path: str) -> bool:
        found = files.status(path)
        if not (found and stat.S_ISREG(found.st_mode)) or files.is_placeholder(found):
            return False
        if selection().is_secret(path, found.st_mode, found.st_size):
            return True
        with tolerating(OSError, doing=f"reading {path}"):
            return found.st_size <= MAX_SECRET and secrets.holds_private_key(files.peek(path))
        return False

    is_rooted = can_be_root(site.workspace, site.home)
    outside = (path for path in paths if within(path, site.home) and not (is_rooted and within(path, site.workspace)))
    return tuple(filter(is_credential, outside))


def prepare(context: Context, linked: Iterable[str]) -> Root:
    """Return the home folder's root, ready for a point."""
    store, rules = context.store, rules_for(context.locations, context.settings, linked)
    root = records.register(store, rules, context.settings)
    if within(os.path.realpath(store.root), rules.home):
        shield.put_up(store.root)
    return root


def at_moment(context: Context, current: CurrentTurn, site: Site, cause: Cause, others: Sequence[Root]) -> None:
    """`others` are the conversation's other roots. No failure here may stop a turn."""
    store, covered = context.store, [root.path for root in others if not root.sparse]
    with tolerating(Exception, doing="looking after the home folder"):
        is_on = is_kept(context.locations, context.settings)
        if cause is not Cause.TURN_END:
            _introduce(context, current, _refresh(context, site, cause, covered) if is_on else None)
        elif is_on and suspects.are_unseen(store):
            schedule.compare(store, prepare(context, site.secret), cause, covered)


def before_call(context: Context, current: CurrentTurn, site: Site) -> None:
    """Do what a message would have, for a host that has told of none."""
    store = context.store
    if not is_kept(context.locations, context.settings):
        return
    root, started = records.find(store, site.home), store.value("SELECT started FROM turns WHERE id = ?", current.turn)
    if not root or records.get(store, root).asked < started:
        with tolerating(Exception, doing="looking after the home folder"):
            _refresh(context, site, Cause.MESSAGE, [one.path for one in coverage.own(store, site)])


def after_call(context: Context, call: CallRecord) -> None:
    """Tell of the credentials that a call which could not be followed has changed."""
    store = context.store
    if call.complete or not context.settings.save_home:
        return
    suspects.note_job(store, call.id)
    with tolerating(Exception, doing="comparing the credentials"):
        home = os.path.realpath(context.locations.home)
        if found := list(_worth_telling(context, call, credentials.compare(store, home, since=call.opened))):
            conversation = store.value("SELECT conversation FROM turns WHERE id = ?", call.turn)
            words = home_words.credentials_changed(found, home)
            host_notes.add(store, conversation, "notice", [words])


def _refresh(context: Context, site: Site, cause: Cause, covered: Sequence[str]) -> Root:
    root = prepare(context, site.secret)
    credentials.refresh(context.store, site.home, site.secret)
    schedule.refresh(context.store, root, cause, covered)
    return root


def _introduce(context: Context, current: CurrentTurn, root: Root | None) -> None:
    store, locations, notes = context.store, context.locations, []
    if root is None:
        shield.lower(store.root)
    elif locations.host(current.host):  # a program that embeds Handrail speaks for itself
        with records.changing(store, root) as home:
            if not home.is_introduced:
                allowance = records.allowance(store, context.settings, home.size)
                notes.append("Handrail: " + " ".join(home_words.introduction(locations, *allowance)))
            home.is_introduced = True
    is_home = not can_be_root(current.workspace, locations.home)
    if is_home and not host_notes.replace(store, current.conversation, "warned", ["of the workspace"]):
        notes.append(home_words.workspace_is_home(is_kept=root is not None))
    if notes:
        host_notes.add(store, current.conversation, "notice", notes)


def _worth_telling(context: Context, call: CallRecord, found: Sequence[Changed]) -> Iterator[tuple[str, str]]:
    """A host renews its own token, so of that only the loss is news."""
    if not found:
        return
    locations = context.locations
    saved = {one.path for one in changes.of_call(context.store, call.id) if one.old and one.old.saved}
    own = [path for spec in locations.hosts for path in locations.paths_of(spec, spec.credentials + spec.never_copied)]
    renewed = {os.path.realpath(path) for path in own if not os.path.basename(path).startswith(".env")}
    for path, how in found:
        if path not in saved and (how == "deleted" or path not in renewed):
            yield path, how
