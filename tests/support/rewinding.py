"""An agent's scripts, and a person who takes them back."""

from handrail import Opaque, Run
from handrail.actions import history
from handrail.model import OwnTool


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


def rewind(actor, turn=None, *paths):
    context = actor.guard.context
    return history.carry_out(context, history.plan_rewind(context, str(actor.box.project), turn, paths))


def redo(actor):
    context = actor.guard.context
    return history.carry_out(context, history.plan_redo(context, str(actor.box.project)))


def left(actor, plan):
    """Return why each path was left alone."""
    top = actor.box.project.as_posix() + "/"
    return {str(one.what).replace("\\", "/").removeprefix(top): one.why for one in plan.left}
