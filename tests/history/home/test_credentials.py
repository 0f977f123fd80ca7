import sys

import pytest

from handrail.history.home import routine
from handrail.policy import protected
from handrail.store import blobs
from tests.support import homes
from tests.support.box import link_folder

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n"
BY_NAME = ["other/.env", "other/.env.local", "Documents/server.pem", "Downloads/id_rsa", ".config/app/token.json"]
BY_CONTENT = {
    "Documents/backup.txt": KEY,
    "Downloads/service-account.json": '{"private_key": "-----BEGIN PRIVATE KEY-----',
    "Documents/putty.txt": "PuTTY-User-Key-File-3: ssh-ed25519\n",
    "Documents/age.txt": "AGE-SECRET-KEY-1",
    "Documents/signing.asc": "-----BEGIN PGP PRIVATE KEY BLOCK-----\n",
    "Documents/large.tar": "x" * (2 * blobs.BLOCK - 10) + KEY,
}
BY_MODE = {".private": "", ".config/app/session": "", "other/.hidden/large": "x" * 2 * blobs.SMALL}


@pytest.fixture(autouse=True)
def short_watch(monkeypatch):
    monkeypatch.setattr(routine, "WATCH_SECONDS", 0)


def test_no_kind_of_credential_reaches_the_store(box, actor):
    stores = [path[len(str(box.home)) + 1 :] for path in protected.never_copied(box.locations) if "*" not in path]
    stores = [f"{name}/inside" if name in (".ssh", ".gnupg", ".config/gcloud") else name for name in stores]
    private = BY_MODE if sys.platform != "win32" else {}
    planted = dict.fromkeys([*stores, *BY_NAME, "dotfiles/aws/config"], "") | BY_CONTENT | private
    del planted[".aws"]
    link_folder(box.path("~/.aws"), box.path("~/dotfiles/aws"))

    def plant(version):
        for name, start in planted.items():
            box.write(f"~/{name}", f"{start}SECRET-{version}").chmod(0o600 if name in private else 0o644)

    plant(1)
    box.write("~/Documents/private letter", "ORDINARY").chmod(0o600)
    homes.turn(actor, lambda: [box.write(f"~/{name}", f"{KEY}SECRET-3") for name in planted])
    plant(2)
    homes.save(actor)
    content = homes.all_content(actor.guard.store)
    assert b"ORDINARY" in content and b"SECRET-1" not in content and b"SECRET-2" not in content
    assert b"SECRET-3" not in content
    assert [name for name in planted if not homes.why(actor, f"~/{name}")] == []


@pytest.mark.parametrize(
    ("name", "after", "told"),
    [
        (".ssh/id_ed25519", "new", "id_ed25519 was changed"),
        (".aws/credentials", "", "credentials was emptied"),
        (".netrc", None, ".netrc was deleted"),
        ("other/.env", "new", ".env was changed"),
        ("Documents/backup.txt", "new", "backup.txt was changed"),
        (".claude/.credentials.json", None, ".credentials.json was deleted"),
        (".claude/.credentials.json", "renewed", None),
        (".ssh/id_ed25519", KEY, None),
        (".ssh/known_hosts", KEY + "another host", None),
        (".aws/sso/cache/token.json", "renewed", None),
    ],
)
def test_a_change_to_a_credential_is_told_right_after_the_call(box, actor, name, after, told):
    path = box.write(f"~/{name}", KEY)
    actor.turn()
    homes.run(actor, path.unlink if after is None else lambda: path.write_bytes(after.encode()))
    said = actor.guard.take_notice(actor.agent)
    assert told in said if told else said is None


def test_the_persons_own_change_to_a_credential_is_not_told(box, actor):
    box.write("~/.ssh/id_ed25519", "old")
    box.write("~/.aws/credentials", "old")
    actor.turn()
    box.write("~/.ssh/id_ed25519", "new")
    box.path("~/.aws/credentials").unlink()
    homes.run(actor, lambda: None)
    assert actor.guard.end_turn(actor.agent) is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize("is_routine", [False, True])
def test_a_change_to_a_private_file_is_told_unless_it_changes_between_calls_too(box, actor, is_routine):
    (path := box.write("~/.tool/session", "one")).chmod(0o600)
    actor.turn()
    path.write_text("two" if is_routine else "one")
    said = homes.turn(actor, lambda: path.write_text("three"))
    assert said is None if is_routine else "~/.tool/session was changed" in said


def test_the_env_file_of_an_earlier_workspace_comes_back_from_that_workspaces_history(box, actor):
    env = box.write("~/other/.env", "KEY=1")
    actor.guard.begin_turn(actor.other(conversation="earlier").agent, str(env.parent), "Go on.")
    homes.turn(actor, env.unlink)
    assert homes.rewind(actor) and env.read_text() == "KEY=1"
