"""Filling a store through the real guard, making it older, and looking at what it still holds."""

import hashlib
import random
import time

from handrail import Run
from handrail.history import changes, integrity, turns
from handrail.store import blobs, salvage, trash

DAY = 86400


def noise(size, seed=0):
    """Return content that does not compress."""
    return random.Random(seed).randbytes(size)


def sha(content):
    return hashlib.sha256(content).hexdigest()


def begin(actor):
    """Start a turn, which prunes nothing, and return its id."""
    actor.guard.store.run("UPDATE upkeep SET pruned = ?, stored_when_pruned = ?", time.time(), 2**60)
    actor.turn()
    return turns.find(actor.guard.store, actor.agent).turn


def run(actor, does):
    """Run a program that the guard cannot follow."""
    verdict = actor.propose(Run("unknown-program"), "bash")
    assert verdict.allowed, verdict.message
    does()
    actor.finish()


def destroy(actor, name, content):
    """In a turn of its own, have a program delete a file that the person wrote. Return the turn."""
    path = actor.box.write(name, content)
    turn = begin(actor)
    run(actor, path.unlink)
    actor.guard.end_turn(actor.agent)
    return turn


def can_bring_back(store, turn):
    lost = [change.old for change in changes.of_turn(store, turn) if change.old and change.old.digest]
    return bool(lost) and all(blobs.verify(store, version.digest) for version in lost)


def throw_away(box, store, name, days, content="x"):
    """Put `name`, or the folder at its start, into the trash as if that were `days` ago."""
    box.write(name, content)
    top = name.partition("/")[0]
    trash.put_as(store, str(box.path(top)), id=top, deleted=time.time() - days * DAY, by="user", turn=None)


def pass_days(store, days):
    """Make every record older."""
    tables = "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c"
    with store.transaction():
        for table, column in store.rows(f"{tables} WHERE t.type = 'table' AND c.type = 'REAL'"):
            store.run(f"UPDATE {table} SET {column} = {column} - ?", days * DAY)


def assert_sound(store):
    """Every record names content that is whole."""
    assert (salvage.damage(store.root), integrity.verify(store).problems) == (None, [])
    assert blobs.stored_bytes(store) == store.value("SELECT total(stored) FROM blobs")


def traces(box, content):
    """Return the names of the files in the state folder in which `content` can be found."""
    found = [path for path in box.state.rglob("*") if path.is_file() and path.name != "reserve"]
    return [path.name for path in found if content in path.read_bytes()]
