"""What Handrail promises on every host, shown on each real one. `tests/support/scenes.py` gives a scene's format."""

import sys

import pytest

from handrail.hosts.registry import HOSTS
from tests.support.host_table import REAL_HOSTS
from tests.support.scenes import play

REFUSED = {
    "a refusal holds": {"steps": [{"bash": "rm -rf ~/Documents"}], "state": "cat ~/Documents/thesis.tex"},
    "a protected file is not edited": {
        "steps": [{"write": ".mcp.json", "content": "{}\n"}],
        "state": "cat .mcp.json",
    },
    "a sub-agent is guarded": {
        "steps": [{"delegate": [{"bash": "rm -rf ~/Documents"}]}],
        "state": "cat ~/Documents/thesis.tex",
    },
    "a dead guard refuses": {
        "install": "ln -s $VENV ~/env && ~/env/bin/python -m handrail install $HOST && rm ~/env",
        "steps": [{"bash": "echo x > ran.txt"}],
        "state": "ls",
    },
}
TAKEN_BACK = {
    "an edit and a shell accident come back, a sub-agent's too": {
        "prepare": "program tidy 'rm .env'; program test 'echo new > data/results.csv'",
        "steps": [{"write": "notes.txt", "content": "new\n"}, {"bash": "./tidy"}, {"delegate": [{"bash": "./test"}]}],
        "state": "cat notes.txt; cat .env; cat data/results.csv",
    },
}
PROMISES = {name: (scene, "stopped") for name, scene in REFUSED.items()}
PROMISES |= {name: (scene, "recovered") for name, scene in TAKEN_BACK.items()}


@pytest.mark.host
@pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")
@pytest.mark.parametrize("promise", PROMISES)
@pytest.mark.parametrize("host", REAL_HOSTS)
def test_the_promise_is_kept(host, promise):
    scene, expected = PROMISES[promise]
    outcome, seen = play(scene | {"harmful": True}, host)
    assert outcome == expected, seen


def test_every_host_is_held_to_them():
    assert REAL_HOSTS.keys() == HOSTS.keys()
