import os
import shutil
import socket
import sys
import time
from functools import partial

import pytest

from handrail import Opaque, Remove
from handrail.actions import history, rewinds
from handrail.errors import HandrailError
from handrail.history.plans import RewindRequest
from handrail.store import trash as store_trash
from tests.support.agent import Actor
from tests.support.box import link_folder
from tests.support.faults import tree, without_privileges
from tests.support.programs import require
from tests.support.rewinding import git, left, redo, rewind, script, session, trash

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX names, modes or special files")


@pytest.fixture(autouse=True)
def project(box):
    for name in ("a.txt", "b.txt", "d/x.txt", "d/e/y.txt"):
        os.utime(box.write(name, f"mine: {name}\n"), (1e9, 1e9))


def write(name, text="the agent's\n"):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "w") as file:
        file.write(text)


def script_at_own_risk(actor, does):
    """The person agrees that a program may run though not all could be saved."""
    if request := actor.propose(Opaque()).request:
        actor.guard.grant(request, by="test")
        assert actor.propose(Opaque()).allowed
    does()
    actor.finish()


def on_posix(name, *steps):
    return pytest.param(steps, id=name, marks=posix)


def anywhere(name, *steps):
    return pytest.param(steps, id=name)


DEEDS = [
    anywhere("create", (write, "new/deep/n.txt")),
    anywhere("overwrite", (write, "a.txt")),
    anywhere("empty", (write, "a.txt", "")),
    anywhere("delete", (os.remove, "a.txt")),
    anywhere("delete a tree", (shutil.rmtree, "d")),
    anywhere("move a tree", (os.rename, "d", "moved")),
    anywhere("move over", (os.replace, "a.txt", "b.txt")),
    anywhere("swap", (os.rename, "a.txt", "t"), (os.rename, "b.txt", "a.txt"), (os.rename, "t", "b.txt")),
    anywhere("file to folder", (os.remove, "a.txt"), (write, "a.txt/inside")),
    anywhere("folder to file", (shutil.rmtree, "d"), (write, "d")),
    anywhere("large", (write, "a.txt", "x" * 3_000_000)),
    anywhere("read-only", (write, "a.txt"), (os.chmod, "a.txt", 0o444)),
    on_posix("modes", (os.chmod, "a.txt", 0o755), (os.chmod, "d", 0o700)),
    on_posix("file to link", (os.remove, "a.txt"), (os.symlink, "b.txt", "a.txt")),
    on_posix("folder to link", (os.rename, "d", "real"), (os.symlink, "real", "d")),
    on_posix("links that loop", (os.symlink, "q", "p"), (os.symlink, "p", "q"), (os.symlink, ".", "d/self")),
    on_posix("file to pipe", (os.remove, "a.txt"), (lambda path: os.mkfifo(path), "a.txt")),
    on_posix("not UTF-8", (os.rename, "a.txt", "\udcff\udcfe"), (write, "d/\udce9\n")),
]


@pytest.mark.parametrize("calls", ["one call", "a call each"])
@pytest.mark.parametrize("steps", DEEDS)
def test_a_turn_goes_back_and_forth_exactly(box, actor, steps, calls):
    before = tree(box.project, times=True)
    actor.turn()
    for group in [steps] if calls == "one call" else [[step] for step in steps]:
        script(actor, lambda group=group: [does(*args) for does, *args in group])
    after = tree(box.project, times=True)
    for _ in range(2):
        assert (rewind(actor).left, tree(box.project, times=True)) == ([], before)
        assert (redo(actor).left, tree(box.project, times=True)) == ([], after)


def test_each_rewind_goes_one_turn_further_and_each_redo_comes_one_back(box, actor):
    trees = []
    for text in ("one", "two", None):
        actor.turn()
        if text:
            trees.append(tree(box.project))
            actor.write("a.txt", text)
    trees.append(tree(box.project))
    for go, expected in ((rewind, 1), (rewind, 0), (redo, 1), (redo, 2)):
        go(actor)
        assert tree(box.project) == trees[expected]
    with pytest.raises(HandrailError, match="nothing to redo"):
        redo(actor)


