"""A workspace's checkpoint: the tree that calls which cannot be wholly foreseen are compared with."""

from __future__ import annotations

import time
from collections.abc import Iterable

import msgspec

from handrail.settings import Settings
from handrail.store import blobs, scanner
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.generated import ScanCache
from handrail.store.scanner import Scan
from handrail.store.targets import Reach, Target
from handrail.store.trees import Tree

USED_SECONDS = 3600  # the time of last use is no finer, so that a scan which finds nothing writes nothing


def refresh(store: Store, workspace: str, settings: Settings) -> Scan:
    with blobs.writing(store, settings) as writer:
        return update(writer, workspace)


def latest(store: Store, workspace: str) -> Tree:
    return Tree(store, store.value("SELECT tree FROM checkpoints WHERE workspace = ?", workspace))


def update(writer: Writer, workspace: str, keep: Iterable[str] = ()) -> Scan:
    """Bring the checkpoint up to date. It is durable with the next durable commit."""
    store = writer.store
    used, tree, remembered = store.row("SELECT used, tree, memory FROM checkpoints WHERE workspace = ?", workspace) or (
        0,
        None,
        "{}",
    )
    memory = ScanCache(msgspec.json.decode(remembered))
    found = scanner.scan(writer, [Target(workspace, Reach.SOURCES)], Tree(store, tree), memory, keep)
    if found.tree and (found.tree != tree or memory.current != memory.earlier or used < time.time() - USED_SECONDS):
        values = (workspace, time.time(), found.tree, msgspec.json.encode(memory.current).decode())
        with store.transaction(durable=False):
            writer.flush()
            store.run("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", *values)
    return found
