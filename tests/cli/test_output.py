import sys

import pytest

from handrail.render.terminal import say, say_table

ROWS = [("a1", "file", "/home/dev/笔记.txt"), ("b22", "folder", "")]


@pytest.mark.parametrize(
    ("columns", "shown"),
    [
        (None, "a1\tfile\t/home/dev/笔记.txt\nb22\tfolder\t\n"),
        (31, "id   kind    from\na1   file    /home/dev/笔记.txt\nb22  folder\n"),
        (30, "a1  file\n  from: /home/dev/笔记.txt\nb22  folder\n"),
    ],
    ids=["pipe", "wide", "narrow"],
)
def test_a_listing_fits_where_it_is_shown_and_breaks_no_path(capsys, monkeypatch, columns, shown):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: bool(columns))
    monkeypatch.setenv("COLUMNS", str(columns))
    say_table(("id", "kind", "from"), ROWS)
    assert capsys.readouterr().out == shown


def test_a_terminal_gets_lines_folded_between_words(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "20")
    say("  moved to trash: /home/dev/my-project/notes.txt")
    assert capsys.readouterr().out == "  moved to trash:\n    /home/dev/my-project/notes.txt\n"