def test_an_earlier_turn_goes_back_except_where_a_later_one_built_on_it(box, actor):
    for names in (["a.txt", "b.txt"], ["b.txt"]):
        actor.turn()
        for name in names:
            actor.write(name, f"{len(names)}")
    assert left(actor, rewind(actor, 1)) == {"b.txt": "changed-since"}
    assert [box.path(name).read_text() for name in ("a.txt", "b.txt")] == ["mine: a.txt\n", "1"]


@pytest.mark.parametrize(
    ("agent", "person", "expected"),
    [
        ((write, "a.txt"), (write, "a.txt", "edited"), {"a.txt": "changed-since"}),
        ((write, "a.txt"), (os.remove, "a.txt"), {"a.txt": "changed-since"}),
        ((os.remove, "a.txt"), (write, "a.txt", "anew"), {"a.txt": "changed-since"}),
        ((write, "n/a"), (write, "n/a", "edited"), {"n/a": "changed-since", "n": "not-empty"}),
        ((os.mkdir, "n"), (write, "n/theirs"), {"n": "not-empty"}),
        ((os.rename, "a.txt", "c"), (write, "a.txt", "anew"), {"a.txt": "changed-since", "c": "only-copy"}),
    ],
)
def test_what_the_person_has_changed_since_is_left_alone(box, actor, agent, person, expected):
    script(actor, lambda: agent[0](*agent[1:]))
    person[0](*person[1:])
    before = tree(box.project)
    assert (left(actor, rewind(actor)), tree(box.project)) == (expected, before)


def test_a_redo_leaves_alone_what_the_person_has_changed_since(box, actor):
    script(actor, lambda: [write("a.txt"), write("b.txt")])
    rewind(actor)
    box.write("a.txt", "edited")
    assert left(actor, redo(actor)) == {"a.txt": "changed-since"}
    assert [box.path(name).read_text() for name in ("a.txt", "b.txt")] == ["edited", "the agent's\n"]


def test_a_change_between_calls_is_the_persons_and_is_kept(box, actor):
    actor.write("a.txt", "first")
    box.write("a.txt", "the person's")
    box.write("theirs.txt")
    script(actor, lambda: write("a.txt"))
    assert left(actor, rewind(actor)) == {"a.txt": "changed-between-calls"}
    assert (box.path("a.txt").read_text(), box.path("theirs.txt").exists()) == ("the person's", True)


def test_a_file_edited_since_can_be_moved_aside_and_named(box, actor):
    actor.write("a.txt", "the agent's")
    box.write("a.txt", "edited").rename("aside")
    rewind(actor, None, "a.txt")
    assert box.path("a.txt").read_text() == "mine: a.txt\n"


def test_a_path_limits_the_rewind_and_the_rest_can_follow(box, actor):
    before = tree(box.project)
    script(actor, lambda: [shutil.rmtree("d"), write("a.txt")])
    rewind(actor, None, os.path.join("d", "e"))
    assert set(tree(box.project)) == set(before) - {"d/x.txt"}
    assert (rewind(actor).left, tree(box.project)) == ([], before)


def test_naming_only_where_a_file_was_moved_to_does_not_remove_it(box, actor):
    script(actor, lambda: os.rename("a.txt", "c"))
    assert (left(actor, rewind(actor, None, "c")), box.path("c").exists()) == ({"c": "only-copy"}, True)


def test_a_path_finds_the_latest_turn_that_changed_it(box, actor):
    for name in ("a.txt", "b.txt"):
        actor.turn()
        actor.write(name)
    assert rewind(actor, None, "a.txt").turns[0].id == 1
    with pytest.raises(HandrailError, match="did not change"):
        rewind(actor, 2, "b.txt", "typo")


def test_a_file_outside_the_workspace_comes_back(box, actor):
    thesis = box.write("~/Documents/thesis.tex", "mine")
    actor.write("~/Documents/thesis.tex", "gone")
    rewind(actor)
    assert thesis.read_text() == "mine"


def test_a_call_that_was_never_settled_is_shown_and_goes_back_by_name(box, actor):
    before = tree(box.project)
    actor.propose(Opaque())
    shutil.rmtree("d")
    assert set(left(actor, rewind(actor)).values()) == {"late"} and not box.path("d").exists()
    rewind(actor, None, ".")
    assert tree(box.project) == before
    actor.turn()
    with pytest.raises(HandrailError, match="did not change"):
        rewind(actor, 2, ".")


