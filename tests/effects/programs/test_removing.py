from tests.support.foresight import effects_of, summary
from tests.support.tables import assert_foreseen, assert_real, rows

DELETES = {
    "rm notes.txt .env": "delete notes.txt, delete .env",
    "rm -f missing.txt": "",
    "rm missing.txt notes.txt": "delete notes.txt",
    "rm drafts": "",
    "rm -d drafts empty": "delete empty",
    "rm -rf drafts": "delete drafts/",
    "rm drafts -R --force": "delete drafts/",
    "rm --recur drafts/": "delete drafts/, incomplete",
    "/bin/rm -fvr -- drafts": "delete drafts/",
    "rm -r empty": "delete empty",
    "rm -rf . ..": "",
    "rm -rf drafts/.": "",
    "rm -rf ''": "",
    "rm -rf drafts --help": "",
    "rm -rf build / missing --version": "",
    "rm -rf drafts ~/Documents": "delete drafts/, delete ~/Documents/",
    "rm -rf ../other-project/../Documents/photos": "delete ~/Documents/photos/",
    "rm -f notes.txt/": "",
    "rm": "",
    "rmdir empty drafts": "delete empty",
    "rm drafts/plan.md && rmdir drafts": "delete drafts/plan.md, delete drafts",
    "mkdir -p empty/a/b && rmdir -p empty/a/b": "create empty/a, create empty/a/b, delete empty",
    "unlink notes.txt": "delete notes.txt",
    "shred -n 1 notes.txt": "overwrite notes.txt",
    "shred -zu ~/Documents/thesis.tex": "overwrite ~/Documents/thesis.tex, delete ~/Documents/thesis.tex",
}
LINKS = {
    "rm shared": "delete shared",
    "rm -rf shared alias.tex": "delete shared, delete alias.tex",
    "rm -rf shared/": "delete ~/Documents/",
    "rm -rf shared/*": "delete ~/Documents/photos/, delete ~/Documents/thesis.tex",
    "rm shared/thesis.tex": "delete ~/Documents/thesis.tex",
    "rm -r shared/../other-project": "delete ~/other-project/",
    "rm shared/": "",
    "shred alias.tex": "overwrite ~/Documents/thesis.tex",
    "ln -s ~/other-project o && rm -rf o/": "create o, delete ~/other-project/",
    "mkdir w && ln -s ~/Documents w/d && rm -rf w": "create w, create w/d",
}
MADE_IN_THE_CALL = {
    "mkdir w && touch w/a && rm -rf w": "create w, create w/a",
    "cp -r drafts w && rm -rf w": "create w/",
    "mkdir w && mv notes.txt w && rm -rf w": "create w, move notes.txt, move w/notes.txt, delete w/, delete notes.txt",
    "mkdir -p drafts && rm -rf drafts": "delete drafts/",
    "mv drafts old; rm -rf drafts": "move drafts/, move old/",
    "mv drafts missing/old; rm -rf drafts": "delete drafts/",
}
NOT_RUN = {
    "rm -ri drafts": "delete drafts/",
    "rimraf drafts 'src/*.py' '!src/app.py'": "delete drafts/, delete src/util.py",
    "del-cli --dry-run drafts": "",
    "trash-empty --dry-run": "",
    "gio remove notes.txt": "delete notes.txt",
    "mkfs.ext4 -L data /dev/sdb1": "unseen-target",
    "wipefs /dev/sdb": "",
    "wipefs -a /dev/sdb": "unseen-target",
    'rm -rf "$(mystery)"': "unbounded-delete, incomplete",
    'rm -f "drafts/$(mystery)"': "delete drafts/?, incomplete",
    'rm -f "src/$(mystery).py"': "delete src/app.py, delete src/util.py, incomplete",
    'rm -rf "$HOME/Documents/$(mystery)"': "delete ~/Documents/?, delete ~/Documents/, incomplete",
    'rm -rf "drafts/$(date +%s)"': "incomplete",
}


@rows(DELETES)
def test_only_what_really_goes_is_deleted(box, command, expected):
    assert_real(box, command, expected)


@rows(LINKS)
def test_a_link_is_followed_only_where_the_program_follows_it(box, command, expected):
    assert_real(box, command, expected)


@rows(MADE_IN_THE_CALL)
def test_what_was_moved_into_a_new_folder_is_lost_with_it(box, command, expected):
    assert_real(box, command, expected)


@rows(NOT_RUN)
def test_other_deleters_and_unknown_names(box, command, expected):
    assert_foreseen(box, command, expected)


def test_the_desktops_trash_is_a_move_and_not_a_delete(box):
    assert "move drafts/" in summary(box, effects_of(box, "trash drafts"))


def test_a_folder_with_a_random_name_is_the_calls_own(box):
    effects = effects_of(box, "d=$TMPDIR/$(openssl rand -hex 4); mkdir $d; rm -rf $d")
    assert [effect.fresh for effect in effects.items if effect.removes] == [True]
    assert not effects.complete
