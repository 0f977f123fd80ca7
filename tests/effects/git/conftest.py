import pytest

from tests.support.foresight import effects_of, short
from tests.support.programs import require


@pytest.fixture(autouse=True)
def real_git():
    require("git")


@pytest.fixture
def lost(world):
    """Return a function that gives the paths and refs that a call would lose, and its concerns."""

    def lost(text):
        effects = effects_of(world, text)
        paths = {short(world, one.path) + "/?" * one.bound for one in effects.items if one.op == "discard"}
        refs = {ref.name.rpartition("/")[2] for ref in effects.dropped if ref.lost}
        return " ".join(sorted(paths | refs | {str(risk.rule) for risk in effects.risks}))

    return lost
