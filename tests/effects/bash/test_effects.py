"""What bash text is foreseen to do. $U and $V are not known, and neither is anything about the program `tool`."""

from dataclasses import replace

import pytest

from handrail.effects.foresee import foresee
from handrail.model import Rule, Run
from tests.support.box import link_folder
from tests.support.foresight import effects_of, short, summary

pytestmark = pytest.mark.usefixtures("furnished")

NOTES, DRAFTS, LOGS = "delete notes.txt", "delete drafts/", "delete a.log, delete b.log"
ALL = f"{NOTES}, {DRAFTS}, {LOGS}, delete my file, delete src/, delete build/, delete list"


def foreseen(box, text):
    return summary(box, effects_of(box, text))


def listed(expected):
    return set(expected.split(", ")) - {""}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("r\\\nm 'notes'.t\"xt\"", NOTES),
        ("{rm,notes.txt}", NOTES),
        ("x='rm -r'; $x drafts", DRAFTS),
        ("LANG=C command rm a.log 2>/dev/null b.log", LOGS),
        ("f='drafts old'; rm -rf $f", DRAFTS),
        ("rm -f * .log", f"{NOTES}, {LOGS}, delete my file, delete list"),
        ("d=drafts rm -rf build/$d; d=src; d=drafts rm -rf $d", "delete src/, delete build/, delete build/?"),
        ('echo "a $(rm notes.txt)" `rm -r drafts`', f"{NOTES}, {DRAFTS}"),
        ("cat <<E\n  $(rm notes.txt)\nE", NOTES),
        ('x=a; echo "${x#$(rm notes.txt)}" $(($(rm -r drafts)1))', f"{NOTES}, {DRAFTS}"),
        ("diff <(rm notes.txt) >(rm -r drafts)", f"{NOTES}, {DRAFTS}"),
        ("ls | cat | cat\nrm notes.txt && ls", NOTES),
        ("time { rm notes.txt; }; rm -r drafts &", f"{NOTES}, {DRAFTS}"),
        ("bash <<'E'\nrm notes.txt\nE", NOTES),
        ("echo 'rm $1' > x.sh; . ./x.sh notes.txt", f"create x.sh, {NOTES}"),
        ("f=notes.txt; eval 'rm $f'", NOTES),
        ('clean() { rm -r "$@"; }; clean drafts', DRAFTS),
        ('f() { rm "$1"; }; export -f f; ls *.log | xargs -n1 bash -c \'f "$0"\'', LOGS),
        ("d=drafts; f() { local d=build; }; f; rm -r $d", DRAFTS),
        ("d=drafts; echo build | read d; rm -r $d", DRAFTS),
        ("trap 'rm -r $d' EXIT; d=drafts", DRAFTS),
        ("trap 'rm notes.txt' INT", NOTES),
        ('while read -r f; do rm "$f"; done < list', "delete a.log, delete my file"),
        ("for f in $(cat list); do rm -f $f; done", "delete a.log"),
        ("ls *.log | while read f; do mv $f ${f%.log}; done", "move a.log, move a, move b.log, move b"),
        ("shopt -s extglob\nrm -rf !(src|build|list|*.log|my*)", f"{NOTES}, {DRAFTS}"),
        ("shopt -s nullglob; cd drafts; find *.none -type f -delete", "delete drafts/plan.md"),
        ("HOME=$PWD/drafts; rm -r ~", DRAFTS),
        ("(HOME=$PWD/build); rm -r ~/docs", "delete ~/docs/"),
        ("exec rm notes.txt; rm -r drafts", NOTES),
    ],
)
def test_commands_are_found_wherever_bash_would_run_them(box, text, expected):
    assert foreseen(box, text) == listed(expected)


