"""Planning a rewind or a redo of git's own data."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from handrail.git import records, repository
from handrail.history import git_changes, git_rewinds, git_views
from handrail.history.git_data import GitSpan
from handrail.history.git_planner import CHECKED_OUT, TAKEN, UNCERTAIN, GitPlan, Left, RepositoryPlanner
from handrail.history.git_rewinds import CHANGED, GitStep
from handrail.history.git_views import GitItem, Part, Views
from handrail.log import log
from handrail.model import DroppedRef
from handrail.paths import within
from handrail.store.blobs import DamagedError, UnsavableError
from handrail.store.database import Store
from handrail.system import files

__all__ = ["CHECKED_OUT", "TAKEN", "UNCERTAIN", "GitPlan", "moved", "redo", "rewind", "step_for"]


def rewind(
    store: Store,
    spans: Sequence[GitSpan],
    paths: Sequence[str] = (),
    force: bool = False,
    *,
    created: Collection[str] = (),
    dropped: Sequence[DroppedRef] = (),
) -> GitPlan:
    """Plan to take back a turn's changes to git's data: all, or with `paths` the repositories and index entries there.

    A repository or a linked work tree that the turn made goes only with a folder that it `created`.
    `dropped` is all that format 1 recorded.
    """
    plan = GitPlan()
    with git_views.viewing(store) as views:
        for change in git_changes.by_repository(store, spans):
            if any(within(change.folder, step.repository) for step in plan.steps if step.part is Part.REPOSITORY):
                plan.returning.update(change.tops.values())
                plan.planned.append(change.folder)
                continue
            if not paths or any(within(change.folder, path) for path in paths):
                plan.planned.append(change.folder)
            try:
                RepositoryPlanner(views, plan, change, paths, force, created).run(spans)
            except (DamagedError, UnsavableError, OSError) as error:
                log.warning("planning for %s failed: %r", change.folder, error)
                plan.left.append(Left(f"git's data in {change.folder}", files.cause(error)))
        _add_possible(views, plan, [] if paths else [step_for(ref) for ref in reversed(dropped)])
    return plan


def redo(store: Store, done: Sequence[GitStep]) -> GitPlan:
    """Plan to take back the steps of a rewind."""
    plan = GitPlan()
    with git_views.viewing(store) as views:
        _add_possible(views, plan, [step.reversed() for step in done if step.part is not Part.OBJECTS])
    return plan


def moved(steps: Sequence[GitStep], old_root: str, new_root: str) -> list[GitStep]:
    """Return the steps as they are once a folder has been renamed."""
    return [
        replace(step, repository=new_root + step.repository[len(old_root) :])
        if within(step.repository, old_root)
        else step
        for step in steps
    ]


def step_for(ref: DroppedRef) -> GitStep:
    """Return the step that puts back a stash or a branch of which only the commit is known."""
    folder = repository.common_dir_of(repository.git_dir_of(ref.repository))
    if ref.name == records.STASH:
        return GitStep(Part.STASH, folder, f"the stash {ref.subject!r}", [ref.commit], value=ref.subject)
    return GitStep(Part.REF, folder, git_changes.ref_label(ref.name), [ref.name], value=ref.commit)


def _add_possible(views: Views, plan: GitPlan, steps: Sequence[GitStep]) -> None:
    for step in steps:
        try:
            to_do, changed = git_rewinds.progress(views, step, views.now(step.repository))
        except (DamagedError, UnsavableError, OSError) as error:
            plan.left.append(Left(step.label, files.cause(error)))
            continue
        if changed:
            why = TAKEN if step.value and not step.removes else CHANGED
            plan.left.append(Left(git_changes.staged_label(changed) if step.part is Part.INDEX else step.label, why))
        if to_do:
            plan.steps.append(_described(views, replace(step, names=to_do)))


def _described(views: Views, step: GitStep) -> GitStep:
    """Make a step's words true of what is left to do, in the direction that it now goes."""
    if step.part is Part.INDEX:
        return replace(step, label=git_changes.staged_label(step.names))
    if not step.wanted or step.part is Part.REPOSITORY:
        return step
    wanted = views.of(step.wanted, step.repository)
    values = [wanted.value(GitItem(step.part, name, step.own)) for name in step.names]
    if step.part is Part.HEAD:
        return replace(step, label=f"HEAD at {git_changes.head_label(values[0] or '')}")
    return replace(step, removes=all(value is None for value in values))
