"""What a front end shows around the timeline: the workspaces, a turn's budget, one rewind, and the trash."""

from __future__ import annotations

from dataclasses import dataclass, replace

from handrail.actions import history
from handrail.actions.budget import Budget
from handrail.actions.session import Session
from handrail.actions.timeline import Page, TurnEntry
from handrail.errors import ConfigError, NotFoundError
from handrail.guard import verdicts
from handrail.history import change_sets, rewind_records, turns
from handrail.history.change_sets import ChangeSet
from handrail.history.rewind_records import Rewind
from handrail.log import tolerating
from handrail.store import charges, trash
from handrail.store.trash import TrashEntry


@dataclass(frozen=True, slots=True)
class RewindState:
    rewind: Rewind
    changes: ChangeSet
    is_redone: bool
    is_last: bool  # it is the one that `redo` would take back


def workspaces(session: Session) -> list[str]:
    """Return the workspaces, the one with the latest conversation first."""
    query = "SELECT workspace FROM conversations GROUP BY workspace ORDER BY max(id) DESC"
    return [row[0] for row in session.store.rows(query)]


def revision(session: Session) -> str:
    """Return a text that changes when the timeline does. The journal has refusals, restores and the trash."""
    latest = [f"SELECT max(rowid) FROM {table}" for table in ("changes", "git_changes", "journal")]
    others = ["SELECT min(id) FROM changes", "SELECT count(*) FROM losses"]
    return ".".join(str(session.store.value(query) or 0) for query in (*latest, *others))


def budgets(session: Session, turn: int) -> list[Budget]:
    """Return a turn's budget, and each sub-agent's where they have their own. Broken settings give none."""
    current = turns.at(session.store, turn)
    with tolerating(ConfigError, doing="working out a turn's budget"):
        context = session.guard.context_for(current.host, current.workspace)
        separate = charges.subagents(session.store, turn) if context.settings.budget_scope == "agent" else []
        balances = {name: verdicts.balance(context, current, name) for name in ("", *separate)}
        return [Budget(name, one.used, one.limit, one.lifted) for name, one in balances.items()]
    return []


def rewind(session: Session, id: int) -> RewindState:
    store = session.store
    if not (state := store.value("SELECT state FROM rewinds WHERE id = ?", id)):
        raise NotFoundError("that restore is no longer in the history")
    found = rewind_records.get(store, id)
    last = rewind_records.last(store, found.workspace)
    return RewindState(found, change_sets.of_rewind(id), state == "redone", last is not None and last.id == id)


def still_lost(session: Session, entry: TurnEntry) -> TurnEntry:
    """Leave out the losses that have been restored since."""
    if not entry.losses or entry.turn.rewound:
        return replace(entry, losses=[], lost=0)
    store, later = session.store, "SELECT id FROM rewinds WHERE at > ? AND state != 'redone'"
    paths = [loss.path for loss in entry.losses]
    query = f"SELECT path FROM steps WHERE rewind IN ({later}) AND path IN ({', '.join('?' * len(paths))})"
    back = {row[0] for row in store.rows(query, entry.turn.started, *paths)}
    for (id,) in store.rows(later, entry.turn.started):
        back.update(one.origin for one in rewind_records.get(store, id).details.trashed)
    left = [loss for loss in entry.losses if loss.path not in back]
    return replace(entry, losses=left, lost=entry.lost - len(paths) + len(left) if left else 0)


def last_rewind(session: Session) -> int | None:
    last = rewind_records.last(session.store, history.workspace_of(session))
    return last.id if last else None


def trashed(session: Session, limit: int, offset: int = 0) -> Page[TrashEntry]:
    return Page.of(trash.entries(session.store), limit, offset)
