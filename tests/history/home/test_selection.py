import os
import sys
import time

import pytest

from handrail.history.home import layout, selection
from tests.support import homes
from tests.support.box import link_folder

KEPT = [
    ".bashrc",
    ".config/nvim/init.lua",
    ".claude/skills/mine/SKILL.md",
    ".claude/skills/cache/SKILL.md",
    ".claude/projects/-home-dev-x/memory/MEMORY.md",
    ".codex/memories/notes.md",
    ".local/bin/deploy",
    ".local/share/shop/app.db",
    "Documents/logs/trip.log",
    "Documents/build/plan.txt",
    "Documents/tokens.txt",
    "LibraryManagement/Caches/books.csv",
    "Library/Application Support/Notes App/notes.json",
    "AppDataScience/run.py",
    "go/src/mine/main.go",
    "untagged/data.csv",
]
LEFT_OUT = {
    ".cache/pip/a": layout.CACHE,
    ".config/Code/GPUCache/data_0": layout.CACHE,
    ".config/app/logs/main.txt": layout.CACHE,
    "tagged/data.csv": layout.CACHE,
    "Library/Caches/a": layout.CACHE,
    ".cargo/registry/src/a.rs": layout.TOOLS,
    "go/pkg/mod/a.go": layout.TOOLS,
    "envs/any-name/lib/a.py": layout.TOOLS,
    ".mozilla/firefox/places.sqlite": layout.PROFILE,
    ".config/new-browser/Default/History": layout.PROFILE,
    "Post/cur/1": layout.PROFILE,
    ".bash_history": layout.BUSY,
    ".claude/projects/-home-dev-x/session.jsonl": layout.BUSY,
    ".claude.json.backup": layout.BUSY,
    ".codex/sessions/2026/a.jsonl": layout.BUSY,
    "Library/Containers/app/a": selection.SYSTEM,
    "other/node_modules/left/index.js": selection.GENERATED,
    "Videos/holiday.txt": selection.EXCLUDED,
    "Documents/disk.iso": selection.EXCLUDED,
}
MARKS = {
    "tagged/CACHEDIR.TAG": layout.CACHE_SIGNATURE,
    "untagged/CACHEDIR.TAG": "This is not the signature.",
    "envs/any-name/pyvenv.cfg": "",
    ".config/new-browser/Local State": "",
    "Post/new/1": "",
    "Post/tmp/1": "",
    "Library/Preferences/a.plist": "",
}


def test_work_is_copied_and_what_programs_make_again_is_not_and_explain_says_why(box, actor):
    box.configure('homeExclude = ["~/Videos", "*.iso"]\n')
    for name, content in ({name: f"<{name}>" for name in (*KEPT, *LEFT_OUT)} | MARKS).items():
        box.write(f"~/{name}", content)
    actor.turn()
    content = homes.all_content(actor.guard.store)
    assert [name for name in (*KEPT, *LEFT_OUT) if f"<{name}>".encode() in content] == KEPT
    assert {name: homes.why(actor, f"~/{name}") for name in KEPT} == dict.fromkeys(KEPT, "")
    assert {name: homes.why(actor, f"~/{name}").rpartition(": ")[2] for name in LEFT_OUT} == LEFT_OUT


def test_a_pattern_that_is_added_or_taken_away_applies_to_folders_in_which_nothing_has_changed(box, actor):
    homes.aged(box.write("~/Documents/diary.txt"), 60)
    found = []
    for patterns in ("[]", '["diary.*"]', "[]"):
        box.configure(f"homeExclude = {patterns}\n")
        time.sleep(0.06)  # so that the file's stamp is trusted
        found.append(homes.save(actor).files)
    assert found == [2, 1, 2]  # with config.toml


def test_a_link_is_kept_as_a_link_and_not_followed(box, actor):
    (outside := box.root / "outside").mkdir()
    (outside / "a").write_text("<outside>")
    link_folder(box.path("~/elsewhere"), outside)
    actor.turn()
    assert homes.why(actor, "~/elsewhere") == "" and b"<outside>" not in homes.all_content(actor.guard.store)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second volume")
def test_another_volume_is_left_out(box):
    chosen = selection.Selection(selection.Rules(home=str(box.home)))
    assert chosen.why_left_out(str(box.path("~/mounted")), os.stat("/proc")) == selection.OTHER_VOLUME


def test_with_save_home_off_nothing_of_it_is_saved(box, actor):
    box.configure("saveHome = false\n")
    assert homes.turn(actor, box.write("~/Documents/a.txt", "<mine>").unlink) is None
    assert b"<mine>" not in homes.all_content(actor.guard.store)
    assert "saveHome is off" in homes.why(actor, "~/.config/handrail/config.toml")
