import pytest

pytest.register_assert_rewrite("tests.support.tables")

from tests.support.tables import lay_out  # noqa: E402


@pytest.fixture(autouse=True)
def files(box):
    lay_out(box)
