"""Following lists, pipelines and compound commands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from handrail.effects.bash import conditions, loops
from handrail.effects.bash.commands import run_simple
from handrail.effects.bash.courses import Bypass, each, in_turn, merged, split, tested
from handrail.effects.bash.limits import COMMAND_STEPS, ITEMS_PER_STEP
from handrail.effects.bash.patterns import matches
from handrail.effects.bash.redirects import redirected
from handrail.effects.bash.shell import FAILURE, Courses, Shell, Status
from handrail.effects.bash.streams import Sink, Source
from handrail.effects.bash.subshells import run_trap, subshell
from handrail.effects.bash.text import SOMETHING
from handrail.effects.bash.words import Expander
from handrail.syntax.bash import tree


def follow(node: tree.Node, courses: Courses) -> Courses:
    """Follow a command on courses that are all running, and return the courses that it ends on."""
    if not courses:
        return courses
    if block := _BLOCKS.get(type(node)):
        courses[0].scene.step(2)
        return block(node, courses)
    courses[0].scene.step(COMMAND_STEPS * len(courses))
    ended = each(courses, partial(_STEPS[type(node)], node))
    if courses[0].process.tested or type(node) in (tree.Redirected, tree.For, tree.Case):
        return ended
    return [course for shell in ended for course in _after_failure(shell)]


def _after_failure(shell: Shell) -> Courses:
    """Act on `set -e` and on a trap for errors."""
    if shell.status == 0 or shell.halt or not ("errexit" in shell.options or "ERR" in shell.traps):
        return [shell]
    succeeded, failed, _ = split([shell])
    if "ERR" in shell.traps:
        with shell.process.unsure(bool(succeeded)):
            failed = run_trap(failed[0], shell.traps["ERR"])
    for course in failed:
        if "errexit" in course.options:
            course.halt = "exit"
    return succeeded + failed


def _sequence(node: tree.Sequence, courses: Courses) -> Courses:
    if not node.commands:
        return each(courses, lambda shell: shell.ending(0))
    return in_turn(courses, (partial(follow, command) for command in node.commands))


def _and_or(node: tree.AndOr, courses: Courses) -> Courses:
    process, last = courses[0].process, node.rest[-1]
    courses = tested(node.first, courses)
    for operator, links in groupby(node.rest, key=itemgetter(0)):
        with Bypass(process) as skipping:
            for link in links:
                succeeded, failed, halted = split(courses)
                going, others = (succeeded, failed) if operator == "&&" else (failed, succeeded)
                skipping.add(others + halted)
                courses = (follow if link is last else tested)(link[1], going)
        courses += skipping.courses
    return courses


def _not(node: tree.Not, courses: Courses) -> Courses:
    ended = tested(node.body, courses)
    for shell in ended:
        if not shell.halt and shell.status is not None:
            shell.status = int(shell.status == 0)
    return ended


def _if(node: tree.If, courses: Courses) -> Courses:
    process = courses[0].process
    with Bypass(process) as done:
        for condition, body in node.branches:
            chosen, courses, halted = split(tested(condition, courses))
            done.add(halted)
            with process.unsure(bool(chosen and courses)):
                ended = follow(body, chosen)
            if not courses:
                return done.courses + ended
            done.add(ended)
        ended = follow(node.otherwise or tree.Sequence(()), courses)
    return done.courses + ended


def _case(node: tree.Case, shell: Shell) -> Courses:
    expander = Expander(shell, deciding=True)
    subject = expander.text(node.subject)
    seeking = [shell]
    falling: Courses = []  # into the next body
    ended: Courses = []
    for clause in node.clauses:
        answers = {matches(shell.scene, expander.pattern(word.parts), subject) for word in clause.patterns if seeking}
        if True in answers:
            seeking, falling = [], falling + seeking
        elif None in answers:
            falling += [course.fork() for course in seeking]
        with shell.process.unsure(bool(falling and (seeking or ended))):
            results = follow(clause.body, merged(falling))
        falling = []
        for course in results:
            (ended if course.halt else {";&": falling, ";;&": seeking}.get(clause.terminator, ended)).append(course)
    for course in seeking:
        course.status = None if any(clause.terminator == ";;&" for clause in node.clauses) else 0
    return ended + falling + seeking


def _pipeline(node: tree.Pipeline, shell: Shell) -> Courses:
    statuses: list[Status] = []
    piped: dict[int, Source | Sink] = {}
    for command in node.commands[:-1]:
        pipe = Sink(shell.process.doubt)
        # A writer is killed if its reader ends first.
        statuses.append(subshell(shell, command, {**piped, 1: pipe}) or None)
        piped = {0: Source(pipe.read)}
    if "lastpipe" in shell.options:
        shell.scene.gap("the last command of a pipeline may set variables")
    status = subshell(shell, node.commands[-1], piped)
    if "pipefail" in shell.options and not status:
        status = FAILURE if any(statuses) else None
    return shell.ending(status)


def _background(node: tree.Background, shell: Shell) -> Courses:
    with shell.process.unsure():  # what comes next may run before it
        subshell(shell, node.body, {})
    shell.set("!", SOMETHING)
    return shell.ending(0)


def _define(node: tree.Function, courses: Courses) -> Courses:
    tables = {id(shell.functions): {**shell.functions, node.name: node.body} for shell in courses}
    for shell in courses:
        shell.scene.step(len(shell.functions) // ITEMS_PER_STEP)
        shell.functions, shell.status = tables[id(shell.functions)], 0
    return courses


def _arithmetic(node: tree.Arithmetic, shell: Shell) -> Courses:
    value = Expander(shell).number(node.parts)
    return shell.ending(None if value is None else int(not value))


def _invalid(node: tree.Invalid, shell: Shell) -> Courses:
    shell.scene.gap(node.reason)
    return shell.ending(None)


_BLOCKS: dict[type, Callable[[Any, Courses], Courses]] = {
    tree.Sequence: _sequence,
    tree.AndOr: _and_or,
    tree.Not: _not,
    tree.If: _if,
    tree.While: loops.follow_while,
    tree.Function: _define,
}
# These expand words, or fork, and so take one course at a time.
_STEPS: dict[type, Callable[[Any, Shell], Courses]] = {
    tree.Simple: run_simple,
    tree.Pipeline: _pipeline,
    tree.Background: _background,
    tree.Subshell: lambda node, shell: shell.ending(subshell(shell, node.body, {})),
    tree.Redirected: lambda node, shell: redirected(shell, node.redirects, lambda: follow(node.body, [shell])),
    tree.For: loops.follow_for,
    tree.Case: _case,
    tree.Test: conditions.follow_test,
    tree.Arithmetic: _arithmetic,
    tree.Invalid: _invalid,
}
