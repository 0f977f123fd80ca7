"""Running statements: conditions, loops, errors and jumps."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import assert_never

from handrail.effects.command import UNKNOWN
from handrail.effects.logic import any_of, negated
from handrail.effects.powershell.expressions import assign, evaluate, value_of
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.operators import apply
from handrail.effects.powershell.pipelines import impact_of, run_pipeline
from handrail.effects.powershell.session import FlowControl, Runspace, Sink
from handrail.effects.powershell.values import Value, either, same, truth, vague
from handrail.syntax.powershell import tree

MAX_ROUNDS = 500  # of a `for` or a `while`; after that, what it changes is unknown


def run_statement(session: Runspace, node: tree.Statement, out: Sink) -> None:
    session.sim.step(4)
    if out is None and impact_of(session, node) is Impact.OUTPUT:
        session.ok = None
        return
    match node:
        case tree.PipelineStatement():
            run_pipeline(session, node, out)
        case tree.AssignmentStatement():
            _assignment(session, node)
        case tree.PipelineChain():
            _chain(session, node, out)
        case tree.IfStatement():
            _if(session, node, 0, out)
        case tree.Loop():
            _loop(session, node, out)
        case tree.Foreach():
            _foreach(session, node, out)
        case tree.SwitchStatement():
            _switch(session, node, out)
        case tree.TryStatement():
            _try(session, node, out)
        case tree.FunctionStatement():
            session.functions[node.name] = node.block
            session.impacts.clear()
        case tree.JumpStatement():
            session.run((node.value,) if node.value else (), out if node.keyword == "return" else None)
            raise FlowControl(node.keyword, node.label)
        case tree.DeclarationStatement():
            if node.keyword != "enum" and not node.text.lower().startswith("namespace"):
                session.sim.gap(f"the code behind `{node.keyword}` is not followed")
        case _:
            assert_never(node)
    session.ok = session.ok if isinstance(node, tree.PipelineStatement) else None


def _assignment(session: Runspace, node: tree.AssignmentStatement) -> None:
    if isinstance(node.target, tree.VariableReference) and node.target.name == "null":
        run_statement(session, node.value, None)
        return
    value = value_of(session, node.value)
    if node.operator != "=":
        old = evaluate(session, node.target)
        if node.operator == "??=":
            if old is not None:
                value = either([old, value]) if vague(old) else old
        else:
            value = apply(session, node.operator[0], old, value)
    assign(session, node.target, value)


def _chain(session: Runspace, node: tree.PipelineChain, out: Sink) -> None:
    """Each link gets the ways on which the one before it succeeded, or failed, and the others pass it by."""

    def go_on(position: int, out: Sink) -> None:
        for after, (joint, link) in enumerate(node.rest[position:], position + 1):
            if session.ok is None:
                session.fork([partial(suppose, ok, after - 1) for ok in (True, False)], out)
                return
            if session.ok == (joint == "&&"):
                session.run((link,), out)

    def suppose(ok: bool, position: int, out: Sink) -> None:
        session.suppose(ok)
        go_on(position, out)

    session.run((node.first,), out)
    if len(node.rest) < 8:
        go_on(0, out)
    else:
        for _, link in node.rest:
            session.maybe(partial(run_statement, session, link), out)


def _if(session: Runspace, node: tree.IfStatement, start: int, out: Sink) -> None:
    for position, (condition, body) in enumerate(node.clauses[start:], start):
        holds = truth(value_of(session, condition))
        if holds is None:
            session.fork([partial(session.run, body), partial(_if, session, node, position + 1)], out)
            return
        if holds:
            session.run(body, out)
            return
    session.run(node.otherwise, out)


def _loop(session: Runspace, node: tree.Loop, out: Sink) -> None:
    def goes_on() -> bool | None:
        holds = truth(value_of(session, node.condition)) if node.condition else True
        return None if holds is None else holds != node.until

    def one_round(out: Sink) -> None:
        with session.landing("continue", label=node.label):
            session.run(node.body, out)
        session.run((node.step,) if node.step else (), None)

    session.run((node.start,) if node.start else (), None)
    with session.landing("break", label=node.label), session.in_turn() as check:
        departed = len(session.departed)
        for count in range(MAX_ROUNDS):
            holds = (node.tests_last and not count) or goes_on()
            if holds is False:
                return
            if holds is None or len(session.departed) > departed + 10:
                break
            one_round(out)
            check()
        _any_number_of_times(session, one_round, out)


def _any_number_of_times(session: Runspace, one_round: Callable[[Sink], None], out: Sink) -> None:
    """Follow one round as things are, and if that changes variables, another with those unknown."""
    before = [dict(scope) for scope in session.scopes]
    session.maybe(one_round, out)
    changed = False
    for old, scope in zip(before, session.scopes, strict=False):
        for name in [name for name in old if not same(old[name], scope[name])]:
            scope[name], changed = UNKNOWN, True
    if changed:
        session.maybe(one_round, out)


def _foreach(session: Runspace, node: tree.Foreach, out: Sink) -> None:
    def one_round(value: Value, out: Sink) -> None:
        session.set(node.variable.name, value)
        with session.landing("continue", label=node.label):
            session.run(node.body, out)

    with session.landing("break", label=node.label):
        session.each(value_of(session, node.items), one_round, out)


def _switch(session: Runspace, node: tree.SwitchStatement, out: Sink) -> None:
    def one_round(value: Value, out: Sink) -> None:
        answers: set[bool | None] = set()
        with session.subject(value), session.landing("continue", label=node.label):
            for pattern, body in node.clauses:
                if isinstance(pattern, tree.ScriptBlock):
                    holds = truth(session.output_of(pattern, value))
                else:
                    holds = truth(apply(session, node.operator, value, evaluate(session, pattern)))
                answers.add(holds)
                _run_if(session, holds, body, out)
            _run_if(session, negated(any_of(answers)), node.otherwise, out)

    subject = value_of(session, node.subject)
    with session.landing("break", label=node.label):
        session.each([None] if subject is None else subject, one_round, out)


def _run_if(session: Runspace, holds: bool | None, body: tree.Body, out: Sink) -> None:
    if holds is None:
        session.maybe(partial(session.run, body), out)
    elif holds:
        session.run(body, out)


def _try(session: Runspace, node: tree.TryStatement, out: Sink) -> None:
    """Anything may fail for a reason that cannot be foreseen, so a handler always counts as possible."""
    session.trapped |= not node.body and bool(node.handlers)
    try:
        session.tries += 1
        try:
            with session.landing(*(("throw", "error") if node.handlers else ())) as thrown:
                session.run(node.body, out)
        finally:
            session.tries -= 1
        with session.subject(UNKNOWN):
            for handler in node.handlers:
                _run_if(session, (bool(thrown) and len(node.handlers) == 1) or None, handler, out)
    except FlowControl:
        session.run(node.final, out)
        raise
    session.run(node.final, out)
