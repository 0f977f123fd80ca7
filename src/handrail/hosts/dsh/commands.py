"""DSH's own configuration: check, snapshot, snapshots, restore, recover and import."""

from __future__ import annotations

import os
import shlex
import sys

import click

from handrail.actions.session import Session
from handrail.errors import ConfigError, HandrailError, InvalidIdError, NotFoundError, StateError
from handrail.hosts.dsh.config import comparison, recovery, snapshots
from handrail.hosts.dsh.config.check import check, chosen_profiles
from handrail.hosts.dsh.config.profiles import load_profile
from handrail.hosts.dsh.legacy import plugin_state
from handrail.hosts.dsh.spec import SPEC
from handrail.log import tolerating
from handrail.render.terminal import say, say_json, say_table, tell
from handrail.settings import Settings
from handrail.store import snapshots as records
from handrail.store.database import Store
from handrail.store.snapshots import LAST_KNOWN_GOOD, Snapshot
from handrail.wording import counted, escaped, moment

_FURTHER = "If DSH still fails, `handrail check --boot` asks it why. Then try --drop-plugin, --disable-all or --to."
_FOR_A_FILE = "`recover` fixes DSH's configuration; for a lost file, use `handrail undo PATH` or `handrail find TEXT`."
_FIND = "To look for it by a few words: handrail find TEXT"
_profile = click.option("--profile", metavar="NAME", help="Only this profile (default: all).")


@click.command("check")
@_profile
@click.option("--boot", is_flag=True, help="Also start the installed dsh, on a copy without credentials.")
def check_command(session: Session, profile: str | None, boot: bool) -> int:
    """Predict whether DSH will start, and with all its plugins."""
    home = session.locations.home_of(SPEC)
    with tolerating(StateError, doing="opening the state"):
        session.existing_store  # noqa: B018 - opening it rolls back a restore that was interrupted
    report = check(home, profile)
    if boot:
        from handrail.hosts.dsh.config.boot import boot_findings

        report = report.adding(boot_findings(home, chosen_profiles(home, profile), session.locations.env))
    tell(session.json, report.data(), *report.lines())
    return 0 if report.passed else 1


@click.command("snapshot")
@click.argument("label", default="manual")
@click.option("--exclude", multiple=True, metavar="A,B", help="Leave out these files too.")
def snapshot_command(session: Session, label: str, exclude: tuple[str, ...]) -> None:
    """Save DSH's configuration files."""
    home = _existing_home(session)
    names = [name.strip() for listing in exclude for name in listing.split(",") if name.strip()]
    taken = snapshots.take(session.store, home, session.settings, label, exclude=names)
    tell(session.json, _data(taken), f"snapshot {taken.id}: {len(taken.files)} file(s)")


@click.command("snapshots")
@click.argument("ids", nargs=-1, metavar="[A [B]]")
@click.option("--diff", is_flag=True, help="Compare snapshot A with B, or with the live files.")
@click.option("--backups", is_flag=True, help="List what restores and recoveries replaced.")
def snapshots_command(session: Session, ids: tuple[str, ...], diff: bool, backups: bool) -> None:
    """List the snapshots, or compare them."""
    if len(ids) not in ((1, 2) if diff else (0,)):
        raise click.UsageError("give one or two ids with --diff, and none without it")
    home = session.locations.home_of(SPEC)
    if diff:
        return _show_differences(session, comparison.compare(session.store, home, *ids))
    found = records.listed(session.store, home, backups=backups)
    if session.json:
        return say_json([_data(snapshot) for snapshot in found])
    if not found:
        return say(f"no {'backups' if backups else 'snapshots'} of {home}")
    # An id is so long that no table fits a narrow terminal, and it starts with the time.
    return say(*map(_summary, found)) if sys.stdout.isatty() else say_table((), map(_row, found))


@click.command("restore")
@click.argument("id")
@click.option("--confirm", is_flag=True, help="Really replace the live files.")
@click.option("--set-aside", is_flag=True, help="Also move configuration files that it does not hold into the backup.")
def restore_command(session: Session, id: str, confirm: bool, set_aside: bool) -> None:
    """Put a snapshot's files back, all or none."""
    home = session.locations.home_of(SPEC)
    try:
        records.get(session.store, home, id)
    except (InvalidIdError, NotFoundError) as error:
        name = shlex.quote(id)
        ways = f"To get a file back: handrail undo {name}\nTo see its versions: handrail log {name}"
        raise HandrailError(f"{error}. `restore` is for DSH's configuration.\n{ways}\n{_FIND}") from error
    if not confirm:
        changing = counted(len(snapshots.targets(session.store, home, id)), "file")
        raise HandrailError(f"this would change {changing}: see `handrail snapshots --diff {id}`, then add --confirm")
    restored = snapshots.restore(session.store, home, _valid_settings(session), id, set_aside=set_aside)
    if session.json:
        return say_json(restored)
    say(*restored.summary.split("\n"))
    if not check(home).passed:
        say("DSH's configuration does not pass now: run `handrail check`.")
    return _warn_if_unguarded(home)