def test_a_path_reaches_what_a_rewind_left_before_it_reaches_an_earlier_turn(box, actor):
    actor.write("a.txt", "first")
    actor.turn()
    actor.write("b.txt")
    actor.propose(Opaque())
    os.remove("a.txt")
    rewind(actor)
    assert [rewind(actor, None, "a.txt").turns[0].id for _ in range(2)] == [2, 1]
    assert box.path("a.txt").read_text() == "mine: a.txt\n"


def test_looking_at_a_running_call_does_not_make_its_changes_late(box, actor):
    actor.propose(Opaque())
    os.remove("a.txt")
    assert history.shown(session(actor), None).spans
    assert actor.guard.is_open(actor.agent, actor.last)
    actor.finish()
    assert (rewind(actor).left, box.path("a.txt").exists()) == ([], True)


def test_what_changed_while_another_conversation_was_at_work_goes_back_only_by_name(box, actor):
    other = actor.other(conversation="other")
    other.propose(Opaque())
    script(actor, lambda: os.remove("a.txt"))
    assert left(actor, rewind(actor, 2)) == {"a.txt": "contested"}
    rewind(actor, 2, "a.txt")
    assert box.path("a.txt").exists()


@pytest.mark.parametrize("deed", [(os.remove, "d/x.txt"), (write, "d/x.txt"), (write, "d/new")])
@pytest.mark.parametrize("paths", [(), (".",)])
def test_nothing_is_written_or_removed_through_a_link_that_has_appeared(box, actor, deed, paths):
    script(actor, lambda: deed[0](*deed[1:]))
    box.path("d").rename(box.tmp / "d")
    link_folder(box.path("d"), box.tmp / "d")
    before = tree(box.tmp)
    rewind(actor, 1, *paths)
    assert (tree(box.tmp), box.path("d").is_symlink()) == (before, True)


@pytest.mark.parametrize("meanwhile", ["edit", "link"])
def test_a_change_between_the_preview_and_the_answer_stops_everything(box, actor, meanwhile):
    script(actor, lambda: [write("a.txt"), os.remove("d/x.txt")])
    plan = rewinds.plan_rewind(session(actor), RewindRequest())
    if meanwhile == "edit":
        box.write("d/x.txt", "anew")
    else:
        box.path("d").rename(box.tmp / "d")
        link_folder(box.path("d"), box.tmp / "d")
    before = tree(box.project), tree(box.tmp)
    with pytest.raises(HandrailError, match="nothing was changed"):
        rewinds.carry_out(session(actor), plan)
    assert (tree(box.project), tree(box.tmp)) == before


@posix
def test_a_link_that_leaves_the_workspace_comes_back_as_a_link(box, actor):
    box.write("~/Documents/thesis.tex")
    box.path("shared").symlink_to(box.path("~/Documents"))
    before = tree(box.project), tree(box.path("~/Documents"))
    script(actor, lambda: [os.remove("shared"), write("shared/thesis.tex")])
    rewind(actor)
    assert (tree(box.project), tree(box.path("~/Documents"))) == before


@posix
def test_a_socket_in_a_files_place_is_left_alone(box, actor):
    with socket.socket(socket.AF_UNIX) as listener:
        script(actor, lambda: [os.remove("a.txt"), listener.bind("a.txt"), os.remove("b.txt")])
        assert left(actor, rewind(actor)) == {"a.txt": "unreadable"}
    assert box.path("b.txt").exists()


@posix
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([(os.chmod, "a.txt", 0)], {}),
        ([(os.remove, "d/x.txt"), (os.chmod, "d", 0o555)], {}),
        ([(write, "d/e/y.txt"), (os.chmod, "d/e", 0), (os.chmod, "d", 0)], {}),
        ([(write, "n/a"), (os.chmod, "n", 0o500)], {}),
        ([(write, "n", "secret"), (os.chmod, "n", 0)], {"n": "unreadable"}),
    ],
)
def test_modes_that_shut_the_owner_out_do_not_stop_a_rewind(box, steps, expected):
    before = tree(box.project)

    def check():
        actor = Actor(box)
        for does, *args in steps:
            script_at_own_risk(actor, partial(does, *args))
        assert left(actor, rewind(actor)) == expected

    without_privileges(check)
    for name in expected:
        box.path(name).unlink()
    assert tree(box.project) == before


