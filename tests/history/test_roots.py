import os
import shutil

import pytest

from handrail import Opaque, Run
from handrail.history import roots
from handrail.store import blobs
from handrail.system.identity import identity
from tests.support.box import link_folder
from tests.support.faults import tree
from tests.support.programs import require
from tests.support.rewinding import rewind, script
from tests.support.watching import Conversation

KEY = b"a key that must stay where it is"
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")


def is_stored(store, content):
    return any(content in blobs.read(store, row[0]) for row in store.rows("SELECT digest FROM blobs"))


@pytest.mark.parametrize("how", ["runs in", "added", "linked", "a linked file"])
def test_a_change_in_another_folder_that_the_call_can_reach_is_saved(box, store, how):
    path = box.write("~/other/deep/a", "mine")
    if how == "runs in":
        require("git")
        box.git("init", "-q", str(box.path("~/other")))
    elif how == "linked":
        link_folder(box.path("data"), box.path("~/other"))
    elif how == "a linked file":
        link_folder(box.path("a"), path)
    one = Conversation(box, store)
    added = [box.path("~/other")] if how == "added" else []
    one.run(lambda: path.write_text(""), cwd="~/other/deep" if how == "runs in" else ".", added=added)
    assert one.rows() == [("../other/deep/a", b"mine", b"", "observed")]


@pytest.mark.parametrize("end", ["~/", "~/..", "~/.local/state/handrail"])
def test_a_link_to_the_home_folder_or_to_the_state_makes_no_root(box, store, end):
    link_folder(box.path("link"), box.path(end))
    Conversation(box, store).run(lambda: None)
    assert list(roots.paths(store).values()) == [str(box.project)]


@pytest.mark.parametrize("how", ["renamed", "above it", "copied to another disk"])
def test_a_moved_workspace_keeps_its_history_and_leaves_no_ghost(box, actor, how):
    old, new = box.path("~/code/app"), box.path("~/work/app" if how == "above it" else "~/code/shop")
    for name in ("notes", "README"):
        box.write(f"~/code/app/{name}", name)
    actor.guard.begin_conversation(actor.agent, str(old))
    before = tree(old)
    script(actor, (old / "notes").unlink)
    if how == "copied to another disk":
        shutil.copytree(old, new)
        shutil.rmtree(old)
    else:
        os.rename(*((old.parent, new.parent) if how == "above it" else (old, new)))
    rewind(actor, folder=new)
    assert (tree(new), old.exists()) == (before, False)


def test_a_conversation_goes_on_in_its_renamed_workspace(box, actor):
    script(actor, lambda: box.write("a"))
    os.chdir(box.home)  # Windows renames no folder that a process stands in
    box.project.rename(box.path("~/shop"))
    assert actor.guard.current(actor.agent, str(box.path("~/shop"))).workspace == str(box.path("~/shop"))


@pytest.mark.parametrize("birth", [True, False])
def test_a_new_folder_that_gets_a_deleted_roots_number_has_no_history(box, store, birth):
    Conversation(box, store).run(lambda: box.write("a"))
    new = box.write("~/new/b").parent
    number = identity(str(new)).partition(":")[0]
    store.run("UPDATE roots SET identity = ?", f"{number}:{'1.5' if birth else ''}")
    os.chdir(new)
    shutil.rmtree(box.project)
    roots.follow(store, str(new))
    assert roots.at(store, str(new)) is None


def test_a_workspace_that_the_agent_moved_is_a_change_to_take_back(box, store):
    box.write("a")
    os.chdir(box.home)
    Conversation(box, store).run(lambda: box.project.rename(box.path("~/shop")))
    roots.follow(store, str(box.path("~/shop")))
    assert roots.at(store, str(box.project))


