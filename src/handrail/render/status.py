"""The status, the budget, approvals, the trash and the journal, in words that every front end shares."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from handrail.actions.budget import Budget
from handrail.actions.status import Status
from handrail.actions.trash import DeletePreview
from handrail.history.home.report import HomeCoverage
from handrail.store import trash
from handrail.store.approvals import Approval
from handrail.store.journal import JournalEntry
from handrail.wording import age, counted, escaped, moment, short_path, size

COMMAND_SHOWN = 200
APPROVAL_COLUMNS = ("id", "state", "kind", "target", "Handrail's assessment", "the model's story")
TRASH_COLUMNS = ("id", "kind", "size", "from", "deleted")
JOURNAL_COLUMNS = ("time", "kind", "target", "id", "reason")


def status_lines(status: Status) -> list[str]:
    pending = [one for one in status.approvals if one.state == "pending"]
    return [
        f"trash={status.trash}",
        f"approvals: {len(pending)} pending, {len(status.approvals) - len(pending)} granted",
        *(f"  {approval_summary(one)}" for one in status.approvals[-10:]),
        f"journal: {', '.join(status.journal) or 'empty'}",
        f"denials: {sum(status.denials.values())}",
        *(f"alert: {moment(alert.at)} {alert.reason}" for alert in status.alerts),
        f"mode: {status.mode}",
        f"workspace: {status.workspace}",
        *home_lines(status.home_folder),
        f"budget: {budget_line(status.budget)}",
        f"state: {status.state} ({size(status.stored_bytes)} used)",
        f"config: {status.config}",
    ]


def home_lines(home: HomeCoverage) -> list[str]:
    if not home.enabled:
        return ["home folder: not saved (saveHome is off, or this account has no home of its own)"]
    if not (home.looked or home.files):
        return ["home folder: not saved yet; `handrail install` or the next conversation does that"]
    saved = f"{counted(home.files, 'file')} ({size(home.bytes)})"
    if home.repositories:
        saved += f" and {counted(home.repositories, 'repository', 'repositories')}"
    allowance = f"{home.max_files:,} files and {size(home.max_bytes)}"
    others = {
        "only hashed, as credentials": home.credentials,
        f"too large, or past the allowance of {allowance}": home.past_allowance,
        "still to be saved": home.pending,
        "skipped": home.skipped,
    }
    return [
        f"home folder: {saved} saved" + (f", {age(home.looked)}" if home.looked else ""),
        *(f"  {count} {why}" for why, count in others.items() if count),
        *(f"    {short_path(path, home=home.path)}: {reason}" for path, reason in home.first_skipped),
    ]


def budget_line(budget: Budget) -> str:
    used, limit = budget.used, budget.limit
    parts = (
        ("files", used.files, limit.files),
        ("mutations", used.mutations, limit.mutations),
        ("payload bytes", used.bytes, limit.bytes),
    )
    line = ", ".join(f"{name} {had}/{most} ({max(most - had, 0)} left)" for name, had, most in parts)
    if budget.lifted:
        line = f"{', '.join(f'{name} {had}' for name, had, _ in parts)}; the limits are lifted for this turn"
    return f"sub-agent {budget.subagent}: {line}" if budget.subagent else line


def approval_summary(approval: Approval) -> str:
    wanted = ", ".join(f"{one.label} {one.target}" for one in approval.needs)
    if approval.expires and approval.state == "granted":
        wanted += f" (one use, expires {moment(approval.expires)})"
    return f"{approval.state} {approval.id}: {wanted}"


def approval_lines(approval: Approval, home: str) -> list[str]:
    project = f", in {short_path(approval.workspace, home=home)}" if approval.workspace else ""
    lines = [f"{approval.id}  {approval.state.upper()}  {age(approval.created)}{project}"]
    if command := approval.command:
        lines.append(f"  {command[:COMMAND_SHOWN]}{' ...' if command[COMMAND_SHOWN:] else ''}")
    wanted = ", ".join(f"{one.label} {short_path(one.target, home=home)}" for one in approval.needs)
    lines.append(f"  {approval.assessment or wanted}")
    return lines + [f"  (model: {part}: {said})" for part, said in approval.story.items()]


def approval_row(approval: Approval) -> tuple[str, ...]:
    first, more = approval.needs[0], len(approval.needs) - 1
    story = "; ".join(words if part == "what" else f"{part}: {words}" for part, words in approval.story.items())
    return (
        approval.id,
        approval.state.upper(),
        first.label,
        f"{first.target} and {counted(more, 'more path')}" if more else first.target,
        f"[system] {approval.assessment}" if approval.assessment else "",
        f"(model: {story})" if story else "",
    )


def trash_row(entry: trash.TrashEntry) -> tuple[str, ...]:
    kind = "[dir]" if entry.is_folder else "[file]"
    return entry.id, kind, size(entry.size), entry.origin or "(origin unknown)", moment(entry.deleted)


def preview_lines(preview: DeletePreview) -> list[str]:
    found = preview.violation
    zone = f"{found.rule}: {found.reason}, so the person must agree" if found else "free: no approval is needed"
    return [f"PREVIEW {preview.path}", preview.content, f"zone {zone}", "Nothing was changed."]


def journal_row(entry: JournalEntry) -> tuple[str, ...]:
    return moment(entry.at), entry.kind, entry.target or "", entry.ref or "", entry.reason or ""


def tabbed(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("\t".join(map(escaped, row)) for row in rows)


def joined(lines: Iterable[str]) -> str:
    return "\n".join(map(escaped, lines))
