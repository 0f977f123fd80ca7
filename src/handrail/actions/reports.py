"""The state of things, in words that the CLI, the slash command and the model's tools share."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from handrail.errors import HandrailError
from handrail.guard.context import Context
from handrail.history import retention, turns
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import has_checkpoint
from handrail.hosts.dsh.config import snapshots
from handrail.hosts.dsh.legacy import plugin_state
from handrail.policy import budget
from handrail.store import approvals, charges, journal, trash
from handrail.store.approvals import Approval
from handrail.store.database import Store
from handrail.store.journal import Entry
from handrail.wording import counted, escaped, moment, size

DAY = 24 * 3600
APPROVAL_COLUMNS = ("id", "state", "kind", "target", "Handrail's assessment", "the model's story")
TRASH_COLUMNS = ("id", "kind", "size", "from", "deleted")
JOURNAL_COLUMNS = ("time", "kind", "target", "id", "reason")


@dataclass(frozen=True, slots=True)
class Budget:
    subagent: str | None  # "" is the main agent, None all of them together
    used: budget.Amounts
    limit: budget.Amounts

    def __str__(self) -> str:
        return f"{f'sub-agent {self.subagent}: ' if self.subagent else ''}{budget.describe(self.used, self.limit)}"


@dataclass(frozen=True, slots=True)
class Status:
    home: str
    state: str
    config: str
    workspace: str
    checkpoint: bool
    mode: str
    budget: Budget
    trash: int
    snapshots: list[str]
    approvals: list[Approval]
    denials: dict[str, int]
    journal: list[str]
    alerts: list[Entry]
    stored_bytes: int
    legacy: str | None

    def lines(self) -> Iterator[str]:
        pending = [one for one in self.approvals if one.state == "pending"]
        newest = f" ({', '.join(self.snapshots[:5])})" if self.snapshots else ""
        lines = [
            f"home={self.home}",
            f"trash={self.trash}",
            f"snapshots={len(self.snapshots)}{newest}",
            f"approvals: {len(pending)} pending, {len(self.approvals) - len(pending)} granted",
            *(f"  {one.summary}" for one in self.approvals[-10:]),
            f"journal: {', '.join(self.journal) or 'empty'}",
            f"denials: {sum(self.denials.values())}",
            *(f"alert: {moment(alert.at)} {alert.reason}" for alert in self.alerts),
            f"mode: {self.mode}",
            f"workspace: {self.workspace}",
            *["  It holds the home folder, so it has no checkpoint: only foreseen changes are saved."]
            * (not self.checkpoint),
            f"budget: {self.budget}",
            f"state: {self.state} ({size(self.stored_bytes)} used)",
            f"config: {self.config}",
        ]
        if self.legacy:
            lines.append(f"Run `handrail import` to bring over the trash, snapshots and journal in {self.legacy}.")
        return map(escaped, lines)


def status(context: Context, workspace: str, current: CurrentTurn | None, subagent: str = "") -> Status:
    store, locations = context.store, context.locations
    return Status(
        home=locations.dsh_home,
        state=locations.state,
        config=locations.config,
        workspace=workspace,
        checkpoint=has_checkpoint(workspace, locations.home),
        mode=context.settings.mode,
        budget=_budget(context, current, subagent),
        trash=trash.count(store),
        snapshots=[snapshot.id for snapshot in snapshots.listed(store, locations.dsh_home)],
        approvals=approvals.live(store),
        denials=journal.blocks(store),
        journal=[entry.kind for entry in journal.tail(store, 5)],
        alerts=[alert for alert in journal.tail(store, 3, journal.ALERT) if alert.at > time.time() - DAY],
        stored_bytes=retention.usage(store),
        legacy=plugin_state.waiting(store, locations.dsh_home),
    )


def budgets(context: Context, current: CurrentTurn | None) -> list[Budget]:
    """Return the turn's budget, and each sub-agent's where they have their own."""
    separate = (
        charges.subagents(context.store, current.turn) if current and context.settings.budget_scope == "agent" else []
    )
    return [_budget(context, current, subagent) for subagent in ("", *separate)]


def budget_text(context: Context, current: CurrentTurn | None) -> str:
    return "\n".join(escaped(str(one)) for one in budgets(context, current))


def extend_budget(store: Store, current: CurrentTurn | None) -> CurrentTurn:
    if current is None:
        raise HandrailError("there is no turn to extend yet")
    with store.transaction():
        turns.extend(store, current.turn)
        journal.add(store, "budget-extend", ref=str(current.turn), caller=current.caller)
    return turns.at(store, current.turn)


def approval_row(approval: Approval) -> tuple[str, ...]:
    first, more = approval.needs[0], len(approval.needs) - 1
    story = "; ".join(words if part == "what" else f"{part}: {words}" for part, words in approval.story.items())
    return (
        approval.id,
        approval.state.upper(),
        first.label,
        first.target + f" and {counted(more, 'more path')}" * bool(more),
        f"[system] {approval.assessment}" * bool(approval.assessment),
        f"(model: {story})" * bool(story),
    )


def trash_row(entry: trash.Entry) -> tuple[str, ...]:
    kind = "[dir]" if entry.is_folder else "[file]"
    return entry.id, kind, size(entry.size), entry.origin or "(origin unknown)", moment(entry.deleted)


def journal_row(entry: Entry) -> tuple[str, ...]:
    return moment(entry.at), entry.kind, entry.target or "", entry.ref or "", entry.reason or ""


def approvals_text(listed: Sequence[Approval]) -> str:
    return tabbed(map(approval_row, listed)) or "no pending approvals"


def tabbed(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("\t".join(map(escaped, row)) for row in rows)


def _budget(context: Context, current: CurrentTurn | None, subagent: str) -> Budget:
    whose = subagent if context.settings.budget_scope == "agent" else None
    used = budget.used(charges.spent(context.store, current.turn, whose)) if current else budget.Amounts(0, 0, 0)
    return Budget(whose, used, budget.limits(context.settings, current.extensions if current else 0))
