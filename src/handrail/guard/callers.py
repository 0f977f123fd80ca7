"""Telling an agent from a person by the process tree, since an environment variable proves nothing."""

from __future__ import annotations

from contextlib import suppress

from handrail.history import turns
from handrail.store.database import Store


def calling_call(store: Store, tool: str | None = None) -> turns.CallRecord | None:
    """Return the newest open call of a host that this process descends from. A call of `tool` is preferred."""
    if not (calls := turns.running(store)):
        return None

    import psutil

    born: dict[int, float] = {}
    with suppress(psutil.Error, OSError):  # the line ends at a process that is gone, or may not be examined
        process = psutil.Process()
        while (process := psutil.Process(process.ppid())).pid not in born:
            born[process.pid] = process.create_time()
    # A process younger than the call has only inherited the host's id. Birth times are good to a second or so.
    ours = [call for call in calls if call.host_pid in born and born[call.host_pid] <= call.opened + 2]
    return max(ours, key=lambda call: (call.tool == tool, call.id), default=None)
