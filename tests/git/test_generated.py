import pytest

from handrail.git import generated
from tests.support.programs import require


@pytest.mark.parametrize(
    ("name", "ignore", "tracked", "folder", "kind"),
    [
        ("data/set.csv", "data/", False, None, None),
        ("build", "build", False, None, None),
        ("build/a.o", "build/", False, "build", "output"),
        ("build/a.o", "/build/*", False, "build", "output"),
        ("src/dist/node_modules/a.js", "dist", False, "src/dist", "output"),
        ("build/make.py", "", False, None, None),
        ("build/make.py", "build/", True, None, None),
        ("build/dist/make.py", "dist/", True, None, None),
        ("src/target/deep/a.rs", "/target", False, None, None),
        ("target/CACHEDIR.TAG", "", False, "target", "output"),
        ("node_modules/x/a.js", "", False, "node_modules", "dependencies"),
        ("node_modules/x/a.js", "node_modules", True, None, None),
        ("src/__pycache__/a.pyc", "", False, "src/__pycache__", "cache"),
        ("venv/pyvenv.cfg", "", False, "venv", "dependencies"),
    ],
)
def test_a_name_makes_a_folder_generated_only_if_git_agrees(box, name, ignore, tracked, folder, kind):
    require("git")
    box.git("init", "-q")
    box.write(".gitignore", ignore)
    path = str(box.write(name))
    if tracked:
        box.git("add", "-f", name)
    found = generated.folder_of(path)
    assert (found, found and generated.kind_of(found)) == (folder and str(box.path(folder)), kind)
    assert generated.among([path]) == ({path} if folder else set())


@pytest.mark.parametrize("has_repository", [False, True])
@pytest.mark.parametrize(("name", "sure"), [("build/a", False), ("node_modules/a", True), ("venv/pyvenv.cfg", True)])
def test_without_git_only_a_sure_name_or_a_marker_counts(box, monkeypatch, has_repository, name, sure):
    monkeypatch.setenv("PATH", "")
    if has_repository:
        box.write(".git/HEAD")
    assert bool(generated.folder_of(str(box.write(name)))) == sure


@pytest.mark.parametrize(
    "change", [lambda box: box.write(".gitignore", "# nothing"), lambda box: box.git("add", "-f", "build/a.o")]
)
def test_the_answer_follows_git(box, change):
    box.git("init", "-q")
    box.write(".gitignore", "build")
    folder = str(box.write("build/a.o").parent)
    assert generated.kind_of(folder)
    change(box)
    assert not generated.kind_of(folder)


def test_a_repository_in_a_generated_folder_is_not_generated(box):
    box.git("init", "-q", "node_modules/mine")
    assert not generated.folder_of(str(box.write("node_modules/mine/a.js")))
