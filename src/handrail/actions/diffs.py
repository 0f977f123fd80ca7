"""What a turn changed, file by file and line by line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from handrail.actions import file_diffs, history
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.history import git_changes, git_plans
from handrail.history.timeline import TurnChanges
from handrail.store.database import Store


@dataclass(frozen=True, slots=True)
class TurnDiff:
    made: TurnChanges
    files: list[FileDiff]
    git: list[tuple[str, str]]  # dropped, changed or created, and the words for a part of git's data
    has_lines: bool


def of_turn(session: Session, turn: int | None, *, lines: bool = True) -> TurnDiff:
    """With no `turn`, it is the latest that is not rewound."""
    return _of(session.store, Visibility(session), history.shown(session, turn), lines)


def of_turns(session: Session) -> Iterator[TurnDiff]:
    """Yield the workspace's turns that changed something, the latest first, without their lines."""
    visibility = Visibility(session)
    return (_of(session.store, visibility, made, lines=False) for made in history.listing(session))


def _of(store: Store, visibility: Visibility, made: TurnChanges, lines: bool) -> TurnDiff:
    if not visibility.shows_prompts_of(made.turn.workspace):
        made = replace(made, turn=replace(made.turn, prompt=""))
    found = [
        file_diffs.compared(store, visibility, FileDiff(change)) if lines else FileDiff(change) for change in made.spans
    ]
    git = git_changes.summary(store, made.git) + [("dropped", git_plans.step_for(ref).label) for ref in made.dropped]
    return TurnDiff(made, found, git, lines)
