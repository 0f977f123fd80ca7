import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail.effects import globs
from handrail.model import Rule
from tests.support.bash_commands import FRAGMENTS
from tests.support.foresight import effects_of, summary

pytestmark = pytest.mark.usefixtures("furnished")

PAST = {
    "size": ("#" * 1_100_000, "longer than"),
    "words": ("echo" + " a" * 110_000, "words and operators"),
    "nesting": ("echo " + "$(" * 50 + ")" * 50, "nested more than"),
    "rounds": ("for a in {1..200}; do for b in {1..200}; do > f$a-$b; done; done", "steps"),
    "folders": ("mkdir d; cd d; " * 70, "folder more than"),
    "braces": ("echo " + "{a,b}" * 30, "braces expand"),
    "range": ("echo {1..999999999999}", "braces expand"),
    "calls": ("f() { f x$1; }; f", "call one another"),
    "eval": ("x='eval $x'; eval $x", "call one another"),
    "shells": ('export x=\'bash -c "$x"\'; bash -c "$x"', "start one another"),
    "variables": ("".join(f"v{number}=1\n" for number in range(2_100)), "variables"),
    "doubling": ("x=ab; " + "x=$x$x; " * 40, "steps"),
}
WITHIN = {
    "lines": "echo a >> a.log\n" * 2_000,
    "chain": "true && " * 5_000 + "true",
    "document": "cat > new <<E\n" + "some text\n" * 90_000 + "E",
    "rounds": "for i in {1..5000}; do x=$i; done",
    "reading": "seq 9000 | while read -r n; do wc -l $n; ls; done; for n in $(seq 9000); do wc -l $n; ls; done",
    "few items": "for f in a b; do for i in {1..9000}; do :; done; rm -f $f; done",
    "counter": "while :; do i=$((i + 1)); sleep 1; done",
    "branches": "".join(f"if tool; then v{number}=1; fi\n" for number in range(200)),
    "defaults": "echo " + " ".join(f"${{V{number}:-x}}" for number in range(30)),
    "pattern": f"[[ {'a' * 300} == {'*a' * 30}*b || {'a' * 40} == +(+(a))b ]]",
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit_the_call_is_refused_and_the_limit_named(box, name):
    text, words = PAST[name]
    [risk] = effects_of(box, text).risks
    assert (risk.rule, words in risk.detail) == (Rule.LIMIT, True), risk.detail


@pytest.mark.parametrize("name", WITHIN)
def test_large_text_within_the_limits_is_followed_to_its_end(box, name):
    effects = effects_of(box, WITHIN[name] + "\nrm notes.txt")
    assert effects.risks == ()
    assert "delete notes.txt" in summary(box, effects)


def test_a_wildcard_may_match_only_so_many_names_unless_they_are_only_read(box, monkeypatch):
    monkeypatch.setattr(globs, "MAX_MATCHES", 2)
    assert effects_of(box, "rm *.log; wc -l *").risks == ()
    for text in ("rm *", 'for f in *; do rm "$f"; done', "shopt -s globstar; rm **/plan.md"):
        assert [risk.detail for risk in effects_of(box, text).risks] == ["a wildcard matches more than 2 names"]


BUILTINS = "cd pushd popd read mapfile printf echo set shift getopts declare local unset let eval trap test exec return"
ARGUMENTS = "-r -a -d -n -v -o -A -i -- - '' x x=1 x[1] x[ $U 0 -1 99999999999999999999 ² %s %*d %( \\ a.log * ! EXIT"


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
    | st.builds(
        lambda name, arguments: f"f() {{ {name} {' '.join(arguments)} <list; }}; f a",
        st.sampled_from(BUILTINS.split()),
        st.lists(st.sampled_from(ARGUMENTS.split()), max_size=4),
    )
)
def test_whatever_comes_later_what_came_first_is_foreseen(box, text):
    assert "delete notes.txt" in summary(box, effects_of(box, f"rm notes.txt\n{text}"))


MAY_EXIT = "".join(f"step{n}=$(./step {n})\n./check {n} || exit 1\n" for n in range(40))


@pytest.mark.parametrize(
    "script",
    [
        f"set -e\n{MAY_EXIT}work=$(mktemp -d)\ntrap 'rm -rf \"$work\"' EXIT\n{MAY_EXIT}",
        f'set -e\ntrap \'rm -rf "$work"\' EXIT\n{MAY_EXIT}work=$(mktemp -d)\ncd "$work"\n{MAY_EXIT}',
        f"./probe && fast=1\nwork=$(mktemp -d)\ntrap 'rm -rf \"$work\"' EXIT\n{MAY_EXIT}",
    ],
    ids=["trap after mktemp", "trap before mktemp", "mktemp on two branches"],
)
def test_a_long_script_that_cleans_up_its_temporary_folder_raises_no_alarm(box, script):
    effects = effects_of(box, script)
    assert (effects.risks, [effect for effect in effects.items if not effect.fresh]) == ((), [])


def test_a_long_script_that_may_exit_before_it_has_its_folder_is_still_followed_there(box):
    script = "work=\ntrap 'rm -rf \"${work:-$HOME}\"' EXIT\n" + f"{MAY_EXIT}work=$(mktemp -d)\n{MAY_EXIT}"
    effects = effects_of(box, script)
    assert str(box.home) in [effect.path for effect in effects.items]
