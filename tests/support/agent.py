"""An agent that meets the real guard, and does what it is allowed to."""

import itertools
from dataclasses import replace
from functools import partial

from handrail import Agent, Call, Edit, Guard, Run
from handrail.actions import budget
from handrail.actions.session import Session
from handrail.hosts.dsh.sidecar import TOOLS
from handrail.hosts.dsh.tools import keep_to_sandbox
from handrail.render.status import budget_line
from handrail.serve.tools import run_tool
from tests.support.programs import require_git_for

_ids = itertools.count(1)


class Actor:
    def __init__(self, box, guard=None, agent=None):
        self.box, self.guard = box, guard or Guard(env=box.env)
        self.agent = agent or Agent("test", "conversation")
        self.last = None

    def other(self, **identity):
        return Actor(self.box, self.guard, replace(self.agent, **identity))

    def turn(self, prompt="Go on.", **how):
        return self.guard.begin_turn(self.agent, str(self.box.project), prompt, **how)

    def propose(self, action, tool="tool", **fields):
        """Put a call to the guard, and leave it open."""
        self.last = f"call-{next(_ids)}"
        return self.guard.before_call(Call(self.agent, self.last, tool, str(self.box.project), action, **fields))

    def finish(self, ok=True):
        self.guard.after_call(self.agent, self.last, ok=ok)

    def write(self, name, text="x\n"):
        verdict = self.propose(Edit(str(self.box.path(name)), text), "write")
        if verdict.allowed:
            self.box.write(name, text)
            self.finish()
        return verdict

    def shell(self, command, does=lambda: None, **how):
        """The command is only judged; `does` stands for what it would do."""
        require_git_for(command)
        verdict = self.propose(Run(command, **how), "bash")
        if verdict.allowed:
            does()
            self.finish()
        return verdict

    def tool(self, name, sandbox=None, **arguments):
        session = self.session(tool=name, from_model=True)
        return run_tool(session, arguments, TOOLS, partial(keep_to_sandbox, session, sandbox))

    def session(self, **who):
        """Without `from_model`, it is the person's, in this conversation."""
        return Session(self.guard, str(self.box.project), conversation=self.agent, **who)

    def budget(self):
        return budget_line(budget.of_agent(self.session()))
