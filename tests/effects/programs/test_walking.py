from handrail.effects.programs import syncing, walking
from tests.support.foresight import effects_of, summary
from tests.support.programs import require
from tests.support.tables import assert_foreseen


def test_a_folder_too_large_to_list_is_a_bound(box, monkeypatch):
    monkeypatch.setattr(walking, "MAX_ENTRIES", 0)
    assert_foreseen(box, "find ~/Documents -name '*.png' -delete", "delete ~/Documents/photos/?, incomplete")


def test_many_installed_packages_are_passed_over_but_not_those_of_dsh(box, monkeypatch):
    monkeypatch.setattr(walking, "MAX_PACKAGE_ENTRIES", 0)
    box.write("node_modules/left/index.js")
    assert_foreseen(
        box, "find ~ -name '*.js' -delete", "delete ~/.dsh/profiles/web/node_modules/plugin/index.js, incomplete"
    )


def test_a_mirror_too_large_to_compare_is_a_bound(box, monkeypatch):
    monkeypatch.setattr(syncing, "MAX_COMPARED", 1)
    box.write("empty/photos/new.jpg")
    found = summary(box, effects_of(box, "rsync -a --delete empty/ ~/Documents"))
    assert found == {"delete ~/Documents/thesis.tex", "overwrite ~/Documents/photos/?", "delete ~/Documents/photos/?"}


def test_packing_lists_nothing_until_the_archive_is_unpacked(box, monkeypatch):
    monkeypatch.setattr(walking, "MAX_ENTRIES", 0)
    assert_foreseen(box, "tar czf a.tgz ~/Documents; zip -r a.zip ~/Documents", "create a.tgz, create a.zip")


def test_ripgrep_and_fd_leave_out_what_git_ignores(box):
    require("git")
    box.git("init")
    box.write(".gitignore", "data/\n")
    assert_foreseen(box, "rg -l results | xargs -r rm; fd results -X rm", "")
    assert_foreseen(box, "rg -l --no-ignore results | xargs rm", "delete data/results.csv")
