"""The settings: `config`."""

from __future__ import annotations

import json
import os

import click

from handrail.actions import config
from handrail.actions.config import Setting
from handrail.actions.session import Session
from handrail.cli.frame import command, host_flag
from handrail.render.terminal import say, say_json, say_table
from handrail.settings.files import PROJECT_FILE
from handrail.system.files import make_folders
from handrail.wording import short_path

_OPERANDS = {"show": 0, "get": 1, "set": 2, "unset": 1, "edit": 0}


@command("config")
@click.argument("action", type=click.Choice(list(_OPERANDS)), default="show", metavar="[get|set|unset|edit]")
@click.argument("operands", nargs=-1, metavar="[NAME [VALUE]]")
@click.option("--here", is_flag=True, help="With set or unset: only for this workspace.")
@host_flag
def config_command(session: Session, action: str, operands: tuple[str, ...], here: bool) -> None:
    """Show each setting with its source, or change one."""
    if len(operands) != _OPERANDS[action] or (here and action not in ("set", "unset")):
        raise click.UsageError("use `config`, `config get NAME`, `config set [--here] NAME VALUE`, `unset` or `edit`")
    if action == "edit":
        make_folders(os.path.dirname(session.locations.config))
        click.edit(filename=session.locations.config)
        config.listed(session)  # a mistake is named now, rather than at the agent's next call
        return
    if action in ("set", "unset"):
        config.put(session, operands[0], operands[1] if action == "set" else None, here=here)
    if action == "unset":
        say(f"{operands[0]} is no longer set in {session.locations.config}")
    elif session.json:
        say_json(config.get(session, operands[0]) if operands else config.listed(session))
    elif action == "show":
        say_table(("setting", "value", "from"), [_row(session, setting) for setting in config.listed(session)])
    elif action == "get":
        value = config.get(session, operands[0]).value
        say(value if isinstance(value, str) else _written(value))
    else:
        say("{} = {}, from {}".format(*_row(session, config.get(session, operands[0]))))


def _row(session: Session, setting: Setting) -> tuple[str, str, str]:
    source = short_path(setting.source, session.workspace, home=session.locations.home)
    ignored = f"; the value in {PROJECT_FILE} is ignored, since that file may only tighten" if setting.ignored else ""
    return setting.name, _written(setting.value), source + ignored


def _written(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
