"""Watching and killing the processes that serve a guard: DSH's sidecar and the hooks' daemon."""

import shutil
import threading
import time
from pathlib import Path

import handrail

# Appended to guard/admission.py. Each marks that it has been reached by making the file that the call would write.
TRAP = """
def _stick():
    import re
    re.match("(a+)+$", "a" * 64 + "b")

def admit(context, current, call, admit=admit):
    import os, time
    if {waiting!r} in repr(call.action).replace(2 * os.sep, os.sep) and not os.path.exists({waiting!r}):
        open({waiting!r}, "w").close()
        time.sleep(600)
    if {stuck!r} in repr(call.action).replace(2 * os.sep, os.sep):
        open({stuck!r}, "w").close()
        _stick()
    return admit(context, current, call)
"""


def copy_package(box):
    packages = box.path("~/packages")
    shutil.copytree(Path(handrail.__file__).parent, packages / "handrail")
    return packages


def get_stuck_on(packages, stuck, waiting):
    """Make a copy of Handrail spin for ever on a write of `stuck`, and wait on the first write of `waiting`."""

    def append(name, text):
        with (packages / "handrail" / name).open("a") as file:
            file.write(text)

    append("guard/admission.py", TRAP.format(stuck=str(stuck), waiting=str(waiting)))
    append("serve/watchdog.py", "\nSTALL_SECONDS = 2\n")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def kill_in_its_next_call(process, store):
    """The database is locked until it is dead, so it cannot finish that call."""

    def kill():
        try:
            eventually(lambda: process.num_threads() > idle_threads)
            process.kill()
        finally:
            store.db.rollback()

    time.sleep(1)  # for the thread of its last call to end
    idle_threads = process.num_threads()
    store.db.execute("BEGIN IMMEDIATE")
    threading.Thread(target=kill, daemon=True).start()