@pytest.mark.parametrize(
    "text",
    [
        "echo 'rm -rf drafts $(rm notes.txt)' \\`rm notes.txt\\` # ; rm notes.txt",
        "cat <<'E'\n$(rm notes.txt)\nE",
        "cat <<E\n E\nrm notes.txt\nE",
        "f() { rm -rf drafts; }",
        "false && rm notes.txt; true || rm notes.txt; [ -f gone ] && rm notes.txt; exit; rm notes.txt",
        "if [[ a > b && -f gone ]] || (( 1 > 2 )); then rm notes.txt; fi",
        "case x in y) rm notes.txt;; esac; for f in; do rm notes.txt; done",
        "x=1; echo ${x:-$(rm notes.txt)}",
        "trap 'rm notes.txt' EXIT; trap - EXIT",
        "rm -f '*.log' \"~/docs/thesis.tex\" '$HOME'/docs/thesis.tex",
        "set -f; rm -f *.log",
        "set -C; echo > notes.txt",
        "echo > gone/x; rm notes.txt < gone",
        "ls >/dev/null 2>&1 >&2 2>/dev/stderr &>/dev/null",
        'rm() { echo "$@"; }; rm -rf drafts',
        'while read -r f; do rm "$f"; done < /dev/null',
        'echo "$U" $(date) | while read -r a b; do wc -l "$a"; done',
        "for i in $(seq 60); do ps | grep -q x && break; sleep 1; done; until ping -c1 x; do n=$((n+1)); done",
        't=$(mktemp -d); trap \'rm -rf "$t"\' EXIT; cd "$t"; rm -rf *',
    ],
)
def test_what_would_not_run_or_changes_nothing_is_complete_and_has_no_effect(box, text):
    effects = effects_of(box, text)
    assert (summary(box, effects), effects.gaps, effects.risks) == (set(), (), ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> notes.txt", "overwrite notes.txt"),
        ("x=1 >| notes.txt 2>> a.log", "overwrite notes.txt, modify a.log"),
        ("ls &> notes.txt; ls >& a.log; cat <> b.log", "overwrite notes.txt, overwrite a.log, modify b.log"),
        ("[ a > notes.txt ]", "overwrite notes.txt"),
        ("echo a -> notes.txt", "overwrite notes.txt"),
        ("no-such-program > n*.txt", "overwrite notes.txt"),
        ("exec 3> notes.txt {fd}> new", "overwrite notes.txt, create new"),
        ("{ cd drafts; } > notes.txt; echo > plan.md", "overwrite notes.txt, overwrite drafts/plan.md"),
        ("f() { :; } > notes.txt; f", "overwrite notes.txt"),
        ("ls | tee >(cat > notes.txt)", "overwrite notes.txt"),
        ("{ echo a.log; echo b.log; } > list; xargs rm < list", f"overwrite list, {LOGS}"),
        ("exec 3>> list; echo notes.txt >&3; rm $(tail -n 1 list)", f"modify list, {NOTES}"),
        ("sort list > list; xargs rm -f < list", "overwrite list"),
    ],
)
def test_redirections_write(box, text, expected):
    assert foreseen(box, text) == listed(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cd build; rm -rf *", "delete build/out.o"),
        ("cd gone; rm -rf *", ALL),
        ("cd gone && rm -rf *", ""),
        ("cd gone || exit; rm -rf *", ""),
        ("cd gone; if [ $? -ne 0 ]; then exit 1; fi; rm -rf *", ""),
        ("set -e; cd gone; rm -rf *", ""),
        ("set -e; cd gone && ls; rm -rf *", ALL),
        ("set -e; f() { cd gone; rm -rf *; }; f || echo failed", ALL),
        ("cd gone || (echo failed; exit 1); rm -rf *", ALL),
        ("(cd build); rm -rf *", ALL),
        ("cd build | cat; rm -rf *", ALL),
        ("cd build & rm -rf *", ALL),
        ("cd my file; rm -rf *", ALL),
        ("pushd gone; rm -rf *; popd", ALL),
        ("cd; rm -r docs", "delete ~/docs/"),
        ("tool; cd build; rm -rf *", "delete build/out.o"),
        ("tool; cd out; rm -rf *", ALL),
        ("tool && cd build; rm -rf *", f"{ALL}, delete build/out.o"),
        ("tool && mkdir out; cd out; rm -rf *", f"create out, {ALL}"),
        ("if tool; then mkdir out; cd out; rm -rf *; fi", "create out"),
        ("tool; [ -d out ] || mkdir out; cd out; rm -rf *", "create out"),
        ("if tool; then d=p; else d=q; fi; mkdir $d; cd $d; rm -rf *", "create p, create q"),
        ("for d in gone build; do cd $d; rm -f *.tex docs/*.tex; cd ..; done", "delete ~/docs/thesis.tex"),
        ('cd "$U" && rm -r drafts', DRAFTS),
        ("cd $U && rm -r docs", "delete ~/docs/"),
    ],
)
def test_a_change_of_folder_may_fail(box, text, expected):
    assert foreseen(box, text) == listed(expected)


