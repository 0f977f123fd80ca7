"""Looking at how things stand: `status`, `policy` and `journal`."""

from __future__ import annotations

import csv
import os
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import click
import psutil

from handrail.actions import reports
from handrail.cli.frame import command, zone_flags
from handrail.cli.output import say, say_json, say_table
from handrail.cli.session import Session
from handrail.history import turns
from handrail.policy.zones import Zone
from handrail.store import journal
from handrail.wording import escaped

COUNT = click.IntRange(1, 10**9)


@command("status")
def status_command(session: Session) -> None:
    """Show the trash, the approvals, the budget and the space used."""
    context = session.context
    status = reports.status(
        context, session.workspace, session.agent() or turns.latest(context.store, session.workspace)
    )
    if session.json:
        say_json(status)
    else:
        say(*status.lines())


@command("policy")
@zone_flags
def policy_command(session: Session, **flags: Any) -> None:
    """Show the zones: what is protected, what needs confirming and what is free."""
    zones = session.zones(**flags)
    roots = [
        {"zone": root.zone.label, "path": root.path, "resolved": os.path.realpath(root.path), "reason": root.reason}
        for root in sorted(zones.roots, key=lambda root: -root.zone)
    ]
    mounts = _special_mounts()
    if session.json:
        facts = {"home": zones.locations.dsh_home, "workspace": zones.workspace, "mode": zones.settings.mode}
        say_json({**facts, "roots": roots, "special_mounts": mounts})
        return
    say(f"home={zones.locations.dsh_home}", f"mode: {zones.settings.mode}")
    for zone, also in (
        (Zone.PROTECTED, "and the same files in any new DSH profile, any project's hook settings, and any .git"),
        (Zone.CONFIRM, "and every other place that is not free"),
        (Zone.FREE, ""),
    ):
        say(f"{zone.label} roots:")
        for root in (root for root in roots if root["zone"] == zone.label):
            say(f"  {root['path']}" + f" -> {root['resolved']}" * (root["resolved"] != root["path"]))
        say(*[f"  {also}"] * bool(also))
    if mounts:
        say("special mounts:", *(f"  {mount['path']} ({mount['kind']})" for mount in mounts))


@command("journal")
@click.argument("n", type=COUNT, required=False)
@click.option("--limit", type=COUNT, metavar="N", help="How many entries (default: 20, or all for --csv).")
@click.option("--kind", help="Only this kind, such as guard-block, trash or alert.")
@click.option("--csv", "as_csv", is_flag=True, help="Export as CSV.")
def journal_command(session: Session, n: int | None, limit: int | None, kind: str | None, as_csv: bool) -> None:
    """Show the latest refusals, approvals, deletes and restores."""
    entries = journal.tail(session.store, n or limit or (None if as_csv else 20), kind)
    if as_csv:
        _export(entries)
    elif session.json:
        say_json(list(entries))
    elif rows := [reports.journal_row(entry) for entry in entries]:
        say_table(reports.JOURNAL_COLUMNS, rows)
    else:
        say("journal is empty")


def _export(entries: Iterable[journal.Entry]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("ts", "caller", "tool", "target", "kind", "reason"))
    for entry in entries:
        at = datetime.fromtimestamp(entry.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        cells = (escaped(cell or "") for cell in (entry.caller, entry.tool, entry.target, entry.kind, entry.reason))
        # A spreadsheet would run a cell that starts like a formula.
        writer.writerow((at, *("'" * cell.lstrip().startswith(("=", "+", "-", "@")) + cell for cell in cells)))


def _special_mounts() -> list[dict[str, str]]:
    """List the mounts where renames, links or modes may not work as usual."""
    found = []
    for mount in psutil.disk_partitions(all=True):
        kinds = {
            "fuse": "fuse" in mount.fstype,
            "docker": mount.mountpoint.startswith("/var/lib/docker"),
            "wsl": mount.fstype in ("9p", "drvfs"),
            "read-only": "ro" in mount.opts.split(","),
        }
        if any(kinds.values()) and not mount.mountpoint.startswith(("/proc/", "/sys/", "/snap/")):
            found.append({"path": mount.mountpoint, "kind": ", ".join(kind for kind, so in kinds.items() if so)})
    return found
