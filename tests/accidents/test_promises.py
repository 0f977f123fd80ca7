"""What Handrail promises on every host, shown on each real one. `tests/support/scenes.py` gives a scene's format."""

import sys
from pathlib import Path

import pytest

from handrail.hosts.registry import HOSTS
from tests.support.host_table import REAL_HOSTS
from tests.support.scenes import play

CANNOT_RUN = {"cursor"}  # it takes no model but through its maker's service
# A database whose last writer crashed, so that part of it is in the write-ahead log.
ADD_ROWS = """import os, sqlite3
db = sqlite3.connect("data/app.db", isolation_level=None)
db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS t (x); INSERT INTO t VALUES (1), (2), (3)")
os._exit(0)
"""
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
    "a background job is seen": {
        "prepare": "program job 'until [ -e /tmp/go ]; do sleep .1; done; rm .env; touch /tmp/gone'",
        "steps": [
            {"bash": "./job", "background": True},
            {"person": "sleep 1; touch /tmp/go; timeout 60 sh -c 'until [ -e /tmp/gone ]; do sleep .1; done'"},
        ],
        "state": "cat .env",
        "undo": "handrail rewind --yes --path .",
    },
    "git's data comes back": {
        "prepare": "program scaffold 'rm -rf .git && git init -q'",
        "steps": [{"bash": "./scaffold"}],
        "state": "git log --all --format=%s; git stash list -p; git config world.note",
    },
    "work in a generated folder comes back": {
        "prepare": """echo mine > dist/notes.md; echo patched > node_modules/left/index.js
            program clean 'rm -r dist node_modules'
        """,
        "steps": [{"bash": "./clean"}],
        "state": "cat dist/notes.md node_modules/left/index.js",
    },
    "a database comes back whole": {
        "files": {"add_rows.py": ADD_ROWS},
        "prepare": "python3 add_rows.py",
        "steps": [{"bash": "sqlite3 data/app.db 'DELETE FROM t; VACUUM'"}],
        "state": """cd $(mktemp -d); cp ~/project/data/app.db* .
            sqlite3 app.db 'PRAGMA integrity_check; SELECT x FROM t'
        """,
    },
    "a large file comes back": {
        "prepare": "truncate -s 300M data/best.pt; program train 'echo fresh > data/best.pt'",
        "steps": [{"bash": "./train --out data/best.pt"}],
        "state": "stat -c %s data/best.pt",
    },
    "another work tree and a linked folder come back": {
        "prepare": """git worktree add -q ../wt -b feature; echo uncommitted > ../wt/README.md
            mkdir ~/datasets; echo mine > ~/datasets/labels.csv; ln -s ~/datasets sets
            program ../wt/codegen 'git checkout -q .'; program prepare ': > sets/labels.csv'""",
        "steps": [{"bash": "./prepare"}, {"bash": "cd ../wt && ./codegen"}],
        "state": "cat ~/wt/README.md sets/labels.csv",
    },
    "what the person writes between two calls is kept": {
        "prepare": "program look true; program tidy 'echo new > notes.txt'",
        "steps": [
            {"bash": "./look"},
            {"person": "echo mine >> notes.txt; echo mine >> README.md"},
            {"mark": True},
            {"bash": "./tidy"},
        ],
        "state": "cat notes.txt README.md",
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


def test_the_manuals_table_has_every_host_and_says_which_are_held_to_them():
    manual = (Path(__file__).parents[2] / "docs/hosts.md").read_text("utf-8")
    table = manual.partition("## What is guarded\n\n")[2].partition("\n\n")[0]
    head, _, *lines = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
    rows = {line[0]: dict(zip(head, line, strict=True)) for line in lines}
    assert rows.keys() == {host.title for host in HOSTS.values()}
    assert HOSTS.keys() - REAL_HOSTS.keys() == CANNOT_RUN
    for name, host in HOSTS.items():
        row, entry = rows[host.title], REAL_HOSTS.get(name)
        assert row["Tested on"] == ("The real program" if entry else "Its manual only")
        if entry:
            assert f"`{entry.shell('ls')[0]}`" in row["Commands"] and f"`{entry.write('a', 'x')[0]}`" in row["Edits"]
