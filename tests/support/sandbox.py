"""The bubblewrap command in which the tests run whatever may destroy something."""

import os
import sys
from pathlib import Path

from tests.support.programs import require

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc")
REPOSITORY = Path(__file__).parents[2]


def confinement(cwd, *, write=(), read=("/",), mounts=None, user=None, isolated=True):
    """Return the words to put before a command. It can write only the folders in `write`, and see those in `read` too.

    `mounts` maps more places to bubblewrap's options for them, such as `{"/tmp": ["--tmpfs"]}`. Unless it is
    `isolated`, the command shares the test's loopback and processes.
    """
    places = {folder: ["--ro-bind-try", folder] for folder in read}
    places |= {"/dev": ["--dev"], "/proc": ["--proc"] if isolated else ["--bind", "/proc"]}
    places |= {folder: ["--bind", folder] for folder in write} | (mounts or {})
    argv = [require("bwrap"), "--die-with-parent"]
    if isolated:
        argv += ["--unshare-all", "--cap-drop", "ALL"]
    if user is not None:
        argv += ["--uid", user, "--gid", user]
    for place in sorted(places, key=lambda place: Path(place).parts):  # a folder before what lies in it
        argv += [*places[place], place]
    return [str(word) for word in (*argv, "--remount-ro", "/", "--chdir", cwd)]


def python_folders():
    """Return what a sandbox must see to run this Python, with Handrail and the tests' own modules."""
    folders, program = [sys.prefix, sys.base_prefix, str(REPOSITORY)], sys.executable
    while os.path.islink(program):  # as from a virtual environment to its Python
        program = os.path.normpath(os.path.join(os.path.dirname(program), os.readlink(program)))
        folders.append(os.path.dirname(program))
    return folders


def run_main(module):
    """Return the command that runs the `main` of one of the tests' modules, and passes no path on to its children."""
    start = f"import sys; sys.path.insert(0, {str(REPOSITORY)!r}); from {module} import main; main()"
    return [sys.executable, "-I", "-c", start]
