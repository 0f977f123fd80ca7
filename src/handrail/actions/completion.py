"""The turns and the saved paths that begin with what someone has typed."""

from __future__ import annotations

import math
import os

from handrail.actions import history
from handrail.actions.session import Session
from handrail.history import events, roots, timeline
from handrail.history.timeline import Turn
from handrail.store import trash

TURNS = 30
PATHS = 2000


def turns(session: Session, typed: str) -> list[Turn]:
    store, trashing = session.store, {entry.turn for entry in trash.entries(session.store) if entry.turn}
    found, _ = events.page(store, history.workspace_of(session), TURNS, math.inf, trashing, only_turns=True)
    ids = [event.id for event in found if isinstance(event, events.TurnStart)]
    return [timeline.turn(store, id) for id in ids if str(id).startswith(typed)]


def paths(session: Session, typed: str) -> set[str]:
    """Each is spelt as it was begun, up to the end of the next name. A folder ends with a separator."""
    head, begun = os.path.split(typed)
    folder = os.path.join(os.path.realpath(history.path_of(session, head or os.curdir)), "")
    known = [(entry.origin or "") + (os.sep if entry.is_folder else "") for entry in trash.entries(session.store)]
    query = "SELECT DISTINCT path FROM changes WHERE path >= ?1 AND path < ?1 || char(1114111) AND +root = ?2 LIMIT ?3"
    for root in roots.around(session.store, folder.rstrip(os.sep) or folder):
        rows = session.store.rows(query, root.relative(folder + begun), root.id, PATHS)
        known += (root.absolute(name) for (name,) in rows)
    names = {"".join(path[len(folder) :].partition(os.sep)[:2]) for path in known if path.startswith(folder + begun)}
    return {os.path.join(head, name) for name in names if name and name + os.sep not in names}
