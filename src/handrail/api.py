"""The guard as a program of someone else's uses it. docs/python.md describes it."""

from __future__ import annotations

from handrail.guard import guard
from handrail.hosts import repair
from handrail.hosts.registry import SPECS
from handrail.model import Agent, Environment
from handrail.render.notice import notice_text


class Guard(guard.Guard):
    def __init__(self, *, state: str | None = None, config: str | None = None, env: Environment | None = None) -> None:
        super().__init__(SPECS, state=state, config=config, env=env)

    def end_turn(self, agent: Agent) -> str | None:
        """Finish the calls that were left open. Return a notice for the person, if there is anything to tell."""
        return "\n".join(filter(None, (notice_text(self.finish_turn(agent)), self.take_notice(agent)))) or None

    def take_notice(self, agent: Agent) -> str | None:
        """Return, once, what should not wait for the turn's end, such as that a call has changed a credential."""
        return repair.take_notice(self, agent) or None
