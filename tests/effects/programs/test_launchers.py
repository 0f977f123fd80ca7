import pytest

from tests.support.foresight import effects_of
from tests.support.tables import assert_foreseen, assert_real, rows

GONE = "delete drafts/"
SHELLS = {
    "sh -c 'rm -r drafts'": GONE,
    "bash -euo pipefail -c 'rm -r \"$1\"' name drafts": GONE,
    "bash -ec 'cd missing; rm -r drafts'": "",
    "bash -n -c 'rm -r drafts'": "",
    "echo 'rm -r drafts' | bash": GONE,
    "bash -s drafts <<< 'rm -r $1'": GONE,
    "sh -c 'cd src'; rm -r drafts": GONE,
}
SCRIPTS = {
    "bash tidy.sh drafts": GONE,
    "./tidy.sh drafts": GONE,
    "bash < tidy.sh": "",
    "PATH=$PWD:$PATH; tidy.sh drafts": f"{GONE}, incomplete",
    "echo 'rm -r drafts' > s && chmod +x s && ./s": f"create s, {GONE}",
    "sed -i 's/rm -rf/ls/' tidy.sh; ./tidy.sh drafts": "modify tidy.sh",
    "cp tidy.sh ls; ./ls drafts": f"create ls, {GONE}",
}
INTERPRETERS = {
    "python3.12 -Buc 'import shutil; shutil.rmtree(\"drafts\")'": f"{GONE}, incomplete",
    "./tidy.py": f"{GONE}, incomplete",
    "python -W ignore tidy.py": f"{GONE}, incomplete",
    "python - < tidy.py": f"{GONE}, incomplete",
    "python -m json.tool README.md notes.txt": "overwrite notes.txt, incomplete",
    "python --version": "",
    "python -m venv --clear drafts": "delete drafts/plan.md, incomplete",
    "node -e 'fs.rmSync(\"drafts\", {recursive: true})'": f"{GONE}, incomplete",
    "node --check tidy.js": "",
    "tsx tidy": f"{GONE}, incomplete",
    "deno run -A tidy.js": f"{GONE}, incomplete",
    "bash missing.sh": "incomplete",
    "./binary drafts": "incomplete",
    "./loop.sh": "limit, incomplete",
}


@pytest.fixture(autouse=True)
def scripts(box, files):
    box.write("tidy.sh", '#!/bin/sh\nrm -rf "$1"\n').chmod(0o755)
    box.write("tidy.py", "#!/usr/bin/env python3\nimport shutil\nshutil.rmtree('drafts')\n")
    box.write("tidy.js", "require('fs').rmSync('drafts', {recursive: true})\n")
    box.write("loop.sh", "./loop.sh\n")
    box.write("binary", b"\x7fELF\0rm -rf drafts\n")


def test_an_extension_of_git_is_the_same_by_either_name(box):
    box.git("init", "-q")
    box.git("commit", "-q", "--allow-empty", "-m", "first")
    risks = effects_of(box, "git filter-repo --force --path src").risks
    assert risks
    assert effects_of(box, "git-filter-repo --force --path src").risks == risks


@rows(SHELLS | SCRIPTS)
def test_a_shell_runs_the_text_that_it_is_given(box, command, expected):
    assert_real(box, command, expected)


@rows(INTERPRETERS)
def test_code_is_found_however_it_is_passed(box, command, expected):
    assert_foreseen(box, command, expected)


@pytest.mark.parametrize(
    ("command", "credited"), [("./tidy.sh drafts", True), ("echo >> tidy.sh; ./tidy.sh drafts", False)]
)
def test_only_a_script_that_the_call_did_not_write_is_credited(box, command, credited):
    assert effects_of(box, command).items[-1].script == (str(box.path("tidy.sh")) if credited else None)
