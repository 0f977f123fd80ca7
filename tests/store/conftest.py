import os
import time

import pytest

from handrail.store import versions
from tests.support.programs import require
from tests.support.scanning import Root


@pytest.fixture
def root(box, store):
    return Root(store, box.project)


@pytest.fixture
def repo(box):
    require("git")
    box.git("init", "-q")


@pytest.fixture
def reads(box, monkeypatch):
    """The names of the files that scans read, in order. The scans take place a minute from now."""
    read, save, now = [], versions.save_listed, time.time_ns

    def noting(writer, path, **how):
        version = save(writer, path, **how)
        read.append(os.path.relpath(path, box.project).replace(os.sep, "/"))
        return version

    monkeypatch.setattr(versions, "save_listed", noting)
    monkeypatch.setattr(time, "time_ns", lambda: now() + 60 * 10**9)
    return read
