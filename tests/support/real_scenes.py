"""What the tests on the real hook hosts share."""

import sys

import pytest

ON_REAL_HOSTS = [pytest.mark.host, pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")]


def only(*kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True, ids=lambda kind: kind.name)


def written(box):
    return sorted(path.stem for path in box.project.rglob("*.txt"))


def unforeseen(box, script):
    """Return a command that runs a script which the guard cannot read."""
    box.write("setup.txt", script[::-1])
    box.write("setup.awk", "{ for (i = length; i; i--) line = line substr($0, i, 1); system(line) }")
    return "awk -f setup.awk setup.txt"