@pytest.mark.parametrize(
    ("real", "link", "command"),
    [
        ("~/.ssh/id_ed25519", None, "./tool ~/.ssh/id_ed25519"),
        ("~/.ssh/id_ed25519", ("keys", "~/.ssh"), "./tool"),
        ("dotfiles/ssh/key", ("~/.ssh", "dotfiles/ssh"), "./tool dotfiles/ssh/key"),
        ("dotfiles/key", ("~/.ssh/key", "dotfiles/key"), "./tool"),
        ("~/keys/key", ("~/.ssh", "~/keys"), "cd ~/keys && ./tool key"),
        ("~/.codex/.env", None, "./tool"),
        ("~/.gemini/.env", None, "./tool"),
        ("~/deploy/prod.pem", None, "./tool ~/deploy/prod.pem"),
        ("~/.netrc", None, "./tool ~/.netrc"),
        ("~/.cursor/projects/a/mcp-auth.json", None, "./tool ~/.cursor/projects/a/mcp-auth.json"),
        ("~/.config/app/token.json", None, "./tool ~/.config/app/token.json"),
    ],
)
def test_a_credential_is_never_copied_on_the_off_chance(box, actor, real, link, command):
    box.write(real, KEY)
    box.write(".env", "the workspace's own")
    if link:
        box.path(link[0]).parent.mkdir(exist_ok=True)
        link_folder(box.path(link[0]), box.path(link[1]))
    actor.turn()
    assert actor.shell(command).allowed
    assert (is_stored(actor.guard.store, KEY), is_stored(actor.guard.store, b"the workspace's own")) == (False, True)


@pytest.mark.parametrize(
    ("name", "start", "mode", "copied"),
    [
        ("~/Documents/backup.txt", b"-----BEGIN OPENSSH PRIVATE KEY-----\n", 0o644, False),
        pytest.param("~/.config/app/session", b"", 0o600, False, marks=posix),
        ("~/.config/app/session", b"", 0o644, True),
        ("~/Documents/letter", b"", 0o600, True),
        ("~/.gemini/settings.json", b"", 0o600, True),
        (".deploy", b"-----BEGIN OPENSSH PRIVATE KEY-----\n", 0o600, True),
    ],
)
def test_a_named_file_is_a_credential_by_its_content_or_mode_too(box, actor, name, start, mode, copied):
    box.configure("saveHome = false")
    box.write(name, start + KEY).chmod(mode)
    assert actor.shell(f"./tool {name}").allowed
    assert is_stored(actor.guard.store, KEY) == copied


def test_a_change_to_a_credential_that_a_call_names_is_told_without_a_copy(box, actor):
    key = box.write("~/.ssh/id_ed25519", KEY)
    actor.shell("./tool ~/.ssh/id_ed25519", lambda: key.write_text("new"))
    assert "id_ed25519, of which there is no copy" in actor.guard.end_turn(actor.agent)


def test_a_foreseen_and_approved_change_to_a_credential_is_saved(box, actor):
    key = box.write("~/.ssh/id_ed25519", KEY)
    actor.guard.grant(actor.write("~/.ssh/id_ed25519").request, by="test")
    assert actor.write("~/.ssh/id_ed25519").allowed
    rewind(actor)
    assert key.read_bytes() == KEY


def test_tokens_in_commands_and_prompts_are_not_kept(box, actor):
    actor.turn("Deploy with API_TOKEN=hunter2hunter2")
    actor.shell("API_TOKEN=hunter2hunter2 ./deploy")
    assert not any(b"hunter2" in path.read_bytes() for path in box.state.glob("handrail.*"))


def test_what_git_does_not_hold_and_cannot_be_saved_is_asked_about_once_for_each_cause(box, actor):
    box.configure("maxFileBytes = 100")
    box.write("model.bin", "m" * 200)
    assert actor.write("other").allowed
    asked = actor.propose(Run("./tool"))
    assert (asked.decision, "model.bin: it is too large" in asked.message) == ("ask", True)
    assert actor.propose(Run("./tool")).decision == "ask"
    actor.guard.grant(asked.request, by="test")
    assert actor.shell("./tool").allowed
    box.write("second.bin", "m" * 300)
    actor.turn()
    assert actor.shell("./another").allowed
    assert actor.other(conversation="next").propose(Opaque()).decision == "ask"


@pytest.mark.parametrize("command", ["mkdir -p .", "touch new", "false && rm notes"])
def test_what_a_misread_call_destroys_comes_back(box, actor, command):
    notes = box.write("notes", "as the message found it")
    actor.turn("Go on")
    notes.write_text("the only copy")
    assert actor.shell(command, notes.unlink).effects.complete
    rewind(actor)
    assert notes.read_text() == "the only copy"
