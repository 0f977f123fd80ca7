"""Calls put straight to the store, with their effects spelt out, and what it recorded of them."""

import os
import random
from dataclasses import replace
from pathlib import Path

from handrail import Call, Opaque
from handrail.history import calls, changes, turns
from handrail.history.coverage import Site
from handrail.history.points import Cause
from handrail.model import Agent, Effect, Effects, Op
from handrail.settings import Settings
from handrail.store import blobs
from handrail.store.versions import Kind


def noise(size, seed=0):
    """Return content that does not compress."""
    return random.Random(seed).randbytes(size)


class Conversation:
    def __init__(self, box, store, name="one", workspace=".", **settings):
        self.box, self.store, self.settings = box, store, Settings(**settings)
        self.agent = Agent("test", name)
        self.current = turns.join(store, self.agent, lambda: str(box.path(workspace)))

    def next_turn(self):
        turns.begin(self.store, self.current, "Go on.")
        self.current = turns.find(self.store, self.agent)
        return self.current.turn

    def effect(self, op, name, to=None, **fields):
        return Effect(Op(op), str(self.box.path(name)), to=to and str(self.box.path(to)), **fields)

    def open(self, *effects, extras=(), complete=None, cwd=".", added=(), secret=(), **how):
        """Save for a call. With no effects, or with a bound, it is one that could not be followed."""
        if complete is None:
            complete = bool(effects) and not any(effect.bound for effect in effects)
        foreseen = Effects(effects, gaps=() if complete else ("unknown",), named=tuple(map(str, extras)))
        proposed = Call(self.agent, "id", "tool", "", Opaque())
        columns = {"writes": True, "complete": complete}
        call = turns.open_call(self.store, self.current.turn, proposed, turns.CallState.RUNNING, **columns)
        plan = calls.Plan(call, self.current.turn, str(self.box.path(cwd)), foreseen, foreseen.named, **how)
        site = replace(self.site, added=tuple(map(str, added)), secret=tuple(map(str, secret)))
        saved = calls.before(self.store, self.settings, site, plan)
        self.unsaved, self.at_risk = saved.unsaved, saved.at_risk
        return call

    def finish(self, call, *, reported=True, seconds=None):
        changed = calls.after(self.store, self.settings, call, reported=reported, seconds=seconds)
        state = turns.CallState.DONE if reported else turns.CallState.UNREPORTED
        turns.close_call(self.store, call, state, may_still_write=False)
        return changed

    def point(self, cause=Cause.SAVE):
        """Take a point between two of the host's events, as a watcher would."""
        calls.at_moment(self.store, self.settings, self.site, cause)

    @property
    def site(self):
        return Site(self.current.conversation, self.current.workspace, str(self.box.home))

    def run(self, does, *effects, **how):
        call = self.open(*effects, **how)
        does()
        return self.finish(call)

    def rows(self, turn=None):
        """Return the changes as (name, old, new, flag...)."""
        return [
            (
                self.name(change.path),
                self.shown(change.old),
                self.shown(change.new),
                *([] if change.foreseen else ["observed"]),
                *([change.doubt] if change.doubt else []),
            )
            for change in changes.of_turn(self.store, turn or self.current.turn)
        ]

    def authors(self, name):
        """Return everyone's changes to a path as (author, new)."""
        return [(one.author, self.shown(one.new)) for one in changes.of_path(self.store, str(self.box.path(name)))]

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
        "points": ["at"],
        "roots": ["used"],
        "holds": ["until"],
        "upkeep": ["pruned"],
    }
    for table, columns in times.items():
        store.run(f"UPDATE {table} SET " + ", ".join(f"{column} = {column} - {days * 86400}" for column in columns))
