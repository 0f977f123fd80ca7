import shlex
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.errors import LimitError, ParseError
from handrail.syntax.bash import parse, parse_lines
from handrail.syntax.bash.tree import HereDocument, SimpleCommand
from tests.support.bash_commands import FRAGMENTS, compose
from tests.support.programs import require


def commands(node):
    """Yield the words of each simple command, as they are spelt, outer commands first."""
    if isinstance(node, SimpleCommand):
        yield [word.source for word in node.words]
    if isinstance(node, HereDocument):
        yield from commands(node.body)
    for child in node if isinstance(node, tuple) else ():
        yield from commands(child)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a | b | c\nrm x && d", [["a"], ["b"], ["c"], ["rm", "x"], ["d"]]),
        ("echo a\n\\rm b", [["echo", "a"], ["\\rm", "b"]]),
        ("rm build/$a/$b.o", [["rm", "build/$a/$b.o"]]),
        ("rm /tmp/`id -u`/x", [["rm", "/tmp/`id -u`/x"], ["id", "-u"]]),
        ("rm a 2>/dev/null b 2 >c", [["rm", "a", "b", "2"]]),
        ("python3 - <<E\nE", [["python3", "-"]]),
        ("cat <<E\n  $(rm a) `rm b`\nE", [["cat"], ["rm", "a"], ["rm", "b"]]),
        ("cat <<E\n E\nrm a\nE", [["cat"]]),
        ("cat <<\\E\n$(rm a)\nE", [["cat"]]),
        ("cat <<E; rm a\nE", [["cat"], ["rm", "a"]]),
        ("cat <<A <<-B\nA\n\tB\nrm a", [["cat"], ["rm", "a"]]),
        ("x=$(cat <<'E'\nit's `rm a` (\nE\n)", [[], ["cat"]]),
        ("x=$(cat <<E\na\nE); rm a", [[], ["cat"], ["rm", "a"]]),
        ("x=`a` y=`rm b`", [[], ["a"], ["rm", "b"]]),
        ('x="${x#$(rm a)}${y:-$(rm b)}$(($(rm c)))"', [[], ["rm", "a"], ["rm", "b"], ["rm", "c"]]),
        ("x=$(case a in a) rm a;; esac)", [[], ["rm", "a"]]),
        ("time { rm a; }", [["rm", "a"]]),
        ("[ a > b ]", [["[", "a", "]"]]),
        ("[[ a > b ]]; (( a > 1 ))", []),
        ("((rm a) | b)", [["rm", "a"], ["b"]]),
        ("echo a#b # ; rm a", [["echo", "a#b"]]),
        ("echo if then } done", [["echo", "if", "then", "}", "done"]]),
        ("rm !(a|b) {a,b}", [["rm", "!(a|b)", "{a,b}"]]),
    ],
)
def test_each_command_is_found_and_none_is_invented(text, expected):
    assert list(commands(parse(text))) == expected


VALID = [
    *("", "# a", "a &", "a;", "a &&\n\nb", "a |\nb", "! ! a", "time", "x=1 >o", "cat <>f", "a {fd}>f 2>&-", "cat <<E"),
    *("f() (a)", "function f { a; }", "function f() { a; } >o", "a-b.c() { a; }", "coproc n { a; }", "{(a)}"),
    *("for x do a; done", "for x in; do a; done", "for ((;;)) { a; }", "case a in esac", "case a in (a) ;; b) a\nesac"),
    *("a=(1\n2 # c\n) b[1 + 1]=2", "declare -a a=(1)", "[[ a =~ ^(a|b c)$ ]]", "[[ ! (a) &&\nb ]]", "echo $ $'\\''"),
    *('echo $() ${a:-\'}\'} "${a:-"}"}"', "echo $((a) )", "echo \\", "if a; then (b) fi", "echo `if`", "a 2>(b)"),
]
INVALID = [
    *("'a", '"a', "`a", "$(a", "${a", "$((1", "(a", "a)", "()", "{ a }", "{ }", ";", "a;;", "a & ;", "| a", "a |"),
    *("a &&", "a >", "a > ;", "if a; then fi", "if a; b; fi", "fi", "while a; do b", "for; do a; done", "echo (a)"),
    *("case a in a) b", "f() a", "a=(1", "echo a=(1)", "(a) b", "echo $(if)", "for ((a)); do a; done"),
]


@pytest.mark.parametrize("text", VALID + INVALID)
def test_text_is_valid_exactly_when_bash_finds_it_so(text):
    if text in VALID:
        parse(text)
    else:
        with pytest.raises(ParseError):
            parse(text)
    checked = subprocess.run([require("bash"), "-n"], input=text, text=True, capture_output=True)
    assert (checked.returncode == 0) == (text in VALID)


def test_the_lines_before_a_syntax_error_are_given():
    lines = parse_lines("a; b\nc; )")
    assert list(commands(next(lines))) == [["a"], ["b"]]
    with pytest.raises(ParseError, match=r"expected a command but found `\)`"):
        next(lines)


@pytest.mark.parametrize(
    "opening", ["$(", "(", "{ ", "${a:-", '"$(', "$((", "[[ ( ", "if ", "$(( $(", "${a[", "f() { "]
)
def test_deep_nesting_ends_in_an_error_of_our_own(opening):
    with pytest.raises((LimitError, ParseError)):
        parse(opening * 5_000)


@given(st.integers(0, 10**6))
def test_composed_commands_are_parsed(seed):
    assert list(commands(parse(compose(seed)[0])))


@given(st.lists(st.text(st.characters(exclude_characters="\0"), max_size=8), max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    [command] = parse(shlex.join(["echo", *words])).commands
    assert [word.literal for word in command.words] == ["echo", *words]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_a_first_line_is_read_alike_whatever_follows(text):
    lines = []
    with suppress(ParseError):
        lines.extend(parse_lines(f"rm a\n{text}"))
    assert list(commands(lines[0])) == [["rm", "a"]]
