import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.history.merges import ConflictError, without_change
from tests.support.programs import require

GAP = b"".join(b"line %d\n" % number for number in range(5))


@pytest.fixture(autouse=True)
def git():
    require("git")


@pytest.mark.parametrize(
    ("before", "after", "now", "expected"),
    [
        (b"a\n-\nb\n", b"A\n-\nb\n", b"A\n-\nB\n", b"a\n-\nB\n"),
        (b"a\r\n-\r\nb\r\n", b"A\r\n-\r\nb\r\n", b"A\r\n-\r\nB\r\n", b"a\r\n-\r\nB\r\n"),
        (b"a\r\n-\nb\n", b"-\nb\n", b"-\nb\nc\r\n", b"a\r\n-\nb\nc\r\n"),
        (b"a\n-\nb", b"A\n-\nb", b"A\n-\nB", b"a\n-\nB"),
        (b"a\n-\nb", b"a\n-\nb\n", b"A\n-\nb\n", b"A\n-\nb"),
        (b"\xef\xbb\xbf-\n\xe9\n-\nb\n", b"\xef\xbb\xbf-\n-\nb\n", b"\xef\xbb\xbf-\n-\n", b"\xef\xbb\xbf-\n\xe9\n-\n"),
        (b"a\n-\nb\n", b"A\n-\nb\n", b"a\n-\nB\n", b"a\n-\nB\n"),
    ],
    ids=["plain", "CRLF", "mixed endings", "no final newline", "final newline added", "not UTF-8", "back already"],
)
def test_a_change_is_taken_out_and_every_other_byte_stays(before, after, now, expected):
    assert without_change("f.txt", now, before=before, after=after) == expected


@pytest.mark.parametrize(
    ("name", "first", "why"),
    [
        *((name, b"", "lock file") for name in ("package-lock.json", "uv.lock", "pnpm-lock.yaml", "go.sum")),
        ("logo.png", b"\0\n", "not text"),
        ("paper.pdf", b"%PDF-1.4\n", "not text"),
    ],
)
def test_lock_files_and_binaries_are_never_merged(name, first, why):
    with pytest.raises(ConflictError, match=why):
        without_change(name, first + b"A\n-\nB\n", before=first + b"a\n-\nb\n", after=first + b"A\n-\nb\n")


@pytest.mark.parametrize(
    ("name", "start", "entry", "other", "end"),
    [
        ("a.json", b"{\n", b'"k": 1,\n', b'"x": 1,\n"y": 1,\n', b'"z": 1}\n'),
        ("a.toml", b"", b"k = 1\n", b"x = 1\ny = 1\n", b""),
        ("a.YML", b"", b"k: 1\n", b"x: !Ref 1\ny: 1\n", b""),
    ],
)
def test_a_merge_that_no_longer_parses_is_a_conflict(name, start, entry, other, end):
    def merged(added):
        after = start + other + end
        return without_change(name, start + other + added + end, before=start + entry + other + end, after=after)

    assert merged(entry.replace(b"k", b"n")) == start + entry + other + entry.replace(b"k", b"n") + end
    with pytest.raises(ConflictError, match="not be valid"):
        merged(entry)


def test_a_file_that_never_parsed_is_merged_as_text():
    now = b"// comment\nA\n-\nB\n"
    merged = without_change("tsconfig.json", now, before=b"// comment\na\n-\nb\n", after=b"// comment\nA\n-\nb\n")
    assert merged == b"// comment\na\n-\nB\n"


def test_edits_that_overlap_are_a_conflict():
    with pytest.raises(ConflictError, match="overlap"):
        without_change("f.txt", b"c\n", before=b"a\n", after=b"b\n")


def test_without_git_nothing_is_merged(monkeypatch, box):
    monkeypatch.setenv("PATH", str(box.tmp))
    with pytest.raises(ConflictError, match="git is not on PATH"):
        without_change("f.txt", b"A\n-\nB\n", before=b"a\n-\nb\n", after=b"A\n-\nb\n")


LINES = st.lists(st.sampled_from([b"x\n", b"y\r\n", b"\xff\n", b"\n"]), max_size=3).map(b"".join)


@settings(max_examples=25)
@given(LINES, LINES, LINES, LINES, st.sampled_from([b"", b"end"]))
def test_changes_that_lie_apart_always_come_apart(old_top, new_top, old_bottom, new_bottom, end):
    def text(top, bottom):
        return top + GAP + bottom + end

    now, before, after = text(new_top, new_bottom), text(old_top, old_bottom), text(new_top, old_bottom)
    assert without_change("f.txt", now, before=before, after=after) == text(old_top, new_bottom)
