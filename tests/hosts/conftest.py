import pytest


@pytest.fixture
def host(request, box):
    host = request.param(box)
    done = host.handrail("install", host.name)
    assert done.returncode == 0, done.stderr
    return host
