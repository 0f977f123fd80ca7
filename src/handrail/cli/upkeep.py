"""Looking after the store: `verify` and `prune`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import click

from handrail import wording
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.cli.screen import track
from handrail.history import integrity, retention
from handrail.history.integrity import Problem, Report
from handrail.render.terminal import say, say_json
from handrail.store import blobs, salvage
from handrail.store.database import Store

SHOWN_PATHS = 3


@command("verify")
@click.option("--repair", is_flag=True, help="Mend what can be mended, and give up or set aside the rest.")
def verify_command(session: Session, repair: bool) -> int:
    """Check that all that was saved can still be read."""
    root = Path(session.locations.state)
    if repair:
        session.guard.close()
    report = _checked(root, repair)
    if session.json:
        say_json({"ok": report.sound, **asdict(report)})
    else:
        say(*_lines(report, repair))
    return 0 if report.sound else 1


@command("prune")
def prune_command(session: Session) -> None:
    """Erase what is beyond the limits, now."""
    store, settings = session.store, session.settings
    pruned = retention.prune(store, settings)
    retention.shrink(store)
    used, cap = retention.usage(store), blobs.cap(settings)
    if session.json:
        say_json({"removed": pruned, "used": used, "limit": cap})
        return
    counts = (
        (pruned.turns, "turn", ""),
        (pruned.trash, "trash entry", "trash entries"),
        (pruned.snapshots, "snapshot", ""),
        (pruned.checkpoints, "checkpoint", ""),
    )
    erased = ", ".join(wording.counted(*count) for count in counts if count[0])
    say(
        f"erased {erased}" if erased else "nothing is beyond the limits",
        f"freed {wording.size(pruned.bytes)}; {wording.size(used)} of {wording.size(cap)} is in use",
    )


def _checked(root: Path, repair: bool) -> Report:
    problems = []
    if damage := salvage.damage(root):
        problem = Problem("database", str(root), damage)
        if not repair:
            return Report(problems=[problem])
        problems.append(replace(problem, repair=f"rebuilt; the old one is in {salvage.rebuild(root).aside}"))
    with Store(root) as store:
        report = integrity.verify(store, repair=repair, track=track)
    return replace(report, problems=problems + report.problems)


def _lines(report: Report, repair: bool) -> Iterator[str]:
    for problem in report.problems:
        subject = problem.subject[:12] if problem.kind == "content" else problem.subject
        yield f"{problem.kind} {subject}: {problem.detail}" + (f" ({problem.repair})" if problem.repair else "")
        yield from (f"  a copy of {path}" for path in problem.paths[:SHOWN_PATHS])
        if more := len(problem.paths[SHOWN_PATHS:]):
            yield f"  and {more} more"
    if report.sound:
        entries = wording.counted(report.trash, "trash entry", "trash entries")
        yield f"ok: {wording.counted(report.objects, 'object')} and {entries} checked"
    else:
        left = wording.counted(sum(not problem.repair for problem in report.problems), "problem")
        yield f"{left} left" if repair else f"{left} found. To mend: handrail verify --repair"
