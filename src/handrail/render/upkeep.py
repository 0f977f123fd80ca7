"""What `verify`, `prune` and `forget` print."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from handrail.actions.upkeep import PruneOutcome
from handrail.history.forgetting import Forgetting
from handrail.history.integrity import Report
from handrail.wording import counted, size

SHOWN_PATHS = 3


def verified(report: Report, *, repair: bool) -> Iterator[str]:
    for problem in report.problems:
        subject = problem.subject[:12] if problem.kind == "content" else problem.subject
        yield f"{problem.kind} {subject}: {problem.detail}" + (f" ({problem.repair})" if problem.repair else "")
        yield from _some([f"a copy of {path}" for path in problem.paths])
    left = sum(not problem.repair for problem in report.problems)
    if report.sound:
        entries = counted(report.trash, "trash entry", "trash entries")
        yield f"ok: {counted(report.objects, 'object')} and {entries} checked"
    elif not repair:
        yield f"{counted(left, 'problem')} found. To fix: handrail verify --repair"
    if any(problem.lost for problem in report.problems):
        yield "Some of what was saved is lost, as shown above. The rest of the store can be used."
    if repair and left:
        yield f"{counted(left, 'problem')} left"


def pruned(outcome: PruneOutcome) -> Iterator[str]:
    removed = outcome.removed
    counts = (
        (removed.turns, "turn", ""),
        (removed.points, "point", ""),
        (removed.generated, "copy of a generated file", "copies of generated files"),
        (removed.trash, "trash entry", "trash entries"),
        (removed.snapshots, "snapshot", ""),
    )
    if erased := ", ".join(counted(*count) for count in counts if count[0]):
        yield f"erased {erased}"
    elif outcome.used > outcome.limit:
        yield "erased nothing: what takes the room is in use, or is under 7 days old and maxStoreBytes is not set"
    else:
        yield "nothing is beyond the limits"
    yield f"freed {size(removed.bytes)}; {size(outcome.used)} of {size(outcome.limit)} is in use"


def to_forget(found: Forgetting) -> Iterator[str]:
    yield f"Of {found.path}, this erases for good:"
    if found.versions:
        in_snapshots = f", with those in {counted(found.snapshots, 'snapshot')}" if found.snapshots else ""
        yield f"  {counted(found.versions, 'saved version')}{in_snapshots}"
    yield from _some([f"what the trash entry {id} holds of it" for id in found.trash])
    yield from _some([f"all that is kept of the repository {path}" for path in found.repositories])


def forgotten(done: Forgetting) -> Iterator[str]:
    yield f"Erased what was saved of {done.path}."
    if done.same_content:
        yield "Some of the same content is still held, as a copy of:"
        yield from _some(done.same_content)
    if done.unfinished:
        yield "Traces may be left in the database's files, which are busy or on a full disk. Run this again."
    for path in done.set_aside:
        yield f"A database that was set aside may hold it too. You may delete {path}"
    for path in done.repositories_around:
        yield f"If it was ever added to git, Handrail's copy of that repository holds it too: handrail forget {path}"
    if done.exists:
        yield "It is still on the disk, so it will be saved again when an agent next works there."


def _some(lines: Sequence[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:SHOWN_PATHS])
    if more := len(lines[SHOWN_PATHS:]):
        yield f"  and {more} more"
