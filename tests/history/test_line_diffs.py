import itertools
import re
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from handrail.history import line_diffs

TEXTS = st.lists(st.integers(0, 30).map(b"%d\n".__mod__), max_size=40)


@given(TEXTS, TEXTS, st.sampled_from([1, 4, 500]))
def test_the_hunks_of_texts_that_were_parted_at_unique_lines_turn_one_into_the_other(old, new, window):
    with mock.patch.object(line_diffs, "WINDOW", window):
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


def test_a_long_insertion_is_not_matched_by_a_line_that_it_shares_by_chance():
    old = [b"line %d\n" % number for number in range(3000)]
    inserted = [b"line 400\n" if number == 7 else b"new %d\n" % number for number in range(5000)]
    marks = [row.mark for row in line_diffs.rows([*old, b"end\n"], [*inserted, *old, b"other end\n"])]
    assert (marks.count("-"), marks.count("+")) == (1, 5001)


def test_the_first_rows_need_only_the_first_window():
    old = [b"line %d\n" % number for number in range(20_000)]
    new = [line if number % 4 else b"new\n" for number, line in enumerate(old)]
    with mock.patch.object(line_diffs, "_anchors", wraps=line_diffs._anchors) as anchors:
        assert [row.mark for row in itertools.islice(line_diffs.rows(old, new), 4)] == ["@", "-", "+", " "]
    assert [len(call.args[0]) for call in anchors.call_args_list] == [line_diffs.WINDOW]
