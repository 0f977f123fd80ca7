"""Finishing or rolling back what a process left when it died."""

from __future__ import annotations

from contextlib import suppress

from handrail.errors import HandrailError
from handrail.history import rewind_records
from handrail.log import tolerating
from handrail.store import restores, trash
from handrail.store.database import Store
from handrail.system.locks import BusyError


def recover(store: Store) -> None:
    """Leave alone what a live process is doing. What cannot be fixed now is tried again, and `verify` reports it."""
    if trash.interrupted(store):
        with tolerating(HandrailError, OSError, doing="putting the trash in order"), suppress(BusyError):
            trash.finish_interrupted(store)
    if restores.interrupted(store) or rewind_records.unfinished(store):
        from handrail.history import rewinds  # slow to load, and seldom needed

        with (
            tolerating(HandrailError, OSError, doing="finishing a restore"),
            suppress(BusyError),
            restores.restore_lock(store, wait=0),
        ):
            rewinds.finish_interrupted(store)
