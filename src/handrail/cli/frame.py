"""What every command shares: the global flags, and the session that they describe."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import closing
from typing import Any

import click

from handrail.cli.session import Session

_GLOBAL_FLAGS = (
    click.option("--home", metavar="DIR", help="The DSH home (default: $DSH_HOME, else ~/.dsh)."),
    click.option("--state", metavar="DIR", help="The state folder (default: $HANDRAIL_STATE, else the platform's)."),
    click.option("--keep-trash", type=click.IntRange(1), metavar="N", hidden=True),
    click.option("--keep-snapshots", type=click.IntRange(1), metavar="N", hidden=True),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)


def zone_flags(function: Callable[..., None]) -> Callable[..., None]:
    """Add the flags that `Session.zones` takes."""
    for flag in (
        click.option("--write-root", multiple=True, metavar="DIR", help="Also protect this."),
        click.option("--confirm-root", multiple=True, metavar="DIR", help="Also confirm deletes under this."),
        click.option("--no-home-confirm", is_flag=True, help="Treat the home folder as free."),
    ):
        function = flag(function)
    return function


def command(name: str) -> Callable[[Callable[..., int | None]], click.Command]:
    """Make a command of a function that takes a `Session` and its own options, and may return an exit code."""

    def make(function: Callable[..., int | None]) -> click.Command:
        @functools.wraps(function)
        def run(
            home: str | None,
            state: str | None,
            keep_trash: int | None,
            keep_snapshots: int | None,
            as_json: bool,
            **options: Any,
        ) -> int | None:
            flags = {"keepTrash": keep_trash, "keepSnapshots": keep_snapshots}
            given = {key: value for key, value in flags.items() if value is not None}
            with closing(Session(home, state, given, as_json)) as session:
                if given:
                    session.person_only("--keep-trash and --keep-snapshots")
                return function(session, **options)

        made = click.command(name)(run)
        for flag in _GLOBAL_FLAGS:
            flag(made)
        return made

    return make
