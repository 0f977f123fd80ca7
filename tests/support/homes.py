"""A conversation in which programs that cannot be followed change the home folder."""

import os
import time

from handrail import Opaque
from handrail.actions import home, rewinds
from handrail.history.plans import RewindRequest
from handrail.store import blobs
from handrail.store.progress import no_progress

TICK = 0.02  # longer than a file's time may lag behind the clock


def run(actor, does):
    """Make a call that cannot be followed, apart in time from what the test did before."""
    time.sleep(TICK)
    assert actor.propose(Opaque()).allowed
    does()
    actor.finish()


def turn(actor, does):
    """Play a turn with one such call, and return its notice."""
    actor.turn()
    run(actor, does)
    return actor.guard.end_turn(actor.agent)


def rewind(actor, *paths):
    session = actor.session()
    return rewinds.carry_out(session, rewinds.plan_rewind(session, RewindRequest(paths=paths)))


def save(actor):
    return home.save(actor.session(), no_progress)


def why(actor, name):
    """Return "" for a path that is covered, and else the reason."""
    found = home.explain_saved(actor.session(), str(actor.box.path(name)))
    return "" if found.covered else found.reason


def aged(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)
    return path


def all_content(store):
    return b"".join(blobs.read(store, digest) for (digest,) in store.rows("SELECT digest FROM blobs"))
