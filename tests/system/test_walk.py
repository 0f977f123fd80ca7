import os

from handrail.system import walk
from tests.support.box import link_folder
from tests.support.faults import without_privileges


def test_a_walk_goes_shallowest_first_and_enters_no_link_and_nothing_that_is_refused(box):
    for name in ("a/b/c", "refused/d", "~/outside/e"):
        box.write(name)
    link_folder(box.path("link"), box.home / "outside")
    found = walk.walk(str(box.project), lambda path: not path.endswith("refused"))
    names = [os.path.relpath(path).replace(os.sep, "/") for path, _ in found]
    assert (names[0], sorted(names[1:4]), names[4:]) == (".", ["a", "link", "refused"], ["a/b", "a/b/c"])
    assert sorted(map(os.path.basename, walk.subfolders(str(box.project)))) == ["a", "refused"]


def test_a_folder_that_cannot_be_listed_is_yielded_with_its_error_and_an_absent_one_not_at_all(box):
    closed = box.write("closed/a").parent
    closed.chmod(0)

    def check():
        assert [type(found) for _, found in walk.walk(str(closed))] == [os.stat_result, PermissionError]
        assert list(walk.walk(str(box.path("absent")))) == []

    without_privileges(check)
