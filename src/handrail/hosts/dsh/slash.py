"""The command `/handrail` in DSH, whose status has lines of its own. The bundle answers `notice` itself."""

from __future__ import annotations

from handrail.actions.session import Session
from handrail.actions.status import status
from handrail.hosts import own_command
from handrail.hosts.dsh.status import with_own_lines
from handrail.render import status as texts


def run(session: Session, line: str) -> str:
    if line.strip() in ("", "status"):
        return texts.joined(with_own_lines(session, texts.status_lines(status(session))))
    return own_command.run(session, line, by="dsh-command", usage=f"{own_command.USAGE} | notice")
