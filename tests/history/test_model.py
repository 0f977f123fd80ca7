"""Random calls, edits by the person, renames, overflows, prunes and rewinds, against a plain model of the disk.

The model is a dict of names and texts, and a list of who changed what. It knows nothing of points or watchers.
"""

import os
import random
from contextlib import nullcontext
from itertools import pairwise

import pytest

from handrail import Call, Edit, Opaque
from handrail.history import changes, integrity, recorder, retention, watchers
from handrail.history.recorder import Recorder
from handrail.store import blobs
from handrail.store.versions import Kind, same
from handrail.system.watcher import Watcher
from tests.support.rewinding import redo, rewind

NAMES = ["a", "b", "d/a", "d/b", "d/e/a", "build/a", "node_modules/x/a"]
SEEDS = int(os.environ.get("HANDRAIL_TEST_EXAMPLES", "3"))


class World:
    def __init__(self, box, actor, seed):
        self.random, self.actors = random.Random(seed), [actor, actor.other(conversation="second")]
        self.guard, self.top, self.serial = actor.guard, box.path("~/work0"), 0
        self.disk, self.turns = {}, {}  # each turn that stands has its changes, as (name, old, new)
        self.events = []  # (name, author, text), as each must be recorded
        self.unseen = {}  # what the person's changes since the last point replaced
        self.overflows = False
        for name in NAMES:
            self.put(name, self.text("first"))
        for one in self.actors:
            self.guard.begin_conversation(one.agent, str(self.top))

    def text(self, author):
        self.serial += 1
        return f"{author} {self.serial}"

    def put(self, name, text):
        """Change the disk and the model alike. A file arrives whole, so that no point sees half of it."""
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink(missing_ok=True)
            self.disk.pop(name, None)
        else:
            (draft := self.top.parent / "draft").write_text(text)
            draft.replace(path)
            self.disk[name] = text

    def change(self, author, name):
        old = self.disk.get(name)
        self.put(name, None if old and self.random.random() < 0.4 else self.text(author))
        return name, old, self.disk.get(name)

    def saw_the_person(self):
        self.events += [
            (name, "person", self.disk.get(name)) for name, old in self.unseen.items() if old != self.disk.get(name)
        ]
        self.unseen = {}

    def person_edits(self):
        name, old, _ = self.change("person", self.random.choice(NAMES))
        self.unseen.setdefault(name, old)

    def turn(self):
        agent, made = self.random.choice(self.actors).agent, []
        self.guard.begin_turn(agent, str(self.top), "Go on.")
        for number in range(self.random.randint(1, 3)):
            names = self.random.sample(NAMES, self.random.randint(1, 3))
            action = Edit(str(self.top / names[0]), "text") if self.random.random() < 0.4 else Opaque()
            assert self.guard.before_call(Call(agent, str(number), "tool", str(self.top), action)).allowed
            self.saw_the_person()
            made += (own := [self.change("agent", name) for name in names])
            self.events += [(name, "agent", new) for name, _, new in own]
            self.guard.after_call(agent, str(number), ok=True)
            if self.random.random() < 0.3:
                self.person_edits()
        self.guard.end_turn(agent)
        self.saw_the_person()
        self.turns[self.guard.current(agent, str(self.top)).turn] = made

    def rewinds(self):
        """Each file goes back through the turn's changes for as long as each left it as it is then found."""
        if not self.turns:
            return
        turn, before = self.random.choice(list(self.turns)), dict(self.disk)
        wanted = dict(before)
        for name in NAMES:
            for old, new in reversed(_joined([(old, new) for own, old, new in self.turns[turn] if own == name])):
                if wanted.get(name) == new:
                    wanted[name] = old
                elif wanted.get(name) != old:
                    break
        plan = rewind(self.actors[0], turn, folder=self.top)
        self.went_to({name: text for name, text in wanted.items() if text}, plan)
        if plan and self.random.random() < 0.5:
            self.went_to(before, redo(self.actors[0], folder=self.top))
        else:
            del self.turns[turn]

    def went_to(self, disk, plan):
        if plan:
            self.saw_the_person()
        self.events += [(name, "rewind", disk.get(name)) for name in NAMES if disk.get(name) != self.disk.get(name)]
        self.disk = disk
        self.check_disk()

    def renames(self):
        self.top = self.top.rename(self.top.with_name(self.text("work").replace(" ", "")))

    def overflow(self):
        self.overflows = True

    def prunes(self):
        self.guard.store.run("DELETE FROM holds")
        retention.prune(self.guard.store, self.guard.settings)

    def check_disk(self):
        files = (path for path in self.top.rglob("*") if path.is_file())
        assert {path.relative_to(self.top).as_posix(): path.read_text() for path in files} == self.disk

    def check_history(self):
        """A watcher may have seen more of the person's versions than any call did."""
        store = self.guard.store
        for name in NAMES:
            rows = changes.of_path(store, str(self.top / name))
            assert all(same(one.new, later.old) for one, later in pairwise(rows))
            assert all(one.doubt is None and (one.new is None or one.new.kind is Kind.FILE) for one in rows)
            recorded = [(one.author, one.new and blobs.read(store, one.new.digest).decode()) for one in rows]
            expected = [(author, text) for own, author, text in self.events if own == name]
            assert [one for one in recorded if one[0] != "person"] == [one for one in expected if one[0] != "person"]
            assert set(expected) <= set(recorded)
        assert (integrity.verify(store).problems, store.value("SELECT count(*) FROM activities")) == ([], 0)


def _joined(pairs):
    runs = []
    for old, new in pairs:
        runs.append((runs.pop()[0] if runs and runs[-1][1] == old else old, new))
    return [(old, new) for old, new in runs if old != new]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("watched", [False, True])
def test_the_history_and_every_rewind_agree_with_a_plain_model(box, actor, monkeypatch, seed, watched):
    monkeypatch.setattr(recorder, "SETTLE_SECONDS", 0.002)
    monkeypatch.setattr(recorder, "PAUSE_SECONDS", 0.002)

    class Overflowing(Watcher):
        def changes(self):
            changed = super().changes()
            lost, world.overflows = world.overflows, False
            return None if lost else changed

    world = World(box, actor, seed)
    monkeypatch.setattr(watchers, "Watcher", Overflowing)
    steps = [world.turn, world.person_edits, world.rewinds, world.renames, world.overflow, world.prunes]
    with Recorder() if watched else nullcontext():
        for step in world.random.choices(steps, weights=[4, 4, 4, 1, 1, 1], k=25):
            step()
        world.turn()
    world.check_disk()
    world.check_history()
