from contextlib import suppress
from subprocess import list2cmdline

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.errors import LimitError, ParseError
from handrail.syntax import cmd

PIECES = [*'()"^&|<>%:@,=\n 2', "del", "if ", "not ", "exist ", "else", "for ", "%a in (", ") do ", "rem "]


def commands(node):
    if isinstance(node, cmd.Simple):
        return [" ".join([*node.text.split(), *("".join(one) for one in node.redirects)])]
    return [text for child in node for text in commands(child)] if isinstance(node, tuple) else []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("set x=1&& del a", ["set x=1", "del a"]),
        (r"d^el %TEMP%\x", [r"del %TEMP%\x"]),
        ('echo "a & b" ^& c', ['echo "a & b" & c']),
        (r'echo "a\" & del b', [r'echo "a\"', "del b"]),
        ("for %f in (*.tmp) do del %f", ["del %f"]),
        ("if exist a (del a) else (\r\n del b\r\n)", ["del a", "del b"]),
        ("echo a)", ["echo a)"]),
        ("rem del a & del b\n:: del c", ["", ""]),
        ("del a ^\nb", ["del a b"]),
        ('>"a b" echo x2>c 2>>d 2>&1', ["echo x2 1>a b 1>c 2>>d"]),
    ],
)
def test_a_line_is_split_into_its_commands(text, found):
    assert commands(cmd.parse(text)) == found


def test_builtins_split_words_at_commas_semicolons_and_equals_signs():
    assert cmd.words('a,b;c=d "e, f"') == ["a", "b", "c", "d", '"e, f"']


@given(st.lists(st.text('a \\"')))
def test_a_program_gets_back_the_arguments_that_were_quoted_for_it(arguments):
    assert cmd.arguments(list2cmdline(arguments)) == arguments


@pytest.mark.parametrize("text", ["(del a", "echo >", "if a", "for %a in (b)", "for a b c"])
def test_invalid_text_is_an_error(text):
    with pytest.raises(ParseError, match="on line 1"):
        cmd.parse(text)


@pytest.mark.parametrize("opener", ["(", "if a==a ", "for %a in (b) do "])
def test_deep_nesting_is_past_a_limit(opener):
    with pytest.raises(LimitError):
        cmd.parse(opener * 5000)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_is_lost_between_lines(text):
    with suppress(ParseError, LimitError):
        assert "\n".join(line.source for line in cmd.parse(text)).rstrip("\n") == text.rstrip("\n")
