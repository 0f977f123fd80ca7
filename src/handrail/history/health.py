"""Whether the store can do its job now, found out by doing it."""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
from dataclasses import dataclass
from pathlib import Path

from handrail import wording
from handrail.errors import HandrailError, StateError
from handrail.store import blobs, database, reserve, restores, salvage, versions
from handrail.store.database import DamagedStoreError, Store
from handrail.store.disk import Step
from handrail.system import disks, files


@dataclass(frozen=True, slots=True)
class StoreTrouble:
    text: str  # what is wrong, and how to fix it
    is_fatal: bool = True  # work cannot be saved or brought back


def check_store(state: str) -> list[StoreTrouble]:
    """Check the database, then save a file, delete it and bring it back. Return what is wrong."""
    troubles = []
    if kind := disks.network_kind(state):
        text = (
            f"the state in {state} is on a network disk ({kind}). SQLite's write-ahead log works only within one "
            "machine, so using Handrail on two at once can damage the history. Set HANDRAIL_STATE to a local folder."
        )
        troubles.append(StoreTrouble(text, is_fatal=False))
    try:
        with Store(state) as store:
            if cause := salvage.damage(store.root):
                raise DamagedStoreError(state, cause)
            if blobs.free_bytes(state) <= 0:
                left = wording.size(shutil.disk_usage(state).free)
                raise StateError(f"the disk that holds {state} is full ({left} left), so nothing is saved. Make room.")
            reserve.refill(store.root)
            _save_and_restore(store)
    except StateError as error:
        troubles.append(StoreTrouble(str(error)))
    except sqlite3.Error as error:
        troubles.append(StoreTrouble(str(database.unusable(state, error))))
    except (HandrailError, OSError) as error:
        troubles.append(StoreTrouble(f"a test file could not be saved in {state} and brought back: {error}"))
    return troubles


def _save_and_restore(store: Store) -> None:
    """Small and large content are kept in different ways, so try both."""
    contents = {"small": os.urandom(16), "large": os.urandom(16) + bytes(blobs.SMALL)}
    folder = Path(tempfile.mkdtemp(prefix="handrail-doctor-")).resolve()
    try:
        steps = []
        for name, content in contents.items():
            (folder / name).write_bytes(content)
            steps.append(Step(str(folder / name), None, versions.save_version(store, folder / name)))
            (folder / name).unlink()
        with restores.restore_lock(store):
            restores.carry_out(store, steps, lambda _: None)
        if any((folder / name).read_bytes() != content for name, content in contents.items()):
            raise HandrailError("it came back changed")
    finally:
        files.remove_tree(str(folder))
