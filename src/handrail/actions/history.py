"""Finding the workspace and the turn that someone means."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from handrail.actions.session import Session
from handrail.errors import HandrailError, NotFoundError
from handrail.history import roots, timeline
from handrail.history.file_versions import FileVersion
from handrail.history.home import suspects
from handrail.history.home.routine import surviving
from handrail.history.timeline import Turn, TurnChanges
from handrail.history.workspace import can_be_root, find_workspace
from handrail.paths import real_parent, within
from handrail.store.database import Store
from handrail.wording import counted


def workspace_of(session: Session) -> str:
    """Return the workspace that someone in the session's folder means, even if a turn has deleted or moved it."""
    store, home, folder = session.store, session.locations.home, os.path.realpath(session.folder)
    own = find_workspace(folder, home)
    roots.follow(store, own)
    known = timeline.workspaces(store)
    # All else lies in the home folder, so that is meant only by someone who stands right in it.
    around = [one for one in known if one == own or (within(folder, one) and can_be_root(one, home))]
    gone = (one for one in known if not os.path.isdir(one))
    lost = (one for one in gone if surviving(one) == folder or timeline.has_made(store, one, folder))
    found = max(around, key=len, default=None) or next(lost, None)
    return found or (can_be_root(own, home) and _last_to_change(store, own)) or own


def listing(session: Session) -> Iterator[TurnChanges]:
    """Yield the turns that changed something, the latest first."""
    return timeline.of_workspace(session.store, up_to_date(session))


def up_to_date(session: Session, paths: Collection[str] = ()) -> str:
    """Return the workspace, once what its open calls have changed is recorded, and what anyone has around `paths`."""
    _catch_up(session, workspace := workspace_of(session), paths)
    return workspace


def shown(session: Session, turn: int | None) -> TurnChanges:
    """Return what a turn did: by default the latest that is not rewound, or else the latest."""
    if turn is not None:
        return timeline.turn_changes(session.store, named(session, turn))
    latest = None
    for made in listing(session):
        if not made.turn.rewound:
            return made
        latest = latest or made
    if latest is None:
        raise HandrailError(f"no turn has changed anything in {workspace_of(session)}")
    return latest


def named(session: Session, id: int) -> Turn:
    workspace_of(session)  # it may have been renamed
    _catch_up(session, timeline.turn(session.store, id).workspace)
    return timeline.turn(session.store, id)


def turn_or_path(word: str | None) -> tuple[int | None, str | None]:
    """A number is a turn, so a file that is named like one is given as `./12`."""
    if word is None or not (word.isascii() and word.isdecimal()):
        return None, word
    if not 0 < len(word.lstrip("0")) < 19:
        raise NotFoundError(f"there is no turn {word}; `handrail log` lists them")
    return int(word), None


def path_of(session: Session, name: str) -> str:
    """Return the path that someone has typed. Only its last part may be a link."""
    if not name:
        raise HandrailError("the path is empty")
    return real_parent(os.path.join(session.folder, os.path.expanduser(name)))


def numbered(known: list[FileVersion], number: int, path: str) -> FileVersion:
    if not 0 < number <= len(known):
        raise NotFoundError(f"{path} has {counted(len(known), 'saved version')}; `handrail log PATH` lists them")
    return known[number - 1]


def _last_to_change(store: Store, folder: str) -> str | None:
    """Return the workspace whose turn last changed a folder that is none itself, such as another work tree."""
    query = """
        SELECT turn FROM points CROSS JOIN changes ON point = points.id
        WHERE points.root = ? AND turn NOT NULL ORDER BY points.id DESC LIMIT 1
    """
    root = roots.at(store, folder)
    return timeline.turn(store, turn).workspace if root and (turn := store.value(query, root.id)) else None


def _catch_up(session: Session, workspace: str, paths: Collection[str] = ()) -> None:
    if paths or session.store.value("SELECT 1 FROM activities LIMIT 1") or suspects.are_unseen(session.store):
        from handrail.history import calls  # the scanner is slow to load, and mostly not needed to look

        calls.catch_up(session.store, session.recovery_context.settings, workspace, paths)
