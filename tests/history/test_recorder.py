import itertools
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from handrail import Edit, Opaque, Run
from handrail.history import changes, points, recorder, results
from handrail.history.recorder import Recorder
from handrail.store import scans
from tests.support.programs import require
from tests.support.rewinding import acting, rewind, script

linux = pytest.mark.skipif(sys.platform != "linux", reason="only there is a watcher trusted")


@pytest.fixture(autouse=True)
def recording(monkeypatch):
    monkeypatch.setattr(recorder, "SETTLE_SECONDS", 0.01)
    monkeypatch.setattr(recorder, "PAUSE_SECONDS", 0.01)
    before = set(threading.enumerate())
    with Recorder():
        yield
    assert set(threading.enumerate()) == before


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def authors(actor, name):
    return [change.author for change in changes.of_path(actor.guard.store, str(actor.box.path(name)))]


@pytest.fixture
def scopes(monkeypatch):
    seen, scan = [], scans.scan_root
    monkeypatch.setattr(scans, "scan_root", lambda *args: seen.append(args[-1]) or scan(*args))
    return seen


@linux
def test_each_save_of_the_persons_is_kept_without_any_event(box, actor):
    actor.turn()
    for count in (1, 2):
        box.write("deep/notes", f"draft {count}")
        soon(lambda count=count: authors(actor, "deep/notes") == ["person"] * count)


@linux
def test_a_call_looks_only_at_what_changed_and_a_message_at_everything(box, actor, scopes):
    for name in ("a/f", "b/f"):
        box.write(name)
    actor.turn()
    script(actor, box.path("a/f").unlink)
    actor.turn()
    first, *between, last = [scope.changed for scope in scopes if not scope.sparse]
    assert (first, set().union(*between), last) == (None, {str(box.path("a"))}, None)


@linux
def test_after_a_point_has_failed_the_next_looks_at_everything(box, actor, monkeypatch):
    box.write("a/f", "old")
    actor.turn()
    with monkeypatch.context() as patch:
        patch.setattr(scans, "scan_root", lambda *_: 1 / 0)
        box.write("a/f", "mine")
        assert not actor.write("b").allowed
    script(actor, box.path("a/f").unlink)
    rewind(actor)
    assert box.path("a/f").read_text() == "mine"


def test_what_did_not_fit_is_finished_in_the_background(box, actor, monkeypatch):
    monkeypatch.setattr(points, "_SECONDS", {points.Cause.START: 0})
    box.write("node_modules/patched.js", "mine")
    actor.guard.begin_conversation(actor.agent, str(box.project))
    soon(lambda: actor.guard.store.value("SELECT 1 FROM points WHERE cause = 'background'"))
    monkeypatch.setattr(points, "_SECONDS", {points.Cause.BEFORE_CALL: 0})
    script(actor, box.path("node_modules/patched.js").unlink)
    rewind(actor)
    assert box.path("node_modules/patched.js").read_text() == "mine"


@linux
def test_a_rewind_is_its_own_author_whoever_takes_the_point(box, actor):
    box.write("a")
    script(actor, box.path("a").unlink)
    rewind(actor)
    actor.turn()
    assert authors(actor, "a") == ["agent", "rewind"]


@linux
def test_nothing_is_looked_at_while_nothing_changes(box, actor, scopes):
    actor.turn()
    time.sleep(0.2)
    assert len(scopes) == 1


@pytest.mark.parametrize("name", ["notes", "~/Documents/notes"])
def test_what_the_person_saves_while_the_hosts_prompt_waits_is_where_a_rewind_stops(box, actor, monkeypatch, name):
    monkeypatch.setattr(results, "STOOD_SECONDS", 0)
    path = box.write(name, "old")
    assert actor.propose(Edit(str(path), "the agent's")).allowed
    actor.guard.prompted(actor.agent)
    path.write_text("an hour of writing")
    saved = "SELECT 1 FROM changes JOIN blobs ON digest = new_digest WHERE size = 18"
    soon(lambda: actor.guard.store.value(saved))
    box.write("~/draft", "the agent's").replace(path)  # in one step: here even an emptied file would have "stood"
    actor.finish()
    rewind(actor)
    assert path.read_text() == "an hour of writing"


@linux
def test_a_write_that_no_watcher_sees_is_saved_by_the_next_turn_in_every_root(box, actor):
    path, added = box.write("~/added/a", "old"), (str(box.path("~/added")),)
    os.link(path, box.tmp / "twin")
    for does in (lambda: None, path.unlink):
        actor.turn()
        assert actor.propose(Opaque(), added_folders=added).allowed
        does()
        actor.finish()
        (box.tmp / "twin").write_text("through another name")
    rewind(actor)
    assert path.read_text() == "through another name"


@pytest.mark.skipif(sys.platform == "win32", reason="needs cat")
def test_the_first_save_after_a_job_has_ended_is_the_persons(box, actor):
    assert actor.propose(Run("./serve &")).allowed
    with subprocess.Popen([require("cat")], stdin=subprocess.PIPE):
        actor.finish()
        assert actor.guard.store.value("SELECT count(*) FROM activities") == 1
    soon(lambda: not actor.guard.store.value("SELECT count(*) FROM activities"))
    box.write("notes")
    actor.turn()
    assert authors(actor, "notes") == ["person"]


@pytest.mark.slow
def test_eight_agents_in_threads_each_get_their_own_deletions_back(box):
    names = {str(agent): [f"f{agent}-{number}" for number in range(5)] for agent in range(8)}
    for name in itertools.chain(*names.values()):
        box.write(name, name)

    def delete(conversation, actor):
        actor = actor.other(conversation=conversation)
        actor.turn()
        for name in names[conversation]:
            assert actor.shell(f"./tool {name}", box.path(name).unlink).allowed
        return actor.guard.current(actor.agent, str(box.project)).turn

    with ThreadPoolExecutor(8) as pool:
        turns = list(pool.map(lambda conversation: acting(box, partial(delete, conversation)), names))
    for turn, own in zip(turns, names.values(), strict=True):
        plan = acting(box, partial(rewind, turn=turn))
        assert ([os.path.basename(step.path) for step in plan.steps], plan.left) == (own, [])
