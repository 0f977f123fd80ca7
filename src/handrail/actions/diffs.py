"""What a turn changed, file by file and line by line."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from handrail.actions import file_diffs, history
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError
from handrail.guard.places import Places
from handrail.history import git_changes, git_rewinds, timeline
from handrail.history.timeline import NetChange, TurnChanges, TurnStep
from handrail.paths import within
from handrail.policy.zones import Zone
from handrail.store.versions import is_folder

_TEMPORARY = re.compile(r".*\.(tmp|sw[op]|pid)|.*~|\.DS_Store")


@dataclass(frozen=True, slots=True)
class TurnDiff:
    made: TurnChanges
    files: list[FileDiff]
    git: list[tuple[str, str]]  # dropped, changed or created, and the words for a part of git's data
    has_lines: bool
    folded: Counter[str] = field(default_factory=Counter)  # files by their generated folder; under "" the temporary


def chosen(session: Session, turn: int | None, names: Sequence[str] = ()) -> TurnChanges:
    """Return what a turn did at and under some paths. With no `turn`, it is the latest that changed one of them."""
    if not (paths := [history.path_of(session, name) for name in names]):
        return history.shown(session, turn)
    candidates = [history.shown(session, turn)] if turn else history.listing(session)
    if not (made := next((one for one in candidates if any(map(one.touches, paths))), None)):
        raise HandrailError(f"turn {turn} did not change {paths[0]}" if turn else f"no turn has changed {paths[0]}")
    return _limited(timeline.turn_changes(session.store, made.turn, paths), paths)


def steps(
    session: Session, made: TurnChanges, names: Sequence[str] = ()
) -> Iterator[tuple[int, TurnStep, TurnChanges]]:
    """Yield each step that changed one of the paths, with its number."""
    paths = [history.path_of(session, name) for name in names]
    is_shown = Visibility(session).shows_prompts_of(made.turn.workspace)
    for number, step in enumerate(made.steps, 1):
        own = _limited(timeline.turn_changes(session.store, made.turn, paths, step.call), paths)
        if own or not paths:
            yield number, step if is_shown else step._replace(summary=""), own


def of(
    session: Session, made: TurnChanges, *, lines: bool = True, renames: bool = False, folds: bool = False
) -> TurnDiff:
    store, visibility = session.store, Visibility(session)
    made = replace(made, turn=visibility.shown(made.turn))
    kept, folded = _folded(session, made) if folds else (made.spans, Counter[str]())
    found = file_diffs.with_renames(store, kept) if renames else list(map(FileDiff, kept))
    if lines:
        found = [file_diffs.compared(store, visibility, one) for one in found]
    git = git_changes.summary(store, made.git) + [("dropped", git_rewinds.step_for(ref).label) for ref in made.dropped]
    return TurnDiff(made, found, git, lines, folded)


def of_turns(session: Session) -> Iterator[TurnDiff]:
    """Yield the workspace's turns that changed something, the latest first, without their lines."""
    return (of(session, made, lines=False) for made in history.listing(session))


def _limited(made: TurnChanges, paths: Sequence[str]) -> TurnChanges:
    def is_named(path: str | None) -> bool:
        return any(within(path or "", one) for one in paths)

    if not paths:
        return made
    spans = [one for one in made.spans if is_named(one.path)]
    trashed = [entry for entry in made.trashed if is_named(entry.origin)]
    unsaved = [one for one in made.unsaved if is_named(one.path)]
    return TurnChanges(made.turn, spans, trashed, [], [], [], made.steps, list(filter(is_named, made.partial)), unsaved)


def _folded(session: Session, made: TurnChanges) -> tuple[list[NetChange], Counter[str]]:
    workspace, kept, folded = made.turn.workspace, [], Counter[str]()
    places = Places(session.locations, session.recovery_context.settings, workspace)
    for one in made.spans:
        is_outside = not within(one.path, workspace) and places.of_path(one.path).zone is Zone.TEMPORARY
        if not (one.generated or is_outside or _TEMPORARY.fullmatch(os.path.basename(one.path))):
            kept.append(one)
        elif not is_folder(one.new or one.old):
            folded[one.generated] += 1
    return kept, folded
