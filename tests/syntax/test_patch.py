from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.errors import ParseError
from handrail.syntax.patch import FilePatch, parse

BODY = """\
*** Add File: a b.txt
+one
+two
*** Update File: src/app.py
*** Move to: src/main.py
@@ def main():
 kept
-old
+new
*** End of File
*** Delete File: notes.txt"""
PATCH = f"*** Begin Patch\n{BODY}\n*** End Patch"


@pytest.mark.parametrize(
    "text", [PATCH, f"\n  {PATCH}\n\n", PATCH.replace("\n", "\r\n"), f"apply_patch <<'EOF'\n{PATCH}\nEOF\n"]
)
def test_each_file_is_listed_in_order(text):
    assert parse(text) == (
        FilePatch("add", "a b.txt", added="one\ntwo\n"),
        FilePatch("update", "src/app.py", "src/main.py", "new\n"),
        FilePatch("delete", "notes.txt"),
    )


def test_an_indented_header_counts_since_a_host_may_obey_it():
    files = parse("*** Begin Patch\n*** Update File: a\n *** Delete File: b\n*** End Patch")
    assert [file.path for file in files] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "starts with"),
        ("<<EOF\nEOF", "starts with"),
        (f"*** Begin Patch\n{BODY}", "ends with"),
        ("*** Begin Patch\n+text\n*** End Patch", "not a file header"),
        ("*** Begin Patch\n*** Add File:\n*** End Patch", "names no file"),
        ("*** Begin Patch\n*** Delete File: a\n+text\n*** End Patch", "does not belong"),
    ],
)
def test_a_bad_patch_says_what_is_wrong(text, reason):
    with pytest.raises(ParseError, match=reason):
        parse(text)


@given(st.lists(st.sampled_from(BODY.split("\n")) | st.text(max_size=8)))
def test_any_lines_give_named_files_or_a_parse_error(lines):
    with suppress(ParseError):
        assert all(file.path for file in parse("\n".join(["*** Begin Patch", *lines, "*** End Patch"])))
