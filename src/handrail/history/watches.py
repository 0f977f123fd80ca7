"""A watch: how things stood when a call was last looked at, kept until the call is settled for good."""

from __future__ import annotations

import json
from dataclasses import astuple, dataclass

from handrail.model import DroppedRef
from handrail.store.database import Store
from handrail.store.targets import Reach, Target


@dataclass(frozen=True, slots=True)
class Watch:
    call: int
    mark: int  # see `changes.mark`
    since: float
    checkpoint: str | None  # the workspace's tree
    saved: str | None  # the targets' tree
    workspace: str | None  # if it has a checkpoint
    targets: list[Target]
    kept: list[str]  # folders that were saved in spite of a generated name, and so must be looked at again
    moved_to: list[str]  # where something goes that could not be saved: it must not count as created there
    heads: dict[str, str]  # by repository
    dropped: list[DroppedRef]


def write(store: Store, watch: Watch) -> None:
    dropped = list(map(astuple, watch.dropped))
    plan = json.dumps([watch.workspace, watch.targets, watch.kept, watch.moved_to, watch.heads, dropped])
    values = (watch.call, watch.mark, watch.since, watch.checkpoint, watch.saved, plan)
    store.run("INSERT OR REPLACE INTO watches VALUES (?, ?, ?, ?, ?, ?)", *values)


def read(store: Store, call: int) -> Watch | None:
    if not (row := store.row("SELECT * FROM watches WHERE call = ?", call)):
        return None
    workspace, targets, kept, moved_to, heads, dropped = json.loads(row["plan"])
    return Watch(
        call=call,
        mark=row["mark"],
        since=row["since"],
        checkpoint=row["checkpoint"],
        saved=row["targets"],
        workspace=workspace,
        targets=[Target(path, Reach(reach), *rest) for path, reach, *rest in targets],
        kept=kept,
        moved_to=moved_to,
        heads=heads,
        dropped=[DroppedRef(*fields) for fields in dropped],
    )


def drop(store: Store, call: int) -> None:
    store.run("DELETE FROM watches WHERE call = ?", call)