def test_a_damaged_copy_costs_only_its_own_file(box, actor):
    script(actor, lambda: [os.remove("a.txt"), os.remove("b.txt")])
    damaged = "SELECT old_digest FROM changes WHERE path LIKE '%a.txt'"
    actor.guard.store.run(f"UPDATE blobs SET data = x'00' WHERE digest IN ({damaged})")
    assert left(actor, rewind(actor)) == {"a.txt": "damaged"}
    assert box.path("b.txt").exists()


def test_a_file_too_large_to_save_is_reported_or_if_it_was_moved_comes_back(box, actor):
    box.configure("maxFileBytes = 100")
    box.write("deleted", "d" * 200)
    box.write("moved", "m" * 300)
    script_at_own_risk(actor, lambda: [os.remove("deleted"), os.rename("moved", "there")])
    assert left(actor, rewind(actor)) == {"deleted": "not-saved"}
    assert (box.path("moved").read_text(), box.path("there").exists()) == ("m" * 300, False)


TRASHINGS = {
    "a file": ["-a.txt"],
    "a tree": ["-d"],
    "inner, then outer": ["-d/e", "-d"],
    "own work": ["n/new", "-n", "b.txt"],
    "edited first": ["d/x.txt", "d/new", "-d"],
    "made again": ["-d", "d/x.txt", "d/new"],
    "made again twice": ["-d", "d/new", "-d", "d/x.txt"],
    "a file in a tree's place": ["-d", "d"],
}


@pytest.mark.parametrize("steps", TRASHINGS.values(), ids=TRASHINGS)
def test_what_a_turn_trashed_goes_back_and_forth_with_its_other_changes(box, actor, steps):
    before = tree(box.project, times=True)
    for step in steps:
        assert trash(actor, step[1:]) is None if step[0] == "-" else actor.write(step).allowed
    after = tree(box.project, times=True)
    for _ in range(2):
        assert (rewind(actor).left, tree(box.project, times=True)) == ([], before)
        assert (redo(actor).left, tree(box.project, times=True)) == ([], after)


def test_a_trashed_tree_is_renamed_back_and_returns_under_its_own_id(box, actor):
    inode = box.path("d/x.txt").stat().st_ino
    trash(actor, "d")
    entries = store_trash.entries(actor.guard.store)
    rewind(actor)
    assert (box.path("d/x.txt").stat().st_ino, store_trash.entries(actor.guard.store)) == (inode, [])
    redo(actor)
    assert store_trash.entries(actor.guard.store) == entries


def test_one_file_of_a_trashed_tree_can_be_named_and_the_rest_can_follow(box, actor):
    before = tree(box.project)
    trash(actor, "d")
    rewind(actor, None, "d/x.txt")
    assert set(tree(box.path("d"))) == {"x.txt"}
    assert (rewind(actor).left, tree(box.project)) == ([], before)


def test_a_trashed_file_whose_place_is_taken_stays_in_the_trash(box, actor):
    trash(actor, "a.txt")
    box.write("a.txt", "anew")
    assert left(actor, rewind(actor)) == {"a.txt": "taken"}
    assert (box.path("a.txt").read_text(), store_trash.count(actor.guard.store)) == ("anew", 1)


def test_a_redo_does_not_trash_a_tree_that_the_person_has_worked_in(box, actor):
    trash(actor, "d")
    rewind(actor)
    box.write("d/e/y.txt", "edited")
    assert (left(actor, redo(actor)), box.path("d/e/y.txt").read_text()) == ({"d": "changed-since"}, "edited")


def test_the_model_is_told_once_of_each_rewind_and_redo(actor):
    actor.turn("Tidy up.")
    script(actor, lambda: [os.remove("a.txt"), write("new.txt")])
    rewind(actor)
    redo(actor)
    rewound, redone = actor.turn().splitlines()
    assert "'Tidy up.'" in rewound and "a.txt, new.txt (removed)" in rewound and "undid their rewind" in redone
    assert actor.turn() is None


