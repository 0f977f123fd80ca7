"""What a command destroys that is not a file, and so cannot be saved first. `table` lists it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from handrail.effects.command import UNKNOWN, Command
from handrail.effects.final import statements, table
from handrail.effects.final.crontabs import replaces_crontab
from handrail.effects.final.rows import Carrier, Client, Subcommand, after_words, has_option, subject
from handrail.effects.globs import glob
from handrail.effects.options import parse
from handrail.effects.programs.lookup import program_name
from handrail.effects.programs.streams import content
from handrail.effects.simulation import Simulation
from handrail.model import Rule

MAX_LOSSES = 5  # that are told of one command

_Row = TypeVar("_Row", Subcommand, Client, Carrier)
_DATABASE_VARIABLES = ("DATABASE_URL", "DB_CONNECTION", "DB_URL")
_DROPS_TEST_DATABASE = re.compile(f"drops the database ({table.TEST_DATABASE})")
_SERVER = re.compile(r"postgres|pgsql|mysql|trilogy|mariadb|mssql|sqlserver|sqlsrv|oracle|mongodb|libsql|turso", re.I)
_LISTED = frozenset(
    name for rows in (table.SUBCOMMANDS, table.CLIENTS, table.CARRIERS) for row in rows for name in row.programs.split()
)


def note_final(sim: Simulation, command: Command) -> None:
    """Note as risks what a command, or one that it carries elsewhere, destroys for good."""
    name = program_name(command.argv[0])
    if name not in _LISTED:
        return
    if carried := next(_matching(table.CARRIERS, name, command.args), None):
        _carry(sim, command, *carried)
    if has_option(table.DRY_RUN, command.args) or command.args[-1:] in (("-h",), ("help",)):
        return
    losses = [does for does in dict.fromkeys(_losses(sim, command, name)) if not _DROPS_TEST_DATABASE.fullmatch(does)]
    for does in losses[:MAX_LOSSES]:
        sim.risk(Rule.FINAL, f"it {does}")


def _matching(rows: Iterable[_Row], name: str, args: Sequence[str]) -> Iterator[tuple[_Row, Sequence[str]]]:
    for row in rows:
        if name in row.programs.split() and (rest := after_words(row.words, args)) is not None:
            yield row, rest


def _losses(sim: Simulation, command: Command, name: str) -> Iterator[str]:
    if name == "crontab" and replaces_crontab(sim, command):
        yield "replaces every job in the crontab"
    for client, rest in _matching(table.CLIENTS, name, command.args):
        if not client.needs or has_option(client.needs, rest):
            yield from _in_statements(sim, command, client, rest)
    if any(_matching(table.ROUTINE, name, command.args)):
        return
    for row, rest in _matching(table.SUBCOMMANDS, name, command.args):
        if (row.needs and not has_option(row.needs, command.args)) or has_option(row.unless, command.args):
            continue
        if not _is_for_tests(sim, command, row) and not _uses_sqlite(sim, command, row):
            yield " ".join(row.does.format(subject(rest)).split())
        return


def _in_statements(sim: Simulation, command: Command, client: Client, args: Sequence[str]) -> Iterator[str]:
    piped = content(sim, command, "-")()
    if client.language == "redis":
        words = parse(args, "-a -h -n -p -r -s -u --user --pass --cacert --cert --key", stop_at_operand=True).operands
        yield from statements.in_redis(" ".join(words) or piped)
        return
    # Each client has its own option for a statement, but only a statement reads like one.
    texts = [piped, *(re.sub(r"^(--[\w-]+=|-[ceQq])", "", arg) for arg in args)]
    files = parse(args, client.files).values(*client.files.split())
    if client.language == "mongo":
        files += [arg for arg in args if arg.endswith(".js")]
    else:
        files += [file for text in texts for file in statements.included_files(text)]
    for text in (*texts, *(content(sim, command, file)() for file in files)):
        sim.step(len(text) // 1024)
        yield from statements.in_mongo(text) if client.language == "mongo" else statements.in_sql(text)


def _is_for_tests(sim: Simulation, command: Command, row: Subcommand) -> bool:
    """A URL in the environment overrides the framework's choice, even in its test environment."""
    if row.settings and (url := command.env.get("DATABASE_URL")):
        return bool(re.fullmatch(rf".*/({table.TEST_DATABASE})(\?.*)?", url))
    if not row.for_tests or (row.test_settings and not sim.disk.find(command.cwd, row.test_settings)):
        return False
    words = (*command.args, *(f"{name}={value}" for name, value in command.env.items()))
    return any(re.fullmatch(row.for_tests, word) for word in words)


def _uses_sqlite(sim: Simulation, command: Command, row: Subcommand) -> bool:
    """Tell whether the project's settings name SQLite and no server, so that its database is a file like any other."""
    if not row.settings or sim.is_elsewhere:
        return False
    patterns = (*row.settings.split(), ".env")
    texts = [content(sim, command, name)() for pattern in patterns for name in glob(sim.disk, command.cwd, pattern)]
    texts += [command.env.get(name, "") for name in _DATABASE_VARIABLES]
    settings = re.sub(r"^[ \t]*(#|//).*", "", "\n".join(texts), flags=re.MULTILINE)
    return "sqlite" in settings.lower() and UNKNOWN not in settings and not _SERVER.search(settings)


def _carry(sim: Simulation, command: Command, carrier: Carrier, args: Sequence[str]) -> None:
    valued = f"{carrier.valued} {carrier.text}"
    options = parse(args, valued, stop_at_operand=True)
    words = parse(options.operands[carrier.skipped :], valued, stop_at_operand=True).operands
    if carrier.place == "here":
        if words:
            sim.step(len(words))
            note_final(sim, replace(command, argv=words))
        return
    if (text := options.value(*carrier.text.split())) is not None or carrier.joins:
        text = text or " ".join(words)
        words = ("sh", "-c", text) if text else ("sh",)
    elif entry_point := options.value("--entrypoint"):
        words = (entry_point, *options.operands[carrier.skipped :])
    given = (setting.partition("=") for setting in options.values("-e", "--env"))
    env = {name: value for name, equals, value in given if equals}
    sim.run_elsewhere(replace(command, argv=words, env=env), sees_folder=carrier.place == "container")
