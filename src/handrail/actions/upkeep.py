"""Looking after the store: checking it, pruning it, and erasing all that it holds of a path."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from handrail.actions import history
from handrail.actions.session import Session
from handrail.history import forgetting, integrity, retention, roots
from handrail.history.forgetting import Forgetting
from handrail.history.integrity import Problem, Report
from handrail.history.retention import Pruned
from handrail.store import blobs, reserve, salvage
from handrail.store.database import DamagedStoreError, Store
from handrail.store.progress import Progress, no_progress


@dataclass(frozen=True, slots=True)
class PruneOutcome:
    removed: Pruned
    used: int
    limit: int


def verify(session: Session, *, repair: bool, track: Progress = no_progress) -> Report:
    root, problems = Path(session.locations.state), []
    if repair:
        session.person_only("handrail verify --repair")
        session.guard.close()
    if damage := salvage.damage(root):
        problem = Problem("database", str(root), damage)
        if not repair:
            return Report(problems=[problem])
        salvaged = salvage.rebuild(root)
        carried = "without the records that could not be read" if salvaged.lost else "with every record"
        done = f"rebuilt {carried}; the old one is in {salvaged.aside}"
        problems.append(replace(problem, repair=done, lost=bool(salvaged.lost)))
    with Store(root) as store:
        report = integrity.verify(store, repair=repair, track=track)
    return replace(report, problems=problems + report.problems)


def prune(session: Session) -> PruneOutcome:
    session.person_only("handrail prune")
    store, settings = session.store, session.settings
    if damage := salvage.damage(store.root):
        raise DamagedStoreError(store.root, damage)
    pruned = retention.prune(store, settings)
    if store.value("PRAGMA freelist_count") * 10 > store.value("PRAGMA page_count"):
        store.compact()
    reserve.refill(store.root)
    return PruneOutcome(pruned, retention.usage(store), blobs.cap(settings))


def preview_forgetting(session: Session, path: str) -> Forgetting:
    session.person_only("handrail forget")
    roots.follow(session.store, session.workspace)
    return forgetting.preview(session.store, history.path_of(session, path))


def forget(session: Session, previewed: Forgetting) -> Forgetting:
    session.person_only("handrail forget")
    return forgetting.forget(session.store, previewed.path)