@pytest.mark.parametrize("text", ["popd", "pushd", "pushd +1", "cd -"])
def test_going_back_to_where_an_earlier_call_was_ends_in_an_unknown_folder(box, text):
    assert effects_of(box, text).cwd is None


def test_going_up_from_a_link_differs_for_cd_and_for_programs(box):
    link_folder(box.project / "link", box.home / "docs")
    box.write("~/a.log")
    assert foreseen(box, "cd link; rm ../a.log; cd ..; rm b.log") == {"delete ~/a.log", "delete b.log"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tool && rm notes.txt || rm -r drafts", f"{NOTES}, {DRAFTS}"),
        ("if tool; then f=a.log; else f=b.log; fi; rm $f", LOGS),
        ("f=a.log; tool && f=b.log; rm $f", LOGS),
        ("case $U in a) rm a.log;; *) rm b.log;; esac", LOGS),
        ("while tool; do rm a.log; done; rm b.log", LOGS),
        ("f=a.log; while tool; do rm -f $f; f=b.log; done", LOGS),
        ("for f in a.log b.log; do tool && break; done; rm $f", LOGS),
        ("select f in a.log b.log; do rm $f; done", LOGS),
        ('f=$(tool >&2 && echo a.log || echo b.log); rm "$f"', LOGS),
        ("set -e; d=drafts; trap 'rm -r $d' EXIT; tool; d=build", f"{DRAFTS}, delete build/"),
        ("trap 'rm $f' ERR; f=a.log; tool; f=b.log; tool; f=notes.txt", LOGS),
        ("tool && mv drafts/* src; rm -r drafts", f"move drafts/plan.md, move src/plan.md, {DRAFTS}"),
        ("(tool || exit; mv drafts/* src); rm -r drafts", f"move drafts/plan.md, move src/plan.md, {DRAFTS}"),
        ("tool || exit; mv drafts/* src; rm -r drafts", "move drafts/plan.md, move src/plan.md, delete drafts"),
        ("n=0; for f in $(tool); do ((++n > 50)) && rm notes.txt; done", NOTES),
        ("for ((i = 0; i < 99999; i++)); do ((i == 90000)) && rm notes.txt; done", NOTES),
        ("while :; do sleep 1; done; rm notes.txt", NOTES),
        ("retry() { tool || retry; }; retry; rm notes.txt", NOTES),
        ("eval 'if'; rm notes.txt", NOTES),
        ("rm notes.txt\nif", NOTES),
    ],
)
def test_what_may_run_counts_as_running(box, text, expected):
    assert foreseen(box, text) == listed(expected)


