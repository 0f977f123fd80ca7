"""The flags that several commands have, and the question that `--yes` answers."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from handrail.actions.session import Session
from handrail.cli import completion
from handrail.cli.screen import NUMBER
from handrail.errors import HandrailError

F = TypeVar("F", bound=Callable[..., Any])
COUNT = click.IntRange(1, 10**9)
_PATHS = "Only this file or folder. May be repeated."

yes_flag = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
dry_run_flag = click.option("--dry-run", is_flag=True, help="Only show what would be done.")
paths_flag = click.option(
    "--path", "paths", multiple=True, metavar="PATH", shell_complete=completion.paths, help=_PATHS
)


def limit_flag(default: int) -> Callable[[F], F]:
    return click.option("--limit", "-n", type=COUNT, default=default, show_default=True, metavar="N", help="How many.")


def turn_flag(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, type=NUMBER, metavar="TURN", shell_complete=completion.turns, help=help)


def check_can_ask(session: Session, is_answered: bool) -> None:
    if session.json and not is_answered:
        raise HandrailError("--json cannot ask, so add --yes or --dry-run")


def agrees(question: str) -> bool:
    try:
        return click.confirm(f"\n{question}?")
    except click.Abort:
        print()
        if sys.stdin.isatty():
            raise
        raise HandrailError("there is nobody to ask, so nothing was changed; add --yes") from None
