"""What every command shares: the global flags, the session that they describe, and who may run it."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

import click

from handrail.actions.session import Session
from handrail.guard import Guard
from handrail.hosts.registry import SPECS
from handrail.personal import personal_part
from handrail.settings import locate
from handrail.settings.values import Layer

_HOME_OWNER = next(spec for spec in SPECS if spec.owns_home_setting)
_HOME_HELP = f"The {_HOME_OWNER.title} home (default: ${_HOME_OWNER.home_variable}, else {_HOME_OWNER.home})."
_GLOBAL_FLAGS = (
    click.option("--home", metavar="DIR", help=_HOME_HELP),
    click.option("--state", metavar="DIR", help="The state folder (default: $HANDRAIL_STATE, else the platform's)."),
    click.option("--keep-trash", type=click.IntRange(1), metavar="N", hidden=True),
    click.option("--keep-snapshots", type=click.IntRange(1), metavar="N", hidden=True),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)

host_flag = click.option(
    "--host",
    type=click.Choice([spec.name for spec in SPECS]),
    help="Use this host's settings (default: those of the host last used here).",
)


def zone_flags(function: Callable[..., None]) -> Callable[..., None]:
    for flag in (
        click.option("--write-root", multiple=True, metavar="DIR", help="Also protect this."),
        click.option("--confirm-root", multiple=True, metavar="DIR", help="Also confirm deletes under this."),
        click.option("--no-home-confirm", is_flag=True, help="Treat the home folder as free."),
    ):
        function = flag(function)
    return function


def command(name: str) -> Callable[[Callable[..., int | None]], click.Command]:
    """Make a command of a function that takes a `Session` and its own options, and may return an exit code."""
    return lambda function: with_session(click.command(name)(function))


def with_session(made: click.Command, own_host: str | None = None) -> click.Command:
    """Give a command the global flags. `own_host` is the host that it belongs to."""
    function = made.callback
    assert function

    @functools.wraps(function)
    def run(home: str | None, state: str | None, as_json: bool, host: str | None = None, **options: Any) -> Any:
        given, context = _given(options), click.get_current_context()
        # The plugin that Handrail stands in for had one host, and so have its command and its `--home`.
        if home or context.find_root().info_name == _HOME_OWNER.alias:
            host = host or _HOME_OWNER.name
        flags = _flags(options, is_other_home=bool(home) and not state and not _is_usual_home(home))
        with Guard(SPECS, state=state, given_home=home, flags=flags) as guard:
            session = Session(guard, tool=f"cli-{made.name}", host=host or own_host, as_json=as_json)
            if words := personal_part(made.name or "", *given):
                session.person_only(f"handrail {words}")
            return function(session, **options)

    framed = click.Command(made.name, callback=run, params=list(made.params), help=made.help)
    for flag in _GLOBAL_FLAGS:
        flag(framed)
    return framed


def _given(options: dict[str, Any]) -> tuple[list[str], list[str]]:
    """Return the flags and the operands that the command line has."""
    used = [param for param in click.get_current_context().command.params if options.get(param.name or "")]
    flags = [flag for param in used if isinstance(param, click.Option) for flag in param.opts]
    return flags, [str(options[param.name or ""]) for param in used if isinstance(param, click.Argument)]


def _flags(options: dict[str, Any], *, is_other_home: bool) -> Layer:
    """Take the flags that are settings out of a command's options."""
    values = {
        "keepTrash": options.pop("keep_trash"),
        "keepSnapshots": options.pop("keep_snapshots"),
        "blockWriteRoots": [os.path.abspath(os.path.expanduser(path)) for path in options.pop("write_root", ())],
        "confirmDeleteRoots": [os.path.abspath(os.path.expanduser(path)) for path in options.pop("confirm_root", ())],
    }
    if is_other_home and values.pop("keepTrash"):
        click.echo("handrail: --keep-trash is not applied: --home does not move the trash, --state does", err=True)
    values = {name: value for name, value in values.items() if value}
    return Layer("the command line", values | ({"homeIsConfirm": False} if options.pop("no_home_confirm", 0) else {}))


def _is_usual_home(home: str | None) -> bool:
    given, usual = (locate(given_home=one).home_of(_HOME_OWNER) for one in (home, None))
    return os.path.realpath(given) == os.path.realpath(usual)
