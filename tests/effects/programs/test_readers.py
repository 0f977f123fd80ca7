import os
from dataclasses import replace

import pytest

from handrail.effects import disk
from handrail.model import Effects
from tests.support.foresight import effects_of
from tests.support.tables import assert_foreseen, rows, run_confined

READING = [
    "cat notes.txt | head -5 | tail -n 2 | wc -l",
    "nl -ba src/app.py | sed -n '1,80p'",
    "grep -rn 'rm -rf' . | sort | uniq -c",
    "rg -l unlink src | xargs grep -c x",
    "find . -name '*.py' -exec cat {} +",
    "ls -la ~/.ssh; du -sh ~; stat .env; diff notes.txt README.md",
    "jq . ~/.dsh/profiles/web/package.json",
    "awk -F, '{ n += $2 } END { print n }' data/results.csv",
    "gh pr view 3 --json title; docker ps; kubectl -n web get pods; go version",
    "tar --version; rm --help",
]
WRITING_AFTER_ALL = {
    "tree -o notes.txt": "overwrite notes.txt",
    "xxd -r README.md notes.txt": "overwrite notes.txt",
    "pandoc README.md -o shared/thesis.tex": "overwrite ~/Documents/thesis.tex",
    "gofmt -w src": "incomplete",
    "gh pr checkout 3": "incomplete",
    "go env -w A=1": "incomplete",
    "rg --pre mystery x": "incomplete",
    "gw clean": "incomplete",
}
PRINTING = [
    *("cat notes.txt src/*", "tac rows", "head -2 rows", "head -n -1 rows", "tail -n +2 rows", "tail -1 rows"),
    *("sort rows", "sort -ru rows", "sort -n rows", "uniq rows", "uniq -d rows", "cut -d, -f2 rows", "cut -c1-3 rows"),
    "wc -l < rows",
    *("tr a-z A-Z < rows", "tr -d , < rows", "sed -n 2,3p rows", r"sed -E 's/(.),(.*)/\2.\1/' rows", "sed /b/d rows"),
    *("awk -F, '{print $2}' rows", "awk 'NR > 2' rows", 'awk -F, \'/b/ {print "x/" $NF ".o"}\' rows'),
    *("grep -v b rows", "grep -in 'B\\|z' rows", "grep -Ex '[0-9]+,a' rows", "grep -l app src/*", "grep -L app src/*"),
    *("grep -r --include='*.md' plan .", "grep --file=notes.txt notes.txt", "rg -l util", "rg --files -g '*.csv'"),
    *("ls", "ls -A", "ls -d s*", "ls -r src", "ls shared", "ls -S src", "find data", "fdfind plan"),
    *("basename src/app.py .py", "dirname src/app.py notes.txt", "realpath shared/..", "readlink alias.tex"),
    *("seq 3", "seq -w 8 10", "printenv HOME", "echo a b | xargs -n1 echo x"),
]


@pytest.mark.parametrize("command", READING)
def test_reading_costs_nothing(box, command, monkeypatch):
    monkeypatch.setattr(disk, "_read", lambda path: pytest.fail(f"{path} was read"))
    monkeypatch.setattr(disk.Node, "entries", lambda node: pytest.fail(f"{node.name} was listed"))
    assert replace(effects_of(box, command), only_reads=False) == Effects(cwd=str(box.project))


@rows(WRITING_AFTER_ALL)
def test_an_option_or_a_subcommand_can_make_a_reader_write(box, command, expected):
    assert_foreseen(box, command, expected)


@pytest.mark.parametrize("command", PRINTING)
def test_output_that_may_become_a_path_is_that_of_the_real_program(box, command):
    box.write("rows", "10,a\n9,b\n9,b\n2,c\n")
    # The output becomes the name of a file, which is how it can be seen from outside.
    text = f'touch "$TMPDIR/$({command} | tr "/\\n" "|;")"'
    (made,) = effects_of(box, text).items
    assert os.path.basename(made.path) == run_confined(box, command).replace("/", "|").replace("\n", ";")
