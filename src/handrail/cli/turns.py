"""Looking at what the agent's turns changed: `turns` and `diff`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice

import click

from handrail.actions import diffs, file_history, history, patches
from handrail.actions.diffs import TurnDiff
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.cli import completion
from handrail.cli.flags import limit_flag, paths_flag
from handrail.cli.frame import command
from handrail.cli.screen import NUMBER, page, show
from handrail.errors import HandrailError
from handrail.paths import within
from handrail.render import diffs as words
from handrail.render import timeline
from handrail.render.lines import Line, Names, file_line
from handrail.render.terminal import say, say_json, say_table
from handrail.wording import escaped, moment


@command("turns")
@limit_flag(20)
def turns_command(session: Session, limit: int) -> None:
    """List the turns that changed something, newest first."""
    listed = list(islice(diffs.of_turns(session), limit))
    if session.json:
        say_json([words.fields(diff) for diff in listed])
    elif not listed:
        say(f"no turn has changed anything in {history.workspace_of(session)}")
    else:
        rows = [_turn_row(diff) for diff in listed]
        # A table of five columns does not fit a narrow terminal.
        if sys.stdout.isatty():
            show(line for row in rows for line in _turn_lines(*row))
        else:
            say_table((), rows)


@command("diff")
@click.argument("what", metavar="[TURN | PATH]", required=False, shell_complete=completion.turns_and_paths)
@paths_flag
@click.option("--version", "number", type=NUMBER, metavar="N", help="With a file: from this version to now.")
@click.option("--steps", is_flag=True, help="Step by step: each call of a turn, or each version of a file.")
@click.option("--summary", is_flag=True, help="Leave out the changed lines.")
@click.option("--patch", is_flag=True, help="Write a patch for `git apply`.")
def diff_command(
    session: Session,
    what: str | None,
    paths: tuple[str, ...],
    number: int | None,
    steps: bool,
    summary: bool,
    patch: bool,
) -> int:
    """Show what a turn changed, or a file's last change.

    With no TURN, it is the latest one that is not rewound; with a folder or --path, the latest that changed that.
    """
    if patch and (steps or summary):
        raise HandrailError("--patch is the whole change, so it cannot go with --steps or --summary")
    turn, path = history.turn_or_path(what)
    if path is not None and not paths and file_history.is_file(session, path):
        if steps and number:
            raise HandrailError("--steps shows every version, so it cannot go with --version")
        return _versions(session, path, summary) if steps else _file(session, path, number, summary, patch)
    if number:
        raise HandrailError("--version needs a file that has saved versions; `handrail log PATH` lists them")
    names = paths if path is None else (path, *paths)
    made = diffs.chosen(session, turn, names)
    if patch:
        return _patch(session, made.turn.workspace, patches.files_of(session, made, generated=bool(names)))
    # A program gets every change by itself.
    has_lines, folds = not (summary and session.json), not (names or session.json)
    look = partial(diffs.of, session, lines=has_lines, renames=not session.json, folds=folds)
    parts = ((index, step, look(own)) for index, step, own in diffs.steps(session, made, names))
    if steps and session.json:
        say_json(
            [{"step": n, "tool": one.tool, "command": one.summary, **words.fields(diff)} for n, one, diff in parts]
        )
    elif steps:
        page(words.by_step(Visibility(session).shown(made.turn), parts, session.folder, hunks=not summary))
    elif session.json:
        say_json(words.fields(look(made)))
    else:
        page(words.report(look(made), session.folder, hunks=not summary))
    return 0


def _file(session: Session, path: str, number: int | None, summary: bool, patch: bool) -> int:
    diff, workspace = file_history.compare(session, path, number), history.workspace_of(session)
    if patch:
        return _patch(session, workspace, [diff])
    if session.json:
        say_json(words.lines_fields(diff))
    else:
        names = Names(workspace, session.folder)
        page([file_line(diff, names), *(() if summary else words.unified(diff, names))])
    return 0


def _versions(session: Session, path: str, summary: bool) -> int:
    entries = file_history.log(session, path, sys.maxsize).items[::-1]
    names, whole = Names(history.workspace_of(session), session.folder), history.path_of(session, path)
    if session.json:
        say_json([timeline.version_fields(one) | words.lines_fields(one.diff) for one in entries])
        return 0
    lines: list[Line] = []
    for one in entries:
        lines += timeline.version_heading(whole, one, names)
        lines += [*(() if summary else words.unified(one.diff, names)), Line()]
    page(lines[:-1])
    return 0


def _patch(session: Session, workspace: str, files: list[FileDiff]) -> int:
    """It fails if the patch lacks a file of the workspace."""
    made = patches.patch(session, workspace, files)
    if session.json:
        say_json({"patch": os.fsdecode(b"".join(made.parts)), "left_out": made.left_out})
    elif sys.stdout.isatty():
        page(timeline.text(b"".join(made.parts)))
    else:
        sys.stdout.buffer.writelines(made.parts)
    for path, why in () if session.json else made.left_out.items():
        click.echo(escaped(f"handrail: the patch leaves out {path}: {why}"), err=True)
    return int(any(within(path, workspace) for path in made.left_out))


def _turn_row(diff: TurnDiff) -> tuple[int, str, str, str, str]:
    turn = diff.made.turn
    return turn.id, moment(turn.started), turn.host, words.marked(words.tally(diff), turn), turn.prompt


def _turn_lines(id: int, when: str, host: str, tally: str, prompt: str) -> Iterator[Line]:
    yield Line(escaped(f"Turn {id}: {prompt}" if prompt else f"Turn {id}"), "heading")
    yield Line(escaped(f"  {host}, {when}"), "quiet")
    yield Line(f"  {tally}")
