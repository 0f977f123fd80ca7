"""Setting up: install, uninstall, doctor, and the MCP server."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence

import click

from handrail.actions import home
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.cli.screen import track
from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.hosts import repair
from handrail.hosts.doctor import Finding, diagnose
from handrail.hosts.registry import HOSTS, SPECS, Host
from handrail.render.status import home_lines
from handrail.render.terminal import say, say_json
from handrail.serve import daemon
from handrail.store.purge import purge
from handrail.wording import escaped, moment, size

MODES = {
    "strict": "the agent's shell cannot delete a folder tree; it uses safe_delete, which moves it to the trash",
    "cooperative": "the agent's shell can delete a folder tree in the workspace once you approve",
    "undoable": "the agent's shell can delete a folder tree in the workspace, which is saved first",
}

_host_names = click.argument("names", nargs=-1, type=click.Choice(list(HOSTS)), metavar=f"[{'|'.join(HOSTS)}]...")


@command("install")
@_host_names
@click.option("--dry-run", is_flag=True, help="Only list the files that would be written.")
def install_command(session: Session, names: tuple[str, ...], dry_run: bool) -> int:
    """Guard the named hosts, or every one that is found."""
    mode = session.settings.mode  # with broken settings the guard would refuse everything, so fail now
    hosts = _chosen(session, names)
    if not hosts:
        raise HandrailError(f"found no host on this machine. Name one to install anyway: {', '.join(HOSTS)}")

    def install(host: Host) -> list[str]:
        if dry_run:
            return [f"Would write {path}" for path in host.installer.plan(session.locations)] or ["Already installed."]
        repair.forget_open_calls(session.locations.state)
        return host.installer.install(session.locations)

    results = _for_each(session, hosts, install)
    is_installed = not dry_run and any("lines" in result for result in results.values())
    has_home = is_installed and _save_home(session)
    if session.json:
        say_json({"hosts": results, "mode": mode})
    elif is_installed:
        say(f"Mode: {mode} ({MODES[mode]}).", f"Settings: {session.locations.config}", "")
        say(*_closing([host.title for host in hosts if "lines" in results[host.name]], has_home=has_home))
    return int(any("error" in result for result in results.values()))


def _save_home(session: Session) -> bool:
    """Return whether it is saved. The guard is on even if this fails, and the first conversation goes on with it."""
    try:
        if (lines := home.introduction(session)) and not session.json:
            say("Home folder", *(f"  {line}" for line in lines))
            sys.stdout.flush()
        saved = home.save(session, track)
    except (HandrailError, OSError) as error:
        print(f"handrail: the home folder is not saved yet: {escaped(str(error))}", file=sys.stderr)
        return False
    if saved.enabled and not session.json:
        say(*(f"  {line.removeprefix('home folder: ')}" for line in home_lines(saved)))
    return saved.enabled


def _closing(titles: Sequence[str], *, has_home: bool) -> tuple[str, str, str]:
    also = "; your home folder, once a turn" if has_home else ""
    return (
        f"Guarded: {', '.join(titles)}. `handrail doctor` checks that it is on.",
        f"Saved: the project and its git data, around each call that could change them{also}.",
        "To undo: `handrail rewind` for a turn, `handrail undo PATH` for a file.",
    )


@command("uninstall")
@_host_names
@click.option("--purge", "purges", is_flag=True, help="Also erase all that is saved: history, trash and backups.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before erasing.")
def uninstall_command(session: Session, names: tuple[str, ...], purges: bool, yes: bool) -> int:
    """Take the guard out of the named hosts, or of all. What it has saved is kept, unless you add --purge."""
    state = session.locations.state
    if purges and names:
        raise click.UsageError("--purge erases what every host shares, so name no host")
    if purges and not yes and not _agrees_to_purge(state, can_ask=not session.json):
        say("Nothing was changed.")
        return 1
    repair.forget_open_calls(state)
    results = _for_each(session, _chosen(session, names), lambda host: host.installer.uninstall(session.locations))
    has_stopped = daemon.stop(state)  # a host that is still guarded starts another
    failed = any("error" in result for result in results.values())
    if not results and not session.json:
        say("Found no host on this machine." if purges else "Found no host on this machine; nothing changed.")
    erased = {}
    if purges and failed:
        print("handrail: nothing was erased, because a host still has the guard", file=sys.stderr)
    elif purges and not has_stopped:
        raise HandrailError("nothing was erased, because the daemon is still answering a call. Try again")
    elif purges:
        session.guard.close()
        erased["purged"] = purged = purge(state)
        if not session.json:
            say(f"Erased {size(purged.bytes)} in {state}.", *(f"Kept {path}" for path in purged.kept))
    if session.json:
        say_json({"hosts": results, **erased})
    return int(failed)


def _agrees_to_purge(state: str, *, can_ask: bool) -> bool:
    held = f"the history, the trash and the backups in {state} ({size(purge(state, dry_run=True).bytes)})"
    if not (can_ask and sys.stdin.isatty()):
        raise HandrailError(f"--purge erases {held} for good. Nothing was changed; add --yes to go ahead")
    return click.confirm(escaped(f"Take the guard out of every host, and erase {held} for good?"))


@command("doctor")
def doctor_command(session: Session) -> int:
    """Check that the guard is installed, trusted and answering in each host, and that it can save and restore."""
    diagnosis = diagnose(session.guard)
    if session.json:
        notes = {"notes": diagnosis.notes} if diagnosis.notes else {}
        say_json({"ok": diagnosis.healthy, "hosts": diagnosis.hosts, "problems": diagnosis.problems, **notes})
    else:
        say(*map(_finding, diagnosis.hosts), *(f"FAIL  {problem}" for problem in diagnosis.problems))
        for note in diagnosis.notes:
            say(f"note  {note}")
    return int(not diagnosis.healthy)


@command("mcp")
def mcp_command(session: Session) -> None:
    """Serve the model's tools over MCP, on standard input and output."""
    from handrail.serve.mcp import serve

    # As for the hooks, the variable wins over the folder that `install` wrote down, so both use one state.
    state = os.environ.get("HANDRAIL_STATE") or session.locations.state
    with Guard(SPECS, state=state, given_home=session.locations.given_home) as guard:
        serve(guard)


def _chosen(session: Session, names: Sequence[str]) -> list[Host]:
    if names:
        return [HOSTS[name] for name in dict.fromkeys(names)]
    return [host for host in HOSTS.values() if host.installer.found(session.locations)]


def _for_each(
    session: Session, hosts: Sequence[Host], action: Callable[[Host], list[str]]
) -> dict[str, dict[str, object]]:
    """Do `action` for each host and say how it went. One host's broken file does not hold up the others."""
    results: dict[str, dict[str, object]] = {}
    for host in hosts:
        try:
            lines = action(host)
        except (HandrailError, OSError) as error:
            results[host.name] = {"error": str(error)}
            print(f"handrail: {host.title}:", "\n".join(map(escaped, str(error).split("\n"))), file=sys.stderr)
            continue
        results[host.name] = {"lines": lines}
        if not session.json:
            say(host.title, *(f"  {line}" for line in lines))
    return results


def _finding(finding: Finding) -> str:
    name = HOSTS[finding.host].title + (f", profile {finding.profile}" if finding.profile else "")
    seen = f"Last call: {moment(finding.last_seen)}." if finding.last_seen else "No call seen yet."
    return f"FAIL  {name}: {finding.problem} {seen}" if finding.problem else f"ok    {name}: answering. {seen}"
