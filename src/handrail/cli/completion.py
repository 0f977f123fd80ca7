"""Completing turns and paths in the shell. The paths include those that only the history has."""

from __future__ import annotations

import glob
import os
import re
import sqlite3
from collections.abc import Callable

import click
from click.shell_completion import CompletionItem

from handrail.actions import completion
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.hosts.registry import SPECS
from handrail.log import tolerating
from handrail.wording import escaped


def turns(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    def listed(session: Session) -> list[CompletionItem]:
        return [CompletionItem(str(turn.id), help=escaped(turn.prompt)) for turn in completion.turns(session, typed)]

    return _asking(context, listed)


def paths(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    def listed(session: Session, start: str = typed) -> list[CompletionItem]:
        there = (name + os.sep if os.path.isdir(name) else name for name in glob.glob(glob.escape(start) + "*"))
        names = sorted(name for name in {*there, *completion.paths(session, start)} if name.isprintable())
        # After a single offer the shell types a space, which would end the path at its folder.
        inside = listed(session, names[0]) if len(names) == 1 and names[0].endswith(os.sep) else []
        return inside or [CompletionItem(_as_typed(name)) for name in names]

    return _asking(context, listed) or [CompletionItem(typed, type="file")]


def turns_and_paths(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    found = turns(context, parameter, typed)
    return found + [one for one in paths(context, parameter, typed) if not (found and one.type == "file")]


def _as_typed(name: str) -> str:
    """Bash inserts an offer as it is, once click's script has taken one layer of backslashes off. The others quote."""
    is_bash = os.environ.get("_HANDRAIL_COMPLETE") == "bash_complete"
    return re.sub(r"[^\w./+@%-]", r"\\\\\g<0>", name) if is_bash else name


def _asking(context: click.Context, ask: Callable[[Session], list[CompletionItem]]) -> list[CompletionItem]:
    with (
        tolerating(HandrailError, OSError, sqlite3.Error, doing="completing a word"),
        Guard(SPECS, state=context.params.get("state")) as guard,
    ):
        session = Session(guard)
        return ask(session) if session.existing_store else []
    return []
