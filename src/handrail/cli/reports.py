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

from handrail.actions.session import Session
from handrail.actions.status import status
from handrail.cli.flags import COUNT
from handrail.cli.frame import command, host_flag, zone_flags
from handrail.policy.zones import Zone
from handrail.render import status as words
from handrail.render.terminal import plain, say, say_json, say_table
from handrail.store import journal
from handrail.wording import escaped


@command("status")
@host_flag
def status_command(session: Session) -> None:
    """Show the trash, the approvals, the budget and the space used."""
    if session.json:
        say_json(status_fields(session))
        return
    lines = words.status_lines(status(session))
    for part in _hosts_parts(session):
        lines = part.with_own_lines(session, lines)
    say(*lines)


def status_fields(session: Session) -> dict[str, Any]:
    own = {name: value for part in _hosts_parts(session) for name, value in part.fields(session).items()}
    return {**own, **plain(status(session))}


def _hosts_parts(session: Session) -> list[Any]:
    return [part for spec in session.locations.hosts if (part := spec.part("status"))]


@command("policy")
@zone_flags
@host_flag
def policy_command(session: Session) -> None:
    """Show the zones: what is protected, what needs confirming and what is free."""
    locations, mode = session.locations, session.settings.mode
    roots = [
        {"zone": place.zone.label, "path": place.path, "resolved": os.path.realpath(place.path), "reason": place.reason}
        for place in sorted(session.places.declared, key=lambda place: -place.zone)
    ]
    home = next(locations.home_of(spec) for spec in locations.hosts if spec.owns_home_setting)
    mounts = _special_mounts()
    if session.json:
        say_json({"home": home, "workspace": session.workspace, "mode": mode, "roots": roots, "special_mounts": mounts})
        return
    say(f"home={home}", f"mode: {mode}")
    for zone, also in (
        (Zone.PROTECTED, "and any project's hook settings, and any .git"),
        (Zone.CONFIRM, "and every other place that is not free"),
        (Zone.FREE, ""),
    ):
        say(f"{zone.label} roots:")
        for root in (root for root in roots if root["zone"] == zone.label):
            say(f"  {root['path']}" + ("" if root["resolved"] == root["path"] else f" -> {root['resolved']}"))
        if also:
            say(f"  {also}")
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
    elif rows := [words.journal_row(entry) for entry in entries]:
        say_table(words.JOURNAL_COLUMNS, rows)
    else:
        say("journal is empty")


def _export(entries: Iterable[journal.JournalEntry]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("ts", "caller", "tool", "target", "kind", "reason"))
    for entry in entries:
        at = datetime.fromtimestamp(entry.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        cells = (escaped(cell or "") for cell in (entry.caller, entry.tool, entry.target, entry.kind, entry.reason))
        # A spreadsheet would run a cell that starts like a formula.
        writer.writerow(
            (at, *(f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell for cell in cells))
        )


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
