import pytest

from handrail.guard import surroundings
from tests.support.foresight import short


def saved(box, *folders):
    paths = [str(box.path(folder)) for folder in folders]
    return sorted(short(box, path) for path in surroundings.files_in(paths, str(box.project), str(box.home)))


def test_a_folder_outside_the_workspace_is_saved_without_what_can_be_made_again(box):
    for name in ("main.py", "src/.env", "node_modules/a.js", "node_modules/b.js"):
        box.write(f"~/other/{name}")
    assert saved(box, "~/other") == ["~/other/main.py", "~/other/src/.env"]


@pytest.mark.parametrize("folder", ["src", "~/.cache", "~/"])
def test_the_workspace_the_home_and_its_hidden_folders_are_left_out(box, folder):
    box.write(f"{folder}/file".replace("//", "/"))
    assert saved(box, folder) == []


def test_a_file_that_is_too_large_leaves_room_for_the_others(box, monkeypatch):
    monkeypatch.setattr(surroundings, "MAX_BYTES", 10)
    box.write("~/other/large", "x" * 11)
    box.write("~/other/deep/small")
    assert saved(box, "~/other") == ["~/other/deep/small"]
