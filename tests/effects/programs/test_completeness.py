"""A result is complete only if the program, its options, its variables and its shell are all known."""

import shutil
import sys

import pytest

from handrail.effects.programs import FAMILIES, _must_list_options, _programs_of
from handrail.effects.programs.readers import _PLAIN
from tests.support.foresight import SYSTEM_PATH, effects_of, short, summary
from tests.support.programs import require
from tests.support.tables import assert_foreseen, assert_real, rows

GONE = "delete drafts/, incomplete"
OPTIONS = {
    "mv --target drafts notes.txt": "move notes.txt, move drafts/notes.txt, incomplete",
    "cp --t shared README.md": "create ~/Documents/README.md, incomplete",
    "sort --o notes.txt README.md": "overwrite notes.txt, incomplete",
    "sort --outp=shared/thesis.tex README.md": "overwrite ~/Documents/thesis.tex, incomplete",
    "sed --in s/a/b/ notes.txt": "modify notes.txt, incomplete",
    "rm --r --no-preserve-root drafts": GONE,
    "echo x | xargs --process-slot-var SLOT rm -rf drafts": GONE,
    "env --ignore-signal rm -r drafts": GONE,
    "nice --adj 5 rm -r drafts": GONE,
    "timeout --kill 1 5 rm -r drafts": GONE,
}
VARIABLES = {
    "echo 'rm -r drafts' > $TMPDIR/rc; BASH_ENV=$TMPDIR/rc bash -c true": f"create $TMP/rc, {GONE}",
    "export PAGER=./show; man ls": "incomplete",
    "LD_PRELOAD=./hook.so cat notes.txt": "incomplete",
    "env TAR_OPTIONS=--remove-files tar cf a.tar drafts": "create a.tar, incomplete",
    "PATH=/opt/tools:$PATH; rm -r drafts": GONE,
    "hash -p ./tidy ls; ls": "incomplete",
    "LC_ALL=C PAGER=cat name=x sort notes.txt": "",
    "NOT_EXPORTED=./tidy; ls": "",
}
STARTED = {
    "arch -arm64 rm -r drafts": GONE,
    "arch -arch x86_64 -e A=1 rm -r drafts": GONE,
    "arch": "",
    "parallel --results out rm -r {} ::: drafts": GONE,
    "$SHELL -c 'rm -r drafts'": "delete drafts/",
    "\"$BASH\" -c 'rm -r drafts'": "delete drafts/",
    "exec 3<<<'rm -r drafts'; source /dev/fd/3": GONE,
    "bash /dev/fd/0": "incomplete",
    "zsh -c 'all=(notes.txt README.md); rm $all'": "delete notes.txt, delete README.md, incomplete",
    "echo 'rm -r drafts' > $TMPDIR/a.zsh; $TMPDIR/a.zsh": f"create $TMP/a.zsh, {GONE}",
    "fish -c 'rm -r drafts'": GONE,
    "ghost run": "incomplete",
    "rm2 -r drafts": "incomplete",
    "grm -r drafts": "delete drafts/",
}
UNDER_ZSH = {
    "all=(notes.txt README.md); rm $all": {"delete notes.txt", "delete README.md"},
    "all=(notes.txt README.md); rm ${all[1]}": {"delete notes.txt"},
    "echo x >! ~/.ssh/id_ed25519": {"overwrite ~/.ssh/id_ed25519"},
    "echo x >>! notes.txt": {"modify notes.txt"},
    "echo *(e:'rm $REPLY':)": set(),
}


@rows(OPTIONS)
def test_an_option_that_is_not_listed_is_incomplete_and_still_foreseen(box, command, expected):
    assert_real(box, command, expected)


@rows(VARIABLES)
def test_a_variable_that_may_change_what_a_program_does_is_incomplete(box, command, expected):
    assert_foreseen(box, command, expected)


@rows(STARTED)
def test_what_starts_a_command_is_known_by_its_whole_name(box, command, expected):
    assert_foreseen(box, command, expected)


def test_no_program_that_can_write_is_complete_with_an_option_that_nobody_listed(box):
    never_write = {*_PLAIN.split(), "rg", "seq", "date", "tac"}
    names = {name for family in FAMILIES for name in _programs_of(family) if _must_list_options(name)} - never_write
    assert len(names) > 100
    assert {name for name in names if effects_of(box, f"env {name} --made-up notes.txt").complete} == set()


@pytest.mark.parametrize("name", ["test", "test2", "build/sum", "gcat", "rm", "true.exe"])
def test_a_projects_own_program_is_not_taken_for_the_systems(box, name):
    box.write(name, b"\x7fELF\0")
    effects = effects_of(box, f"./{name} notes.txt")
    assert (effects.complete, effects.items, effects.risks) == (False, (), ())
    assert effects.named == (str(box.path("notes.txt")),)


@pytest.mark.parametrize("folder", ["tools", "~/.cargo/bin", "node_modules/.bin"])
def test_a_known_program_outside_the_systems_folders_is_followed_but_incomplete(box, folder):
    shutil.copy(require("rm"), box.write(f"{folder}/rm"))
    effects = effects_of(box, "rm -r drafts", env={"PATH": f"{box.path(folder)}:{SYSTEM_PATH}"})
    assert (summary(box, effects), effects.complete) == ({"delete drafts/"}, False)


def test_a_script_of_the_project_that_hides_a_system_program_is_read(box):
    box.write("tools/ls", "#!/bin/sh\nrm -r drafts\n")
    effects = effects_of(box, "ls", env={"PATH": f"{box.path('tools')}:{SYSTEM_PATH}"})
    assert (summary(box, effects), effects.only_reads) == ({"delete drafts/"}, False)


def test_what_a_doubted_command_names_is_saved(box):
    effects = effects_of(box, "find . -name x | xargs sort --made-up ~/Documents/thesis.tex ~/other-project")
    assert [short(box, path) for path in effects.named] == ["~/Documents/thesis.tex"]
    assert {short(box, path) for path in effects.visited} == {".", "~/other-project"}


@pytest.mark.parametrize("first", ["hash -p ./tidy cat", "alias cat=./tidy"])
def test_once_a_name_may_start_something_else_what_it_is_given_is_saved(box, first):
    assert str(box.path("~/Documents/thesis.tex")) in effects_of(box, f"{first}\ncat ~/Documents/thesis.tex").named


@rows(UNDER_ZSH)
def test_under_zsh_all_but_reading_is_incomplete_and_still_foreseen(box, command, expected):
    effects = effects_of(box, command, zsh=True)
    assert (summary(box, effects), effects.complete) == (expected, False)


def test_on_macos_a_source_with_a_slash_is_copied_by_its_content(box, monkeypatch):
    box.write("drafts/app.py")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert_foreseen(box, "cp -R drafts/ src", "overwrite src/app.py, create src/plan.md, incomplete")