@click.command("recover")
@click.argument("words", nargs=-1, metavar="")
@click.option("--apply", is_flag=True, help="Make the changes. Without it, nothing is written.")
@click.option("--to", metavar="ID", help=f"Go back to this snapshot, or to {LAST_KNOWN_GOOD}.")
@click.option("--drop-plugin", "drop", multiple=True, metavar="NAME", help="Take out this bundle or inserted row.")
@click.option("--disable-all", is_flag=True, help="Take out every third-party plugin.")
@_profile
def recover_command(
    session: Session,
    words: tuple[str, ...],
    apply: bool,
    to: str | None,
    drop: tuple[str, ...],
    disable_all: bool,
    profile: str | None,
) -> int:
    """Show why DSH will not start, and fix it."""
    if words:
        raise HandrailError(_FOR_A_FILE)
    home = session.locations.home_of(SPEC) if to else _existing_home(session, f"\n{_FOR_A_FILE}")
    store = session.existing_store
    before = check(home, profile)
    options = recovery.RecoveryOptions(profile, to, drop, disable_all)
    plan = recovery.plan(store, home, options)
    situation = _situation(store, home, profile)
    backup = recovery.carry_out(session.store, plan, _valid_settings(session)) if apply and plan.steps else None
    after = check(home, profile) if apply else plan.check(profile)
    if session.json:
        done = {"steps": plan.steps, "applied": apply, "backup": backup.id if backup else None}
        say_json({"before": before.data(), **done, "after": after.data()})
        return int(apply and not after.passed)

    say(*before.lines(), "", *situation, "")
    if plan.steps:
        say("Done:" if apply else "Would do:", *(f"  {step}" for step in plan.steps))
        say("After that:", *(f"  {line}" for line in list(after.lines())[:-1]), "")
    else:
        say("Nothing to do." if before.passed else "Nothing here can be fixed for you: see each fix above.")
    if backup:
        say(f"To undo this: handrail restore {backup.id} --confirm")
        _warn_if_unguarded(home)
    elif plan.steps and not apply:
        say("Nothing was changed. Add --apply to do it.")
    if options.is_automatic:
        say(_FURTHER)
    if before.passed and not plan.steps:
        say(_FOR_A_FILE)
    return int(apply and not after.passed)


@click.command("import")
@click.argument("folder", required=False, metavar="[DIR]")
def import_command(session: Session, folder: str | None) -> int:
    """Bring over the trash, snapshots and journal of the JavaScript dsh-safety."""
    home = session.locations.home_of(SPEC)
    source = plugin_state.locate_state(os.path.join(home, plugin_state.FOLDER) if folder is None else folder)
    done = plugin_state.import_state(session.store, home, source)
    if session.json:
        say_json(done)
    else:
        new = ", ".join(f"{name}={count}" for name, count in done.counts.items())
        say(f"imported from {source}: {new}" if any(done.counts.values()) else f"nothing new in {source}")
        say(*(f"note: {note}" for note in done.notes), "The original is untouched.")
    if done.refused:
        raise HandrailError("\n".join(["these were refused, and all the rest was imported:", *done.refused]))
    return 0


def _warn_if_unguarded(home: str) -> None:
    """Files from before the install do not list Handrail."""
    if names := recovery.unguarded(home):
        say(f"Handrail is no longer loaded in {', '.join(names)}: run `handrail install dsh`.")


def _existing_home(session: Session, advice: str = "") -> str:
    if not os.path.isdir(home := session.locations.home_of(SPEC)):
        raise HandrailError(f"the DSH home {home} does not exist; name it with --home or DSH_HOME{advice}")
    return home


def _valid_settings(session: Session) -> Settings | None:
    """The settings come from the very files that may need fixing."""
    try:
        return session.settings
    except ConfigError:
        return None


def _situation(store: Store | None, home: str, profile: str | None) -> list[str]:
    profiles = (load_profile(home, name) for name in chosen_profiles(home, profile))
    lines = ["bundles:", *(f"  {found.name}: {', '.join(found.bundles) or 'unknown'}" for found in profiles)]
    known = records.listed(store, home) if store else []
    shown = [snapshot for index, snapshot in enumerate(known) if index < 5 or snapshot.good]
    return [*lines, "snapshots:" if shown else "snapshots: none", *(f"  {_summary(found)}" for found in shown)]


def _show_differences(session: Session, differences: list[comparison.FileDifference]) -> None:
    if session.json:
        return say_json(differences)
    for difference in differences:
        say(f"{difference.op}: {difference.name}")
        for line in difference.lines:
            print(escaped(line))  # a diff is not folded
    return None if differences else say("no differences")


def _row(snapshot: Snapshot) -> tuple[str, ...]:
    label = f"{snapshot.label} [{LAST_KNOWN_GOOD}]" if snapshot.good else snapshot.label
    return snapshot.id, moment(snapshot.at), f"{len(snapshot.files)} file(s)", label


def _summary(snapshot: Snapshot) -> str:
    id, _, files, label = _row(snapshot)
    return f"{id}  {files}, {label}"


def _data(snapshot: Snapshot) -> dict[str, object]:
    files = [
        {"rel": name, "sha256": version and version.digest, "link": version and version.target}
        for name, version in sorted(snapshot.held.items())
    ]
    facts = {"id": snapshot.id, "at": snapshot.at, "label": snapshot.label, "last_known_good": snapshot.good}
    return facts | {"excluded": snapshot.excluded, "files": files}
