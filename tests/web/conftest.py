import pytest

from handrail import Guard
from tests.support.page import Client, HookedAgent, serving


@pytest.fixture
def agent(box):
    with Guard(env=box.env) as guard:
        yield HookedAgent(box, guard)


@pytest.fixture
def client(box):
    with serving(box) as server:
        yield Client(server)
