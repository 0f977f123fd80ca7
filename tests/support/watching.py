"""Calls put straight to the store, with their effects spelt out, and what it recorded of them."""

import os
import random
from pathlib import Path

from handrail import Call, Opaque
from handrail.history import changes, points, turns
from handrail.model import Agent, Effect, Effects, Op
from handrail.settings import Settings
from handrail.store import blobs
from handrail.store.versions import Kind

FLAGS = ("observed", "late", "contested", "by_git")


def noise(size, seed=0):
    """Return content that does not compress."""
    return random.Random(seed).randbytes(size)


class Conversation:
    def __init__(self, box, store, name="one", **settings):
        self.box, self.store, self.settings = box, store, Settings(**settings)
        self.agent = Agent("test", name)
        self.current = turns.join(store, self.agent, lambda: str(box.project))

    def next_turn(self):
        turns.begin(self.store, self.current, "Go on.")
        self.current = turns.find(self.store, self.agent)
        return self.current.turn

    def effect(self, op, name, to=None, **fields):
        return Effect(Op(op), str(self.box.path(name)), to=to and str(self.box.path(to)), **fields)

    def open(self, *effects, extras=(), dropped=(), complete=None, pid=None):
        """Save for a call. With no effects, or with a bound, it is one that could not be followed."""
        if complete is None:
            complete = bool(effects or dropped) and not any(effect.bound for effect in effects)
        foreseen = Effects(effects, dropped=tuple(dropped), gaps=() if complete else ("unknown",))
        columns = {"writes": True, "complete": complete, "host_pid": pid}
        call = turns.open_call(
            self.store,
            self.current.turn,
            Call(self.agent, "id", "tool", "", Opaque()),
            turns.CallState.RUNNING,
            **columns,
        )
        plan = points.Plan(str(self.box.project), foreseen, tuple(map(str, extras)), not complete)
        self.unsaved = points.save(self.store, call, plan, self.settings).unsaved
        return call

    def settle(self, call, *, late=False, final=True):
        changed = points.settle(self.store, call, self.settings, late=late, final=final)
        turns.close_call(self.store, call, turns.CallState.DONE, may_still_write=not final)
        return changed

    def run(self, does, *effects, **how):
        call = self.open(*effects, **how)
        does()
        return self.settle(call)

    def rows(self, turn=None):
        """Return the changes as (name, old, new, flag...)."""
        return [
            (
                self.name(change.path),
                self.shown(change.old),
                self.shown(change.new),
                *(flag for flag in FLAGS if getattr(change, flag)),
            )
            for change in changes.of_turn(self.store, turn or self.current.turn)
        ]

    def skips(self):
        return {self.name(path): reason for path, reason in changes.skips_of_turn(self.store, self.current.turn)}

    def name(self, path):
        return Path(os.path.relpath(path, self.box.project)).as_posix()

    def shown(self, version):
        if version is None or version.kind is not Kind.FILE:
            return version and (f"-> {version.target}" if version.target else version.kind.value)
        return blobs.read(self.store, version.digest) if version.digest else "unsaved"

    def destroy(self, name, content):
        """In a turn of its own, delete a file that the person wrote. Return the turn."""
        turn = self.next_turn()
        self.run(self.box.write(name, content).unlink, self.effect("delete", name))
        return turn


def pass_days(store, days):
    """Make every record older."""
    times = {
        "turns": ["started"],
        "calls": ["opened", "closed"],
        "changes": ["since", "seen"],
        "watches": ["since"],
        "checkpoints": ["used"],
        "holds": ["until"],
        "upkeep": ["pruned"],
    }
    for table, columns in times.items():
        store.run(f"UPDATE {table} SET " + ", ".join(f"{column} = {column} - {days * 86400}" for column in columns))
