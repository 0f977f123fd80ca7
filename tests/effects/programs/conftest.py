import pytest

from tests.support.tables import lay_out


@pytest.fixture(autouse=True)
def files(box):
    lay_out(box)
