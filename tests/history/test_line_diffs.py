import re
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from handrail.history import line_diffs

TEXTS = st.lists(st.integers(0, 30).map(b"%d\n".__mod__), max_size=40)


@given(TEXTS, TEXTS)
def test_the_hunks_of_texts_that_were_parted_at_unique_lines_turn_one_into_the_other(old, new):
    with mock.patch.object(line_diffs, "MAX_UNANCHORED", 0):
        rows = list(line_diffs.hunks(b"".join(old), b"".join(new)))
    made, at = [], 0
    for row in rows:
        if header := re.match(rb"@@ -(\d+)(,0)?", row):
            start = int(header[1]) - (0 if header[2] else 1)
            made, at = made + old[at:start], start
            continue
        if row[:1] in b" -":
            assert old[at] == row[1:]
            at += 1
        if row[:1] in b" +":
            made.append(row[1:])
    assert made + old[at:] == new


def test_a_long_text_with_many_small_changes_has_a_hunk_for_each():
    old = [b"line %d\n" % number for number in range(30_000)]
    new = [b"new\n" if number % 10 == 5 else line for number, line in enumerate(old)]
    marks = [row[:1] for row in line_diffs.hunks(b"".join(old), b"".join(new))]
    assert [marks.count(mark) for mark in (b"@", b"-", b"+", b" ")] == [3000, 3000, 3000, 18_000]
