import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.web import colours
from handrail.web.diff_rows import changed_words
from handrail.wording import escaped


@pytest.mark.parametrize(
    ("old", "new", "gone", "come"),
    [
        ("total = price * 2", "total = cost * 2", ["price"], ["cost"]),
        ("call(first, second)", "call(first, second, third)", [], [", third"]),
        ("keep all of these red old words", "keep all of these big new words", ["red old"], ["big new"]),
        ("price: float", "price: Decimal", ["float"], ["Decimal"]),
        ("import os", "return total + 1", [], []),
    ],
)
def test_changed_words_are_marked_where_lines_are_alike(old, new, gone, come):
    before, after = changed_words(old, new)
    assert [old[span.start : span.stop] for span in before] == gone
    assert [new[span.start : span.stop] for span in after] == come


@pytest.mark.parametrize("lines_before", [0, 5000])
def test_a_line_inside_a_long_string_has_the_colour_of_a_string(lines_before):
    content = [b"x = 1\n"] * lines_before + [b"\n", b"def f():\n", b'    """Start\n', b"    return if\n", b'    """\n']
    wanted = lines_before + 3
    assert colours.lines("a.py", content, [wanted], False)[wanted] == [("string", "    return if")]


@settings(max_examples=60)
@given(
    st.sampled_from(["a.py", "a.html", "a.md", "a.json", "a.yaml", "a.rb", "Makefile", "a.unknown"]),
    st.lists(st.text("<>&\"'`#/*\\ \t\r\x1b\u202e\u2028ab{}:-", max_size=12), min_size=1, max_size=6),
    st.integers(0, 12),
)
def test_colours_and_marks_never_change_a_lines_text(name, texts, marked):
    found = colours.lines(name, [f"{text}\n".encode() for text in texts], range(len(texts)), False)
    for index, text in enumerate(texts):
        shown = re.sub(r'<span class="[\w -]+">|</span>', "", str(colours.html(found[index], [range(1, marked)])))
        assert "<" not in shown
        assert html.unescape(shown) == "\t".join(map(escaped, text.split("\t")))
