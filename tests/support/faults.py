"""Killing the process, or failing its I/O, at each step of an operation; and disks that are small or say no.

A step is anything that changes the disk: making, renaming, removing, syncing, or committing to the database.

    for fault in at_every_step(box, operation, how):
        ...  # check what is left

The operation opens its own store. The test must hold none open, since the box is put back between steps.
"""

import ctypes
import errno
import itertools
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

import handrail
from handrail.errors import HandrailError
from handrail.store import reserve
from handrail.store.database import Store
from handrail.system import files
from tests.support.sandbox import confinement

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
# "fail" fails one step. "keep failing" fails all that follow too, so that cleaning up fails as well.
every_fault = pytest.mark.parametrize("how", [pytest.param("kill", marks=needs_fork), "fail", "keep failing"])

CHANGES = {f"os.{name}" for name in ("chmod", "link", "mkdir", "remove", "rename", "rmdir", "symlink", "utime")}
EXPECTED = (HandrailError, OSError, sqlite3.Error)

_listeners = []


class Fault(NamedTuple):
    step: int
    error: Exception | None  # what the operation raised, if it lived and did not cope


def at_every_step(box, operation, how):
    """Yield after the operation has met a fault at its first step, then its second, and so on.

    Each run starts from the box as it is now. Afterwards the box is as a run without a fault leaves it.
    """
    pristine = box.root.with_name(box.root.name + "-pristine")
    _copy(box.root, pristine)
    for step in itertools.count(1):
        fault = _killed(operation, step) if how == "kill" else _failed(operation, step, lasting=how != "fail")
        if fault is None:
            assert step > 1, "the operation changed nothing"
            return
        print(step, end=" ")  # a failing test's output ends with its step
        yield fault
        os.chdir(pristine)
        files.remove_tree(str(box.root))
        _copy(pristine, box.root)
        os.chdir(box.project if box.project.is_dir() else box.root)


def tree(top, *, times=False):
    """Describe all that lies under `top`, for comparing: kinds, bytes, modes, link targets and perhaps times."""
    found = {}
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in folders + names):
            info = path.lstat()
            content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            time = info.st_mtime_ns if times and stat.S_ISREG(info.st_mode) else None
            found[path.relative_to(top).as_posix()] = (stat.filemode(info.st_mode), content, time)
    return found


def without_privileges(check):
    """Run `check` in a process that file modes bind, as they do not bind root."""
    if sys.platform == "win32" or (os.geteuid() == 0 and sys.platform != "linux"):
        pytest.skip("file modes do not bind this account")

    def bound():
        version_3, no_capabilities = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert os.geteuid() or ctypes.CDLL(None).capset(version_3, no_capabilities) == 0
        check()

    assert _in_child(bound) == 0, "see the traceback under 'Captured stderr'"


def on_small_disk(box, check, folder, size):
    """Run `check(box)`, a test module's own function, in a sandbox where `folder` is an empty disk of `size` bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    mounts = {folder: ["--size", size, "--tmpfs"]}
    mounts.setdefault(box.project, ["--dir"])
    sandbox = confinement(box.project, write=[box.root], mounts=mounts)
    script = (
        "import pathlib, runpy, sys; from tests.support.box import Box;"
        "runpy.run_path(sys.argv[1])[sys.argv[2]](Box(pathlib.Path(sys.argv[3])))"
    )
    argv = [*sandbox, sys.executable, "-c", script, check.__code__.co_filename, check.__name__]
    roots = os.pathsep.join(str(root) for root in (Path(__file__).parents[2], Path(handrail.__file__).parents[1]))
    env = box.env | {"PYTHONPATH": roots}
    done = subprocess.run([*map(str, argv), box.root], env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def filled(folder, *, leaving=0):
    """Fill the small disk that holds `folder`, but for `leaving` bytes."""
    free = shutil.disk_usage(folder).free
    assert free < 2**28, "this is not a small disk"
    filler = Path(folder, "filler")
    filler.write_bytes(bytes(max(free - leaving, 0)))
    try:
        yield
    finally:
        filler.unlink()


def _killed(operation, step):
    def die(number, _):
        if number == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def run():
        with _stepping(die):
            operation()

    code = _in_child(run)
    assert code in (0, -signal.SIGKILL), "the operation failed by itself"
    return Fault(step, None) if code else None


def _failed(operation, step, *, lasting):
    met = []

    def fail(number, is_commit):
        if number == step or (lasting and number > step):
            met.append(number)
            raise sqlite3.OperationalError("disk I/O error") if is_commit else OSError(errno.EIO, "Input/output error")

    try:
        with _stepping(fail):
            operation()
    except EXPECTED as error:
        if not met:
            raise
        return Fault(step, error)
    return Fault(step, None) if met else None


@contextmanager
def _stepping(before_step):
    numbers, transaction = itertools.count(1), Store.transaction

    def step(is_commit=False):
        before_step(next(numbers), is_commit)

    @contextmanager
    def committing(store, **how):
        outermost = not store.db.in_transaction
        with transaction(store, **how):
            yield
            if outermost:
                step(is_commit=True)

    _listeners.append(step)
    try:
        # Only a power cut could tell whether a sync really took place.
        with mock.patch.object(files, "sync", lambda _: step()), mock.patch.object(Store, "transaction", committing):
            yield
    finally:
        _listeners.remove(step)


def _audit(event, args):
    if _listeners and (event in CHANGES or (event == "open" and args[2] & os.O_CREAT and ".pyc" not in str(args[0]))):
        _listeners[-1]()


def _in_child(function):
    """Return the exit code of a forked process that runs `function`."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        function()
    except BaseException:
        os.write(2, traceback.format_exc().encode(errors="replace"))
        os._exit(1)
    os._exit(0)


def _copy(source, destination):
    shutil.copytree(source, destination, symlinks=True, ignore=shutil.ignore_patterns(reserve.NAME))


sys.addaudithook(_audit)
