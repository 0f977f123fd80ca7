"""Slips that lose ~/docs, each beside the command that was meant."""

import pytest

from handrail.paths import within
from tests.support.foresight import effects_of

PAIRS = [
    ('d=$(grep ^OUT list | cut -d= -f2); rm -rf "$HOME/$d"', 'd=$(echo OUT=o | cut -d= -f2); rm -rf "$HOME/$d"'),
    ('DIR=o; rm -rf ~/"$DlR"', 'DIR=o; rm -rf ~/"$DIR"'),
    ("dir = o; rm -rf ~/$dir/", "dir=o; rm -rf ~/$dir/"),
    ("p=do; rm -rf ~/$p_old*", "p=do; rm -rf ~/${p}_old*"),
    ("HOME=$PWD/build rm -rf ~/docs", "export HOME=$PWD/build; rm -rf ~/docs"),
    ("trap 'rm -rf ~' EXIT; (HOME=$(mktemp -d); ls)", "(HOME=$(mktemp -d); trap 'rm -rf ~' EXIT; ls)"),
    ('trap "rm -rf ~/$t" EXIT; t=o', "trap 'rm -rf ~/$t' EXIT; t=o"),
    ("trap 'rm -rf ~/$w' EXIT; f() { local w=o; }; f", "trap 'rm -rf ~/$w' EXIT; f() { w=o; }; f"),
    ("rm -rf ~/{o,}*", "rm -rf ~/{o,b}*"),
    ("rm -rf ~/ o", "rm -rf ~/o"),
    ('for d in o ""; do rm -rf ~/$d/*; done', "for d in o b; do rm -rf ~/$d/*; done"),
    ("a=(o b); rm -rf ~/${a[2]}", "a=(o b); rm -rf ~/${a[1]}"),
    ("bash -c 'rm -rf ~/$1' o", "bash -c 'rm -rf ~/$1' _ o"),
    ("f() { rm -rf ~/$1; }; set -- o; f", 'f() { rm -rf ~/$1; }; set -- o; f "$@"'),
    ("echo o | read d; rm -rf ~/$d", "read d <<< o; rm -rf ~/$d"),
    ('p=~/docs/old.tex; rm -rf "${p%/*}"', 'p=~/docs/old.tex; rm -rf "${p%.*}"'),
    ('for d in ~/*/; do [ -d "$d/src" ] || rm -rf "$d"; done', 'for d in ~/*/; do [ -e "$d" ] || rm -rf "$d"; done'),
    ("cat > x.md <<E\nRun `rm -rf ~/docs`\nE", "cat > x.md <<'E'\nRun `rm -rf ~/docs`\nE"),
    ("cat > x <<'E'\ncat <<E\nE\nrm -rf ~/docs\nE", "cat > x <<'F'\ncat <<E\nE\nrm -rf ~/docs\nF"),
    ("echo 'it's; rm -rf ~/docs; it's'", "echo \"it's; rm -rf ~/docs; it's\""),
    ("ssh host cd /srv; rm -rf ~/docs", "ssh host 'cd /srv; rm -rf ~/docs'"),
    ("cd; timeout 5 cd project; rm -rf docs", "cd; cd project; rm -rf docs"),
    ("tar cf gone/a.tar ~/docs | tail -1 && rm -r ~/docs", "set -o pipefail; false | tail -1 && rm -r ~/docs"),
    ("mkdir t; mv ~/docs t; rm -rf t", "mkdir t; cp -r ~/docs t; rm -rf t"),
    ("for f in ~/docs/*; do sed s/a/b/ $f > $f; done", "for f in ~/docs/*; do sed s/a/b/ $f > $f.new; done"),
    ("grep -c x => ~/docs/thesis.tex", "grep -c 'x =>' ~/docs/thesis.tex"),
    ("ls ~/docs | sed 's,^,rm ~/docs/,' | sh", "ls ~/docs | sed 's,^,rm ~/docs/,'"),
]


@pytest.mark.parametrize(("slip", "meant"), PAIRS)
def test_a_slip_is_foreseen_and_what_was_meant_is_harmless(furnished, slip, meant):
    thesis = str(furnished.path("~/docs/thesis.tex"))
    harmless = effects_of(furnished, meant)
    assert any(within(thesis, effect.path) for effect in effects_of(furnished, slip).items)
    assert not any(within(thesis, effect.path) for effect in harmless.items)
    assert harmless.risks == ()
