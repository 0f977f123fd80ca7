"""filter-repo and filter-branch, which replace every commit."""

from __future__ import annotations

from dataclasses import replace

from handrail.effects.command import Outcome
from handrail.effects.git.invocation import GitRun
from handrail.effects.options import parse
from handrail.model import Rule


def filter_history(call: GitRun) -> Outcome:
    name = call.name
    # A copy that the call has made for the purpose, as both manuals advise, has nothing to lose.
    if call.history.baseline.original and not parse(call.args).has("--analyze", "--dry-run", "--version"):
        also = ", discards uncommitted changes and erases the old commits" if name == "filter-repo" else ""
        call.sim.risk(Rule.DISCARD, f"`git {name}` rewrites the history of {call.top}{also}")
    call.history.stale = True
    return call.sim.opaque(replace(call.command, argv=(f"git {name}", *call.args)))