@pytest.mark.parametrize(
    ("text", "expected", "unbounded"),
    [
        ('rm -rf "$U"', "", True),
        ('rm -rf "$U"drafts', DRAFTS, True),
        ("rm -f $U*.log", LOGS, True),
        ('rm -f "$(tool)"*.log', LOGS, True),
        ('for f in "$U"*.log; do rm "$f"; done', LOGS, True),
        ('bash -c "U=x; rm -f $U*.log"', LOGS, True),
        ("x=1; bash -c 'rm -f $x*.log'", LOGS, True),
        ("rm -rf drafts/$U", f"{DRAFTS}, delete drafts/?", False),
        ("$U rm notes.txt", NOTES, False),
        ("rm -rf ${U:-drafts}", DRAFTS, True),
        (": ${A:=1} ${B:=1} ${C:=1} ${D:=1} ${E:=1}; F=${F:-1}; G=${G:-drafts}; rm -r $G", DRAFTS, True),
        ('rm -f "${U:?}"*.log', "", True),
        ("set -u; rm -f $U*.log", "", True),
        ('[ -n "$U" ] && rm -f "$U"*.log', "", True),
        ('if [[ -z $U ]]; then exit 1; fi; rm -f "$U"*.log', "", True),
        ('[ -n "$U" ] && echo set; rm -f "$U"*.log', LOGS, True),
        ('[ -n "$V" ] && rm -f "$U"*.log', LOGS, True),
        ('tool | while read -r f; do rm -f "$f"*.log; done', "", True),
        ("unset U; rm -f $U*.log", LOGS, False),
        ("unset U; rm -f ${U:?}*.log", "", False),
        ("d=drafts/$RANDOM; cd $d && rm -rf *; rm -rf $d drafts/$$", "", False),
        ("((RANDOM % 2)) && [ $RANDOM -gt 9 ] && rm -r drafts", DRAFTS, False),
        ("cd drafts/$(date +%s)-old && rm -rf *", "", False),
        ('tool && d=$(mktemp -d); rm -rf "$d"', "", False),
        ('tool && d=$(mktemp -d)/; rm -f "$d"*.log', LOGS, False),
        ("rm -f drafts$$ drafts$RANDOM.md", "", False),
    ],
)
def test_an_unknown_variable_may_be_empty_unless_that_was_ruled_out(box, text, expected, unbounded):
    effects = effects_of(box, text)
    assert summary(box, effects) == listed(expected)
    assert any(risk.rule is Rule.UNBOUNDED for risk in effects.risks) == unbounded


@pytest.mark.parametrize(
    "text",
    ['eval "$U"', "$U", "source gone.sh", 'bash -c "ls $U"', "alias ls=rm", "trap : DEBUG", "echo ${a b}", "echo 'a"],
)
def test_what_cannot_be_followed_is_incomplete(box, text):
    assert not effects_of(box, text).complete


@pytest.mark.parametrize(("text", "asks"), [("rm 'a", True), ("eval 'rm (a'", True), ("echo 'a", False)])
def test_text_that_cannot_be_parsed_is_a_concern_if_it_names_a_destructive_program(box, text, asks):
    assert [risk.rule for risk in effects_of(box, text).risks] == [Rule.UNPARSED] * asks


def test_the_temporary_folder_is_known_without_its_variable(box):
    box.write("~/../tmp/a.log")
    locations = replace(box.locations, env={"HOME": str(box.home)})
    effects = foresee(Run('rm "${TMPDIR:-.}/a.log"'), str(box.project), locations)
    assert (summary(box, effects), effects.risks) == ({"delete a.log", "delete $TMP/a.log"}, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [("rm **/*.log", LOGS), ("f='my file'; rm $f", "delete my file"), ("bash -c 'rm **/*.log'", "")],
)
def test_where_the_host_uses_zsh_its_reading_counts_too(box, text, expected):
    assert summary(box, effects_of(box, text, zsh=True)) == listed(expected)


def test_what_a_sourced_script_does_is_credited_to_it(box):
    script = box.write("tools/env.sh", 'here=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)\nrm a.log\n')
    effects = effects_of(box, 'source tools/env.sh; rm "$here/b.log"')
    assert [(short(box, one.path), one.script) for one in effects.items] == [("a.log", str(script)), ("b.log", None)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("cd src", "src"), ("(cd src)", "."), ("cd gone", "."), ("tool && cd src", "src"), ("bash -c 'cd src'", ".")],
)
def test_the_folder_that_the_shell_most_likely_ends_in_is_reported(box, text, expected):
    assert short(box, effects_of(box, text).cwd) == expected
