"""Following lists, pipelines and compound commands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from handrail.effects.bash import conditions, loops
from handrail.effects.bash.branches import Bypass, each, in_turn, merged, split, tested
from handrail.effects.bash.commands import run_simple
from handrail.effects.bash.limits import COMMAND_STEPS, ITEMS_PER_STEP
from handrail.effects.bash.patterns import matches
from handrail.effects.bash.redirects import redirected
from handrail.effects.bash.shell import FAILURE, Branches, Shell, Status
from handrail.effects.bash.streams import Sink, Source
from handrail.effects.bash.subshells import run_trap, subshell
from handrail.effects.bash.text import NONEMPTY
from handrail.effects.bash.words import Expander
from handrail.syntax.bash import tree


def follow(node: tree.Node, branches: Branches) -> Branches:
    """Follow a command on branches that are all running, and return the branches that it ends on."""
    if not branches:
        return branches
    if block := _BLOCKS.get(type(node)):
        branches[0].sim.step(2)
        return block(node, branches)
    branches[0].sim.step(COMMAND_STEPS * len(branches))
    ended = each(branches, partial(_STEPS[type(node)], node))
    if branches[0].process.tested or type(node) in (tree.Redirected, tree.ForCommand, tree.Case):
        return ended
    return [branch for shell in ended for branch in _after_failure(shell)]


def _after_failure(shell: Shell) -> Branches:
    """Act on `set -e` and on a trap for errors."""
    if shell.status == 0 or shell.halt or not ("errexit" in shell.options or "ERR" in shell.traps):
        return [shell]
    succeeded, failed, _ = split([shell])
    if "ERR" in shell.traps:
        with shell.process.unsure(when=bool(succeeded)):
            failed = run_trap(failed[0], shell.traps["ERR"])
    for branch in failed:
        if "errexit" in branch.options:
            branch.halt = "exit"
    return succeeded + failed


def _sequence(node: tree.Sequence, branches: Branches) -> Branches:
    if not node.commands:
        return each(branches, lambda shell: shell.ending(0))
    return in_turn(branches, (partial(follow, command) for command in node.commands))


def _and_or(node: tree.AndOr, branches: Branches) -> Branches:
    process, last = branches[0].process, node.rest[-1]
    branches = tested(node.first, branches)
    for operator, links in groupby(node.rest, key=itemgetter(0)):
        with Bypass(process) as skipping:
            for link in links:
                succeeded, failed, halted = split(branches)
                going, others = (succeeded, failed) if operator == "&&" else (failed, succeeded)
                skipping.add(others + halted)
                branches = follow(link[1], going) if link is last else tested(link[1], going)
        branches += skipping.branches
    return branches


def _not(node: tree.Not, branches: Branches) -> Branches:
    ended = tested(node.body, branches)
    for shell in ended:
        if not shell.halt and shell.status is not None:
            shell.status = int(shell.status == 0)
    return ended


def _if(node: tree.IfCommand, branches: Branches) -> Branches:
    process = branches[0].process
    with Bypass(process) as done:
        for condition, body in node.branches:
            chosen, branches, halted = split(tested(condition, branches))
            done.add(halted)
            with process.unsure(when=bool(chosen and branches)):
                ended = follow(body, chosen)
            if not branches:
                return done.branches + ended
            done.add(ended)
        ended = follow(node.otherwise or tree.Sequence(()), branches)
    return done.branches + ended


def _case(node: tree.Case, shell: Shell) -> Branches:
    expander = Expander(shell, deciding=True)
    subject = expander.text(node.subject)
    seeking = [shell]
    falling: Branches = []  # into the next body
    ended: Branches = []
    for clause in node.clauses:
        answers = {matches(shell.sim, expander.pattern(word.parts), subject) for word in clause.patterns if seeking}
        if True in answers:
            seeking, falling = [], falling + seeking
        elif None in answers:
            falling += [branch.fork() for branch in seeking]
        with shell.process.unsure(when=bool(falling and (seeking or ended))):
            results = follow(clause.body, merged(falling))
        falling = []
        for branch in results:
            if branch.halt or clause.terminator == ";;":
                ended.append(branch)
            elif clause.terminator == ";&":
                falling.append(branch)
            else:
                seeking.append(branch)
    for branch in seeking:
        branch.status = None if any(clause.terminator == ";;&" for clause in node.clauses) else 0
    return ended + falling + seeking


def _pipeline(node: tree.Pipeline, shell: Shell) -> Branches:
    statuses: list[Status] = []
    piped: dict[int, Source | Sink] = {}
    for command in node.commands[:-1]:
        pipe = Sink(shell.process.doubt)
        # A writer is killed if its reader ends first.
        statuses.append(subshell(shell, command, {**piped, 1: pipe}) or None)
        piped = {0: Source(pipe.read)}
    if "lastpipe" in shell.options:
        shell.sim.gap("the last command of a pipeline may set variables")
    status = subshell(shell, node.commands[-1], piped)
    if "pipefail" in shell.options and not status:
        status = FAILURE if any(statuses) else None
    return shell.ending(status)


def _background(node: tree.Background, shell: Shell) -> Branches:
    with shell.process.unsure():  # what comes next may run before it
        subshell(shell, node.body, {})
    shell.set("!", NONEMPTY)
    return shell.ending(0)


def _define(node: tree.FunctionDefinition, branches: Branches) -> Branches:
    tables = {id(shell.functions): {**shell.functions, node.name: node.body} for shell in branches}
    for shell in branches:
        shell.sim.step(len(shell.functions) // ITEMS_PER_STEP)
        shell.functions, shell.status = tables[id(shell.functions)], 0
    return branches


def _arithmetic(node: tree.Arithmetic, shell: Shell) -> Branches:
    return shell.answering(Expander(shell).number(node.parts))


def _invalid(node: tree.Invalid, shell: Shell) -> Branches:
    shell.sim.gap(node.reason)
    return shell.ending(None)


_BLOCKS: dict[type, Callable[[Any, Branches], Branches]] = {
    tree.Sequence: _sequence,
    tree.AndOr: _and_or,
    tree.Not: _not,
    tree.IfCommand: _if,
    tree.WhileCommand: loops.follow_while,
    tree.FunctionDefinition: _define,
}
# These expand words, or fork, and so take one branch at a time.
_STEPS: dict[type, Callable[[Any, Shell], Branches]] = {
    tree.SimpleCommand: run_simple,
    tree.Pipeline: _pipeline,
    tree.Background: _background,
    tree.Subshell: lambda node, shell: shell.ending(subshell(shell, node.body, {})),
    tree.Redirected: lambda node, shell: redirected(shell, node.redirects, lambda: follow(node.body, [shell])),
    tree.ForCommand: loops.follow_for,
    tree.Case: _case,
    tree.Test: conditions.follow_test,
    tree.Arithmetic: _arithmetic,
    tree.Invalid: _invalid,
}
