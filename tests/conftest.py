import os
from contextlib import suppress

import pytest
from hypothesis import settings

from handrail.store.database import Store
from tests.support.box import Box
from tests.support.tiers import is_slow
from tests.support.world import furnish

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

KEPT = ("CI", "PYTEST_", "HANDRAIL_TEST_")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in filter(is_slow, items):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def box(tmp_path, monkeypatch):
    """Every test runs in a scratch home, with the environment cleared."""
    box = Box(tmp_path.resolve())
    box.project.mkdir(parents=True)
    box.tmp.mkdir()
    env = box.env
    for name in [name for name in os.environ if not name.startswith(KEPT)]:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.project)
    yield box
    with suppress(OSError):  # pytest keeps its folders, and this file is large
        box.state.chmod(0o700)
        (box.state / "reserve").unlink()


@pytest.fixture
def strict(box):
    """The strict preset, whatever else the test configures."""
    box.always.append('preset = "strict"\n')
    box.configure("")


@pytest.fixture
def store(box):
    with Store(box.state) as store:
        yield store


@pytest.fixture
def actor(box):
    from tests.support.agent import Actor

    actor = Actor(box)
    with actor.guard:
        yield actor


@pytest.fixture
def world(box):
    """The box, furnished with a repository, uncommitted work, documents, keys and a DSH profile."""
    furnish(box.home)
    return box
