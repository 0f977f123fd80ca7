"""A restore that the model proposes. It happens only on the person's grant, which covers one plan on one disk."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from handrail.actions import history, rewinds, undo
from handrail.actions.permissions import RefusedError
from handrail.actions.rewinds import StalePlanError
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.history import turns
from handrail.history.plans import RestorePlan, RewindRequest
from handrail.history.turns import CallState
from handrail.model import Agent, Call, Permission, Rule, Verdict
from handrail.policy.zones import Zone
from handrail.store import approvals
from handrail.store.approvals import Approval
from handrail.store.versions import is_folder
from handrail.wording import counted, escaped, moment, short_path

_BY_HAND = "Tell the user that they can do it themselves, with `handrail undo PATH`."


@dataclass(frozen=True, slots=True)
class Proposal:
    path: str
    plan: RestorePlan

    @property
    def paths(self) -> list[str]:
        return [*(step.path for step in self.plan.steps), *(entry.origin or "" for entry in self.plan.trashed)]

    @property
    def permission(self) -> Permission:
        return Permission("call", f"restore {self.path} as planned in {self.plan.fingerprint}")


class AskedCall(NamedTuple):
    """A call that the host has put to the person."""

    agent: Agent
    cwd: str | None


def propose(session: Session, name: str, *, version: int | None = None, turn: int | None = None) -> Proposal:
    """Plan to give a path a `version`, or to take back what a `turn` did to it, or else as `undo PATH` does."""
    if version and turn:
        raise HandrailError("give either a version or a turn")
    path = history.path_of(session, name)
    request = RewindRequest(turn, [name])
    plan = rewinds.plan_rewind(session, request) if turn else undo.plan_path(session, name, version)
    if not plan:
        why = f"{plan.left[0].what} is left alone ({plan.left[0].why})" if plan.left else f"{path} is like that already"
        raise HandrailError(f"nothing would change: {why}")
    proposal = Proposal(path, plan)
    # A yes to "bring my notes back" is no yes to a change of hooks, credentials or git's own data.
    if plan.git or any(session.places.of_path(one).zone is Zone.PROTECTED for one in proposal.paths):
        raise HandrailError(f"that would change a protected path. {_BY_HAND}")
    return proposal


def carry_out(session: Session, proposal: Proposal) -> RestorePlan:
    """Use up the grant and restore, or else file the request and raise."""
    store = session.store
    with store.transaction():
        grants = approvals.grants_for(store, [proposal.permission])
        approvals.consume(store, grants, tool=session.tool)
        stale = [] if grants else _granted_for(session, proposal.path)
        for one in stale:
            approvals.revoke(store, one.id, by="handrail")
    if stale:
        raise StalePlanError(
            f"{proposal.path} has changed since the user agreed, or they agreed to another version, so nothing was "
            "restored. Tell them, and propose it again only if they still want it."
        )
    if not grants:
        raise RefusedError(_request(session, proposal))
    return rewinds.carry_out(session, proposal.plan)


def put_to_person(session: Session, call: Call, proposal: Proposal) -> Verdict:
    """Judge an admitted call on a host that is sure to show an "ask" in its own prompt, whatever else it allows."""
    store, current = session.store, session.turn
    record = current and turns.with_id(store, current.conversation, call.id)
    if not record or _granted_for(session, proposal.path):
        return Verdict()  # the tool uses the grant, or finds it stale
    verdict = _request(session, proposal)
    # With no process id, a prompt that the person turns down does not keep them from their own commands.
    asked = "UPDATE calls SET state = ?, request = ?, host_pid = NULL WHERE id = ?"
    store.run(asked, CallState.ASKED, verdict.request, record.id)
    return verdict


def note_running(guard: Guard, tool: str, ids: Collection[str]) -> AskedCall | None:
    """The host runs a call with one of these ids. If it had to ask about that very call, the person has said yes."""
    asked = "SELECT turn, subagent, cwd, request FROM calls WHERE host_id = ? AND tool = ? AND state = ?"
    for row in (row for id in ids for row in guard.store.rows(asked, id, tool, CallState.ASKED)):
        current = turns.at(guard.store, row["turn"])
        if approvals.get(guard.store, row["request"]).state in ("pending", "dismissed"):
            guard.grant(row["request"], by=f"{current.host}-prompt")
        return AskedCall(Agent(current.host, current.session, row["subagent"]), row["cwd"])
    return None


def _granted_for(session: Session, path: str) -> list[Approval]:
    start = f"restore {path} as planned in "
    live = approvals.live(session.store)
    return [one for one in live if one.state == "granted" and one.needs[0].target.startswith(start)]


def _request(session: Session, proposal: Proposal) -> Verdict:
    question = _question(session, proposal)
    id = approvals.request(session.store, [proposal.permission], question, by="agent", workspace=session.workspace).id
    step = f"tell the user, and wait. They approve request {id} with `handrail allow {id}`; then repeat the same call."
    message = f"[handrail] Nothing is restored until the user agrees to this: {question}\nNext: {step}"
    return Verdict("ask", Rule.PERSONAL, message, f"Request {id}: {question}", id, next_step=step)


def _question(session: Session, proposal: Proposal) -> str:
    plan, name = proposal.plan, short_path(proposal.path, session.workspace, home=session.locations.home)
    if chosen := plan.version:
        made = f"of {moment(chosen.made_by.at)}" if chosen.made_by else "as first seen"
        asked = f"Put version {chosen.number} of {name} ({made}) in place?"
    elif plan.turns:
        merging = ", keeping later edits" if plan.files.merged else ""
        asked = f"Take back what turn {plan.turns[0].id} did to {name}{merging}?"
    else:
        asked = f"Bring back {name}{' from the trash' if plan.trashed else ''}?"
    return escaped(" ".join([asked, *_stakes(proposal), "`handrail redo` takes it back."]))


def _stakes(proposal: Proposal) -> Sequence[str]:
    steps = [step for step in proposal.plan.steps if not is_folder(step.new or step.old)]
    if [step.path for step in steps] == [proposal.path]:
        fate = "replaced" if steps[0].new else "removed"
        name = os.path.basename(proposal.path)
        return [f"The {name} that is there now is saved, and {fate}."] if steps[0].old else []
    counts = {
        "brings back": sum(not step.old for step in steps),
        "replaces": sum(bool(step.old and step.new) for step in steps),
        "removes": sum(not step.new for step in steps),
    }
    told = ", ".join(f"{verb} {counted(count, 'file')}" for verb, count in counts.items() if count)
    return [f"That {told}."] if told else []
