"""Recording the differences that a call's watch shows: each once, and with how sure it is that the call made it."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from handrail.history import changes, watches
from handrail.history.changes import Change
from handrail.history.watches import Watch
from handrail.paths import fold, lineage, within
from handrail.store import versions
from handrail.store.database import Store
from handrail.store.targets import Target
from handrail.store.trees import Difference
from handrail.store.versions import Version, same

ABANDONED_SECONDS = 3600  # a call that has been open for longer has lost its host

_RIVALS = """
    SELECT calls.id, workspace, complete, closed, host_pid
    FROM calls JOIN turns ON turns.id = turn JOIN conversations ON conversations.id = conversation
    WHERE conversation != ? AND writes AND opened > ? AND (closed IS NULL OR closed >= ?)
"""


def record(
    store: Store, watch: Watch, found: Collection[Difference], by_git: Collection[str], seen: float, *, late: bool
) -> bool:
    """Write the rows, inside a transaction. Return whether any difference is this call's."""
    conversation = store.value(
        "SELECT conversation FROM calls JOIN turns ON turns.id = turn WHERE calls.id = ?", watch.call
    )
    earlier = defaultdict(list)
    for change in changes.accounted(store, conversation, watch.mark):
        earlier[change.path].append(change)
    own, rewound = _foreseen(watch.targets), _rewound(store, watch.since)
    roaming, claimed = _rivals(store, conversation, watch.since)
    changed = False
    for path, old, new in found:
        is_arrival = old is None and any(within(path, place) for place in watch.moved_to)
        if is_arrival or any(same(new, version) for version in rewound.get(path, ())):
            continue
        targets = list(_reaching(own, path))
        contested = any(_reaching(claimed, path)) or (not targets and any(within(path, top) for top in roaming))
        is_gits = all(target.by_git for target in targets) if targets else path in by_git
        change = Change(0, watch.call, path, old, new, not targets, late, contested, is_gits, watch.since, seen)
        changed |= _weave(store, change, earlier[path]) or bool(targets and not late)
    return changed


def vouch(store: Store, call: int) -> bool:
    """A call's result has come in time after all, so what was seen while it ran was not late. Tell if anything was."""
    running = "SELECT id FROM calls WHERE id = ? AND closed IS NULL"
    return bool(store.run(f"UPDATE changes SET late = 0 WHERE call IN ({running})", call).rowcount)


def _weave(store: Store, change: Change, recorded: Sequence[Change]) -> bool:
    """Write the parts of a change that calls which ran beside it have not recorded."""
    state, since, wrote = change.old, change.since, False
    for other in recorded:
        if (other.since, other.call) > (since, change.call) and not same(state, other.old):
            changes.write(
                store, replace(change, id=changes.free_id(store, other), old=state, new=other.old, since=since)
            )
            wrote = True
        state, since = other.new, other.seen
    if not same(state, change.new):
        # If the other call looked later than this one, it has had the last word.
        if since <= change.seen:
            changes.write(store, replace(change, id=changes.free_id(store), old=state, since=since))
            wrote = True
    elif recorded and _is_surer(change, last := recorded[-1]):
        changes.write(store, replace(change, id=last.id, old=last.old, since=last.since))
        wrote = True
    return wrote


def _is_surer(change: Change, other: Change) -> bool:
    return same(change.old, other.old) and (change.late, change.observed) < (other.late, other.observed)


def _foreseen(targets: Iterable[Target]) -> dict[str, Target]:
    return {fold(target.path): target for target in targets if target.foreseen}


def _reaching(targets: Mapping[str, Target], path: str) -> Iterator[Target]:
    for depth, above in enumerate(lineage(fold(path)) if targets else ()):
        if (target := targets.get(above)) and (target.reach or not depth):
            yield target


def _rivals(store: Store, conversation: int, since: float) -> tuple[set[str], dict[str, Target]]:
    """Return the workspaces where other conversations' calls may have changed anything, and their open targets."""
    roaming: set[str] = set()
    claimed: dict[str, Target] = {}
    for call, workspace, complete, closed, pid in store.rows(
        _RIVALS, conversation, time.time() - ABANDONED_SECONDS, since
    ):
        if closed or not pid or _is_running(pid):
            if not complete:
                roaming.add(workspace)
            if not closed and (watch := watches.read(store, call)):
                claimed |= _foreseen(watch.targets)
    return roaming, claimed


def _is_running(pid: int) -> bool:
    import psutil  # slow to import, and seldom needed

    return psutil.pid_exists(pid)


def _rewound(store: Store, since: float) -> dict[str, list[Version | None]]:
    """Return what rewinds have put in place, which is no call's doing."""
    placed = defaultdict(list)
    for path, new in store.rows("SELECT path, new FROM rewinds JOIN steps ON rewind = id WHERE at >= ?", since):
        placed[path].append(versions.from_column(new))
    return placed
