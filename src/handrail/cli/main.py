"""The entry point: finds the command, and turns every error into a message."""

from __future__ import annotations

import io
import sqlite3
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import click

from handrail.errors import HandrailError
from handrail.hosts.registry import HOSTS, SPECS
from handrail.log import log, unexpected
from handrail.render.terminal import folded
from handrail.wording import escaped

# Under each heading of the help: a module, and its commands. A command `x` is the module's `x_command`.
GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "Get something back": {"history": ("find", "show"), "rewinds": ("undo", "rewind", "redo"), "trash": ("trash",)},
    "See what happened": {"open": ("open",), "history": ("log",), "turns": ("diff", "turns"), "reports": ("journal",)},
    "Answer the agent": {"approvals": ("approvals", "allow", "revoke"), "budget": ("budget",)},
    "Check the guard": {
        "overview": ("overview", "statusline"),
        "setup": ("doctor",),
        "reports": ("status", "policy"),
        "explain": ("explain",),
    },
    "Set it up": {"setup": ("install", "uninstall", "mcp"), "config": ("config",), "demo": ("demo",)},
    "Tidy up": {"trash": ("delete",), "upkeep": ("verify", "prune", "forget")},
    **{f"Fix {spec.title}'s own configuration": {spec.name: spec.commands} for spec in SPECS if spec.commands},
}
MODULES = {name: module for group in GROUPS.values() for module, names in group.items() for name in names}


class Commands(click.Group):
    """Imports a command's module only when the command is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in GROUPS.items():
            with formatter.section(heading):
                names = [name for names in group.values() for name in names]
                formatter.write_dl([(name, _load(name).get_short_help_str(200)) for name in names])


_LOST = "Lost something? Start with `handrail find TEXT` or `handrail undo PATH`."


@click.group(cls=Commands, epilog=_LOST, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="handrail", message="handrail %(version)s")
def handrail() -> None:
    """A guard between a coding agent and your files. With no command, it shows the overview."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    program = next((spec.alias for spec in SPECS if spec.alias == Path(sys.argv[0]).stem), "handrail")
    sys.exit(run(sys.argv[1:], program))


def run(args: Sequence[str], program: str = "handrail") -> int:
    try:
        code = handrail.main(_command_first(list(args), program), program, standalone_mode=False)
    except click.Abort:
        return 130
    except click.ClickException as error:
        message = error.format_message()
    except (HandrailError, OSError) as error:
        message = str(error)
    except sqlite3.Error as error:
        message = f"the state cannot be used: {error}. Run `handrail verify`."
        log.warning("%s", message)
    except Exception as error:
        message = unexpected(error)
    else:
        return int(code or 0)
    lines = map(escaped, f"{program}: {message}".split("\n"))
    print("\n".join(map(folded, lines) if sys.stderr.isatty() else lines), file=sys.stderr)
    return 1


def _load(name: str) -> click.Command:
    """Return a command. A host's own lie below the CLI, so they get its flags here."""
    if host := HOSTS.get(MODULES[name]):
        from handrail.cli.frame import with_session

        return with_session(getattr(host.spec.part("commands"), f"{name}_command"), host.name)
    command: click.Command = getattr(import_module(f"handrail.cli.{MODULES[name]}"), f"{name}_command")
    return command


def _command_first(args: list[str], program: str) -> list[str]:
    """Flags may stand before the command, so move the command to the front."""
    for index, arg in enumerate(args):
        if arg == "help" and index == 0:
            return [*args[1:2], "--help"]
        if arg in MODULES and not (index and _takes_value(_load(arg), args[index - 1])):
            return [arg, *args[:index], *args[index + 1 :]]
    if args and (not args[0].startswith("-") or {"-h", "--help", "--version"} & set(args)):
        return args
    # The plugin that Handrail stands in for showed its status, and its flags ask for that.
    is_plugins = program != "handrail" or any(arg.startswith(("--home", "--host", "--keep-")) for arg in args)
    return ["status" if is_plugins else "overview", *args]


def _takes_value(command: click.Command, flag: str) -> bool:
    return any(isinstance(param, click.Option) and not param.is_flag and flag in param.opts for param in command.params)
