from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.errors import LimitError, ParseError
from handrail.syntax.powershell import parse
from tests.support.powershell import our_commands, real_commands

SAMPLES = (Path(__file__).parents[2] / "fuzz/seeds/powershell.txt").read_text("utf-8").split("\n\n")
PIECES = [*"(){}[]'\"`$@|&;,.-:=<>#\n ", "ri", "a", "1", "if", "foreach", "in", "param", "$x", "@'\n", "\n'@", "--%"]

# A word that is not constant is None.
WORDS = {
    r"rm -r -fo .\a,.\b": [["rm", "-r", "-fo", r".\a", r".\b"]],
    r"ri $d\*.log": [["ri", None]],
    r"ri $d.FullName\x": [["ri", None, r"\x"]],
    "git log --format=%H -- a/b": [["git", "log", "--format=%H", "--", "a/b"]],
    "git checkout -- 'dir'": [["git", "checkout", "--", "dir"]],
    "echo x >a.txt": [["echo", "x", ">", "a.txt"]],
    "echo a>b": [["echo", "a>b"]],
    r'cmd /c "rd \"a b\""': [["cmd", "/c", "rd \\", "a", "b\\"]],
    "ri 'it''s' \"a`tb\" a` b": [["ri", "it's", "a\tb", "a b"]],
    "ri ‘a b’ –Force": [["ri", "a b", "-Force"]],
    "ri a `\n b # c": [["ri", "a", "b"]],
    "gci\n| ri": [["gci"], ["ri"]],
    'echo "$(ri a) `$(ri b)"': [["echo", None], ["ri", "a"]],
    "echo @'\n$(ri a)\n'@": [["echo", "$(ri a)"]],
    "x --% a;b $c | y": [["x", "--%", "a;b $c"], ["y"]],
}


@pytest.mark.parametrize(("text", "commands"), WORDS.items())
def test_commands_are_split_into_their_words(text, commands):
    assert our_commands(text) == commands


@pytest.mark.parametrize("text", ['ri "a', "if ($x) ri a", "gci |", "ri a >", "{ ri a", "ri a }", "try { a }", "<# a"])
def test_invalid_text_is_an_error(text):
    with pytest.raises(ParseError, match="on line 1"):
        parse(text)


@pytest.mark.parametrize("opener", ["(", "$(", "{", '"$(', "@{a=", "if (1) {", "!", "[int]", "$a = ", "$a[", "1 ? "])
def test_deep_nesting_is_past_a_limit(opener):
    with pytest.raises(LimitError):
        parse(opener * 5000)


def test_the_samples_are_read_as_the_real_parser_reads_them():
    texts = [*SAMPLES, *WORDS]
    for text, real in zip(texts, real_commands(texts), strict=True):
        ours = our_commands(text)
        assert (ours and sorted(ours, key=str)) == (real and sorted(real, key=str)), text


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_parsed_whole_or_is_an_error(text):
    with suppress(ParseError, LimitError):
        assert parse(text).source == text
