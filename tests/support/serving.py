"""Watching and killing the processes that serve a guard: DSH's sidecar and the hooks' daemon."""

import threading
import time


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def kill_in_its_next_call(process, store):
    """The database is locked until it is dead, so it cannot finish that call."""

    def kill():
        try:
            eventually(lambda: process.num_threads() > 1)
            process.kill()
        finally:
            store.db.rollback()

    eventually(lambda: process.num_threads() == 1)
    store.db.execute("BEGIN IMMEDIATE")
    threading.Thread(target=kill, daemon=True).start()
