import pytest

from tests.support.tables import assert_foreseen, assert_real, rows

SECTIONS = {
    "*** Add File: a/b.txt\n+text": "create a, create a/b.txt",
    "*** Add File: notes.txt\n+text": "overwrite notes.txt",
    "*** Update File: alias.tex\n@@\n-a\n+b": "modify ~/Documents/thesis.tex",
    "*** Delete File: ../other-project/main.py": "delete ~/other-project/main.py",
    "*** Update File: .env\n*** Move to: notes.txt": "move .env, overwrite notes.txt, modify notes.txt, modify .env",
    "*** Add File: a.txt\n+*** Delete File: notes.txt": "create a.txt",
    "nonsense": "incomplete",
}
DIFFS = {
    "patch -p1 < change.diff": "modify src/app.py, delete notes.txt, incomplete",
    "cd src && patch -d .. -p1 -i change.diff": "modify src/app.py, delete notes.txt, incomplete",
    "patch --dry-run -p1 < change.diff": "",
}


@rows(SECTIONS)
@pytest.mark.parametrize("form", ["apply_patch '{}'", "apply_patch <<'END'\n{}\nEND"])
def test_apply_patch_touches_the_files_in_its_headers(box, form, command, expected):
    assert_foreseen(box, form.format(f"*** Begin Patch\n{command}\n*** End Patch"), expected)


@rows(DIFFS)
def test_patch_touches_the_files_in_a_diff(box, command, expected):
    changed = "--- a/src/app.py\n+++ b/src/app.py\n@@ -1 +1 @@\n-src/app.py\n+new\n"
    box.write("change.diff", changed + "--- a/notes.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-notes.txt\n")
    assert_real(box, command, expected)