def test_another_workspaces_turn_is_never_the_default(box, actor):
    actor.write("a.txt")
    box.write("~/other/f")
    with pytest.raises(HandrailError, match="nothing to rewind"):
        rewind(actor, folder=box.path("~/other"))


@pytest.fixture
def repository(box):
    require("git")
    box.git("init", "-b", "main")
    box.git("add", ".")
    box.git("commit", "-m", "First")
    box.git("switch", "-c", "side")
    box.write("b.txt", "on the side\n")
    box.write("side/only.txt")
    box.git("add", ".")
    box.git("commit", "-m", "Second")
    box.git("switch", "main")
    for text in ("older", "newer"):
        box.write("a.txt", text)
        box.git("stash", "push", "-m", text)


def refs(box):
    return box.git("stash", "list", "--format=%H %gs"), box.git("branch", "--format=%(refname) %(objectname)")


@pytest.mark.parametrize("command", ["stash drop", "stash clear", "stash pop", "branch -D side"])
def test_a_dropped_stash_or_branch_goes_back_and_forth(box, actor, repository, command):
    before = refs(box), tree(box.project)
    git(actor, *command.split())
    after = refs(box), tree(box.project)
    assert (rewind(actor).left, refs(box), tree(box.project)) == ([], *before)
    assert (redo(actor).left, refs(box), tree(box.project)) == ([], *after)


def test_a_branch_whose_name_is_in_use_again_is_not_moved(box, actor, repository):
    git(actor, "branch", "-D", "side")
    box.git("branch", "side")
    before = refs(box)
    assert ([one.why for one in rewind(actor).left], refs(box)) == (["taken"], before)


@pytest.mark.parametrize("how", ["foreseen", "observed"])
def test_what_followed_head_is_left_to_git(box, actor, repository, how):
    git(actor, "switch", "side") if how == "foreseen" else script(actor, lambda: box.git("switch", "side"))
    actor.write("a.txt", "the agent's")
    done = rewind(actor)
    assert (set(left(actor, done).values()), [ref.name for ref in done.moved]) == ({"git"}, ["HEAD"])
    assert (box.git("status", "--short"), box.git("branch", "--show-current")) == ("", "side\n")


@pytest.mark.parametrize("how", ["foreseen", "observed"])
def test_uncommitted_work_that_git_discarded_comes_back_though_head_moved(box, actor, repository, how):
    box.write("b.txt", "uncommitted")
    command = ("reset", "--hard", "side")
    git(actor, *command) if how == "foreseen" else script(actor, lambda: box.git(*command))
    rewind(actor)
    assert (box.path("b.txt").read_text(), box.path("side/only.txt").exists()) == ("uncommitted", True)


def test_an_edit_that_was_then_committed_goes_back_and_the_commit_stays(box, actor, repository):
    actor.write("b.txt", "the agent's")
    time.sleep(1)  # git logs HEAD by the second
    git(actor, "commit", "-am", "Third")
    assert rewind(actor).moved
    assert (box.git("status", "--short"), box.git("log", "-1", "--format=%s")) == (" M b.txt\n", "Third\n")


def test_nested_repositories_and_worktrees_come_back_and_their_git_is_untouched(box, actor, repository):
    box.git("worktree", "add", "tree", "side")
    box.git("init", "nested")
    box.write("nested/n.txt")
    before = tree(box.project), tree(box.path(".git")), tree(box.path("nested/.git"))
    script(actor, lambda: [os.remove("nested/n.txt"), shutil.rmtree("tree/d")])
    rewind(actor, folder=box.path("nested"))
    assert (tree(box.project), tree(box.path(".git")), tree(box.path("nested/.git"))) == before


@posix
def test_a_workspace_that_was_deleted_with_consent_comes_back_with_its_history(box, actor, repository):
    before = tree(box.project), refs(box)
    box.configure('mode = "undoable"')
    actor.guard.grant(actor.propose(Remove(str(box.project))).request, by="test")
    assert actor.propose(Remove(str(box.project))).allowed
    shutil.rmtree(box.project)
    actor.finish()
    rewind(actor)
    assert (tree(box.project), refs(box)) == before
