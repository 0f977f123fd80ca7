"""Two conversations and a person at work in one folder, with rewinds, redos and pruning in between."""

import itertools
import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from handrail import Opaque
from handrail.errors import HandrailError
from handrail.history import retention
from handrail.store import trash
from tests.support import rewinding as person
from tests.support.agent import Actor
from tests.support.box import Box
from tests.support.faults import tree

NAMES = st.sampled_from(["a", "b", "d", "d/a", "d/e", "d/e/a"])
KINDS = ["write", "delete", "move", "folder", *(["link", "chmod"] if sys.platform != "win32" else [])]
CHANGES = st.tuples(st.sampled_from(KINDS), NAMES, NAMES)
CALLS = st.lists(
    st.one_of(
        st.tuples(st.just("script"), st.lists(CHANGES, min_size=1, max_size=3)),
        st.tuples(st.sampled_from(["edit", "trash"]), NAMES),
    ),
    min_size=1,
    max_size=4,
)
WHO = st.sampled_from([0, 1])


class Workspace(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.box = Box(Path(tempfile.mkdtemp(dir=parent)))
        self.serial = itertools.count()
        for name in ("a", "d/a", "d/e/a"):
            self.box.write(name, self.text("person"))
        first = Actor(self.box)
        self.actors = [first, first.other(conversation="second")]
        self.turns = []
        self.undoable = []  # the tree before each turn, since the last time that anything else happened
        self.redoable = []  # the tree before each rewind, likewise

    def teardown(self):
        self.actors[0].guard.close()
        shutil.rmtree(self.box.root)

    def text(self, author):
        return f"{author} {next(self.serial)}\n"

    def now(self):
        return tree(self.box.project, times=True)

    def is_real(self, name):
        """Tell whether only real folders, or nothing, lie above a name."""
        above = [self.box.project / parent for parent in Path(name).parents]
        return all(not os.path.lexists(one) or (one.is_dir() and not one.is_symlink()) for one in above)

    def change(self, author, kind, name, other):
        path, target = self.box.path(name), self.box.path(other)
        if not self.is_real(name):
            return
        if kind == "move":
            with suppress(OSError):
                if self.is_real(other):
                    path.replace(target)
        elif kind == "chmod":
            if path.exists() and not path.is_symlink():
                path.chmod(path.stat().st_mode ^ stat.S_IXGRP)
        else:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
            if kind != "delete":
                path.parent.mkdir(parents=True, exist_ok=True)
            if kind == "write":
                self.box.write(name, self.text(author))
            elif kind == "link":
                path.symlink_to(other)
            elif kind == "folder":
                path.mkdir()

    def call(self, actor, kind, what):
        if kind == "script":
            person.script(actor, lambda: [self.change("agent", *change) for change in what])
        elif self.is_real(what):
            path = self.box.path(what)
            if kind == "trash" and os.path.lexists(path):
                person.trash(actor, what)
            elif kind == "edit" and not (path.is_dir() or path.is_symlink()):
                assert actor.write(what, self.text("agent")).allowed

    def begin(self, who):
        actor = self.actors[who]
        actor.turn()
        self.turns.append(actor.guard.current(actor.agent, str(self.box.project)).turn)
        return actor

    def lose_track(self):
        self.undoable, self.redoable = [], []

    def theirs(self):
        """Return the person's texts that are on the disk."""
        return {found[1] for found in self.now().values() if type(found[1]) is bytes and found[1].startswith(b"person")}

    @rule(who=WHO, calls=CALLS)
    def a_turn(self, who, calls):
        before, actor = self.now(), self.begin(who)
        for call in calls:
            self.call(actor, *call)
        actor.guard.end_turn(actor.agent)
        self.undoable.append((self.turns[-1], before))
        self.redoable = []

    @rule(who=WHO, first=CALLS, change=CHANGES, then=CALLS)
    def a_turn_with_the_person_at_work_between_calls(self, who, first, change, then):
        actor = self.begin(who)
        for call in first:
            self.call(actor, *call)
        self.change("person", *change)
        for call in then:
            self.call(actor, *call)
        self.lose_track()

    @rule(calls=CALLS, change=CHANGES, settled=st.booleans())
    def two_turns_at_once(self, calls, change, settled):
        slow, quick = self.begin(0), self.begin(1)
        slow.propose(Opaque())
        self.change("agent", *change)
        for call in calls:
            self.call(quick, *call)
        if settled:
            slow.finish()
        else:
            slow.guard.end_turn(slow.agent)
            slow.turn()
        self.lose_track()

    @rule(change=CHANGES)
    def the_person_edits(self, change):
        self.change("person", *change)
        self.lose_track()

    @precondition(lambda self: self.undoable)
    @rule()
    def the_latest_turn_goes_back_exactly(self):
        (turn, before), after = self.undoable.pop(), self.now()
        if person.rewind(self.actors[0], turn):
            self.redoable.append((turn, after))
        assert self.now() == before

    @precondition(lambda self: self.redoable)
    @rule()
    def the_latest_rewind_goes_back_exactly(self):
        (turn, after), before = self.redoable.pop(), self.now()
        person.redo(self.actors[0])
        assert self.now() == after
        self.undoable.append((turn, before))

    @precondition(lambda self: self.turns)
    @rule(data=st.data(), paths=st.lists(NAMES | st.just("."), max_size=1), back=st.booleans())
    def any_rewind_keeps_the_persons_work_and_can_be_taken_back(self, data, paths, back):
        turn, before, theirs = data.draw(st.sampled_from(self.turns)), self.now(), self.theirs()
        try:
            done = person.rewind(self.actors[0], turn, *paths)
        except HandrailError as error:
            assert "did not change" in str(error)
            return
        assert theirs <= self.theirs()
        if done and back:
            person.redo(self.actors[0])
            assert self.now() == before
        self.lose_track()

    @rule()
    def prune(self):
        guard = self.actors[0].guard
        guard.store.run("DELETE FROM holds")
        retention.prune(guard.store, guard.settings)

    @invariant()
    def nothing_is_left_half_done(self):
        assert not trash.interrupted(self.actors[0].guard.store)
        assert not any(".handrail" in name or ".restored" in name for name in self.now())


def test_the_tree_comes_back_exactly_and_the_persons_work_is_never_lost(box):
    examples = int(os.environ.get("HANDRAIL_TEST_EXAMPLES", "30"))
    run_state_machine_as_test(
        lambda: Workspace(box.tmp), settings=settings(max_examples=examples, stateful_step_count=15)
    )
