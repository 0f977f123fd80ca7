"""An agent's scripts, and a person who takes them back."""

from handrail import Opaque, Run
from handrail.actions import rewinds
from handrail.actions.session import Session
from handrail.history.plans import RewindRequest
from handrail.model import OwnTool
from tests.support.agent import Actor


def script(actor, does):
    """Make a call whose changes cannot be foreseen."""
    verdict = actor.propose(Opaque())
    assert verdict.allowed, verdict.message
    does()
    actor.finish()


def git(actor, *args):
    """Run git as the agent, with the person's consent if that is needed."""
    command = Run(" ".join(("git", *args)))
    if (verdict := actor.propose(command)).request:
        actor.guard.grant(verdict.request, by="test")
        verdict = actor.propose(command)
    assert verdict.allowed, verdict.message
    actor.box.git(*args)
    actor.finish()


def trash(actor, name):
    actor.propose(OwnTool(), "safe_delete")
    result = actor.tool("safe_delete", path=name)
    assert result["ok"], result
    actor.finish()


def acting(box, go):
    """Act with a guard and a store of its own, as another process would."""
    actor = Actor(box)
    with actor.guard:
        return go(actor)


def session(actor, folder=None):
    """Return the person's session, in the project unless another folder is given."""
    return Session(actor.guard, str(folder or actor.box.project))


def rewind(actor, turn=None, *paths, folder=None, **how):
    person = session(actor, folder)
    return rewinds.carry_out(person, rewinds.plan_rewind(person, RewindRequest(turn, paths, **how)))


def redo(actor, folder=None):
    person = session(actor, folder)
    return rewinds.carry_out(person, rewinds.plan_redo(person))


def left(actor, plan):
    """Return why each path was left alone."""
    top = actor.box.project.as_posix() + "/"
    return {str(one.what).replace("\\", "/").removeprefix(top): one.why for one in plan.left}
